import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { afterRun, textOf } from "../../../support/after-run.js";
import { chainProject, warren } from "../../../support/cli.js";
import { writeFiles } from "../../../support/folders.js";

const CDM_SOURCE = `id: about
maps:
  - from: patients.csv
    to: cdm_source
    unique: { key: "1" }
    columns:
      cdm_source_name: { value: The clinic }
      cdm_source_abbreviation: { value: TC }
      cdm_holder: { value: Us }
      source_release_date: 2021-01-31
      cdm_release_date: 2021-02-01
      vocabulary_version: { value: none }
`;

test("check --format dqd writes DataQualityDashboard's results file, and quotes no damaged row", async () => {
  const project = chainProject();
  writeFiles(project, { "steps/about.yaml": CDM_SOURCE });
  await afterRun(project);
  appendFileSync(join(project, "data/csv_cdm/dev/observation.csv"), "Yolanda,1\n");
  const { code, json } = await warren(
    project,
    "check",
    "--format",
    "dqd",
    "--out",
    join(project, "dqd.json"),
  );
  expect(code).toBe(1);
  const text = textOf(project, "dqd.json");
  const { CheckResults: results, Metadata, Overview, startTimestamp } = JSON.parse(text);

  expect(text).not.toMatch(/Yolanda|null/);
  expect(startTimestamp).toEqual([expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/)]);
  expect(Metadata).toMatchObject([{ cdmSourceName: "The clinic", cdmReleaseDate: "2021-02-01" }]);
  const byId = new Map(results.map((result) => [result.checkId, result]));
  expect(byId.size).toBe(json.checks.length);
  expect(byId.get("field_standardconceptrecordcompleteness_person_race_concept_id")).toMatchObject({
    checkLevel: "FIELD",
    cdmTableName: "PERSON",
    cdmFieldName: "RACE_CONCEPT_ID",
    category: "Completeness",
    context: "Verification",
    numViolatedRows: 3,
    numDenominatorRows: 3,
    pctViolatedRows: 1,
  });
  expect(byId.get("table_cdmtable_observation")).toMatchObject({ isError: 1, failed: 0, passed: 0 });
  expect(
    byId.has(
      "concept_plausiblegenderusedescendants_condition_occurrence_condition_concept_id_4090861,4025213",
    ),
  ).toBe(true);
  const count = (status) => json.checks.filter((check) => check.status === status).length;
  expect(Overview).toMatchObject({
    countTotal: [results.length],
    countOverallFailed: [count("failed")],
    countErrorFailed: [count("error")],
  });
  expect((await warren(project, "check", "--format", "dqd")).json.error.code).toBe("usage");
});
