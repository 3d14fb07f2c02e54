// The SQL of a field's published value under a policy.
import type { CdmField, CdmTable } from "../../../../shared/model/cdm.ts";
import { sqlTypeOf } from "../../../../shared/model/cdm-definition.ts";
import { treatmentOf } from "../../../../shared/model/privacy.ts";
import type { PrivacyPolicy } from "../../../../shared/model/project.ts";
import { MONTH as MONTH_WORD, OTHER_MONTHS, OTHER_SHORT_MONTHS } from "../../../inputs/sources/dates.ts";
import { literal } from "../../../platform/sql.ts";
import { shifted, shiftedBirth } from "./date-shift.ts";
import type { KeyedDigest } from "./keyed-digest.ts";

/** 128 bits, so that no two values share a pseudonym. */
const PSEUDONYM_LENGTH = 32;

const [YEAR, MONTH, DAY] = ["(?:19|2[0-2])\\d\\d", "(?:0?[1-9]|1[0-2])", "(?:0?[1-9]|[12]\\d|3[01])"];
const MONTH_NAME = `(?:${MONTH_WORD}|${OTHER_MONTHS})\\.?`;
/** Also Okt and Maret, but Mag and Decadron too, so between spaces it counts only beside a year of four digits. */
const LIKE_A_MONTH = `(?:${MONTH_WORD}[a-z]*|${OTHER_MONTHS}|(?:${OTHER_SHORT_MONTHS})r?)\\.?`;
const ORDINAL = `${DAY}(?:st|nd|rd|th|er)?`;

/** Forms that many codes have too are left to `CODE_LIKE_DATES`. */
const DATES_IN_DIGITS = [
  ...["-", "/", "\\.", "_"].flatMap((mark) => [
    `${YEAR}${mark}${MONTH}${mark}${DAY}`,
    `${DAY}${mark}${DAY}${mark}${YEAR}`,
  ]),
  `${DAY}/${DAY}/\\d\\d`,
];
const DATES_WITH_WORDS = [
  `${ORDINAL}(?:[ /_-]|\\. ?| of | de )?(?:${LIKE_A_MONTH}(?:[ ,/_-]*| del? )${YEAR}|${MONTH_NAME}(?:[ ,/_-]*| de )\\d\\d)`,
  `${DAY}(?:[/_-]|\\. ?)?(?:${OTHER_SHORT_MONTHS})(?:[/_-]|\\. ?)?\\d\\d`,
  `${LIKE_A_MONTH}[ /_-]+${ORDINAL}(?: [\\d:]{5,8}(?: [a-z]{3,4})?)?[ ,/_-]+${YEAR}`,
  `${YEAR}[ /_-]?${MONTH_NAME}[ /_-]?${DAY}`,
  // Its year may have been masked already, as the start of a date in digits.
  `(?:${ORDINAL}[ ./_-]*${MONTH_NAME}|${MONTH_NAME}[ /_-]+${ORDINAL})[ ,/_-]*\\[date\\]`,
];
const inText = (dates: string[]): string => literal(`(?i)(^|\\D)(?:${dates.join("|")})(\\D|$)`);
const TIME_OF_DAY = literal("(?i)\\d\\d?:\\d\\d(:\\d\\d(\\.\\d*)?)? ?([ap]m)?|\\d{3,4}");
/** One of these can hold 2dec-2123 by chance. */
const UUID = literal("(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

export function withoutDates(text: string): string {
  // Digits go first, or `set 2 2020-02-13` would lose only its year. A match takes up the character after a date, so
  // a date that follows at once needs a second pass.
  const masked = [DATES_IN_DIGITS, DATES_IN_DIGITS, DATES_WITH_WORDS, DATES_WITH_WORDS].reduce(
    (sql, dates) => `regexp_replace(${sql}, ${inText(dates)}, '\\1[date]\\2', 'g')`,
    text,
  );
  return `CASE WHEN regexp_matches(${text}, ${inText([...DATES_IN_DIGITS, ...DATES_WITH_WORDS])})
    AND NOT regexp_full_match(${text}, ${UUID}) THEN ${masked} ELSE ${text} END`;
}

/** Ways to write a date that codes have too, as formats of strftime. */
const CODE_LIKE_DATES = ["Y m d", "d m Y", "m d Y"].flatMap((order) => {
  const parts = order.split(" ").map((part) => `%${part}`);
  const short = parts.map((part) => part.toLowerCase());
  return [parts.join(""), parts.join(" "), short.join("."), short.join("-")];
});

/** Also masks a row's own dates where they look like codes. Beside the shifted date, one would give the offset away. */
function withoutOwnDates(text: string, table: CdmTable, fields: Record<string, string>): string {
  const written = table.fields
    .filter(({ name, type }) => name in fields && type.startsWith("date"))
    .map(({ name }) => `strftime(${fields[name]}, '${CODE_LIKE_DATES.join("|")}')`);
  if (written.length === 0) return withoutDates(text);
  return `CASE WHEN regexp_matches(${text}, '\\d{8}|\\d\\d[-. ]\\d\\d[-. ]\\d\\d')
    THEN list_reduce(string_split(concat_ws('|', ${written}), '|'), lambda _kept, _date: replace(_kept, _date, '[date]'), ${withoutDates(text)})
    ELSE ${withoutDates(text)} END`;
}

const removed = (field: CdmField): string =>
  field.required && field.type === "text"
    ? literal("[removed]".slice(0, field.length))
    : `NULL::${sqlTypeOf(field)}`;

/** `fields` has the SQL of each mapped field's true value, over rows that have `_shift` if dates are shifted. */
export function publishedValue(
  policy: PrivacyPolicy,
  table: CdmTable,
  field: CdmField,
  fields: Record<string, string>,
  digest: KeyedDigest | null,
): string {
  const value = fields[field.name] as string;
  switch (treatmentOf(policy, table, field)) {
    case "unchanged":
      return value;
    case "removed":
      return removed(field);
    case "pseudonym": {
      // With the field's name in the digest, knowing that care site 7 is X says nothing about patient 7.
      const digested = (digest as KeyedDigest)(`${literal(`${field.name}:`)} || ${value}`);
      return `left(${digested}, ${Math.min(PSEUDONYM_LENGTH, field.length ?? PSEUDONYM_LENGTH)})`;
    }
    case "shifted":
      return shifted(value, field.type, "_shift");
    case "month":
      return `date_trunc('month', ${value})::${sqlTypeOf(field)}`;
    case "birth":
      return shiftedBirth(field.name, fields, "_shift");
    case "dates masked":
      return withoutOwnDates(value, table, fields);
    case "time of day":
      return `CASE WHEN regexp_full_match(${value}, ${TIME_OF_DAY}) THEN ${value} END`;
  }
}
