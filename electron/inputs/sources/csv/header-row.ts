// Finds the header among the first rows of a text file or a sheet, which may begin with titles.
import type { ProblemError } from "../../../../shared/model/problem.ts";
import { refusal, setting } from "../refusals.ts";
import type { SourceFile } from "../source-file.ts";

/** `filled` counts the cells that hold anything. */
export type HeadRow = { cells: string[]; filled: number; line: number };

/** A row taken as the header. `known` counts its cells that are columns the mappings use. */
export type HeaderChoice<Row> = { header: Row; above: Row[]; below: Row[]; known: number };

/** The header is looked for among this many rows. */
export const HEAD_ROWS = 100;
const NUMBER_OR_DATE = /^[-+]?\d[\d\s.,:/TZ+-]*$/;

export const columnName = (heading: string): string =>
  heading
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .normalize()
    .toLowerCase();

export const isWordy = (row: HeadRow): boolean => !row.cells.some((cell) => NUMBER_OR_DATE.test(cell));

export const byWidth = <Row extends HeadRow>(rows: Row[]): Row[][] => [
  ...Map.groupBy(rows, (row) => row.cells.length).values(),
];

/** The first of the items with the highest score. */
export function best<Item>(items: Item[], score: (item: Item) => number): Item | undefined {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}

/** Titles fill fewer cells than the header does, and data holds numbers and dates. */
function likelyHeader<Row extends HeadRow>(rows: Row[]): Row | undefined {
  const table = best(byWidth(rows), (group) =>
    group.reduce((sum, row) => sum + (row.cells.length > 1 ? row.filled : 0.5), 0),
  );
  const fullest = best(table ?? [], (row) => row.filled);
  if (!fullest) return undefined;
  const above = rows.filter((row) => row.line <= fullest.line && row.filled * 2 >= fullest.filled);
  const alike = above.filter(
    (row) => row.cells.length === fullest.cells.length || row.filled === fullest.filled,
  );
  return (
    best(alike.filter(isWordy), (row) => row.filled) ??
    best(
      above.filter((row) => isWordy(row) && row.filled > 1),
      (row) => row.filled,
    ) ??
    alike.find((row) => row.filled * 2 > fullest.filled) ??
    fullest
  );
}

/** With `fixed`, the settings have given the header's line, which is then the first row. */
export function chooseHeader<Row extends HeadRow>(
  rows: Row[],
  wanted: string[],
  fixed: boolean,
): HeaderChoice<Row> | null {
  const names = new Set(wanted);
  const known = (row: Row): number =>
    names.size === 0 ? 0 : new Set(row.cells.map(columnName)).intersection(names).size;
  const likely = fixed ? rows[0] : likelyHeader(rows);
  if (!likely) return null;
  const header = fixed ? likely : (best([likely, ...rows], known) as Row);
  const place = rows.indexOf(header);
  return { header, above: rows.slice(0, place), below: rows.slice(place + 1), known: known(header) };
}

export function headerRefusal(file: SourceFile, what: string): ProblemError {
  return refusal(
    file,
    "source_header",
    what,
    `Correct the file, or set ${setting(file.name, "`header_line`")}.`,
  );
}

/** Rows of data above the header would be taken for titles, and vanish. */
export function refuseDataAbove(file: SourceFile, { header, above }: HeaderChoice<HeadRow>): void {
  const data = above.filter((row) => row.filled > Math.max(2, header.filled / 2) && !isWordy(row));
  if (data.length > 1)
    throw headerRefusal(file, `has rows of data above what seems to be its header, on line ${header.line}.`);
}
