import { afterEach, expect, test, vi } from "vitest";
import { explainStep } from "../../../../electron/services/use-cases/explain.ts";
import { planText } from "../../../../shared/model/plan.ts";
import { editFile, writeFiles } from "../../../support/folders.js";
import { outcomeOf } from "../../../support/partitions.js";
import { eventsProject, inSnapshot, observations, runProject } from "../../../support/project.js";

import { SMALL_VOCABULARY } from "../../../support/small-vocabulary.js";

afterEach(() => vi.unstubAllEnvs());

const sources = { "events.csv": { patient: "patient" } };
const rows = Array.from({ length: 40 }, (_, n) =>
  ["abc"[n % 3], n % 11 ? `v${n % 7}` : "", n === 17 ? "soon" : `2020-01-${10 + (n % 13)}`].join(),
);
const EVENTS = `patient,visit,day\n${rows.join("\n")}\n`;

const viewOf = (id, keys) => ({ [`views/${id}.yaml`]: { id, from: "events.csv", ...keys } });
const numbered = (by) =>
  viewOf("numbered", {
    columns: { patient: "patient", day: "day", nth: `row_number() over (partition by ${by})` },
  });
const overPatient = observations(
  { observation_date: "day", value_as_number: "sum(nth) over (partition by patient)" },
  { from: "numbered", tolerate: 9 },
);

test("a window, group or unique that spans patients runs in partitions of its own key, with the same outcome", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "9");
  const maps = [
    overPatient,
    observations(
      { observation_date: "day" },
      { unique: { key: "visit", keep: "last" }, store_index_map: "_key", tolerate: 9 },
    ),
    observations(
      { observation_date: "day", value_as_string: "patient", value_as_number: "uses" },
      { from: "visits", tolerate: 9 },
    ),
  ];
  const columns = { patient: "min(patient)", day: "min(day::date)", uses: "count(*)" };
  const files = {
    ...numbered("visit"),
    ...viewOf("visits", { group_by: "visit", columns }),
  };
  const project = (partitions) =>
    eventsProject(EVENTS, maps, files, { environment: { partitions }, sources });
  const whole = await outcomeOf(await runProject(project()));
  expect([whole.problem, whole.rejects.length]).toEqual([null, 2]);
  expect(await outcomeOf(await runProject(project(3)))).toEqual(whole);

  const plans = await inSnapshot(project(3), (snapshot) => explainStep(snapshot, "events"));
  const shared = plans.filter(({ partitioning }) => partitioning.partitionKey === "visit");
  expect(shared.map(({ title }) => title)).toEqual([
    "events.csv → observation",
    "view numbered",
    "view visits",
  ]);
  expect(planText(shared[1])).toContain("partitioned by visit");
});

test.each([1, "row_number() over (partition by day)"])(
  "a view's cached partitions are not used once another column is the patient, with nth: %s",
  async (nth) => {
    const files = viewOf("numbered", { columns: { patient: "patient", visit: "visit", day: "day", nth } });
    const project = (settings) => eventsProject(EVENTS, overPatient, files, settings);
    const folder = project({
      environment: { partitions: 3 },
      sources: { "events.csv": { patient: "visit" } },
    });
    const other = observations(
      { observation_date: "day", value_as_string: "visit" },
      { from: "numbered", tolerate: 9 },
    );
    writeFiles(folder, { "steps/events.yaml": JSON.stringify({ id: "events", maps: [other] }) });
    await runProject(folder);
    editFile(folder, "warren.yaml", /(patient"?: ?"?)visit/, "$1patient");
    writeFiles(folder, { "steps/events.yaml": JSON.stringify({ id: "events", maps: [overPatient] }) });
    const { tables } = await outcomeOf(await runProject(folder));
    expect(tables).toEqual((await outcomeOf(await runProject(project({})))).tables);
  },
);

const weighed = { from: "events.csv", on: { patient: "patient", text: "text" } };

test.each([
  [
    "ambiguous_spelling",
    ["25/01/2020", "26/01/2020", "01/25/2020", "01/27/2020"],
    { observation_date: "text" },
  ],
  [
    "ambiguous_order",
    [..."1234567890123456789", "many"],
    { value_as_string: "max(text) over (partition by patient)" },
  ],
  ["problem_rows", [..."12345", "3"], { value_as_string: "other.text" }, { with: { other: weighed } }],
])("%s is found though no one task sees all that shows it", async (code, texts, columns, rest) => {
  vi.stubEnv("WARREN_FILE_ROWS", "2");
  const csv = `patient,text\n${texts.map((text, n) => `${"abc"[n % 3]},${text}\n`).join("")}`;
  const problemIn = async (partitions) =>
    (
      await runProject(
        eventsProject(csv, observations(columns, rest), {}, { environment: { partitions }, sources }),
      )
    ).problem;
  const problem = await problemIn();
  expect(problem.code).toBe(code);
  expect(await problemIn(3)).toEqual(problem);
});

test("periods, eras and preceding visits are derived alike in ranges of people, and are kept by a re-run", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "5");
  const events = Array.from({ length: 24 }, (_, n) =>
    ["cab"[n % 3], 22 + (n % 2), `20${20 + (n % 5)}-01-${10 + (n % 7)}`, n % 4 ? "" : "2030-01-01"].join(),
  );
  const map = (to, columns) => ({
    from: "events.csv",
    to,
    columns: { person_id: { lookup: "person", key: "patient" }, ...columns },
  });
  const maps = [
    map("condition_occurrence", {
      condition_concept_id: "code",
      condition_start_date: "day",
      condition_end_date: "stop",
    }),
    map("drug_exposure", {
      drug_concept_id: "code",
      drug_exposure_start_date: "day",
      drug_exposure_end_date: "day",
    }),
    map("visit_occurrence", { visit_start_date: "day", visit_end_date: "day" }),
  ];
  const run = (partitions) =>
    runProject(
      eventsProject(`patient,code,day,stop\n${events.join("\n")}\n`, maps, SMALL_VOCABULARY, {
        environment: { vocabulary: "vocabulary", partitions },
      }),
    );
  const [whole, ranged] = [await outcomeOf(await run()), await run(4)];
  expect(whole.origins.drug_era.length).toBeGreaterThan(10);
  expect(await outcomeOf(ranged)).toEqual(whole);
  editFile(ranged.folder, "source/events.csv", "2030-01-01", "2021-01-01");
  editFile(ranged.folder, "warren.yaml", /(partitions"?: ?)4/, "$12");
  const changed = (await outcomeOf(await runProject(ranged.folder))).tables;
  const differing = Object.keys(changed).filter((name) => changed[name] !== whole.tables[name]);
  expect(differing.sort()).toEqual(["condition_era.csv", "condition_occurrence.csv"]);
});

test("a column that is named like one of Warren's or DuckDB's own loses no row and moves none", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "5");
  const csv = EVENTS.replace("patient,", "_partition,patient,").replace(/^(?=[abc],)/gm, "7,");
  const maps = [observations({ value_as_number: "_partition" }), overPatient];
  const settings = { environment: { partitions: 3 }, sources };
  const run = await runProject(eventsProject(csv, maps, numbered("visit"), settings));
  expect(run.step("events").maps.map(({ read }) => read)).toEqual([40, 40]);
  expect(run.rows("observation", "value_as_number").slice(0, 40)).toEqual(Array(40).fill("7.0"));

  const hiding = viewOf("hiding", { columns: { file_row_number: "1" } });
  const { problem } = await runProject(eventsProject(csv, observations({}, { from: "hiding" }), hiding));
  expect(problem.message).toContain("cannot have a column named file_row_number");
});
