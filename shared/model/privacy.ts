// What a privacy policy does to each field of the CDM. docs/privacy.md states the same rules for users.
import { type CdmField, type CdmTable, isConceptField, isRowIdField } from "./cdm.ts";
import type { PrivacyPolicy } from "./project.ts";

export type Treatment =
  | "unchanged"
  | "removed"
  | "pseudonym"
  | "shifted"
  /** The year, month or day of birth. */
  | "birth"
  /** A date of the data set itself, which becomes the first of its month. */
  | "month"
  | "dates masked"
  /** Text that is kept only where it is a time of day. */
  | "time of day";

/** These describe the data set, and no person. */
const DATASET_TABLES = ["cdm_source", "metadata", "cohort_definition", "attribute_definition"];

const IDENTIFIERS = [
  "person_source_value",
  "family_source_value",
  "provider_source_value",
  "care_site_source_value",
  "visit_source_value",
  "visit_detail_source_value",
  "note_source_value",
  "payer_source_value",
  "plan_source_value",
  "sponsor_source_value",
  "specimen_source_id",
  "unique_device_id",
  "production_id",
  "npi",
  "dea",
];

/** Text that holds a code or a region. Every other text field is removed, so one that is not listed is safe. */
const CODES = [
  ...`gender race ethnicity admitted_from discharged_to admitting discharge_to condition condition_status drug
    route dose_unit procedure modifier device unit measurement observation qualifier cause specimen anatomic_site
    disease_status country place_of_service specialty stop_reason revenue_code drg episode`
    .split(/\s+/)
    .map((name) => `${name}_source_value`),
  ...["city", "county", "state", "zip", "cost_domain_id", "nlp_system", "offset", "term_exists"],
];

const describesDataset = ({ table, extension }: CdmField): boolean =>
  DATASET_TABLES.includes(table) && !extension;

export const isKept = ({ keep }: PrivacyPolicy, { table, name }: CdmField): boolean =>
  keep.includes(name) || keep.includes(`${table}.${name}`);

/** The field that says whose row it is. A row of note_nlp belongs to the person of its note. */
export function ownerField({ name, fields }: CdmTable): string | undefined {
  if (name === "note_nlp") return "note_id";
  if (name === "cohort") return "subject_id";
  return fields.find((field) => field.name === "person_id")?.name;
}

/** Whether a field holds the id of a row that may be a person's, in its own table or another. */
export const holdsRowId = (field: CdmField): boolean =>
  isRowIdField(field) && !describesDataset(field) && field.name !== "cohort_definition_id";

function textTreatment(policy: PrivacyPolicy, field: CdmField): Treatment {
  const published = policy.shiftDates ? "dates masked" : "unchanged";
  if (isKept(policy, field)) return published;
  if (field.extension) return "removed";
  if (IDENTIFIERS.includes(field.name)) return policy.pseudonymize ? "pseudonym" : published;
  if (field.name === "measurement_time") return policy.shiftDates ? "time of day" : "unchanged";
  return CODES.includes(field.name) ? published : "removed";
}

export function treatmentOf(policy: PrivacyPolicy, table: CdmTable, field: CdmField): Treatment {
  const isDate = field.type === "date" || field.type === "datetime";
  // A release date is often that of the last event, and periods that end on it would show their people's offsets.
  if (describesDataset(field))
    return isDate && policy.shiftDates && !isKept(policy, field) ? "month" : "unchanged";
  if (field.type === "text") return textTreatment(policy, field);
  const unlessKept = isKept(policy, field) ? "unchanged" : "removed";
  if (isDate) {
    if (!policy.shiftDates) return "unchanged";
    // `keep` cannot spare a person's date, because one true date would give away the offset of all the others.
    return ownerField(table) ? "shifted" : unlessKept;
  }
  if (isConceptField(field) || isRowIdField(field)) return "unchanged";
  if (field.extension || /^(latitude|longitude)$/.test(field.name)) return unlessKept;
  return policy.shiftDates && table.name === "person" && field.name.endsWith("_of_birth")
    ? "birth"
    : "unchanged";
}
