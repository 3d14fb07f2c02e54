import { existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { resumeRun } from "../../../../electron/orchestrator/run/resume.ts";
import { chainProject, warren } from "../../../support/cli.js";
import { AT, editedChain, killAt, latestRun, RERUN_PERSON } from "../../../support/faults.js";
import { editFile, writeFiles } from "../../../support/folders.js";
import { inSnapshot } from "../../../support/project.js";
import { differing, published } from "../../../support/published.js";
import {
  copyOf,
  followUps,
  freshlyPublished,
  publishedChain,
  rerun,
  staleIn,
  stepIn,
  stepsThatRan,
} from "../../../support/runs.js";

const resume = (project) => inSnapshot(project, async ({ workspace }) => (await resumeRun(workspace)).done);

let killedInBilling;

/** A re-run of person, killed in its first follow-up. As after a remount, the copy has other inode numbers. */
async function orphan() {
  killedInBilling ??= editedChain().then(async (chain) => {
    await killAt(chain.project, RERUN_PERSON, AT.stepEnd("billing"));
    return chain;
  });
  const chain = await killedInBilling;
  return { ...chain, project: copyOf(chain.project) };
}

describe("a run that is killed before its commit leaves the old CDM, and resumes to the new one", () => {
  test.each([
    ["in the cleanup", "^rm .*/staging/2$"],
    ["in a step", "^query COPY .*/store/2/billing/2-"],
    ["between steps", AT.stepStart("diagnoses")],
    ["in post-automation", AT.stepEnd("post-automation")],
    ["just before the commit", AT.commit],
  ])("%s", async (_, at) => {
    const { project, older, newer } = await editedChain();
    await killAt(project, RERUN_PERSON, at);
    const killed = await latestRun(project);
    expect(killed).toMatchObject({ id: 2, status: "running", orphaned: true });
    expect(published(project)).toEqual(older);

    const run = await resume(project);
    expect(run).toMatchObject({ id: 2, status: "succeeded", cascadeStepIds: ["person"] });
    expect(followUps(run)).toHaveLength(5);
    for (const step of killed.steps.filter(({ status }) => status === "succeeded"))
      expect(stepIn(run, step.id)).toEqual(step);
    expect(published(project)).toEqual(newer);
    expect(readdirSync(join(project, "data/resume_locks"))).toEqual([]);
  });
});

describe("a run that is killed after its commit is published whole by whatever opens the project", () => {
  test.each([
    ["before any file has moved", "^rename .* .*/replaced/", false],
    ["with a table moved out and not yet in", AT.moveIn("observation.csv"), true],
    ["with every file in place", AT.land, false],
    ["while tidying up", "^rm .*/staging/2$", false, 2],
  ])("%s", async (_, at, mixed, nth = 1) => {
    const { project, older, newer } = await editedChain();
    await killAt(project, RERUN_PERSON, at, nth);
    expect([older, newer].every((whole) => differing(whole, published(project)).length > 0)).toBe(mixed);

    expect(await staleIn(project)).toEqual({});
    expect(await latestRun(project)).toMatchObject({ id: 2, status: "succeeded" });
    expect(published(project)).toEqual(newer);
  });

  test("even if that is killed too; and a new run then goes ahead", async () => {
    const { project, newer } = await editedChain();
    await killAt(project, RERUN_PERSON, AT.moveIn("measurement.csv"));
    await killAt(project, ["status"], AT.moveIn("person.csv"));
    const { code, json } = await warren(project, "run");
    expect([code, json.id]).toEqual([0, 3]);
    expect(published(project)).toEqual(newer);
  });
});

test("a kill while a run is being recorded leaves no run", async () => {
  const { project } = await editedChain();
  await killAt(project, ["run"], "^history COMMIT");
  expect((await latestRun(project)).id).toBe(1);
  expect((await rerun(project, "person")).status).toBe("succeeded");
});

test("a first run that is killed has published nothing, and resumes", async () => {
  const project = chainProject();
  await killAt(project, ["run"], AT.stepEnd("labs"));
  expect(published(project)).toEqual({});
  await resume(project);
  expect(published(project)).toEqual(await freshlyPublished(project));
});

test("a kill while a refused publish is being undone still ends in the old CDM", async () => {
  const { project, older } = await editedChain();
  await killAt(project, RERUN_PERSON, AT.moveBack, 2, [{ at: AT.moveOut("person.csv"), action: "EBUSY" }]);
  expect(await latestRun(project)).toMatchObject({ status: "failed", problem: { code: "file_in_use" } });
  expect(published(project)).toEqual(older);
});

test("a restore survives a kill on either side of its commit", async () => {
  const { project, older, newer } = await editedChain();
  await rerun(project, "person");
  await killAt(project, ["restore", "--yes"], AT.commit);
  expect(published(project)).toEqual(newer);
  await killAt(project, ["resume"], AT.moveIn("observation.csv"));
  expect(await latestRun(project)).toMatchObject({ trigger: "restore", status: "succeeded" });
  expect(published(project)).toEqual(older);
});

test("a resumed cascade does not slide outside its scope, even to a stale step", async () => {
  const project = await publishedChain();
  editFile(project, "source/prescriptions.csv", "salbutamol", "aspirin");
  await killAt(project, ["rerun", "labs", "--yes"], AT.stepStart("diagnoses"));
  const run = await resume(project);
  expect(stepsThatRan(run)).toEqual(["billing", "diagnoses", "labs"]);
  expect(stepIn(run, "prescriptions").failureReason).toBe("rerun_skip_outside_cascade");
});

test("a follow-up that had begun is finished on resume, though its cause has gone", async () => {
  const project = await publishedChain();
  const periods = "data/csv_cdm/dev/observation_period.csv";
  editFile(project, periods, /$/, "edited");
  await killAt(project, RERUN_PERSON, AT.stepEnd("post-automation"));
  editFile(project, periods, "edited", "");
  expect(stepsThatRan(await resume(project))).toEqual(["person", "post-automation"]);
});

describe("an orphan", () => {
  test("shows as running and orphaned, refuses other runs, and is ended by abort", async () => {
    const { project, older } = await orphan();
    const status = await warren(project, "status");
    expect(status.json.latestRun).toMatchObject({ id: 2, status: "running", orphaned: true });
    expect(status.stderr).toContain("is orphaned");

    const refused = await warren(project, "run");
    expect(refused.code).toBe(3);
    expect(refused.stderr).toMatch(/Run 2 .* is orphaned/);

    const aborted = await warren(project, "abort");
    expect([aborted.code, aborted.json.status, stepIn(aborted.json, "billing").status]).toEqual([
      0,
      "aborted",
      "aborted",
    ]);
    expect(published(project)).toEqual(older);
    expect(existsSync(join(project, "data/store/2"))).toBe(false);
  });

  test("is finished once by four resumes started together", async () => {
    const { project, newer } = await orphan();
    const results = await Promise.all([1, 2, 3, 4].map(() => warren(project, "resume")));
    const outcomes = results.map(
      ({ code, json }) => `${code} ${json?.status ?? json?.error.code ?? "nothing to do"}`,
    );
    expect(outcomes.filter((outcome) => !/^(3 run_in_flight|0 nothing to do)$/.test(outcome))).toEqual([
      "0 succeeded",
    ]);
    expect(published(project)).toEqual(newer);
  });

  test("is resumed though its lock names a living, unrelated process, and its source was touched", async () => {
    const { project, newer } = await orphan();
    writeFiles(project, { "data/resume_locks/2.lock": JSON.stringify({ pid: process.ppid }) });
    utimesSync(join(project, "source/patients.csv"), 1, 1);
    expect((await resume(project)).status).toBe("succeeded");
    expect(published(project)).toEqual(newer);
  });

  test.each([
    [
      "a source that has been read",
      "source/patients.csv",
      "p3",
      "p4",
      "patients.csv changed since run 2 began",
    ],
    [
      "a source that is still to be read",
      "source/labs.csv",
      "6.1",
      "6.2",
      "labs.csv changed since run 2 began",
    ],
    ["a mapping", "steps/labs.yaml", "32817", "32818", "The step labs"],
    ["a step's id", "steps/labs.yaml", "id: labs", "id: tests", "changed since run 2 began"],
  ])("is failed if %s has changed", async (_, file, from, to, message) => {
    const { project, older } = await orphan();
    editFile(project, file, from, to);
    expect(await resume(project)).toMatchObject({
      status: "failed",
      problem: { code: "input_changed", message: expect.stringContaining(message) },
    });
    expect(published(project)).toEqual(older);
  });

  test("is failed once it has died three times", async () => {
    const { project, older } = await orphan();
    for (const _death of [2, 3]) await killAt(project, ["resume"], AT.stepStart("billing"));
    const { code, json } = await warren(project, "resume");
    expect([code, json.status, json.problem.code]).toEqual([1, "failed", "died_too_often"]);
    expect(published(project)).toEqual(older);
  });
});
