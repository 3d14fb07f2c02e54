import { inUtc, sameTime } from "../../../inputs/sources/dates.ts";
import { cast, type Operation, scalar, type Tree } from "./tree.ts";

// What some expressions mean on text, where SQL's own meaning would depend on a file's date format.

type Print = (operands: string[]) => string;

/** The name of an operation that makes text null where its source means it as an empty date or number. */
export const WITHOUT_EMPTY_MARKS = "without empty marks";

export const filled = (text: Tree): Tree => ({
  ...scalar([text], ([sql]) => `${sql}`),
  name: WITHOUT_EMPTY_MARKS,
});

const timestamp = (text: Tree, lenient: boolean): Tree => cast(text, "TIMESTAMP", lenient);

const YEAR_FIRST = /^\d{4}([-/])\d\d\1\d\d/;

const withDashes = (tree: Tree): Tree =>
  tree.kind === "literal" ? { ...tree, sql: tree.sql.replace(/^('\d{4})\/(\d\d)\//, "$1-$2-") } : tree;

/** Dates are compared as dates, and other text alphabetically. */
function dateComparison(operands: Tree[], print: Print): Operation {
  const plain: Operation = { kind: "comparison", operands, print };
  if (operands.some((tree) => tree.kind === "literal" && !YEAR_FIRST.test(tree.text ?? ""))) return plain;
  const dates = operands.map((operand) => timestamp(withDashes(operand), true));
  const onText = scalar([scalar(dates, print), scalar(operands, print)], (sql) => `coalesce(${sql})`);
  return { ...plain, onText };
}

const isYearOrMonth = (tree: Tree): boolean =>
  tree.kind === "literal" && /^(19|20)\d\d(-\d\d)?$/.test(tree.text ?? "");

const asIsoText = (tree: Tree): Tree =>
  tree.kind === "literal"
    ? tree
    : scalar([timestamp(tree, true), tree], ([date, text]) => `coalesce(${date}::VARCHAR, ${text})`);

/** <, > or BETWEEN. A constant such as '2020-06' is compared with a date's ISO text. */
export const rangeComparison = (name: string, operands: Tree[], print: Print): Tree => ({
  ...dateComparison(operands, print),
  ...(operands.some(isYearOrMonth) && { onText: scalar(operands.map(asIsoText), print) }),
  name,
  ranks: true,
});

/** = or IN: text that is compared with a date such as '1900-01-01' is read as one. Among columns, their values decide. */
export function equality(operands: Tree[], print: Print): Tree {
  return operands.some((tree) => tree.kind === "literal")
    ? dateComparison(operands, print)
    : { kind: "comparison", operands, print };
}

/** Text that sorts as its date does. Times with an offset go by their instant. */
export const inDateOrder = (text: Tree): Tree =>
  scalar(
    [text, timestamp(text, true)],
    ([written, date]) => `coalesce(${inUtc(`${written}`, `${date}`)}::VARCHAR, ${written})`,
  );

/** The name of a sort key that is also the result, as in a median. */
export const KEY_AS_VALUE = "key as value";

/** A value to sort by. Eight digits may be a code, and as a date they are in order already. */
export function sortKey(sorted: Tree, restrict = (key: Tree) => key): Operation {
  // Several keys, as in (day, version), are each put in their own order.
  if (sorted.kind === "scalar" && /^(row|struct_pack|list_value)$/.test(sorted.name ?? ""))
    return scalar(
      sorted.operands.map((key) => sortKey(key, restrict)),
      (keys) => `row(${keys})`,
    );
  const value = restrict(sorted);
  // labs.csv:9 comes before labs.csv:10.
  if (sorted.kind === "column" && sorted.path.at(-1) === "_key")
    return scalar(
      [value],
      ([key]) => `rtrim(${key}, '0123456789') || lpad(split_part(${key}, ':', -1), 19, '0')`,
    );
  const onText = scalar(
    [value, inDateOrder(value)],
    ([text, date]) => `CASE WHEN regexp_full_match(${text}, '\\d+') THEN ${text} ELSE ${date} END`,
  );
  return { kind: "scalar", operands: [value], print: ([sql]) => `${sql}`, onText, ranks: true };
}

/** Text that is equal only for equal dates, however their files write them. */
export const sameDate = (text: Tree): Tree =>
  scalar([text, timestamp(text, true)], ([written, date]) => sameTime(`${written}`, `${date}`));

/** A cast to a time of day or an instant. DuckDB's would drop a "PM", ignore the time zone, or take ISO dates only. */
export function timeCast(text: Tree, type: string, lenient: boolean): Tree | undefined {
  if (type === "TIME") {
    const onSomeDay = scalar([filled(text)], ([clock]) => `('2000-01-01 ' || ${clock})`);
    return scalar(
      [timestamp(text, true), timestamp(onSomeDay, lenient)],
      (sql) => `CAST(coalesce(${sql}) AS TIME)`,
    );
  }
  if (!/^TIMESTAMP(TZ| WITH TIME ZONE)$/.test(type)) return undefined;
  // An hour repeats when the clocks go back, so an instant must not pass through local time.
  return scalar(
    [text, timestamp(text, lenient)],
    ([written, local]) => `coalesce(
      CASE WHEN regexp_matches(${written}, '^\\d{4}-.*:.*(Z|[-+][\\d:]+|\\w/\\w+)$') THEN TRY_CAST(${written} AS TIMESTAMPTZ) END,
      CAST(${local} AS TIMESTAMPTZ))`,
  );
}
