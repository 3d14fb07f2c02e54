import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Selection, TableMap } from "../../../shared/model/project.ts";
import { unreadableCause } from "../../inputs/sources/unreadable.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import type { StepOutput } from "../../state/store/output.ts";
import { sourcesBehind } from "./cdm-rows.ts";
import type { Engine } from "./engine.ts";

/** A row of a rejects file. A line that is no row has no `_row`, and its text as its value. */
export type Reject = {
  _file: string;
  _row: number | null;
  line: number | null;
  column: string | null;
  value: string | null;
  reason: string;
};

const SHOWN = 10;

/**
 * Rejects, as yet without lines, from a relation of (_file, _row, _problem). Each names the cell that has the problem.
 * A join may have brought that from another row, so `_rejected_file` and `_rejected_row` name the row that was rejected.
 */
export function rejectsOf(problems: string, grouped = false): string {
  // A group is no row of a file, so what is rejected is the row with the problem.
  const [file, row] = grouped ? ["_detail[4]", "_detail[5]"] : ["_file", "_row"];
  return `SELECT _detail[4] AS _file, _detail[5]::BIGINT AS _row, NULL::BIGINT AS line, _detail[1] AS "column", _detail[2] AS value,
    _detail[3] || ${unreadableCause("_detail[2]", "_detail[6]")} AS reason, _rejected_file, _rejected_row
    FROM (SELECT _problem::JSON::VARCHAR[] AS _detail, ${file}::VARCHAR AS _rejected_file, ${row}::BIGINT AS _rejected_row FROM ${problems})`;
}

/** The distinct rows of some SELECTs. */
export const unionOf = (selects: string[]): string =>
  `SELECT DISTINCT * FROM (${[...new Set(selects)].map((select) => `(${select})`).join(" UNION ALL ")})`;

/** The rejects of a table, in order, each with the line of its file that it starts on. */
export async function withLines(
  engine: Engine,
  map: Selection,
  rejects: string,
  earlier: StepOutput[],
): Promise<string> {
  const rows = await engine.context.db.all<{ _file: string }>(
    `SELECT DISTINCT _file FROM ${rejects} WHERE line IS NULL`,
  );
  const open = new Set(rows.map(({ _file }) => _file));
  const lines: string[] = [];
  const { sources } = engine.resolver.dependenciesOf([map]);
  for (const source of [...sources, ...(await sourcesBehind(engine, map, earlier))]) {
    const names = (await engine.resolver.filesOf(source))
      .map(({ name }) => name)
      .filter((name) => open.delete(name));
    if (names.length > 0)
      lines.push(`FROM ${(await engine.sources.load(source)).lines} WHERE _file IN (${names.map(literal)})`);
  }
  const placed =
    lines.length > 0
      ? `SELECT reject.* REPLACE (coalesce(line, _line) AS line) FROM ${rejects} AS reject LEFT JOIN (${lines.join(" UNION ALL ")}) USING (_file, _row)`
      : `FROM ${rejects}`;
  return `FROM (${placed}) ORDER BY _file, line, "column", reason, _rejected_file, _rejected_row`;
}

const shortened = (value: string | null): string | null =>
  value !== null && value.length > 200 ? `${value.slice(0, 200)}…` : value;

/** What is wrong with a rejected row, as a sentence. */
export function describeValue({ column, value, reason }: Reject): string {
  const what = column === null ? reason : `${value ? `'${shortened(value)}'` : "an empty value"} ${reason}`;
  return what.replace(/\.?$/, ".");
}

/** How many of the rows that it has read a map may reject. The nudge keeps 29% of 100 from being 28.999…. */
export const toleratedRows = ({ tolerance }: TableMap, read: number): number =>
  "rows" in tolerance ? tolerance.rows : Math.floor(tolerance.share * read + 1e-9);

function describe(reject: Reject): Problem {
  const { _file, _row, line, column, value } = reject;
  return {
    code: "problem_row",
    message: `${_file} ${line === null ? `row ${_row}` : `line ${line}`}${column === null ? "" : `, column ${column}`}: ${describeValue(reject)}`,
    remedy: "",
    file: _file,
    line: line ?? undefined,
    column: column ?? undefined,
    value: shortened(value) ?? undefined,
  };
}

/** Fails the step if the map has more problem rows than it tolerates. */
export async function enforceTolerance(
  context: QueryContext,
  map: TableMap,
  rejects: string,
  rejected: number,
  read: number,
): Promise<void> {
  const { at } = map;
  const allowed = toleratedRows(map, read);
  if (rejected <= allowed) return;
  const causes = (await context.db.all<Reject>(`FROM ${rejects} LIMIT ${SHOWN}`)).map(describe);
  const [first] = causes as [Problem];
  throw new ProblemError({
    ...first,
    code: "problem_rows",
    message: `${first.message} The map to ${map.table} (${at.file}:${at.line}) has ${rejected} problem row(s) in ${read}, and tolerates ${allowed}.`,
    remedy:
      "Correct the source or the mapping, or let 'tolerate' reject such rows and keep them with their reasons.",
    causes: causes.length > 1 ? causes : undefined,
  });
}
