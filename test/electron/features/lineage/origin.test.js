import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSamples } from "../../../../electron/features/quality/run-checks.ts";
import { afterRun, originOf } from "../../../support/after-run.js";
import { editFile } from "../../../support/folders.js";
import { eventsProject, inSnapshot } from "../../../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const drugs = {
  from: "events.csv",
  to: "drug_exposure",
  columns: {
    person_id: 1,
    drug_concept_id: "drug",
    drug_exposure_start_date: "day",
    drug_exposure_end_date: "day",
  },
};
const facts = {
  from: "events.csv",
  to: "fact_relationship",
  columns: {
    domain_concept_id_1: 99,
    fact_id_1: 1,
    domain_concept_id_2: 10,
    fact_id_2: 1,
    relationship_concept_id: 10,
  },
};
const CSV = "day,drug\n2020-01-01,22\n2020-01-10,23\n2020-01-15,21\n2021-01-01,23\n";
const published = () => afterRun(eventsProject(CSV, [drugs, facts], SMALL_VOCABULARY, WITH_VOCABULARY));

test("an era leads to the exposures of its ingredient, and a period to its person and outermost events", async () => {
  const folder = await published();
  const inputsOf = async (table) => {
    const { derivedFrom } = await inSnapshot(folder, (snapshot) => originOf(snapshot, table, 0));
    return derivedFrom.rows.map(({ file, line }) => `${file}:${line}`);
  };
  expect(await inputsOf("drug_era")).toEqual(["events.csv:2", "events.csv:3"]);
  expect(await inputsOf("observation_period")).toEqual(["patients.csv:2", "events.csv:2", "events.csv:5"]);
});

test("violating rows are traced though identical and keyless, and are not passed off as Warren's once edited", async () => {
  const folder = await published();
  const sourcesOf = async (id) => {
    const [{ rows }] = await inSnapshot(folder, (snapshot) => readSamples(snapshot, [id], 5));
    return rows.map(({ source }) => source && [source.line, source.edited]);
  };
  const keyless = "isForeignKey:fact_relationship:domain_concept_id_1";
  expect(await sourcesOf(keyless)).toEqual([2, 3, 4, 5].map((line) => [line, false]));

  editFile(folder, "data/csv_cdm/dev/drug_exposure.csv", /^2,1,/m, "2,77,");
  editFile(folder, "data/csv_cdm/dev/drug_exposure.csv", /^3,1,/m, "9,77,");
  expect(await sourcesOf("isForeignKey:drug_exposure:person_id")).toEqual([[3, true], null]);

  rmSync(join(folder, "source"), { recursive: true });
  expect(await sourcesOf(keyless)).toEqual(Array(4).fill([null, false]));
});
