import type { Spelling } from "../../../shared/model/project.ts";
import { literal } from "../../platform/sql.ts";
import { matches, type Reader, withValue } from "./numbers.ts";

export type DateKind = "date" | "datetime";
export type DateOrder = NonNullable<Spelling["dateOrder"]>;

const YEAR = "(?:[1-9]\\d{3}|0[1-9]\\d\\d|00[1-9]\\d|000[1-9])";
const ISO_DATE = `${YEAR}-\\d\\d-\\d\\d`;
const ISO_TIME = "[T ](?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(?:\\.\\d{1,9})?";
const OFFSET = "[-+](?:0\\d|1[0-4])(?::?[0-5]\\d)?";

/** Values that a bare cast reads rightly: with no offset, or in UTC when that is the zone wanted. */
export const plainDates = (timeZone: string): string =>
  `${ISO_DATE}(?:${ISO_TIME}${timeZone === "UTC" ? "Z?" : ""})?`;

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const MONTH = `(?:${MONTHS.map((name) => `${name}|${name.slice(0, 3)}`).join("|")}|sept)`;
const DAY = "(\\d\\d?)(?:st|nd|rd|th)?";
const WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\\.?,? +)?";
const ZONE = `(?: ?(z|utc|gmt|(?:utc|gmt)?${OFFSET}))?`;
const CLOCK = `(?:(?:t|,? +|:|_)(\\d\\d?)[:.](\\d\\d)(?:[:.](\\d\\d)(?:[.,:](\\d{1,9}))?)?(?: ?([ap])\\.?m\\.?)?${ZONE})?`;
const COMPACT_CLOCK = `(?:[t ]?(\\d\\d):?(\\d\\d)(?::?(\\d\\d)(?:[.,](\\d{1,9}))?)?()${ZONE})?`;
const TIME_PARTS = ["hour", "minute", "second", "fraction", "half", "zone"];
const GAP = "(?:[-/]|\\. ?)";

/** A way to write a date, in lower case, with the parts that its groups hold. */
type Form = { pattern: string; parts: string[] };

const form = (date: string, parts: string, clock = CLOCK): Form => ({
  pattern: `^${WEEKDAY}${date}${clock}$`,
  parts: [...parts.split(" "), ...TIME_PARTS],
});

const YEAR_FIRST = form(`(${YEAR})${GAP}(\\d\\d?)${GAP}(\\d\\d?)`, "year month day");
const YEAR_LAST = `(\\d\\d?)${GAP}(\\d\\d?)${GAP}(${YEAR})`;
const BY_ORDER = { dmy: form(YEAR_LAST, "day month year"), mdy: form(YEAR_LAST, "month day year") };
const SELF_EVIDENT = [
  YEAR_FIRST,
  form("((?:1[89]|2[01])\\d\\d|9999)(\\d\\d)(\\d\\d)", "year month day", COMPACT_CLOCK),
  form(`${DAY}\\.?[-/ ]?(${MONTH})\\.?,?[-/ ]?(${YEAR})`, "day month year"),
  form(`(${MONTH})\\.?[-/ ] ?${DAY}(?:, ?|[-/ ])(${YEAR})`, "month day year"),
  form(`(${YEAR})[-/ ](${MONTH})[-/ ](\\d\\d?)`, "year month day"),
];

/** Dates whose century is not written. */
export const SHORT_YEAR = `(?i)\\d\\d?[-/. ](\\d\\d?|${MONTH})[-/. ]\\d\\d([ t].*)?`;

/** The TIMESTAMP that a form's parts make, in the zone wanted if they have an offset. */
function assemble(parts: string, timeZone: string): string {
  const part = (name: string): string => `${parts}['${name}']`;
  const number = (name: string): string => `coalesce(TRY_CAST(${part(name)} AS INTEGER), 0)`;
  const months = MONTHS.map((name) => literal(name.slice(0, 3)));
  const month = `coalesce(list_position([${months}], left(${part("month")}, 3)), ${number("month")})`;
  const hour = `CASE WHEN ${part("half")} = '' THEN nullif(${number("hour")}, 24)
    WHEN ${number("hour")} <= 12 THEN ${number("hour")} % 12 + if(${part("half")} = 'p', 12, 0) END`;
  const local = `${part("year")} || '-' || ${month} || '-' || ${part("day")} || ' ' || ${hour} || ':'
    || lpad(${part("minute")}, 2, '0') || ':' || lpad(${part("second")}, 2, '0') || '.' || ${part("fraction")} || '0'`;
  const offset = `coalesce(nullif(ltrim(${part("zone")}, 'zutcgm'), ''), '+00')`;
  return `CASE WHEN ${part("zone")} = '' THEN TRY_CAST(${local} AS TIMESTAMP)
    ELSE ${inZone(`${local} || ${offset}`, timeZone)} END`;
}

function inZone(instant: string, timeZone: string): string {
  return `timezone(${literal(timeZone)}, TRY_CAST(${instant} AS TIMESTAMPTZ))`;
}

function readForms(text: string, forms: Form[], timeZone: string): string {
  const fields = ["year", "month", "day", ...TIME_PARTS].map((name) => `"${name}" VARCHAR`);
  const branches = forms.map(({ pattern, parts }) => {
    const found = `regexp_extract(lower(${text}), ${literal(pattern)}, [${parts.map(literal)}])`;
    return `WHEN ${matches(text, `(?i)${pattern}`)} THEN ${found}::STRUCT(${fields})`;
  });
  return withValue(`CASE ${branches.join(" ")} END`, "_parts", (parts) => assemble(parts, timeZone));
}

function reader(kind: DateKind, forms: Form[], timeZone: string): Reader {
  return (value) => {
    const timestamp = withValue(
      value,
      "_date",
      (text) => `CASE WHEN ${text} IS NULL THEN NULL
        WHEN ${matches(text, plainDates(timeZone))} THEN TRY_CAST(${text} AS TIMESTAMP)
        WHEN ${matches(text, `${ISO_DATE}${ISO_TIME}(?:Z|${OFFSET})`)} THEN ${inZone(text, timeZone)}
        ELSE ${readForms(text, forms, timeZone)} END`,
    );
    return kind === "date" ? `CAST(${timestamp} AS DATE)` : timestamp;
  };
}

export function isoDateReader(kind: DateKind, timeZone: string): Reader {
  return reader(kind, [form(`(${YEAR})-(\\d\\d?)-(\\d\\d?)`, "year month day")], timeZone);
}

export function dateReader(kind: DateKind, order: DateOrder, timeZone: string): Reader {
  return reader(kind, [BY_ORDER[order], ...SELF_EVIDENT], timeZone);
}

/** The day that a date with its year last would be in this order, or null. */
export function dayIn(text: string, order: DateOrder): string {
  const { pattern } = BY_ORDER[order];
  const iso = order === "dmy" ? "\\3-\\2-\\1" : "\\3-\\1-\\2";
  return `CASE WHEN ${matches(text, `(?i)${pattern}`)}
    THEN TRY_CAST(regexp_replace(${text}, ${literal(`(?i)${pattern}`)}, '${iso}') AS DATE) END`;
}
