// Ways in which other OMOP ETLs have gone wrong, on one small export made to provoke them all.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { createDemoProject, createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { audit } from "../../../support/audit.js";
import { cdmRows, warren } from "../../../support/cli.js";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import { readCdm, runSynthmas, succeed } from "../../../support/synthmas.js";

const at = (day, time = "09:30") => `2020-${day}T${time}:00Z`;
const lines = (...rows) => `${rows.join("\n")}\n`;
const CLASSES = [
  "ambulatory",
  "urgentcare",
  "snf",
  "hospice",
  "home",
  "virtual",
  "emergency",
  "wellness",
  "outpatient",
];

const FILES = {
  "patients.csv": lines(
    "Id,BIRTHDATE,DEATHDATE,RACE,ETHNICITY,GENDER,ADDRESS,CITY,STATE,ZIP",
    "007,1950-01-01,2020-11-01,white,nonhispanic,F,1 Mill Lane,Yarrow,Massachusetts,",
    "7,1960-01-01,2020-11-02,hispanic,mexican,M,2 Mill Lane,Yarrow,Massachusetts,02706",
    "8,1970-01-01,2020-11-03,other,nonhispanic,M,3 Mill Lane,Yarrow,Massachusetts,02706",
    "9,1980-01-01,2020-11-04,asian,nonhispanic,F,4 Mill Lane,Yarrow,Massachusetts,02706",
  ),
  "organizations.csv": lines(
    "Id,NAME,ADDRESS,CITY,STATE,ZIP",
    "O,Clinic,5 Pond Way,Yarrow,MA,02706",
    "O,Again,,,,",
  ),
  "providers.csv": lines(
    "Id,ORGANIZATION,NAME,GENDER,SPECIALITY",
    "P,O,First,F,GENERAL PRACTICE",
    "P,O,Second,M,OTHER",
  ),
  "encounters.csv": lines(
    "Id,START,STOP,PATIENT,ORGANIZATION,PROVIDER,ENCOUNTERCLASS,CODE,BASE_ENCOUNTER_COST,REASONCODE",
    ...CLASSES.map((name, day) => `${name},${at(`01-1${day}`)},,007,O,P,${name},V,10,`),
    `short,${at("03-02")},${at("03-03")},007,O,P,inpatient,V,200,`,
    `long,${at("03-01")},${at("03-10")},007,O,P,inpatient,V,100,`,
    `late,${at("03-09")},${at("03-12")},007,O,P,inpatient,V,300,`,
    `readmitted,${at("03-12", "18:00")},${at("03-14")},007,O,P,inpatient,V,400,`,
    `neighbour,${at("03-05")},${at("03-06")},7,O,P,inpatient,V,500,`,
    `shared,${at("04-01")},${at("03-31")},007,O,P,ambulatory,PR-REVIEW,20,`,
    `shared,${at("04-02")},${at("04-02", "10:00")},7,O,P,ambulatory,V,30,`,
    `death1,${at("11-08")},,007,O,P,wellness,308646001,0,NOT-A-CODE`,
    `death2,${at("11-09")},,8,O,P,wellness,308646001,0,PR-BOWEL-POLYP`,
    `death3,${at("11-10")},,9,O,P,wellness,308646001,0,DX-HEART`,
  ),
  "conditions.csv": lines(
    "START,STOP,PATIENT,ENCOUNTER,SYSTEM,CODE,DESCRIPTION",
    "2020-03-09,,007,late,SNOMED-CT,DX-HEART,",
    "2020-04-02,,7,shared,SNOMED-CT,DX-COLD,",
    "2020-05-01,,7,gone,SNOMED-CT,DX-FLU,",
    "2020-05-02,,7,,SNOMED-CT,NA,",
    "2020-05-03,,8,long,ICD10,HX-FAMILY-HEART,",
    "2020-12-24,,9,,ICD10,DX-DIABETIC-KIDNEY,",
  ),
  "observations.csv": lines(
    "DATE,PATIENT,ENCOUNTER,CODE,DESCRIPTION,VALUE,UNITS,TYPE",
    ...Array(3000).fill(`${at("01-10")},007,ambulatory,1234,,1,,numeric`),
    `${at("01-10")},007,ambulatory,01234,,02139,,text`,
    `${at("01-10")},007,ambulatory,OB-WELLBEING,,71.5,{score},numeric`,
    `${at("01-10")},007,ambulatory,OB-SMOKING,,${"Long ago ".repeat(12)}x,,text`,
    `2020-01-10T23:45:10-05:00,007,ambulatory,LAB-WEIGHT,,70.2,kg,numeric`,
  ),
  "allergies.csv": lines(
    "START,PATIENT,ENCOUNTER,CODE,SYSTEM,DESCRIPTION",
    "2020-01-10,007,ambulatory,IN-ASPIRIN,RxNorm,",
  ),
  "procedures.csv": lines(
    "START,STOP,PATIENT,ENCOUNTER,CODE,DESCRIPTION,BASE_COST",
    `${at("04-01")},,007,shared,PR-REVIEW,,41`,
    `${at("04-01")},,007,shared,PR-REVIEW,,42`,
    `${at("04-01")},,007,shared,PR-BOWEL-POLYP,,43`,
    `${at("04-01")},,007,shared,PR-SWAB,,44`,
  ),
  "medications.csv": lines(
    "START,STOP,PATIENT,ENCOUNTER,CODE,DESCRIPTION,BASE_COST,DISPENSES,TOTALCOST",
    `${at("04-01")},${at("03-25")},007,shared,RX-ASPIRIN,,5,1,5`,
    `${at("04-01")},,007,shared,RX-ASPIRIN,,6,3,18`,
  ),
  "immunizations.csv": lines(
    "DATE,PATIENT,ENCOUNTER,CODE,DESCRIPTION,BASE_COST",
    `${at("01-10")},007,ambulatory,08,,7`,
  ),
  "payer_transitions.csv": lines(
    "PATIENT,START_DATE,END_DATE,PAYER",
    `007,${at("01-01")},292278994-08-17T07:12:55Z,X`,
    `7,${at("01-01")},,X`,
  ),
  "supplies.csv": lines("DATE,PATIENT,ENCOUNTER,CODE,DESCRIPTION,QUANTITY"),
  "claims_transactions.csv": lines(
    "CLAIMID,TYPE,METHOD,PROCEDURECODE,AMOUNT,PAYMENTS,FROMDATE,APPOINTMENTID,PATIENTID",
    ...[
      ["A,CHARGE,,PR-REVIEW,20,", "A,PAYMENT,COPAY,PR-REVIEW,,15", "A,PAYMENT,ECHECK,PR-REVIEW,,5"],
      ["A,CHARGE,,PR-REVIEW,41,", "A,PAYMENT,ECHECK,PR-REVIEW,,30.1", "A,TRANSFEROUT,,PR-REVIEW,,"],
      ["A,TRANSFERIN,,PR-REVIEW,10.9,", "A,Payment,eCheck,PR-REVIEW,,10.2", "A,PAYMENT,CASH,PR-REVIEW,,0.7"],
      ["A,CHARGE,,PR-REVIEW,0,"],
      ["A,CHARGE,,PR-BOWEL-POLYP,43,", "A,PAYMENT,CC,PR-BOWEL-POLYP,,43"],
      ["B,CHARGE,,RX-ASPIRIN,5,", "B,PAYMENT,CHECK,RX-ASPIRIN,,5"],
      ["C,CHARGE,,RX-ASPIRIN,6,", "C,PAYMENT,ECHECK,RX-ASPIRIN,,6"],
    ]
      .flat()
      .map((line) => `${line},${at("04-01")},shared,007`),
  ),
};

let vocabulary;
let result;
let cdm;
const find = (table, field, value) => cdm[table].filter((row) => row[field] === value);
const detail = (encounter) => find("visit_detail", "visit_detail_source_value", encounter)[0];
const condition = (code) => find("condition_occurrence", "condition_source_value", code)[0];
const observation = (code) => find("observation", "observation_source_value", code)[0];
const conceptCode = (id) => result.vocabulary.concepts.get(id).concept_code;

beforeAll(async () => {
  vocabulary = join(await createDemoProject({ folder: tempFolder(), patients: 1 }), "vocabulary");
  editFile(
    vocabulary,
    "CONCEPT.csv",
    /$/,
    "2100000000\tNA\tCondition\tSNOMED\tCondition\tS\tNA\t19700101\t20991231\t\n",
  );
  result = await runSynthmas(tempFolder(FILES), vocabulary);
  ({ cdm } = result);
});

test("the export as a whole passes the audit", () => {
  expect(audit(result)).toEqual([]);
});

describe("events", () => {
  test("an unmapped code stays in its file's table, with concept 0", () => {
    expect(observation("OB-WELLBEING").observation_concept_id).toBe("0");
    expect(find("drug_exposure", "drug_source_value", "08")).toMatchObject([{ drug_concept_id: "0" }]);
  });

  test("a drug allergy is an observation, and no exposure", () => {
    expect(conceptCode(observation("IN-ASPIRIN").observation_concept_id)).toBe("IN-ASPIRIN");
    expect(find("drug_exposure", "drug_source_value", "IN-ASPIRIN")).toEqual([]);
  });

  test("times of day, numbers and units are kept", () => {
    const [weight] = find("measurement", "measurement_source_value", "LAB-WEIGHT");
    expect(weight).toMatchObject({ measurement_datetime: "2020-01-10 23:45:10", value_as_number: "70.2" });
    expect(conceptCode(weight.unit_concept_id)).toBe("kg");
    expect(observation("OB-WELLBEING")).toMatchObject({ value_as_number: "71.5", unit_concept_id: "0" });
  });

  test("codes and answers stay text, however numeric the first rows look", () => {
    expect(observation("01234")).toMatchObject({ value_as_string: "02139", value_as_number: "" });
  });

  test("the concept named NA is found", () => {
    expect(condition("NA").condition_concept_id).toBe("2100000000");
  });

  test("a leading zero makes another patient", () => {
    expect([condition("DX-HEART").person_id, condition("DX-COLD").person_id]).toEqual(["1", "2"]);
  });

  test("a table filled from several files has ids 1 to n", () => {
    expect(cdm.observation.map((row) => Number(row.observation_id))).toEqual(
      cdm.observation.map((_, n) => n + 1),
    );
  });

  test("'Maps to value' fills the value", () => {
    expect(conceptCode(observation("HX-FAMILY-HEART").value_as_concept_id)).toBe("DX-HEART");
  });

  test("an end before its start becomes the start", () => {
    expect(cdm.drug_exposure[0]).toMatchObject({
      drug_exposure_end_date: "2020-04-01",
      verbatim_end_date: "2020-03-25",
    });
    expect(detail("shared").visit_detail_end_datetime).toBe("2020-04-01 09:30:00");
  });

  test("an event after death stays, once for each target, inside the observation period", () => {
    expect(find("condition_occurrence", "person_id", "4")).toHaveLength(2);
    expect(find("observation_period", "person_id", "4")[0].observation_period_end_date).toBe("2020-12-24");
  });
});

describe("visits", () => {
  test("every class of encounter is a visit, with its care site", () => {
    expect(CLASSES.map((name) => Number(detail(name).visit_detail_concept_id))).toEqual([
      9202, 9203, 42898160, 42898160, 581476, 5083, 9203, 9202, 9202,
    ]);
    expect(new Set(cdm.visit_occurrence.map((row) => row.care_site_id))).toEqual(new Set(["1"]));
  });

  test("overlapping stays merge, and their events keep the visit", () => {
    const stays = find("visit_occurrence", "visit_concept_id", "9201");
    expect(stays.map((row) => [row.visit_source_value, row.visit_start_date, row.visit_end_date])).toEqual([
      ["long", "2020-03-01", "2020-03-12"],
      ["readmitted", "2020-03-12", "2020-03-14"],
      ["neighbour", "2020-03-05", "2020-03-06"],
    ]);
    expect(condition("DX-HEART")).toMatchObject({
      visit_occurrence_id: stays[0].visit_occurrence_id,
      visit_detail_id: detail("late").visit_detail_id,
    });
  });

  test("a provider listed twice multiplies nothing", () => {
    expect(cdm.provider).toMatchObject([{ provider_name: "First" }]);
    expect(cdm.visit_detail).toHaveLength(result.source.encounters.length);
  });

  test("encounters that share an id stay apart, each with its own patient's events", () => {
    const [first, second] = find("visit_detail", "visit_detail_source_value", "shared");
    expect(cdm.drug_exposure[0].visit_detail_id).toBe(first.visit_detail_id);
    expect(condition("DX-COLD").visit_detail_id).toBe(second.visit_detail_id);
  });

  test("an event whose encounter is missing, or is another patient's, has no visit", () => {
    expect(
      [condition("DX-FLU"), observation("HX-FAMILY-HEART")].map((row) => row.visit_occurrence_id),
    ).toEqual(["", ""]);
  });
});

describe("people", () => {
  test("a plan with no end runs to 2099, and stretches no observation period", () => {
    expect(cdm.payer_plan_period.map((row) => row.payer_plan_period_end_date)).toEqual([
      "2099-12-31",
      "2099-12-31",
    ]);
    expect(cdm.observation_period[0].observation_period_end_date).toBe("2020-11-08");
  });

  test("an empty ZIP loses no location", () => {
    expect(find("location", "location_id", cdm.person[0].location_id)).toMatchObject([
      { city: "Yarrow", zip: "" },
    ]);
  });

  test("a death is kept, once and on its day, whether its cause is unmapped, absent or twofold", () => {
    expect(
      cdm.death.map((row) => [row.death_date, row.cause_concept_id && conceptCode(row.cause_concept_id)]),
    ).toEqual([
      ["2020-11-01", "No matching concept"],
      ["2020-11-02", ""],
      ["2020-11-03", "DX-POLYP"],
      ["2020-11-04", "DX-HEART"],
    ]);
  });
});

test("each charge has its own payments, even where one code is charged three times at one instant", () => {
  const cost = (charge) =>
    cdm.cost
      .filter((row) => Number(row.total_charge) === charge)
      .map((row) => [
        row.cost_domain_id,
        ...[row.paid_by_payer, row.paid_by_patient].map((paid) => paid && Number(paid)),
      ]);
  expect([20, 41, 42, 43, 44, 5, 6].flatMap(cost)).toEqual([
    ["Visit", 5, 15],
    ["Procedure", 40.3, 0.7],
    ["Procedure", 0, 0],
    ["Condition", 0, 43],
    ["Measurement", "", ""],
    ["Drug", 0, 5],
    ["Drug", 6, 0],
  ]);
});

test("cdm_source takes its dates from warren.yaml where it has them", async () => {
  expect(cdm.cdm_source).toMatchObject([
    { source_release_date: "2020-12-24", cdm_release_date: "2020-12-24" },
  ]);
  editFile(result.project, "warren.yaml", /^# ( {2}|params)/gm, "$1");
  await succeed(result.project, "rerun", "--stale", "--yes");
  expect(readCdm(result.project).cdm_source).toMatchObject([
    { cdm_holder: "Example Hospital", source_release_date: "2025-01-31", cdm_release_date: "2025-02-14" },
  ]);
});

describe("refusals", () => {
  const refusal = async (files, vocabularyFolder = vocabulary) => {
    const source = tempFolder({ ...FILES, ...files });
    const folder = await createSyntheaProject({ folder: tempFolder(), source, vocabulary: vocabularyFolder });
    return { ...(await warren(folder, "run")), folder };
  };

  test("an event with no code stops nothing, and is kept with concept 0", async () => {
    const { code, folder } = await refusal({
      "conditions.csv": lines(
        "START,STOP,PATIENT,ENCOUNTER,CODE,DESCRIPTION",
        "2020-01-10,,007,ambulatory,,Unsaid",
      ),
    });
    expect(code).toBe(0);
    expect(cdmRows(folder, "condition_occurrence")[0]).toMatchObject({
      condition_concept_id: "0",
      condition_source_value: "",
      condition_start_date: "2020-01-10",
    });
  });

  test("a renamed column is named, with its near match", async () => {
    const { code, stderr } = await refusal({
      "conditions.csv": FILES["conditions.csv"].replace("PATIENT", "PATIENTS"),
    });
    expect(code).toBe(2);
    expect(stderr).toMatch(/\.yaml:\d+: conditions\.csv has no column 'patient'.*'patients'/s);
  });

  test("a vocabulary that lacks a needed code system fails the run", async () => {
    const read = (name) => readFileSync(join(vocabulary, name), "utf8");
    const lacking = tempFolder({ "CONCEPT_RELATIONSHIP.csv": read("CONCEPT_RELATIONSHIP.csv") });
    writeFiles(lacking, { "CONCEPT.csv": read("CONCEPT.csv").replace(/^.*\tLOINC\t.*\n/gm, "") });
    const { code, stderr } = await refusal({}, lacking);
    expect(code).toBe(2);
    expect(stderr).toContain("LOINC");
  });
});
