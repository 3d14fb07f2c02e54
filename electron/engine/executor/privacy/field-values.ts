// The SQL of a field's published value under a policy.
import type { CdmField, CdmTable } from "../../../../shared/model/cdm.ts";
import { sqlTypeOf } from "../../../../shared/model/cdm-definition.ts";
import { treatmentOf } from "../../../../shared/model/privacy.ts";
import type { PrivacyPolicy } from "../../../../shared/model/project.ts";
import { literal } from "../../../platform/sql.ts";
import { shifted, shiftedBirth } from "./date-shift.ts";
import type { KeyedDigest } from "./keyed-digest.ts";

/** 128 bits, so that no two values share a pseudonym. */
const PSEUDONYM_LENGTH = 32;

const [YEAR, MONTH, DAY] = ["(?:19|2[0-2])\\d\\d", "(?:0?[1-9]|1[0-2])", "(?:0?[1-9]|[12]\\d|3[01])"];
const MONTH_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
const ORDINAL = `${DAY}(?:st|nd|rd|th)?`;

/** Dates as people write them. Eight bare digits are left alone, because many codes look like that. */
const WRITTEN_DATES = [
  ...["-", "/", "\\."].flatMap((mark) => [
    `${YEAR}${mark}${MONTH}${mark}${DAY}`,
    `${DAY}${mark}${DAY}${mark}${YEAR}`,
  ]),
  `${DAY}/${DAY}/\\d\\d`,
  `${ORDINAL}[ -]?${MONTH_NAME}[ ,-]*(?:${YEAR}|\\d\\d)`,
  `${MONTH_NAME} ${ORDINAL},? ${YEAR}`,
];
const DATE_IN_TEXT = literal(`(?i)(^|\\D)(?:${WRITTEN_DATES.join("|")})(\\D|$)`);
const TIME_OF_DAY = literal("(?i)\\d\\d?:\\d\\d(:\\d\\d(\\.\\d*)?)? ?([ap]m)?|\\d{3,4}");

/** A match takes up the character after a date, so a date that follows at once needs a second pass. */
export function withoutDates(text: string): string {
  const mask = (sql: string): string => `regexp_replace(${sql}, ${DATE_IN_TEXT}, '\\1[date]\\2', 'g')`;
  return `CASE WHEN regexp_matches(${text}, ${DATE_IN_TEXT}) THEN ${mask(mask(text))} ELSE ${text} END`;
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
      return withoutDates(value);
    case "time of day":
      return `CASE WHEN regexp_full_match(${value}, ${TIME_OF_DAY}) THEN ${value} END`;
  }
}
