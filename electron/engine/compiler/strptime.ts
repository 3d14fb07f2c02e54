// By default, strptime would guess the century of a two-digit year, and move a time with an offset to UTC.
import { withValue } from "../../inputs/sources/numbers.ts";
import { faultAt } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import type { Compilation } from "./compilation.ts";
import { withoutEmptyMarks } from "./conversion.ts";
import type { Operation, Tree } from "./expression/tree.ts";
import { byCell } from "./origin.ts";
import { combine, type Purpose, type Value } from "./value.ts";

const CLOCK = ":\\d\\d(?:\\.\\d+)?(?: ?[AaPp][Mm])?";
const ZONES = { z: "(?:Z|[-+]\\d\\d(?::?\\d\\d)?)", Z: "[A-Za-z][\\w/+-]*" };

export const parsesTime = (tree: Tree): boolean =>
  tree.kind === "scalar" && /^(try_)?strptime$/.test(tree.name ?? "");

const givesInstant = (tree: Tree): boolean =>
  parsesTime(tree) || (tree.kind === "cast" && /^TIMESTAMP(TZ| WITH TIME ZONE)$/.test(tree.type));

/** Whether an operation converts, sorts or subtracts times, for which their offsets count. */
export function needsInstants(tree: Operation): boolean {
  const name = tree.name ?? "";
  if (tree.kind === "scalar" && (tree.ranks || /^(timezone|epoch)/.test(name))) return true;
  const relates = tree.kind === "comparison" || /^(-|age|date_?(diff|sub))$/.test(name);
  return relates && tree.operands.filter(givesInstant).length > 1;
}

/** A view's time that was kept as written cannot be converted as an instant later. */
export function refuseLostOffsets({ name = "" }: Operation, operands: Value[], { at }: Purpose): void {
  const lost = /^(timezone|epoch)/.test(name) && operands.find(({ offsetLost }) => offsetLost)?.column;
  if (!lost) return;
  throw faultAt(
    at,
    "ambiguous_spelling",
    `'${lost.name}' has lost its offset: with no \`time_zone\`, ::timestamptz kept the date and time as written.`,
    "Set `time_zone`, or leave the column as text in the view and cast it here.",
  );
}

/** The text and the pattern without their offset or zone, which is at the end or follows the time. */
function withoutZone(text: string, pattern: string): string[] {
  const [code, letter, end] = /\s*%([zZ])('$)?/.exec(pattern) ?? [];
  if (!code) return [text, pattern];
  const zone = `\\s*${ZONES[letter as "z" | "Z"]}`;
  const found = end ? `()${zone}$` : `(${CLOCK})${zone}`;
  return [`regexp_replace(${text}, ${literal(found)}, '\\1')`, pattern.replace(code, end ?? "")];
}

export function parseTime(
  compilation: Compilation,
  tree: Operation,
  operands: Value[],
  { at, instants }: Purpose,
): Value {
  const [written, pattern] = operands;
  if (!written || !pattern || operands.length > 2) return combine(operands, tree.print);
  const text = withoutEmptyMarks(compilation, written, at);
  const asWritten = compilation.inputs.timeZone === null && !instants;
  const call = (sql: string): string =>
    tree.print(asWritten ? withoutZone(sql, pattern.sql) : [sql, pattern.sql]);
  const parsed =
    pattern.reads.length > 0 ? combine(operands, tree.print) : combine([text], ([sql]) => call(`${sql}`));
  const codes = pattern.sql.replaceAll("%%", "");
  if (!/%-?y/.test(codes)) {
    if (!/%[Yxc]/.test(codes)) return parsed;
    // %Y would take 45 for the year 45. Such text must fail like any other that does not fit the pattern.
    const checked = (time: string): string =>
      `CASE WHEN year(${time}) < 100 AND NOT contains(${text.sql}, lpad(year(${time})::VARCHAR, 4, '0'))
        THEN ${call(`('!' || ${text.sql})`)} ELSE ${time} END`;
    return { ...parsed, sql: withValue(parsed.sql, "_time", checked) };
  }

  const refusal = (remedy: string): Error =>
    faultAt(
      at,
      "ambiguous_spelling",
      "%y is ambiguous: a year of two digits does not show its century.",
      remedy,
    );
  const { origin } = text;
  if (!origin || origin.partial)
    throw refusal("Give strptime a source's column, and set `two_digit_years_from` for that source.");
  const windows = origin.columns.map((column) => {
    const byFile = Object.entries(compilation.ask("century", column, {}, at));
    return Object.fromEntries(byFile.map(([file, year]) => [file, String(year)]));
  });
  if (origin.columns.some(({ blended }) => blended) && new Set(windows.flatMap(Object.values)).size > 1)
    throw refusal("Its files have different centuries, so read the dates before they are gathered.");
  const first = byCell(origin, windows, "NULL");
  const years = `((year(${parsed.sql}) - ${first}) % 100 + 100) % 100 + ${first} - year(${parsed.sql})`;
  return { ...parsed, sql: `(${parsed.sql} + to_years((${years})::INTEGER))` };
}
