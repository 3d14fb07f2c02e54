// Names the likely cause when a value cannot be read as a date or number. It builds SQL and runs none.
import { literal } from "../../platform/sql.ts";
import { SHORT_YEAR } from "./dates.ts";
import { matches } from "./numbers.ts";

type Cause = [pattern: string, cause: string];

const ANY_KIND: Cause[] = [
  ["#(N/A|NULL!|DIV/0!|VALUE!|REF!|NAME\\?|NUM!)", "it is a spreadsheet's error value"],
  ["##+", "a spreadsheet wrote it for a column that was too narrow"],
  [
    "(?i)null|none|nil|n/?a|na[nt]|\\\\N|-+|\\?",
    "if it stands for an empty value, list it under `nulls` for the source",
  ],
];

const DATES: Cause[] = [
  [
    "[1-6]\\d{4}([.,]\\d+)?",
    "it looks like an Excel day number, so format the column as dates or read the workbook itself",
  ],
  [SHORT_YEAR, "a year of two digits needs `two_digit_years_from` to show its century"],
];

/**
 * SQL for the text to add to a problem's reason: a cause in brackets, or empty text. `kind` is SQL for the ValueKind
 * that the value could not be read as, which is null for any other problem.
 */
export function unreadableCause(value: string, kind: string): string {
  const branches = (causes: Cause[], applies: string): string[] =>
    causes.map(
      ([pattern, cause]) => `WHEN ${applies} AND ${matches(value, pattern)} THEN ${literal(` (${cause})`)}`,
    );
  const all = [
    ...branches(DATES, `${kind} IN ('date', 'datetime')`),
    ...branches(ANY_KIND, `${kind} IS NOT NULL`),
  ];
  return `CASE ${all.join(" ")} ELSE '' END`;
}
