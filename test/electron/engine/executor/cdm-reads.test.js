import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { edgesOf } from "../../../../electron/orchestrator/cascade/graph.ts";
import { testMappings } from "../../../../electron/services/use-cases/mapping-tests.ts";
import { cdmRows, warren } from "../../../support/cli.js";
import {
  eventsProject,
  inSnapshot,
  observations,
  problemsIn,
  projectOf,
  rejectsOf,
  runProject,
} from "../../../support/project.js";

const DRUGS = "patient,day,dose\na,2020-01-01,5\n\nb,2020-02-01,\na,2020-01-09,5\n";

const FILES = {
  "source/drugs.csv": DRUGS,
  "steps/prescriptions.yaml": `id: prescriptions
maps:
  - from: drugs.csv
    to: drug_exposure
    columns:
      person_id: { lookup: person, key: patient }
      drug_exposure_start_date: day
      drug_exposure_end_date: day
      quantity: dose
`,
  "views/doses.yaml": `id: doses
from: cdm:drug_exposure
group_by: [person_id, quantity]
columns: { person_id: person_id, dose: quantity, since: min(drug_exposure_start_date), until: max(drug_exposure_end_date) }
`,
  "steps/eras.yaml": `id: eras
maps:
  - from: doses
    to: dose_era
    tolerate: 1
    with: { who: { from: cdm:person, on: { person_id: person_id } } }
    where: who.year_of_birth < 2000
    columns: { person_id: person_id, dose_value: dose, dose_era_start_date: since, dose_era_end_date: until }
`,
  "tests/eras.yaml": {
    given: {
      "patients.csv": [{ id: "x", born: "1950-01-01" }],
      "drugs.csv": [{ patient: "x", day: "2021-01-01", dose: 2 }],
    },
    expect: { dose_era: [{ person_id: { key: "x" }, dose_value: 2 }] },
  },
};

test("a step reads what earlier steps wrote, and follows up when that changes", async () => {
  const folder = projectOf(FILES);
  const run = await runProject(folder);
  expect(run.rows("dose_era", "person_id", "dose_value", "dose_era_start_date", "dose_era_end_date")).toEqual(
    [["1", "5.0", "2020-01-01", "2020-01-09"]],
  );
  expect(await rejectsOf(folder, "eras")).toMatchObject([{ file: "drugs.csv", line: 4 }]);
  expect(await inSnapshot(folder, ({ graph }) => edgesOf(graph))).toContainEqual({
    from: "prescriptions",
    to: "eras",
    reasons: [{ kind: "read", name: "drug_exposure" }],
  });
  expect(await testMappings(folder)).toMatchObject([{ status: "passed" }]);

  const rerun = async () =>
    (await warren(folder, "rerun", "prescriptions", "--yes")).json.steps
      .filter(({ followUp }) => followUp)
      .map(({ id }) => id);
  expect(await rerun()).not.toContain("eras");
  writeFileSync(join(folder, "source/drugs.csv"), DRUGS.replace("\n\n", "\n").replace("01-09", "01-19"));
  expect(await rerun()).toContain("eras");
  expect(cdmRows(folder, "dose_era")[0].dose_era_end_date).toBe("2020-01-19");
  expect(await rejectsOf(folder, "eras")).toMatchObject([{ line: 3 }]);
});

test.each([
  ["cdm:drug_era", /drug_era is derived after every step/],
  ["cdm:measurement", /No other step or earlier map writes measurement/],
  ["cdm:drug_exposur", /Did you mean 'drug_exposure'/],
  ["cdm:dose_era", /No other step or earlier map writes dose_era/],
])("reading %s is refused", async (from, message) => {
  const view = FILES["views/doses.yaml"].replace("cdm:drug_exposure", from);
  const problems = await problemsIn(projectOf({ ...FILES, "views/doses.yaml": view }));
  expect(problems.map((problem) => problem.message).join()).toMatch(message);
});

test("a view of a table shows each map the rows written before it, and steps may not read each other", async () => {
  const copy = observations({ value_as_number: "rows" }, { from: "counted" });
  const files = {
    "views/counted.yaml": {
      id: "counted",
      from: "cdm:observation",
      group_by: [],
      columns: { rows: "count(*)" },
    },
  };
  const run = await runProject(eventsProject("a\n1\n2\n", [observations(), copy, copy], files));
  expect(run.rows("observation", "value_as_number")).toEqual(["", "", "2.0", "3.0"]);

  const other = { "steps/other.yaml": { id: "other", maps: [copy] } };
  const [problem] = await problemsIn(eventsProject("a\n1\n", [copy], { ...files, ...other }));
  expect(problem.message).toMatch(/read each other's tables in a cycle: events → other → events/);
});
