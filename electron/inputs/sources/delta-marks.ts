// Reads the column that marks a delta's deletes.
import type { Delta } from "../../../shared/model/project.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { EMPTY_MARKS, hasValue } from "./format.ts";
import type { LoadedSource } from "./loaded-source.ts";
import { matches } from "./numbers.ts";

/** SQL for whether a row is a delete, and for why its mark seems to mean the opposite, or NULL. */
export type DeleteMark = { deletes: string; doubt: string };

const NO_YEAR = "(000[01]|1753|1899|1900|1970|2099|2[3-9]\\d\\d|[3-9]\\d{3})";
/** What systems write for "not deleted" in a column that cannot be empty. */
const SAYS_NO = [
  "0+([.,]0+)?|f|false|n|no|none|null|nan|nat|n/a|-",
  `${NO_YEAR}[-/.]\\d\\d?[-/.]\\d\\d?.*`,
  `\\d\\d?[-/. ]?([a-z]{3,9}|[-/.]\\d\\d?)[-/. ]?${NO_YEAR}(\\D.*)?`,
  "(00010101|19000101|99991231)\\d*",
].join("|");
const SAME_MARKS = [
  ["d", "del", "delete", "deleted"],
  ["1", "t", "true", "y", "yes"],
];

/** pandas writes 1 as 1.0 in a column that has empty cells. */
const folded = (mark: string): string => `regexp_replace(lower(${mark}), '^(\\d+)[.,]0+$', '\\1')`;

const isAmong = (mark: string, marks: string[]): string =>
  `${folded(mark)} IN (${marks.map((one) => folded(literal(one)))})`;

/** Any value deletes, but for the source's empty marks, even in quotes. R writes an empty cell as NA. */
function filledMark(name: string, { fileSettings }: LoadedSource): DeleteMark {
  const column = identifier(name);
  const declared = Object.values(fileSettings).flatMap(({ nulls = [] }) => nulls);
  const deletes = hasValue({ emptyMarks: [...new Set([...EMPTY_MARKS, ...declared])] }, column);
  const reason = `has a mark such as 0, N or 9999-12-31 in '${name}', which \`filled\` would take for a delete; list it under the source's \`nulls\`, or the delete marks under \`values\``;
  return {
    deletes,
    doubt: `CASE WHEN ${deletes} AND ${matches(`lower(${column})`, SAYS_NO)} THEN ${literal(reason)} END`,
  };
}

function listedMark(name: string, values: string[]): DeleteMark {
  const column = identifier(name);
  const listed = values.map((value) => value.toLowerCase());
  const unlisted = SAME_MARKS.filter((marks) => marks.some((mark) => listed.includes(mark)))
    .flat()
    .filter((mark) => !listed.includes(mark));
  const reason = `has a mark in '${name}' that looks like a delete but is not among the delta's \`values\`; list it there`;
  return {
    deletes: `coalesce(${isAmong(column, values)}, false)`,
    doubt:
      unlisted.length > 0 ? `CASE WHEN ${isAmong(column, unlisted)} THEN ${literal(reason)} END` : "NULL",
  };
}

export function deleteMark({ deleted }: Delta, all: LoadedSource): DeleteMark {
  if (!deleted) return { deletes: "false", doubt: "NULL" };
  return deleted.values ? listedMark(deleted.column, deleted.values) : filledMark(deleted.column, all);
}
