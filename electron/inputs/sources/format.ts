// Formats are plain data, and this module turns them into SQL. It reads no file and runs no query.

import { WIDE_SQL_TYPES } from "../../../shared/model/cdm-definition.ts";
import { literal } from "../../platform/sql.ts";
import { type DateKind, type DateOrder, dateReader, isoDateReader } from "./dates.ts";
import { type Decimal, type NumberKind, numberReader, plainNumberReader, type Reader } from "./numbers.ts";

export type { Reader };
export type ValueKind = DateKind | NumberKind;

/** All that is needed to read one file's column as dates or numbers. */
export type Format = {
  /**
   * "cast" when a bare cast is known to read every value of the column, "parse" for any other column, and "strict"
   * for text that comes from no file, which must hold ISO dates and plain numbers.
   */
  method: "cast" | "parse" | "strict";
  /** Without it, a date that could have either order is unreadable. */
  dateOrder?: DateOrder;
  /** A point, unless it is given. */
  decimal?: Decimal;
  /** The first of the hundred years that a two-digit year can mean. Without it, such a date is unreadable. */
  firstYear?: number;
  /** The zone that values with an offset are converted to. Null keeps the date and time as written. */
  timeZone: string | null;
  /** Text, such as NA, that stands for an empty value where a date or number is wanted. */
  emptyMarks: string[];
};

/** What R, SAS and Stata write for an empty value. */
export const EMPTY_MARKS = ["NA", "."];

export const isDate = (kind: ValueKind): kind is DateKind => kind === "date" || kind === "datetime";

/** The format of computed text and constants. */
export const strictFormat = (timeZone: string | null): Format => ({
  method: "strict",
  timeZone,
  emptyMarks: [],
});

/** The format of text cut from a column. A bare cast was only checked against the column's whole values. */
export const withoutShortcut = (format: Format): Format =>
  format.method === "cast" ? { ...format, method: "parse" } : format;

/** The reader gives a DATE, TIMESTAMP, DOUBLE or BIGINT, or null for a value that is empty or unreadable. */
export function readerOf(format: Format, kind: ValueKind): Reader {
  if (format.method === "cast") return (value) => `TRY_CAST(${value} AS ${WIDE_SQL_TYPES[kind]})`;
  if (format.method === "parse")
    return isDate(kind) ? dateReader(kind, format) : numberReader(kind, format.decimal ?? "point");
  const read = isDate(kind) ? isoDateReader(kind, format.timeZone) : plainNumberReader(kind);
  return (value) => read(`trim(CAST(${value} AS VARCHAR))`);
}

/** Reads each row by the format of its own file. `_file` must be in scope. */
export function readerByFile(formats: Record<string, Format>, kind: ValueKind): Reader {
  const groups = [...Map.groupBy(Object.entries(formats), ([, format]) => JSON.stringify(format)).values()];
  return (value) =>
    groups.reduce((others, group, index) => {
      const read = readerOf(group[0]?.[1] as Format, kind)(value);
      const files = group.map(([file]) => literal(file));
      return index === 0 ? read : `CASE WHEN _file IN (${files}) THEN ${read} ELSE ${others} END`;
    }, `NULL::${WIDE_SQL_TYPES[kind]}`);
}

/** SQL that is true when the text holds a value. If the reader then gives null, the value is unreadable. */
export const hasValue = ({ emptyMarks }: Pick<Format, "emptyMarks">, value: string): string =>
  emptyMarks.length === 0
    ? `(${value} IS NOT NULL)`
    : `coalesce(${value} NOT IN (${emptyMarks.map(literal)}), false)`;
