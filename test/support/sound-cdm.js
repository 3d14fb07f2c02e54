import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkCdm, sampleChecks } from "../../electron/features/quality/check-cdm.ts";
import { CdmUnderCheck } from "../../electron/features/quality/subject.ts";
import { readThresholds } from "../../electron/features/quality/thresholds.ts";
import { vocabularyDigest } from "../../electron/inputs/vocabulary/files.ts";
import { openVocabulary } from "../../electron/inputs/vocabulary/vocabulary.ts";
import { cdmDefinition } from "../../shared/model/cdm-definition.ts";
import { tempFolder } from "./folders.js";
import { testQueryContext } from "./query-context.js";

export const CONCEPTS = {
  male: [8507, "Gender"],
  female: [8532, "Gender"],
  white: [8527, "Race"],
  hispanic: [38003563, "Ethnicity"],
  ehr: [32817, "Type Concept"],
  outpatient: [9202, "Visit"],
  cough: [254761, "Condition"],
  prostatitis: [194997, "Condition"],
  retired: [101, "Condition", "", "D"],
  local: [102, "Condition", ""],
  deprecated: [103, "Condition", "S", "U"],
  aspirin: [1112807, "Drug", "S", "", "Ingredient"],
  tablet: [19059056, "Drug"],
  glucose: [3000483, "Measurement"],
  unitless: [43055141, "Measurement"],
  mgPerDl: [8840, "Unit"],
  kilogram: [9529, "Unit"],
};
export const id = Object.fromEntries(Object.entries(CONCEPTS).map(([name, [number]]) => [name, number]));

const tabbed = (rows) => rows.map((row) => `${row.join("\t")}\n`).join("");
const header = (table) =>
  cdmDefinition("5.4")
    .vocabularyTables.find(({ name }) => name === table)
    .fields.map(({ name }) => name);

export function vocabularyFiles(concepts = CONCEPTS) {
  const rows = Object.entries(concepts).map(
    ([name, [number, domain, standard = "S", invalid = "", kind = "Any"]]) => [
      number,
      name,
      domain,
      "Test",
      kind,
      standard,
      name,
      "19700101",
      "20991231",
      invalid,
    ],
  );
  return {
    "vocabulary/CONCEPT.csv": tabbed([header("concept"), ...rows]),
    "vocabulary/CONCEPT_RELATIONSHIP.csv": tabbed([header("concept_relationship")]),
    "vocabulary/CONCEPT_ANCESTOR.csv": tabbed([header("concept_ancestor"), [4090861, id.prostatitis, 2, 2]]),
  };
}

/** Ten people, the odd ones male, with one row each in the main tables. It passes every check that applies. */
export function soundRows() {
  const each = (make) => Array.from({ length: 10 }, (_, index) => make(index + 1));
  const of = (n) => ({ person_id: n, visit_occurrence_id: n });
  return {
    person: each((n) => ({
      person_id: n,
      gender_concept_id: n % 2 ? id.male : id.female,
      year_of_birth: 1980,
      month_of_birth: 6,
      day_of_birth: 15,
      race_concept_id: id.white,
      ethnicity_concept_id: id.hispanic,
    })),
    observation_period: each((n) => ({
      observation_period_id: n,
      person_id: n,
      observation_period_start_date: "2020-01-01",
      observation_period_end_date: "2020-12-31",
      period_type_concept_id: id.ehr,
    })),
    visit_occurrence: each((n) => ({
      ...of(n),
      visit_concept_id: id.outpatient,
      visit_start_date: "2020-03-15",
      visit_end_date: "2020-03-16",
      visit_type_concept_id: id.ehr,
    })),
    condition_occurrence: each((n) => ({
      ...of(n),
      condition_occurrence_id: n,
      condition_concept_id: id.cough,
      condition_start_date: "2020-03-15",
      condition_start_datetime: "2020-03-15 13:45:00",
      condition_end_date: "2020-03-20",
      condition_type_concept_id: id.ehr,
      condition_source_value: `C${n}`,
      condition_source_concept_id: id.local,
    })),
    measurement: each((n) => ({
      ...of(n),
      measurement_id: n,
      measurement_concept_id: id.glucose,
      measurement_date: "2020-03-15",
      measurement_type_concept_id: id.ehr,
      value_as_number: 90.5,
      unit_concept_id: id.mgPerDl,
    })),
    condition_era: each((n) => ({
      condition_era_id: n,
      person_id: n,
      condition_concept_id: id.cough,
      condition_era_start_date: "2020-03-15",
      condition_era_end_date: "2020-03-20",
    })),
    drug_era: each((n) => ({
      drug_era_id: n,
      person_id: n,
      drug_concept_id: id.aspirin,
      drug_era_start_date: "2020-03-15",
      drug_era_end_date: "2020-03-20",
    })),
    death: [1, 2, 3, 4].map((n) => ({ person_id: n, death_date: "2020-12-31" })),
  };
}

export function cdmCsvFiles(rows, version = "5.4") {
  return Object.fromEntries(
    cdmDefinition(version).tables.map(({ name, fields }) => {
      const columns = fields.map((field) => field.name);
      const lines = [columns, ...(rows[name] ?? []).map((row) => columns.map((column) => row[column] ?? ""))];
      return [`${name}.csv`, lines.map((line) => `${line.join(",")}\n`).join("")];
    }),
  );
}

export const cdmFolder = (rows = soundRows(), version = "5.4") =>
  tempFolder({ ...cdmCsvFiles(rows, version), ...vocabularyFiles() });

/** Checks a folder of CDM files, as often as asked, with one cache. */
export async function checker(
  folder,
  { version = "5.4", vocabulary = join(folder, "vocabulary"), writers = {}, data = tempFolder() } = {},
) {
  const context = await testQueryContext([folder, vocabulary ?? folder], { data });
  const look = async (today = new Date("2024-06-01T12:00:00Z")) => {
    let opened;
    const open = () => {
      opened ??= openVocabulary(context, vocabulary, context.cache);
      return opened;
    };
    return new CdmUnderCheck(
      context,
      {
        cdm: cdmDefinition(version),
        file: async (table) =>
          existsSync(join(folder, `${table}.csv`)) ? join(folder, `${table}.csv`) : null,
        writers: (table) => writers[table] ?? [],
        vocabulary: vocabulary && { digest: await vocabularyDigest(vocabulary, context.digests), open },
      },
      today,
    );
  };
  return {
    async check(settings, today) {
      const options = {
        thresholds: readThresholds(settings, cdmDefinition(version)),
        memoFile: join(data, "checks.json"),
      };
      const report = await checkCdm(await look(today), options);
      return { ...report, byId: Object.fromEntries(report.checks.map((check) => [check.id, check])) };
    },
    samples: async (checkId, limit = 10) => (await sampleChecks(await look(), [checkId], limit))[0],
  };
}
