import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { warren } from "../../../support/cli.js";
import { editFile } from "../../../support/folders.js";
import { runProject } from "../../../support/project.js";
import { published } from "../../../support/published.js";
import {
  addPatientAtTop,
  publishedChain,
  rerun,
  restore,
  staleIn,
  statusOf,
  stepIn,
  stepsThatRan,
} from "../../../support/runs.js";

async function twoGenerations() {
  const project = await publishedChain();
  const older = published(project);
  addPatientAtTop(project);
  await rerun(project, "person");
  return { project, older, newer: published(project) };
}

test("restore puts back tables, indexes, sequences and effective state, and a second one undoes it", async () => {
  const { project, older, newer } = await twoGenerations();
  const { code, json } = await warren(project, "restore", "--yes");

  expect([code, json.trigger, json.status]).toEqual([0, "restore", "succeeded"]);
  expect(published(project)).toEqual(older);
  expect((await statusOf(project)).steps.map(({ runId }) => runId)).toEqual(Array(7).fill(1));
  expect(await staleIn(project)).toEqual({ person: ["patients.csv changed"] });

  await restore(project);
  expect(published(project)).toEqual(newer);
  expect(await staleIn(project)).toEqual({});
});

test("of two restores started together, the second does not undo the first", async () => {
  const { project, older } = await twoGenerations();
  const results = await Promise.all([1, 2].map(() => warren(project, "restore", "--yes")));
  expect(results.map(({ code }) => code).sort()).toEqual([0, 3]);
  expect(published(project)).toEqual(older);
});

test("a cascade after a restore reads the restored index maps", async () => {
  const { project, older } = await twoGenerations();
  await restore(project);
  expect(stepsThatRan(await rerun(project, "prescriptions"))).toEqual(["prescriptions"]);
  expect(published(project)).toEqual(older);
});

test("a failed run does not use up the earlier generation, and restore needs no sources", async () => {
  const { project, older } = await twoGenerations();
  editFile(project, "source/labs.csv", "2023-04-18", "soon");
  expect((await rerun(project, "labs")).status).toBe("failed");
  rmSync(join(project, "source"), { recursive: true });

  await restore(project);
  expect(published(project)).toEqual(older);
  expect(stepIn(await statusOf(project), "labs")).toMatchObject({ state: "succeeded", runId: 1 });
});

test("a hand edit that a run overwrote comes back, marked as an edit", async () => {
  const project = await publishedChain();
  editFile(project, "data/csv_cdm/dev/person.csv", "p3", "corrected");
  const edited = published(project);
  await runProject(project);
  await restore(project);
  expect(published(project)).toEqual(edited);
  expect(await staleIn(project)).toEqual({ person: ["its output person was edited"] });
});

test("restore goes back across CDM versions, and only two generations are kept", async () => {
  const { project, newer } = await twoGenerations();
  editFile(project, "warren.yaml", "5.4", "5.3");
  await runProject(project);
  expect(readdirSync(join(project, "data/store"))).toEqual(["2", "3"]);
  expect(readdirSync(join(project, "data/replaced"))).toEqual(["3"]);
  await restore(project);
  expect(published(project)).toEqual(newer);
});
