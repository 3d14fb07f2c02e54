import type { Place } from "../../../shared/model/project.ts";
import {
  EMPTY_MARKS,
  type Format,
  hasValue,
  readerOf,
  strictFormat,
  type ValueKind,
  withoutShortcut,
} from "../../inputs/sources/format.ts";
import { faultAt } from "../../platform/problems.ts";
import type { Compilation } from "./compilation.ts";
import { byCell, isWholeCell, type Origin } from "./origin.ts";
import type { SourceColumn } from "./questions.ts";
import { anyHolds, nativeCast, type Value } from "./value.ts";

/** A date or number that a value is to become. */
export type Target = {
  kind: ValueKind;
  type: string;
  /** A value that cannot be converted becomes null, and is no problem row. */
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

const KIND_NAMES: Record<ValueKind, string> = {
  date: "a date",
  datetime: "a date and time",
  integer: "a whole number that fits",
  float: "a number",
};

function canBecome(type: string, kind: ValueKind): boolean {
  if (isTime(kind)) return /^(DATE|TIMESTAMP)/.test(type);
  return type === "BOOLEAN" || (kindOf(type) !== undefined && !isTime(kindOf(type)));
}

/** A value that is already a date or number, as the target's type; null where that would change it. */
function exactly(sql: string, type: string, target: Target): string {
  if (target.kind === "integer" && kindOf(type) === "float") {
    return `CASE WHEN ${sql} = trunc(${sql}) THEN TRY_CAST(${sql} AS ${target.type}) END`;
  }
  if (target.kind === "float" && /^(DOUBLE|FLOAT)$/.test(type)) {
    return `CASE WHEN isfinite(${sql}) THEN TRY_CAST(${sql} AS ${target.type}) END`;
  }
  return type === target.type ? sql : `TRY_CAST(${sql} AS ${target.type})`;
}

/** SQL that reads text in the format of the file that it came from, and SQL for whether there is a value to read. */
function readText(
  compilation: Compilation,
  value: Value,
  kind: ValueKind,
  at: Place,
): [read: string, filled: string] {
  const strict = strictFormat(compilation.inputs.timeZone);
  const origin = value.origin?.numbersOnly && isTime(kind) ? undefined : value.origin;
  const text = isWholeCell(origin) ? value.sql : `nullif(trim(${value.sql}), '')`;
  const formats = origin?.columns.map((column) => {
    const found = compilation.ask("format", { ...column, as: kind }, null, at);
    const byFile = Object.entries(found ?? { "": { ...strict, method: "cast" } as Format });
    return byFile.map(
      ([file, format]) => [file, column.cuts.length > 0 ? withoutShortcut(format) : format] as const,
    );
  });
  const inEach = (print: (format: Format) => string): string => {
    const printed = formats?.map((byFile) =>
      Object.fromEntries(byFile.map(([file, one]) => [file, print(one)])),
    );
    return origin && printed ? byCell(origin, printed, print(strict)) : print(strict);
  };
  return [inEach((format) => readerOf(format, kind)(text)), inEach((format) => hasValue(format, text))];
}

/** The texts that stand for an empty date or number in any of an origin's files. */
export function emptyMarksOf(compilation: Compilation, origin: Origin | undefined, at: Place): string[] {
  const byFile = (origin?.columns ?? []).map((column) => marksByFile(compilation, column, at));
  return origin ? [...new Set(byFile.flatMap((marks) => Object.values(marks).flat()))] : EMPTY_MARKS;
}

const marksByFile = (compilation: Compilation, column: SourceColumn, at: Place): Record<string, string[]> =>
  compilation.ask("emptyMarks", { ...column, cuts: [] }, null, at) ?? { "": EMPTY_MARKS };

/** Text from a source, as null where it stands for an empty date or number, such as NA. */
export function withoutEmptyMarks(compilation: Compilation, text: Value, at: Place): Value {
  const { origin, sql, type = "VARCHAR" } = text;
  if (type !== "VARCHAR") return text;
  const filled = (origin?.columns ?? []).map((column) => {
    const byFile = marksByFile(compilation, column, at);
    return Object.fromEntries(
      Object.entries(byFile).map(([file, emptyMarks]) => [file, hasValue({ emptyMarks }, sql)]),
    );
  });
  const usually = hasValue({ emptyMarks: EMPTY_MARKS }, sql);
  return {
    ...text,
    column: undefined,
    sql: `CASE WHEN ${origin ? byCell(origin, filled, usually) : usually} THEN ${sql} END`,
  };
}

/**
 * Converts a value of `type` to a date or number. A value that does not convert fails, unless the target is lenient.
 */
export function convert(
  compilation: Compilation,
  value: Value,
  type: string,
  target: Target,
  { name, at }: { name: string; at: Place },
): Value {
  const isText = type === "VARCHAR";
  if (value.finite && target.type === "DOUBLE") return value;
  if (!isText && target.explicit) return nativeCast(value, target.type, target.lenient);
  if (!isText && !canBecome(type, target.kind))
    throw faultAt(
      at,
      "invalid_expression",
      `This gives ${type}, but ${name} needs ${KIND_NAMES[target.kind]}.`,
    );
  const [read, filled] = isText
    ? readText(compilation, value, target.kind, at)
    : [null, `${value.sql} IS NOT NULL`];
  const sql = read ? `TRY_CAST(${read} AS ${target.type})` : exactly(value.sql, type, target);
  if (sql === value.sql) return value;

  const converted = {
    ...nativeCast(value, target.type),
    sql,
    probe: `CAST(NULL AS ${target.type})`,
    type: /^(DATE|TIMESTAMP|DOUBLE|INTEGER|BIGINT)$/.test(target.type) ? target.type : undefined,
    finite: isText && target.type === "DOUBLE",
  };
  if (
    target.lenient ||
    (!isText && isTime(target.kind)) ||
    (type === "INTEGER" && /^(BIGINT|DOUBLE)$/.test(target.type))
  )
    return converted;
  const unreadable = `(${filled} AND ${sql} IS NULL)`;
  return {
    ...converted,
    // The cast raises an error where the value was lost. error() would too, but TRY cannot catch that.
    sql: `coalesce(${sql}, CAST(CASE WHEN ${filled} THEN '!' || (${value.sql})::VARCHAR END AS ${target.type}))`,
    failsWhen: compilation.inputs.guarded ? anyHolds([value.failsWhen, unreadable]) : undefined,
    conversions: value.column
      ? [{ text: value.column, hasValue: filled, unreadable, kind: target.kind }]
      : value.conversions,
    tryCast: value.column && { sql, expected: KIND_NAMES[target.kind] },
  };
}
