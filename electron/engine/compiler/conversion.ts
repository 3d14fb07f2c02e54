import type { ValueKind } from "../../inputs/sources/format-inference.ts";

/** A date or number that a value is to become. */
export type Target = {
  kind: ValueKind;
  type: string;
  /** Null rather than a problem, when it cannot. */
  lenient?: boolean;
  /** The user wrote the cast, so SQL's own rules apply to what is not text. */
  explicit?: boolean;
};

const KINDS: [ValueKind, RegExp][] = [
  ["date", /^DATE$/],
  ["datetime", /^(DATETIME|TIMESTAMP(_N?M?U?S)?)(\(|$)/],
  ["integer", /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|U?INT\d*|LONG|SHORT|SIGNED)$/],
  ["float", /^(DOUBLE|FLOAT\d?|REAL|DEC|DECIMAL|NUMERIC)(\(|$)/],
];

export function kindOf(type: string): ValueKind | undefined {
  return KINDS.find(([, pattern]) => pattern.test(type))?.[0];
}

export const isTime = (kind: ValueKind | undefined): boolean => kind === "date" || kind === "datetime";

export const KIND_NAMES: Record<ValueKind, string> = {
  date: "a date",
  datetime: "a date and time",
  integer: "a whole number that fits",
  float: "a number",
};

export function canBecome(type: string, kind: ValueKind): boolean {
  if (isTime(kind)) return /^(DATE|TIMESTAMP)/.test(type);
  return type === "BOOLEAN" || (kindOf(type) !== undefined && !isTime(kindOf(type)));
}

/** A value that is already a date or number, as the target's type; null where that would change it. */
export function exactly(sql: string, type: string, target: Target): string {
  if (target.kind === "integer" && kindOf(type) === "float") {
    return `CASE WHEN ${sql} = trunc(${sql}) THEN TRY_CAST(${sql} AS ${target.type}) END`;
  }
  if (target.kind === "float" && /^(DOUBLE|FLOAT)$/.test(type)) {
    return `CASE WHEN isfinite(${sql}) THEN TRY_CAST(${sql} AS ${target.type}) END`;
  }
  return type === target.type ? sql : `TRY_CAST(${sql} AS ${target.type})`;
}

/** Raises an error where `converted` lost a value. error() would do, but TRY cannot catch it. */
export function orFail(converted: string, original: string, type: string): string {
  return `coalesce(${converted}, CAST('!' || (${original})::VARCHAR AS ${type}))`;
}

/** Whether a query failed on a value in a row, rather than on its SQL or its resources. */
export function failedOnValue(error: unknown): boolean {
  return error instanceof Error && /^(Conversion|Invalid Input|Out of Range) Error/.test(error.message);
}
