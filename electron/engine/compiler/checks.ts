import type { ValueKind } from "../../inputs/sources/format.ts";

/** A row has a problem `when` this holds. `detail` gives the JSON text [column, value, reason, file, row, kind]. */
export type Check = { when: string; detail: string };

/** SQL for a column's name, and for the file and row of a cell in it. */
export type Cell = { column: string; file: string; row: string };

/** `value` and `reason` are SQL. `kind` is what the value could not be read as, from which a cause may be added. */
export const check = (when: string, cell: Cell, value: string, reason: string, kind?: ValueKind): Check => ({
  when,
  detail: `to_json([${cell.column}, (${value})::VARCHAR, ${reason}, ${cell.file}, (${cell.row})::VARCHAR${kind ? `, '${kind}'` : ""}])::VARCHAR`,
});

/** A problem that was found earlier, and is held in a column. */
export const carried = (column: string): Check => ({ when: `${column} IS NOT NULL`, detail: column });

export const checksOf = (values: { checks: Check[] }[]): Check[] => [
  ...new Set(values.flatMap((value) => value.checks)),
];

export const anyFails = (checks: Check[]): string =>
  `coalesce(${checks.map(({ when }) => when).join(" OR ") || "false"}, false)`;

/** The detail of a row's first problem, or null. */
export function firstProblem(checks: Check[]): string {
  const cases = [...new Set(checks)].map(({ when, detail }) => `WHEN ${when} THEN ${detail}`);
  return cases.length > 0 ? `CASE ${cases.join("\n    ")} END` : "NULL::VARCHAR";
}
