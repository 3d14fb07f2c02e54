import type { ColumnSettings } from "../../../shared/model/project.ts";
import { literal } from "../../platform/sql.ts";

export type Reader = (valueSql: string) => string;
export type NumberKind = "float" | "integer";
export type Decimal = NonNullable<ColumnSettings["decimal"]>;

export const matches = (value: string, pattern: string): string =>
  `regexp_full_match(${value}, ${literal(pattern)})`;

/** Names a value for SQL that uses it many times, which would otherwise repeat the expression. */
export function withValue(value: string, name: string, body: (name: string) => string): string {
  return /^([\w.]+|"[^"]*")$/.test(value)
    ? body(value)
    : `list_transform([${value}], lambda ${name}: ${body(name)})[1]`;
}

const EXPONENT = "([eE][-+]?\\d{1,3})?";
const SPACES = " \u00a0\u202f\u2009'’";
const PLAIN = `[-+]?(\\d+\\.?\\d*|\\.\\d+)${EXPONENT}`;

/** Numbers that a bare cast reads rightly, whatever the column's other values are. */
export const WHOLE_NUMBER = "-?\\d{1,18}";
export const SHORT_DECIMAL = "-?\\d{1,18}(\\.\\d+)?";

function pattern(decimal: Decimal): string {
  const [mark, group] = decimal === "point" ? ["\\.", ","] : [",", "\\."];
  const grouped = [`[1-9]\\d{0,2}(${group}\\d{3})+`, `[1-9]\\d{0,2}([${SPACES}]\\d{3})+`];
  // Indian grouping, as in 12,34,567.
  if (decimal === "point") grouped.push("[1-9]\\d?(,\\d\\d)+,\\d{3}");
  return `[-+−]?((\\d+|${grouped.join("|")})(${mark}\\d*)?|${mark}\\d+)${EXPONENT}`;
}

/** Whether the text is a number when the decimal mark is this one. */
export const isNumber = (value: string, decimal: Decimal): string => matches(value, pattern(decimal));

/** Reads text that is known to be a plain number, or null. */
function convert(text: string, kind: NumberKind): string {
  const float = `TRY_CAST(${text} AS DOUBLE)`;
  if (kind === "float") return `CASE WHEN isfinite(${float}) THEN ${float} END`;
  // Casts round, and a double loses digits, so a whole number is told by its text or by an exact decimal.
  const exact = `TRY_CAST(${text} AS DECIMAL(38, 19))`;
  return `CASE WHEN ${matches(text, "[-+]?\\d+(\\.0*)?")} THEN TRY_CAST(${text} AS BIGINT)
    WHEN ${matches(text, ".*[eE].*")} AND ${exact} % 1 = 0 AND (${exact} <> 0 OR ${float} = 0)
    THEN TRY_CAST(${exact} AS BIGINT) END`;
}

export function plainNumberReader(kind: NumberKind): Reader {
  return (value) =>
    withValue(
      value,
      "_number",
      (text) => `CASE WHEN ${matches(text, PLAIN)} THEN ${convert(text, kind)} END`,
    );
}

export function numberReader(kind: NumberKind, decimal: Decimal): Reader {
  // `translate` drops the characters that have no counterpart.
  const [from, to] = decimal === "point" ? [`−,${SPACES}`, "-"] : [`−,.${SPACES}`, "-."];
  return (value) =>
    withValue(value, "_number", (text) => {
      const plain = `translate(${text}, ${literal(from)}, ${literal(to)})`;
      const simple = kind === "float" && decimal === "point" ? SHORT_DECIMAL : WHOLE_NUMBER;
      // A comparison rules out words, and one short pattern settles most numbers.
      return `CASE WHEN ${text} BETWEEN ':' AND '~' THEN NULL
        WHEN ${matches(text, simple)} THEN TRY_CAST(${text} AS ${kind === "float" ? "DOUBLE" : "BIGINT"})
        WHEN ${isNumber(text, decimal)} THEN ${withValue(plain, "_plain", (name) => convert(name, kind))} END`;
    });
}
