// Left alone, strptime would guess the century of a two-digit year, and move a time with an offset to UTC.
import { faultAt } from "../../platform/problems.ts";
import type { Compilation } from "./compilation.ts";
import type { Operation } from "./expression/tree.ts";
import { byCell } from "./origin.ts";
import { combine, type Purpose, type Value } from "./value.ts";

export function parseTime(
  compilation: Compilation,
  tree: Operation,
  operands: Value[],
  { at }: Purpose,
): Value {
  const [text, pattern] = operands;
  if (!text || !pattern || operands.length > 2) return combine(operands, tree.print);
  const asWritten = compilation.inputs.timeZone === null && /^'[^']*%z'$/.test(pattern.sql);
  const parsed = asWritten
    ? combine([text], ([sql]) =>
        tree.print([
          `regexp_replace(${sql}, '\\s*(Z|[-+]\\d\\d(:?\\d\\d)?)$', '')`,
          pattern.sql.replace(/\s*%z'$/, "'"),
        ]),
      )
    : combine(operands, tree.print);
  const codes = pattern.sql.replaceAll("%%", "");
  if (!/%-?y/.test(codes)) return parsed;

  const refusal = (remedy: string): Error =>
    faultAt(
      at,
      "ambiguous_spelling",
      "%y is ambiguous: a year of two digits does not show its century.",
      remedy,
    );
  if (codes.includes("%Y"))
    throw refusal("Try each pattern by itself, as in coalesce(try_strptime(…), try_strptime(…)).");
  const { origin } = text;
  if (!origin || origin.partial)
    throw refusal("Give strptime a source's column, and set `two_digit_years_from` for that source.");
  const windows = origin.columns.map((column) => {
    const byFile = Object.entries(compilation.ask("century", column, {}, at));
    return Object.fromEntries(byFile.map(([file, year]) => [file, String(year)]));
  });
  const first = byCell(origin, windows, "NULL");
  const years = `((year(${parsed.sql}) - ${first}) % 100 + 100) % 100 + ${first} - year(${parsed.sql})`;
  return { ...parsed, sql: `(${parsed.sql} + to_years((${years})::INTEGER))` };
}
