import type { ColumnSettings } from "../../../shared/model/project.ts";
import { literal } from "../../platform/sql.ts";
import { matches, type Reader, withValue } from "./numbers.ts";

export type DateKind = "date" | "datetime";
export type DateOrder = NonNullable<ColumnSettings["dateOrder"]>;

const YEAR = "(?:[1-9]\\d{3}|0[1-9]\\d\\d|00[1-9]\\d|000[1-9])";
const ISO_DATE = `${YEAR}-\\d\\d-\\d\\d`;
const ISO_TIME = "[T ](?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(?:\\.\\d{1,9})?";
const OFFSET = "[-+](?:0\\d|1[0-4])(?::?[0-5]\\d)?";

/** Values that a bare cast reads rightly: those with no offset, and those in UTC unless another zone is wanted. */
export const plainDates = (timeZone: string | null): string =>
  `${ISO_DATE}(?:${ISO_TIME}${(timeZone ?? "UTC") === "UTC" ? "Z?" : ""})?`;

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
export const MONTH = `(?:${MONTHS.map((name) => `${name}|${name.slice(0, 3)}`).join("|")}|sept)`;
/** Months of other European languages, in short and in full. They are recognized, but never read as dates. */
export const OTHER_SHORT_MONTHS =
  "abr|ago|aoû|avr|déc|dez|dic|ene|f[eé]v|gen|giu|lug|ma[gij]|mär|mei|mrz|o[ktu]t|set";
export const OTHER_MONTHS = [
  "januari?|jänner|janvier|janeiro|enero|gennaio|februari?|f[eé]vrier|febrero|febbraio|fevereiro",
  "m(?:ä|ae)rz|mars|marts|mar[zç]o|maart|a[bv]ril|aprile|ma[ij]|ma[iy]o|maggio|mei|junio?|juin|junho|giugno",
  "julio?|juillet|julho|luglio|ao[uû]t|agosto|august(?:i|us)|se[pt]?ti?embr[eo]|oktober|oct[ou]bre|ottobre|outubro",
  "novi?embr[eo]|de[sz]ember|d[eé]cembre|dici?embre|dezembro",
].join("|");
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

const SHORT = "\\d\\d";

const yearLast = (order: DateOrder, year: string): Form =>
  form(`(\\d\\d?)${GAP}(\\d\\d?)${GAP}(${year})`, order === "dmy" ? "day month year" : "month day year");

/** The forms that are read alike in either date order. */
const selfEvident = (year: string): Form[] => [
  form(`(${YEAR})${GAP}(\\d\\d?)${GAP}(\\d\\d?)`, "year month day"),
  form("((?:1[89]|2[01])\\d\\d|9999)(\\d\\d)(\\d\\d)", "year month day", COMPACT_CLOCK),
  form(`${DAY}\\.?[-/ ]?(${MONTH})\\.?,?[-/ ]?(${year})`, "day month year"),
  form(`(${MONTH})\\.?[-/ ] ?${DAY}(?:, ?|[-/ ])(${year})`, "month day year"),
  form(`(${YEAR})[-/ ](${MONTH})[-/ ](\\d\\d?)`, "year month day"),
];

/** A date without separators, with or without a time. It looks like a number, but 20240105 is later than 202401040930. */
export const COMPACT_TIME = "(19|20)\\d\\d(0[1-9]|1[0-2])[0-3]\\d(\\d{4}|\\d{6})?";

/** Dates whose century is not written. */
export const SHORT_YEAR = `(?i)(\\d\\d?([-/. ]\\d\\d?[-/. ]|[-/. ]?${MONTH}[-/. ]?)|${MONTH}[-/. ]\\d\\d?,?[-/ ])\\d\\d([ t:].*)?`;

type DateFormat = { dateOrder?: DateOrder; firstYear?: number; timeZone: string | null };

/** The year from `firstYear` to 99 years later that ends in the same two digits as `year`. */
const yearInWindow = (year: string, firstYear: number): string =>
  `(${firstYear} + (${year} % 100 + ${100 - (firstYear % 100)}) % 100)`;

/** The TIMESTAMP that a form's parts make. */
function assemble(parts: string, { firstYear, timeZone }: DateFormat): string {
  const part = (name: string): string => `${parts}['${name}']`;
  const number = (name: string): string => `coalesce(TRY_CAST(${part(name)} AS INTEGER), 0)`;
  const year = firstYear
    ? `if(length(${part("year")}) = 2, ${yearInWindow(number("year"), firstYear)}::VARCHAR, ${part("year")})`
    : part("year");
  const months = MONTHS.map((name) => literal(name.slice(0, 3)));
  const month = `coalesce(list_position([${months}], left(${part("month")}, 3)), ${number("month")})`;
  const hour = `CASE WHEN ${part("half")} = '' THEN nullif(${number("hour")}, 24)
    WHEN ${number("hour")} <= 12 THEN ${number("hour")} % 12 + if(${part("half")} = 'p', 12, 0) END`;
  const local = `${year} || '-' || ${month} || '-' || ${part("day")} || ' ' || ${hour} || ':'
    || lpad(${part("minute")}, 2, '0') || ':' || lpad(${part("second")}, 2, '0') || '.' || ${part("fraction")} || '0'`;
  if (timeZone === null) return `TRY_CAST(${local} AS TIMESTAMP)`;
  const offset = `coalesce(nullif(ltrim(${part("zone")}, 'zutcgm'), ''), '+00')`;
  return `CASE WHEN ${part("zone")} = '' THEN TRY_CAST(${local} AS TIMESTAMP)
    ELSE ${inZone(`${local} || ${offset}`, timeZone)} END`;
}

/** Reads an ISO date and time that has an offset. */
function inZone(instant: string, timeZone: string | null): string {
  return timeZone === null
    ? `TRY_CAST(regexp_extract(${instant}, ${literal(ISO_DATE + ISO_TIME)}) AS TIMESTAMP)`
    : `timezone(${literal(timeZone)}, TRY_CAST(${instant} AS TIMESTAMPTZ))`;
}

/**
 * A time to put in order, in UTC. `local` is the text as its file's format reads it. An hour repeats when the clocks go
 * back, so text with an offset must not pass through local time.
 */
export function inUtc(text: string, local: string): string {
  const iso = `regexp_replace(regexp_replace(${text}, ' ([-+Z])', '\\1'), '([T ]\\d\\d:\\d\\d)([-+Z])', '\\1:00\\2')`;
  return `coalesce(
    CASE WHEN strlen(${text}) NOT IN (10, 19) AND regexp_matches(${text}, '^\\d{4}-.*:.*(Z|UTC|[-+][\\d:]+)$')
      THEN timezone('UTC', TRY_CAST(${iso} AS TIMESTAMPTZ)) END,
    CASE WHEN current_setting('TimeZone') = 'UTC' THEN ${local} ELSE timezone('UTC', (${local})::TIMESTAMPTZ) END)`;
}

/** Text that is equal only for one time. What has an offset keeps its spelling, since `local` has lost the offset. */
export const sameTime = (text: string, local: string): string =>
  `CASE WHEN regexp_matches(${text}, '(?i)(:\\d\\d|\\d{12})[.,\\d]*( ?[ap]m)? ?[-+zug]') THEN concat(${local}, ' ', ${text})
    ELSE coalesce((${local})::VARCHAR, ${text}) END`;

function readForms(text: string, forms: Form[], format: DateFormat): string {
  const fields = ["year", "month", "day", ...TIME_PARTS].map((name) => `"${name}" VARCHAR`);
  const branches = forms.map(({ pattern, parts }) => {
    const found = `regexp_extract(lower(${text}), ${literal(pattern)}, [${parts.map(literal)}])`;
    return `WHEN ${matches(text, `(?i)${pattern}`)} THEN ${found}::STRUCT(${fields})`;
  });
  return withValue(`CASE ${branches.join(" ")} END`, "_parts", (parts) => assemble(parts, format));
}

function reader(kind: DateKind, forms: Form[], format: DateFormat): Reader {
  return (value) => {
    const timestamp = withValue(
      value,
      "_date",
      (text) => `CASE WHEN ${text} IS NULL THEN NULL
        WHEN ${matches(text, plainDates(format.timeZone))} THEN TRY_CAST(${text} AS TIMESTAMP)
        WHEN ${matches(text, `${ISO_DATE}${ISO_TIME}(?:Z|${OFFSET})`)} THEN ${inZone(text, format.timeZone)}
        ELSE ${readForms(text, forms, format)} END`,
    );
    return kind === "date" ? `CAST(${timestamp} AS DATE)` : timestamp;
  };
}

export function isoDateReader(kind: DateKind, timeZone: string | null): Reader {
  return reader(kind, [form(`(${YEAR})-(\\d\\d?)-(\\d\\d?)`, "year month day")], { timeZone });
}

export function dateReader(kind: DateKind, format: DateFormat): Reader {
  const year = format.firstYear ? `${YEAR}|${SHORT}` : YEAR;
  const ordered = format.dateOrder ? [yearLast(format.dateOrder, year)] : [];
  return reader(kind, [...ordered, ...selfEvident(year)], format);
}

/** The day that three numbers would be in this order, or null. Any century will do to compare orders. */
export function dayIn(text: string, order: DateOrder | "ymd"): string {
  const iso = { dmy: "\\3-\\2-\\1", mdy: "\\3-\\1-\\2", ymd: "\\1-\\2-\\3" }[order];
  const branch = (year: string, century: string): string => {
    const pattern = `(?i)${yearLast("dmy", year).pattern}`;
    return `WHEN ${matches(text, pattern)}
      THEN TRY_CAST(regexp_replace(${text}, ${literal(pattern)}, '${century}${iso}') AS DATE)`;
  };
  if (order !== "ymd") return `CASE ${branch(YEAR, "")} ${branch(SHORT, "20")} END`;
  return `CASE WHEN NOT ${matches(text, "\\d\\d\\D.*")} THEN NULL ${branch(SHORT, "20")} END`;
}
