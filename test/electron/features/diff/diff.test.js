import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { readDiff } from "../../../../electron/services/use-cases/published-cdm.ts";
import { afterRun, reverseRows, textOf } from "../../../support/after-run.js";
import { chainProject, startWarren, warren } from "../../../support/cli.js";
import { editFile, hasSharedData, tempFolder, writeFiles } from "../../../support/folders.js";
import { eventsProject, inSnapshot, observations } from "../../../support/project.js";
import { EXPORT_30, VOCABULARY } from "../../../support/synthmas.js";

/** By table: added, removed, changed, then the columns. */
const summary = ({ tables }) =>
  Object.fromEntries(
    tables.map(({ table, added, removed, changed, columns }) => [
      table,
      [added, removed, changed, ...columns.map(({ name }) => name)],
    ]),
  );

async function diffOf(folder, edit) {
  await afterRun(folder);
  edit(folder);
  return afterRun(folder, readDiff);
}

const byPatient = (columns) => observations({ person_id: { lookup: "person", key: "patient" }, ...columns });

test("the first publish adds every row, and running again changes nothing", async () => {
  const folder = chainProject();
  expect((await warren(folder, "diff")).stderr).toContain("no published CDM");
  const first = await afterRun(folder, readDiff);
  expect(first.previousRunId).toBe(null);
  expect(summary(first).person).toEqual([3, 0, 0]);
  expect(await afterRun(folder, readDiff)).toMatchObject({ previousRunId: 1, tables: [], renumbered: [] });
});

test("one changed constant is that column alone, a restore is its reverse, and a hand edit is mentioned", async () => {
  const folder = await afterRun(chainProject());
  editFile(
    folder,
    "steps/billing.yaml",
    "condition_type_concept_id: 32810",
    "condition_type_concept_id: 32811",
  );
  await warren(folder, "rerun", "billing", "--yes");
  const { json } = await warren(folder, "diff");
  expect(summary(json)).toEqual({ condition_occurrence: [0, 0, 2, "condition_type_concept_id"] });
  expect(json.tables[0].examples[0]).toMatchObject({
    file: "billing.csv",
    fields: [{ name: "condition_type_concept_id", before: "32810", after: "32811" }],
  });

  await warren(folder, "restore", "--yes");
  editFile(folder, "data/csv_cdm/dev/person.csv", "1980", "1981");
  const { stdout } = await startWarren(["diff", "--project", folder]).done;
  expect(stdout).toContain("condition_type_concept_id 32811 → 32810");
  expect(stdout).toContain("Edited or deleted since the publish: person.");
});

test("a patient added at the top is one added person, and nobody else's rows change", async () => {
  const folder = chainProject();
  const diff = await diffOf(folder, () =>
    editFile(folder, "source/patients.csv", "sex\n", "sex\nnew,1990-01-01,M\n"),
  );
  expect(summary(diff)).toEqual({ person: [1, 0, 0], observation_period: [1, 0, 0] });
  expect(diff.renumbered).toContain("measurement");
  expect(diff.renumberedPeople).toBe(3);
  const { stdout } = await startWarren(["diff", "--project", folder]).done;
  expect(stdout).toContain("3 people were renumbered.");
});

test("keys and values that DuckDB hashes alike are still told apart", async () => {
  const [one, other] = ["SITE0002-0001000", "SITE0005-0001007"];
  const map = byPatient({ observation_source_value: "code", value_as_string: "note" });
  const folder = eventsProject(`patient,code,note\n${one},x,${one}\n${other},y,same\n`, map, {
    "source/patients.csv": `id,born\n${one},1980-01-01\n${other},1980-01-01\n`,
  });
  const swapped = await diffOf(folder, () => {
    writeFiles(folder, {
      "source/patients.csv": `id,born\n${other},1980-01-01\n${one},1980-01-01\nnew,1990-01-01\n`,
    });
    editFile(folder, "source/events.csv", `x,${one}`, `x,${other}`);
    editFile(folder, "source/events.csv", "same\n", "same\nnew,z,\n");
  });
  expect(summary(swapped)).toEqual({
    person: [1, 0, 0],
    observation_period: [1, 0, 0],
    observation: [1, 0, 1, "value_as_string"],
  });
  expect(swapped.renumberedPeople).toBe(2);
});

test("a change to every person does not spread to their events, even while they are renumbered", async () => {
  const diff = await diffOf(chainProject(), (folder) => {
    editFile(folder, "steps/person.yaml", "person_source_value: id", "person_source_value: id || '!'");
    reverseRows(folder, "source/patients.csv");
  });
  expect(summary(diff)).toEqual({ person: [0, 0, 3, "person_source_value"] });
});

test("edits to a source are told apart: a corrected value, a row gone, a row come, and one of two twins gone", async () => {
  const map = byPatient({ observation_source_value: "code", value_as_number: "n" });
  const folder = eventsProject("patient,code,n\na,x,1\na,y,2\nb,z,3\nc,t,4\nc,t,4\n", map);
  const diff = await diffOf(folder, () =>
    writeFiles(folder, { "source/events.csv": "patient,code,n\nc,t,4\nb,w,9\na,y,2.5\na,x,1\n" }),
  );
  expect(summary(diff)).toEqual({ observation: [1, 2, 1, "value_as_number"] });
  expect(diff.tables[0].examples.map(({ kind, row }) => [kind, row])).toEqual([
    ["changed", 3],
    ["added", 2],
    ["removed", 3],
    ["removed", 5],
  ]);
});

test("values that shift onto each other's rows are still each row's own change", async () => {
  const folder = eventsProject("patient,n\na,1\na,2\na,3\n", byPatient({ value_as_number: "n::integer" }));
  const diff = await diffOf(folder, () =>
    editFile(folder, "steps/events.yaml", "n::integer", "n::integer + 1"),
  );
  expect(summary(diff)).toEqual({ observation: [0, 0, 3, "value_as_number"] });
});

test("an id that stays while its person changes is a change", async () => {
  const diff = await diffOf(eventsProject("code\nx\n", observations()), (folder) =>
    reverseRows(folder, "source/patients.csv"),
  );
  expect(summary(diff).observation).toEqual([0, 0, 1, "person_id"]);
});

test("look-alike people, and ids in a field that can point at any table, follow a reordering", async () => {
  const note = byPatient({
    observation_event_id: { lookup: "person", key: "patient" },
    value_as_string: "code",
  });
  const folder = eventsProject("patient,code\na,x\nb,y\n", note, {
    "source/patients.csv": "id,born\na,1980-01-01\nb,1980-01-01\n",
  });
  editFile(folder, "steps/person.yaml", ", person_source_value: id", "");
  expect(summary(await diffOf(folder, () => reverseRows(folder, "source/patients.csv")))).toEqual({});
});

test("another CDM version changes no row, and lost stored rows are a clear error", async () => {
  const folder = chainProject();
  expect(summary(await diffOf(folder, () => editFile(folder, "warren.yaml", "5.4", "5.3")))).toEqual({});
  rmSync(join(folder, "data/store/1"), { recursive: true });
  await expect(inSnapshot(folder, readDiff)).rejects.toThrow(/in run 1 are no longer in data\/store/);
});

describe.skipIf(!hasSharedData)("synthmas", () => {
  test("reordering patients.csv, or the encounters under visits and costs, changes nothing; a constant changes its column", async () => {
    const source = tempFolder();
    cpSync(EXPORT_30, source, { recursive: true });
    const folder = await createSyntheaProject({ folder: tempFolder(), source, vocabulary: VOCABULARY });
    const reordered = await diffOf(folder, () => reverseRows(source, "patients.csv"));
    expect(reordered.tables).toEqual([]);
    expect(reordered.renumbered).toEqual(
      expect.arrayContaining(["person", "location", "death", "drug_era", "observation_period"]),
    );

    // Of two visits that start together, the id decides which precedes the other, so only one moves.
    const [header, first, ...rest] = textOf(source, "encounters.csv").trimEnd().split("\n");
    writeFiles(source, { "encounters.csv": `${[header, ...rest, first].join("\n")}\n` });
    editFile(folder, "steps/visits.yaml", "visit_type_concept_id: 32827", "visit_type_concept_id: 32817");
    const edited = await afterRun(folder, readDiff);
    expect(summary(edited)).toEqual({ visit_occurrence: [0, 0, 604, "visit_type_concept_id"] });
    expect(edited.renumbered).toContain("cost");
  });
});
