import { formatCount } from "../format.ts";
import type { Problem } from "./problem.ts";
import { percent } from "./report.ts";

export type ScannedColumn = {
  name: string;
  type: "empty" | "integer" | "number" | "date" | "text";
  longest: number;
  filled: number;
  distinct: number;
  /** Its values could identify someone, so none is listed. */
  identifier: boolean;
  /** The commonest first. Rare values are left out. */
  values: { value: string; count: number }[];
};

export type ScannedSource = {
  name: string;
  files: number;
  rows: number;
  malformed: number;
  columns: ScannedColumn[];
};

/** What the sources hold. `warnings` say why others could not be scanned. */
export type Scan = { smallestCell: number; sources: ScannedSource[]; warnings: Problem[] };

export const SCAN_HEADERS = ["Column", "Type", "Filled", "Distinct", "Longest", "Commonest values"];

export function describeSource({ files, rows, malformed }: ScannedSource): string {
  const inFiles = files > 1 ? ` in ${formatCount(files)} files` : "";
  return `${formatCount(rows)} row(s)${inFiles}${malformed > 0 ? `, and ${formatCount(malformed)} malformed` : ""}`;
}

/** A column as text under `SCAN_HEADERS`, with at most `most` of its values, each cut to `width`. */
export function columnCells(
  column: ScannedColumn,
  { rows }: ScannedSource,
  most = Infinity,
  width = Infinity,
): string[] {
  const shown = column.values
    .slice(0, most)
    .map(
      ({ value, count }) =>
        `${value.length > width ? `${value.slice(0, width)}…` : value} (${formatCount(count)})`,
    );
  const others = column.distinct - shown.length;
  const withheld = column.identifier ? "identifiers" : column.type === "date" ? "dates" : "rare values";
  const rest = shown.length > 0 ? `and ${formatCount(others)} more` : `(${withheld}, left out)`;
  const values = [...shown, ...(others > 0 ? [rest] : [])].join(", ");
  return [
    column.name,
    column.type,
    percent(column.filled, rows),
    formatCount(column.distinct),
    formatCount(column.longest),
    values,
  ];
}
