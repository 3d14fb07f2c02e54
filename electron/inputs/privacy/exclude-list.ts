// Reads the list of people to leave out. Whatever might hide a key is refused, so that no opt-out is missed.

import { stat } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { PrivacyPolicy, Source } from "../../../shared/model/project.ts";
import { ifExists } from "../../platform/files.ts";
import { faultAt } from "../../platform/problems.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal } from "../../platform/sql.ts";
import type { InputResolver } from "../input-resolver.ts";
import { HEAD_ROWS } from "../sources/csv/header-row.ts";
import { type Layout, readLayout } from "../sources/header.ts";
import { isRounded } from "../sources/key-text.ts";
import { loadSource } from "../sources/load.ts";
import type { SourceFile } from "../sources/source-file.ts";

export type ExcludeList = {
  name: string;
  /** The file has not even a header. */
  isEmpty: boolean;
  /** A relation of (key, line). */
  keys: string;
  /**
   * A relation of (key), in lower case: the first cell of the header and of each line above it. A list often has no
   * header, so these count as keys too.
   */
  headings: string;
  /** A relation of (place, value, heads): the cells of the other columns, and their headings. */
  laterCells: string;
};

/** The first cell of each line down to the header. */
async function leadingCells(
  context: QueryContext,
  source: Source,
  file: SourceFile,
  layout: Layout,
): Promise<string[]> {
  const cells = layout.headings.slice(0, 1);
  const delimiter = "delimiter" in layout ? (layout.delimiter as string) : undefined;
  for (let headerLine = 1; headerLine <= HEAD_ROWS && layout.headings.length > 0; headerLine++) {
    const { headings } = await readLayout(
      context,
      { ...source, settings: { delimiter, headerLine } },
      file,
      [],
    );
    if (isDeepStrictEqual(headings, layout.headings)) break;
    cells.push(...headings.slice(0, 1));
  }
  return cells.filter(Boolean);
}

export async function readExcludeList(
  context: QueryContext,
  resolver: InputResolver,
  { at }: PrivacyPolicy,
  file: SourceFile,
): Promise<ExcludeList> {
  const { name, path } = file;
  if (!(await ifExists(stat(path)))?.isFile()) {
    const remedy = "Put it there, or correct 'exclude', which is relative to warren.yaml.";
    throw faultAt(at, "exclude_missing", `The exclude file ${path} does not exist.`, remedy);
  }
  const source = resolver.excludeSource(name);
  const layout = await readLayout(context, source, file, []);
  const cells = await leadingCells(context, source, file, layout);
  const headings = `(SELECT unnest([${cells.map(literal)}]::VARCHAR[]) AS key)`;
  const [first, ...others] = layout.names;
  const noCells = "SELECT 0 AS place, '' AS value, false AS heads WHERE false";
  if (first === undefined) {
    const keys = "(SELECT '' AS key, 0 AS line WHERE false)";
    return { name, isEmpty: true, headings, keys, laterCells: `(${noCells})` };
  }

  const { sql, lines, malformed } = await loadSource(context, source, [file], layout.names);
  const keys = `(SELECT ${identifier(first)} AS key, _line AS line FROM ${sql} JOIN ${lines} USING (_file, _row))`;
  const [fault] = await context.db.all<{ line: number; reason: string }>(`
    SELECT _line AS line, reason FROM ${malformed.sql}
    UNION ALL SELECT line, 'has no key in its first column' FROM ${keys} WHERE key IS NULL
    UNION ALL SELECT line, 'has a key that a spreadsheet has rounded to scientific notation' FROM ${keys}
      WHERE ${isRounded("key")}
    ORDER BY line LIMIT 1`);
  const later = others.flatMap((column, index) => [
    `SELECT ${index + 2}, ${identifier(column)}, false FROM ${sql}`,
    `SELECT ${index + 2}, ${literal(layout.headings[index + 1] ?? "")}, true`,
  ]);
  if (!fault)
    return {
      name,
      isEmpty: false,
      keys,
      headings,
      laterCells: `(${[noCells, ...later].join(" UNION ALL ")})`,
    };
  throw new ProblemError({
    code: "exclude_unreadable",
    message: `${name} line ${fault.line} ${fault.reason}, so a person who opted out could be missed.`,
    remedy: "Correct the file.",
    file: name,
    line: fault.line,
  });
}
