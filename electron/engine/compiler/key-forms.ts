// Detects keys that a spreadsheet has changed: rounded to scientific notation, or written with `.0` or leading zeros.
import type { Place } from "../../../shared/model/project.ts";
import { ROUNDED } from "../../inputs/sources/key-text.ts";
import type { Check } from "./checks.ts";
import { isWholeCell } from "./origin.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";
import type { Answer } from "./questions.ts";
import type { Value } from "./value.ts";

/** Whether a value was made from a rounded id. As a number, it has six digits and then only zeros. */
const looksRounded = ({ sql, type }: ColumnRef): string =>
  type === "VARCHAR"
    ? `CASE WHEN contains(${sql}, '+') THEN regexp_matches(${sql}, ${ROUNDED}) END`
    : `regexp_full_match(TRY_CAST(${sql} AS HUGEINT)::VARCHAR, '\\d{6}00+')`;

const keyFormsOf = ({ compilation }: QueryBuilder, { origin }: ColumnRef, at: Place): Answer<"keyForms">[] =>
  (origin?.columns ?? []).map((column) =>
    compilation.ask("keyForms", { ...column, cuts: [] }, { rounded: false, padded: false }, at),
  );

/** Whether a view made the text from pieces or in SQL, so that no one source column speaks for it. */
const isPieced = ({ type, origin, alphabetical }: ColumnRef): boolean =>
  type === "VARCHAR" && (origin ? origin.partial || Boolean(origin.numbersOnly) : !alphabetical);

/** Whether a key may be text with leading zeros or `.0`. For a source column, the executor checks the data. */
export function mayBePadded(builder: QueryBuilder, key: ColumnRef, at: Place): boolean {
  if (key.type !== "VARCHAR") return false;
  return !isWholeCell(key.origin) || keyFormsOf(builder, key, at).some(({ padded }) => padded);
}

/**
 * Finds the rows on which a key or id was read from a rounded cell. Different ids round to the same value, so they
 * would match wrongly.
 */
export function roundedIdChecks(builder: QueryBuilder, columns: ColumnRef[], at: Place): Check[] {
  const reason = "is an id that a spreadsheet has rounded to scientific notation; export the column as text";
  return columns
    .filter(({ type, lookedUp }) => !lookedUp && /^(VARCHAR|BIGINT|INTEGER|DOUBLE|DECIMAL.*)$/.test(type))
    .filter((column) => isPieced(column) || keyFormsOf(builder, column, at).some(({ rounded }) => rounded))
    .map((column) => (column.origin?.numbersOnly ? { ...column, origin: undefined } : column))
    .map((column) => builder.check(looksRounded(column), [column], reason));
}

/** A value that is about to be digested into a key, after which a rounded id in it would no longer show. */
export function asId(builder: QueryBuilder, value: Value, at: Place): Value {
  const reads = value.reads.map((column) => {
    const checks = roundedIdChecks(builder, [column], at);
    return checks.length > 0 ? { ...column, checks: [...checks, ...column.checks] } : column;
  });
  return { ...value, reads };
}
