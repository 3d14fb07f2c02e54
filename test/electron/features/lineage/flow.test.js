import { describe, expect, test } from "vitest";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import {
  readFlow,
  readPictures,
  readUntaken,
} from "../../../../electron/services/use-cases/published-cdm.ts";
import { afterRun, originOf, textOf } from "../../../support/after-run.js";
import { chainProject, parseCsv } from "../../../support/cli.js";
import { editFile, hasSharedData, tempFolder } from "../../../support/folders.js";
import { eventsProject, inSnapshot, observations, projectOf } from "../../../support/project.js";
import { EXPORT_30, VOCABULARY } from "../../../support/synthmas.js";

const flowOf = ({ files }, name) => files.find(({ file }) => file === name);
const outcomesOf = ({ outcomes }) =>
  Object.fromEntries(outcomes.map(({ kind, tables, rows }) => [tables.join("+") || kind, rows]));

const EVENTS = `kind,n,remark
both,1,"two
lines"
one,2,
void,3,
one,bad,
ragged,1,2,3
both,1.5,
`;

function mixedProject() {
  const measurement = {
    from: "events.csv",
    to: "measurement",
    where: "kind = 'both'",
    tolerate: 5,
    with: { label: { from: "labels.csv", on: { kind: "kind" } } },
    columns: {
      person_id: 1,
      measurement_date: "2020-01-01",
      value_as_concept_id: "n",
      value_source_value: "label.text",
    },
  };
  const observation = observations({ value_as_number: "n" }, { where: "kind <> 'void'", tolerate: 5 });
  return eventsProject(EVENTS, [observation, measurement], {
    "source/labels.csv": "kind,text\nboth,Both\nother,Other\n",
    "source/spare.csv": "a\n1\n",
  });
}

test("each source row has one outcome, whatever number of maps read it", async () => {
  const flow = await afterRun(mixedProject(), readFlow);
  const events = flowOf(flow, "events.csv");
  expect(outcomesOf(events)).toEqual({
    observation: 2,
    "measurement+observation": 1,
    filtered: 1,
    rejected: 2,
  });
  expect(events).toMatchObject({
    read: 6,
    partlyRejected: 1,
    unreadColumns: ["remark"],
    rejectedBy: ["events"],
  });
  expect(outcomesOf(flowOf(flow, "labels.csv"))).toEqual({ joined: 2 });
  expect(flow.unreadFiles).toEqual(["spare.csv"]);
});

test("rows lead to their physical line, until their file changes", async () => {
  const folder = await afterRun(mixedProject());
  const untaken = (snapshot) => readUntaken(snapshot, "events.csv", { offset: 0, limit: 10 });
  const origin = (snapshot) => originOf(snapshot, "observation", 1);
  expect(await inSnapshot(folder, untaken)).toEqual({
    columns: ["kind", "n"],
    rows: [{ line: 5, values: ["void", "3"] }],
  });
  expect(await inSnapshot(folder, origin)).toMatchObject({
    stepId: "events",
    file: "events.csv",
    row: 2,
    source: { rows: [{ line: 4, values: ["one", "2"] }] },
  });
  expect(await inSnapshot(folder, (snapshot) => originOf(snapshot, "observation_period", 0))).toMatchObject({
    stepId: "post-automation",
    file: null,
  });

  editFile(folder, "source/events.csv", "remark\n", "remark\none,0,\n");
  const flow = await inSnapshot(folder, readFlow);
  expect(flowOf(flow, "events.csv")).toMatchObject({ read: null, outcomes: [] });
  expect(flowOf(flow, "patients.csv").read).toBe(3);
  expect(flow.outdated).toEqual([{ stepId: "events", reasons: ["events.csv changed"] }]);
  expect(await inSnapshot(folder, origin)).toMatchObject({ row: 2, source: null });
  await expect(inSnapshot(folder, untaken)).rejects.toThrow(/not as the published steps read it/);
});

test("the files of a glob are counted apart, and grouped rows are not called filtered", async () => {
  const folder = projectOf({
    "source/2020.csv": "k\na\na\nb\n",
    "source/2021.csv": "k\nb\nc\n",
    "source/2022.csv": "k\n",
    "views/kinds.yaml": { id: "kinds", from: "20*.csv", group_by: "k", columns: { k: "k" } },
    "steps/events.yaml": { id: "events", maps: [observations({ value_as_string: "k" }, { from: "kinds" })] },
  });
  const flow = await afterRun(folder, readFlow);
  expect(flow.files.slice(0, 3).map(outcomesOf)).toEqual([
    { observation: 2, grouped: 1 },
    { observation: 1, grouped: 1 },
    {},
  ]);
  expect(await inSnapshot(folder, (snapshot) => originOf(snapshot, "observation", 2))).toMatchObject({
    file: "2021.csv",
    row: 2,
    grouped: true,
  });
});

test("pictures count people by their age at the end of observation, and records by year", async () => {
  const { people, ages, years, coverage } = await afterRun(chainProject(), readPictures);
  expect(people).toBe(3);
  expect(ages).toEqual([
    { from: 20, sex: "Female", people: 1 },
    { from: 40, sex: "Female", people: 1 },
    { from: 40, sex: "Male", people: 1 },
  ]);
  expect(
    years
      .filter(({ domain }) => domain === "Condition")
      .map(({ year, rows, people }) => [year, rows, people]),
  ).toEqual([
    [2020, 2, 2],
    [2021, 2, 1],
    [2022, 1, 1],
  ]);
  expect(coverage).toContainEqual({ domain: "Gender", table: "person", rows: 3, unmapped: 0 });
  expect(coverage).toContainEqual({
    domain: "Condition",
    table: "condition_occurrence",
    rows: 5,
    unmapped: 5,
  });
});

test("coverage counts a unit that has a concept of 0 or a source value, and no row that has neither", async () => {
  const map = observations({ unit_concept_id: "concept", unit_source_value: "unit" });
  const folder = eventsProject("n,concept,unit\n1,8840,\n2,0,\n3,0,odd\n4,,odd\n5,,\n", map);
  const { coverage } = await afterRun(folder, readPictures);
  expect(coverage).toContainEqual({
    domain: "Unit of observation",
    table: "observation",
    rows: 4,
    unmapped: 3,
  });
});

describe.skipIf(!hasSharedData)("synthmas", () => {
  test("every file's outcomes add up to its records, and no clinical row is lost between the steps", async () => {
    const folder = await createSyntheaProject({
      folder: tempFolder(),
      source: EXPORT_30,
      vocabulary: VOCABULARY,
    });
    const flow = await afterRun(folder, readFlow);
    expect(flow.files.length).toBeGreaterThan(12);
    for (const { file, read, outcomes } of flow.files) {
      const records = parseCsv(textOf(EXPORT_30, file)).length;
      expect([file, read, outcomes.reduce((sum, { rows }) => sum + rows, 0)]).toEqual([
        file,
        records,
        records,
      ]);
    }
    for (const file of ["conditions.csv", "observations.csv", "medications.csv"])
      expect(flowOf(flow, file).outcomes.filter(({ kind }) => kind !== "written")).toEqual([]);
    expect(Object.keys(outcomesOf(flowOf(flow, "claims_transactions.csv")))).toEqual(["joined"]);
    expect(flow.unreadFiles).toEqual(expect.arrayContaining(["careplans.csv", "imaging_studies.csv"]));
  });
});
