import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CHECK_TYPES, needsAttention } from "../../../../shared/model/check.ts";
import { editFile } from "../../../support/folders.js";
import { cdmFolder, checker, id, soundRows } from "../../../support/sound-cdm.js";

/** Gives the first rows of a table these values of a field. */
const set =
  (table, field, ...values) =>
  (rows) => {
    for (const [index, value] of values.entries()) rows[table][index][field] = value;
  };
const drop = (table, count) => (rows) => rows[table].splice(0, count);
const period = (person, start, end) => (rows) =>
  rows.observation_period.push({
    ...rows.observation_period[0],
    observation_period_id: rows.observation_period.length + 1,
    person_id: person,
    observation_period_start_date: start,
    observation_period_end_date: end,
  });
const condition = (field, ...values) => set("condition_occurrence", field, ...values);

// Check, violations, denominator, the violating rows, and what is planted: faults beside near misses.
const PLANTS = [
  [
    "cdmDatatype:person:year_of_birth",
    4,
    10,
    [1, 2, 3, 4],
    set("person", "year_of_birth", "old", "1980.5", "1e3", "0x7BC", " 1980 ", ""),
  ],
  [
    "isRequired:condition_occurrence:condition_start_date",
    2,
    10,
    [1, 2],
    condition("condition_start_date", "", "  ", "soon"),
  ],
  [
    "isPrimaryKey:measurement:measurement_id",
    3,
    10,
    [1, 2, 7],
    set("measurement", "measurement_id", 7, 7, "", ""),
  ],
  [
    "isForeignKey:measurement:visit_occurrence_id",
    3,
    10,
    [1, 2, 3],
    set("measurement", "visit_occurrence_id", 99, 99, 0, ""),
  ],
  [
    "isForeignKey:condition_occurrence:condition_concept_id",
    2,
    10,
    [1, 2],
    condition("condition_concept_id", 777, 9999999999, 0),
  ],
  [
    "measureObservationPeriodOverlap:observation_period",
    3,
    10,
    [1, 2, 3, 11, 12, 13, 14],
    period(1, "2020-02-01", "2020-02-02"),
    period(1, "2020-05-01", "2020-05-02"),
    period(2, "2021-01-01", "2021-02-01"),
    period(3, "2019-01-01", "2020-01-01"),
    period(4, "2021-01-02", "2021-02-01"),
  ],
  ["measurePersonCompleteness:observation_period", 3, 10, [1, 2, 3], drop("observation_period", 3)],
  [
    "measureConditionEraCompleteness:condition_era",
    2,
    9,
    [2, 3],
    drop("condition_era", 3),
    condition("condition_concept_id", 0),
  ],
  [
    "fkDomain:condition_occurrence:condition_concept_id",
    2,
    10,
    [1, 2],
    condition("condition_concept_id", id.aspirin, id.male, 0, 777),
  ],
  [
    "fkClass:drug_era:drug_concept_id",
    2,
    10,
    [1, 2],
    set("drug_era", "drug_concept_id", id.tablet, id.tablet, 0),
  ],
  [
    "isStandardValidConcept:condition_occurrence:condition_concept_id",
    3,
    9,
    [1, 2, 3],
    condition("condition_concept_id", id.retired, id.local, id.deprecated, 0, 777, ""),
  ],
  [
    "standardConceptRecordCompleteness:condition_occurrence:condition_concept_id",
    2,
    9,
    [1, 2],
    condition("condition_concept_id", 0, 0, ""),
  ],
  [
    "standardConceptRecordCompleteness:measurement:unit_concept_id",
    2,
    9,
    [1, 2],
    set("measurement", "unit_concept_id", 0, "", ""),
    set("measurement", "unit_source_value", "", "mg%"),
  ],
  [
    "sourceConceptRecordCompleteness:condition_occurrence:condition_source_concept_id",
    3,
    9,
    [1, 2, 3],
    condition("condition_source_concept_id", 0, 0, 0, ""),
  ],
  [
    "sourceValueCompleteness:condition_occurrence:condition_source_value",
    2,
    8,
    [1, 3],
    condition("condition_source_value", "X", "X", "Y", "Y"),
    condition("condition_concept_id", 0, 0, 0),
  ],
  [
    "measureValueCompleteness:measurement:measurement_date",
    3,
    10,
    [1, 2, 3],
    set("measurement", "measurement_date", "", "", ""),
  ],
  ["plausibleValueLow:person:year_of_birth", 2, 9, [1, 2], set("person", "year_of_birth", 1849, 0, 1850, "")],
  [
    "plausibleValueLow:measurement:measurement_date",
    1,
    10,
    [1],
    set("measurement", "measurement_date", "1949-12-31", "1950-01-01"),
  ],
  [
    "plausibleValueHigh:measurement:measurement_date",
    2,
    10,
    [1, 2],
    set("measurement", "measurement_date", "2024-06-03", "9999-12-31", "2024-06-02"),
  ],
  [
    "plausibleStartBeforeEnd:condition_occurrence:condition_start_date",
    2,
    9,
    [1, 2],
    condition("condition_end_date", "2020-03-14", "2019-01-01", "2020-03-15", ""),
  ],
  [
    "plausibleAfterBirth:measurement:measurement_date",
    2,
    10,
    [1, 2],
    set("person", "birth_datetime", "1980-06-20 10:00:00"),
    set("person", "month_of_birth", 6, 6, 6, ""),
    set("measurement", "measurement_date", "1980-06-19", "1980-06-14", "1980-06-15", "1980-02-01"),
  ],
  [
    "plausibleBeforeDeath:measurement:measurement_date",
    2,
    4,
    [1, 2],
    set(
      "measurement",
      "measurement_date",
      "2021-03-02",
      "2023-01-01",
      "2021-03-01",
      "2020-03-15",
      "2023-01-01",
    ),
  ],
  [
    "withinVisitDates:measurement:measurement_date",
    2,
    9,
    [1, 2],
    set(
      "measurement",
      "measurement_date",
      "2020-03-07",
      "2020-03-24",
      "2020-03-08",
      "2020-03-23",
      "2021-01-01",
    ),
    set("measurement", "visit_occurrence_id", 1, 2, 3, 4, ""),
  ],
  [
    `plausibleUnitConceptIds:measurement:measurement_concept_id:${id.glucose}`,
    2,
    8,
    [1, 2],
    set("measurement", "unit_concept_id", id.kilogram, id.kilogram, 0, "", id.kilogram),
    (rows) => Object.assign(rows.measurement[4], { measurement_concept_id: 0 }),
  ],
  [
    `plausibleUnitConceptIds:measurement:measurement_concept_id:${id.unitless}`,
    1,
    2,
    [1],
    set("measurement", "measurement_concept_id", id.unitless, id.unitless),
    set("measurement", "unit_concept_id", id.kilogram, ""),
  ],
  [
    "plausibleGenderUseDescendants:condition_occurrence:condition_concept_id:4090861",
    2,
    5,
    [2, 4],
    condition(
      "condition_concept_id",
      id.prostatitis,
      id.prostatitis,
      id.prostatitis,
      4025213,
      id.prostatitis,
    ),
  ],
];

/** Small CDMs keep the suite quick: only the tables that a plant's check reads have rows. */
function planted(checkId, plants) {
  const rows = soundRows();
  for (const plant of plants) plant(rows);
  const kept = ["person", "death", "visit_occurrence", checkId.split(":")[1]];
  if (checkId.includes("Era")) kept.push("condition_occurrence");
  return Object.fromEntries(kept.map((table) => [table, rows[table]]));
}

test.each(PLANTS)(
  "%s counts %i planted faults in %i",
  async (checkId, violations, denominator, sampled, ...plants) => {
    const { check, samples } = await checker(cdmFolder(planted(checkId, plants)));

    expect((await check()).byId[checkId]).toMatchObject({ status: "failed", violations, denominator });
    expect((await samples(checkId)).rows.map(({ row }) => row)).toEqual(sampled);
  },
);

test("cdmTable and cdmField count the tables and columns that were taken away", async () => {
  const folder = cdmFolder();
  rmSync(join(folder, "note.csv"));
  rmSync(join(folder, "drug_era.csv"));
  editFile(folder, "person.csv", "month_of_birth", "month");
  const { checks } = await (await checker(folder)).check();

  const failed = checks.filter((check) => check.severity === "fatal" && needsAttention(check));
  expect(failed.map(({ id, status, violations }) => [id, status, violations])).toEqual([
    ["cdmField:person:month_of_birth", "failed", 1],
    ["cdmTable:note", "failed", 1],
    ["cdmTable:drug_era", "failed", 1],
  ]);
});

describe.each(["5.4", "5.3"])("a sound CDM %s", (version) => {
  test("has all 24 check types, and fails only for the tables that it leaves empty", async () => {
    const { checks } = await (await checker(cdmFolder(soundRows(), version), { version })).check();

    const tested = new Set(["cdmTable", "cdmField", ...PLANTS.map(([checkId]) => checkId.split(":")[0])]);
    expect(new Set(checks.map(({ name }) => name))).toEqual(tested);
    expect(tested).toEqual(new Set(Object.keys(CHECK_TYPES)));
    expect(tested.size).toBe(24);
    expect(new Set(checks.map((check) => check.id)).size).toBe(checks.length);
    expect(checks.filter(needsAttention).map((check) => check.id)).toEqual(
      ["drug_exposure", "procedure_occurrence", "observation"].map(
        (table) => `measurePersonCompleteness:${table}`,
      ),
    );
  });
});
