import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { limit } from "../../platform/concurrency.ts";
import { ifExists, writeWhole } from "../../platform/files.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { readLayout } from "../sources/header.ts";
import { codeMapError, loadCodeMap } from "./code-map-file.ts";
import { KNOWN_COLUMNS } from "./code-map-layouts.ts";

/** A row's cells, by lower-case column name. */
export type Cells = Record<string, string | number | null | undefined>;

export type CsvEdit = {
  /** The header of a file that does not exist yet. */
  newHeader?: string;
  /** SQL that picks the rows to replace, given the file's columns. It may throw to refuse the file. */
  where(columns: string[]): string;
  /** For each picked row, the rows that take its place. Any further lists go at the end of the file. */
  replace(picked: Cells[]): Cells[][];
};

type PickedRow = Cells & { _line: number; _key: number | null };

/** Code maps are opened in spreadsheets, which would run a description such as `=1+1`. */
export const inertText = (text: string): string => text.replaceAll("\r", "").replace(/^\s*[=+\-@]/, "'$&");

function rowText(cells: Cells, names: string[], delimiter: string): string {
  const quoted = (name: string): string => {
    const text = String((Object.hasOwn(cells, name) ? cells[name] : null) ?? "");
    return /["\r\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return names.map(quoted).join(delimiter);
}

async function edit(
  context: QueryContext,
  file: { name: string; path: string },
  change: CsvEdit,
): Promise<void> {
  const refusal = (what: string, remedy: string): Error =>
    codeMapError(file.name, `was not changed: ${what}`, remedy);
  const notPlain = refusal(
    "it is not a plain .csv file.",
    "Save it under a name such as code-maps/labs.csv.",
  );
  if (!/\.csv$/i.test(file.path)) throw notPlain;
  const read = async (): Promise<string> => {
    const bytes = (await ifExists(readFile(file.path))) ?? Buffer.alloc(0);
    if (isUtf8(bytes)) return bytes.toString();
    throw refusal("it is not UTF-8 text.", "Save it as UTF-8, as Usagi does.");
  };
  const text = await read();
  const header = change.newHeader ?? "";
  let [names, delimiter, picked] = [header.toLowerCase().split(","), ",", [] as PickedRow[]];
  if (text) {
    const source = { name: file.name, patterns: [file.name], settings: {} };
    const layout = await readLayout(context, source, file, KNOWN_COLUMNS);
    if (layout.container !== "text") throw notPlain;
    const where = change.where(layout.names);
    const { sql, lines } = await loadCodeMap(context, { source, file }, layout.names);
    // `_key` is the next row's line. No column of a file can have that name.
    picked = await context.db.all<PickedRow>(`
      SELECT * FROM ${sql} JOIN (SELECT _row, _line, lead(_line) OVER (ORDER BY _row) AS _key FROM ${lines}) USING (_row)
      WHERE ${where} ORDER BY _row`);
    names = Array.from({ length: layout.width }, (_, index) => layout.names[index] ?? "");
    delimiter = layout.delimiter;
  }

  const lines = (text || header).split(/(?<=\n|\r(?!\n))/);
  const lineEnd = /\r\n?|\n/.exec(lines[0] ?? "")?.[0] ?? "\n";
  if (!/[\r\n]$/.test(lines.at(-1) ?? "")) lines[lines.length - 1] += lineEnd;
  for (const { _line, _key } of picked) lines.fill("", _line - 1, _key ? _key - 1 : undefined);
  for (const [position, rows] of change.replace(picked).entries()) {
    const line = picked[position]?._line ?? lines.length + 1;
    lines[line - 1] = rows.map((cells) => rowText(cells, names, delimiter) + lineEnd).join("");
  }
  if ((await read()) !== text) throw refusal("another program is saving it.", "Try again.");
  await writeWhole(file.path, lines.join(""), (await ifExists(stat(file.path)))?.mode);
}

const inTurn = limit(1);

/**
 * Replaces or adds rows of a code map, and leaves every other line as it is. Edits run one at a time, so that none is
 * lost.
 */
export const editCsv: typeof edit = (context, file, change) => inTurn(() => edit(context, file, change));
