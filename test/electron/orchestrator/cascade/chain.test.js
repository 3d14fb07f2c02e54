import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { cdmRows, chainProject, startWarren, warren } from "../../../support/cli.js";
import { editFile } from "../../../support/folders.js";
import { differing, published, stamps } from "../../../support/published.js";
import {
  addPatientAtTop,
  followUps,
  freshlyPublished,
  publishedChain,
  stepIn,
  stepsThatRan,
} from "../../../support/runs.js";

const EVENT_STEPS = ["billing", "diagnoses", "labs", "prescriptions"];

function expectRunShape(run) {
  expect(Object.keys(run)).toEqual(
    expect.arrayContaining(["id", "trigger", "status", "cascadeStepIds", "steps"]),
  );
  for (const step of run.steps) {
    expect(Object.keys(step)).toEqual(expect.arrayContaining(["id", "status", "failureReason", "followUp"]));
    expect(Object.keys(step.rows)).toEqual(
      expect.arrayContaining(["read", "written", "filtered", "rejected"]),
    );
  }
}

test("a full run writes every table, and accounts for every row", async () => {
  const project = chainProject();
  const { code, json } = await warren(project, "run");

  expect(code).toBe(0);
  expectRunShape(json);
  expect(json).toMatchObject({ id: 1, trigger: "full", status: "succeeded", cascadeStepIds: null });
  expect(stepsThatRan(json)).toEqual(["pre-automation", "person", ...EVENT_STEPS, "post-automation"]);
  expect(stepIn(json, "diagnoses")).toMatchObject({
    failureReason: null,
    followUp: false,
    rows: { read: 4, written: 3, filtered: 1, rejected: 0 },
  });
  expect(cdmRows(project, "person").map((row) => row.person_source_value)).toEqual(["007", "7", "p3"]);
  expect(
    cdmRows(project, "condition_occurrence").map(
      (row) => `${row.condition_occurrence_id} ${row.condition_source_value} ${row.person_id}`,
    ),
  ).toEqual(["1 E11 3", "2 M54 1", "3 J45 1", "4 I10 2", "5 E11 3"]);
  const counts = { observation: 3, measurement: 2, drug_exposure: 1, observation_period: 3, death: 0 };
  for (const [table, rows] of Object.entries(counts)) expect(cdmRows(project, table)).toHaveLength(rows);
  expect(readFileSync(join(project, "data/indexes/dev/globalSeq/condition_occurrence"), "utf8")).toBe("6\n");
});

const trio = {
  steps: ["billing", "diagnoses", "labs"],
  tables: ["condition_occurrence", "measurement", "observation"],
};

test.each([
  ["diagnoses", trio],
  ["billing", trio],
  ["labs", trio],
  ["prescriptions", { steps: ["prescriptions"], tables: ["drug_exposure"] }],
])("plan %s", async (target, expected) => {
  const { code, json } = await warren(await publishedChain(), "plan", target);
  expect(code).toBe(0);
  expect(json).toMatchObject({ target, ...expected, mayFollow: ["post-automation"] });
});

test.each([
  [["plan", "post-automation"], "not_a_cascade_target"],
  [["rerun", "pre-automation", "--yes"], "not_a_cascade_target"],
  [["plan", "lab"], "unknown_step"],
  [["rerun", "labs"], "needs_yes"],
  [["rerun", "labs", "--stale", "--yes"], "usage"],
  [["restore", "--yes"], "nothing_to_restore"],
])("%j is refused with exit 2", async (command, problem) => {
  const { code, json } = await warren(await publishedChain(), ...command);
  expect([code, json.error.code]).toEqual([2, problem]);
});

test("a cascade before any full run is refused", async () => {
  const { code, stderr } = await warren(chainProject(), "rerun", "labs", "--yes");
  expect(code).toBe(2);
  expect(stderr).toContain("run the pipeline first");
});

test("re-running person with nothing edited skips every other step, and touches no file", async () => {
  const project = await publishedChain();
  const before = stamps(project);
  const { code, json } = await warren(project, "rerun", "person", "--yes");

  expect(code).toBe(0);
  expectRunShape(json);
  expect(json).toMatchObject({ trigger: "rerun_cascade", cascadeStepIds: ["person"] });
  expect(stepsThatRan(json)).toEqual(["person"]);
  expect(
    json.steps.filter(({ failureReason }) => failureReason === "rerun_skip_outside_cascade"),
  ).toHaveLength(6);
  expect(stamps(project)).toEqual(before);

  const status = (await warren(project, "status")).json;
  expect(status.latestRun).toEqual(json);
  for (const step of status.steps)
    expect(step).toMatchObject({ state: "succeeded", stale: [], runId: step.id === "person" ? 2 : 1 });
  expect((await warren(project, "history")).json.map(({ id }) => id)).toEqual([2, 1]);

  const history = new Sqlite(join(project, "data/history.sqlite"), { readonly: true });
  const row = history.prepare(`
    SELECT trigger, cascade_step_ids_json, abort_requested, failure_reason
    FROM pipeline_run JOIN step_run ON pipeline_run_id = pipeline_run.id WHERE pipeline_run.id = 2 AND step_id = 'labs'`);
  expect(row.raw().get()).toEqual(["rerun_cascade", '["person"]', 0, "rerun_skip_outside_cascade"]);
  history.close();
});

test("a cascade with new rows replaces its own files and no others", async () => {
  const project = await publishedChain();
  editFile(project, "source/prescriptions.csv", /$/, "007,2020-01-14,2020-01-15,aspirin\n");
  const before = stamps(project);
  const { stdout, stderr } = await startWarren(["rerun", "prescriptions", "--yes"], { cwd: project }).done;

  expect(stderr).toContain(
    "Re-run cascade for 'prescriptions'?\nWill re-run 1 step(s): • prescriptions\nWill wipe 1 CDM table(s): drug_exposure",
  );
  expect(stdout).toContain("succeeded");
  expect(differing(before, stamps(project))).toEqual([
    "csv_cdm/dev/drug_exposure.csv",
    "indexes/dev/globalSeq/drug_exposure",
  ]);
  expect(cdmRows(project, "drug_exposure").map((row) => row.drug_exposure_id)).toEqual(["1", "2"]);
});

test("a patient added at the top makes every other step follow up", async () => {
  const project = await publishedChain();
  addPatientAtTop(project);
  const { code, json } = await warren(project, "rerun", "person", "--yes");

  expect([code, json.cascadeStepIds]).toEqual([0, ["person"]]);
  expect(followUps(json)).toEqual([...EVENT_STEPS, "post-automation"]);
  expect(published(project)).toEqual(await freshlyPublished(project));
});

test("an unreadable date fails the cascade at its line, and leaves the CDM as it was", async () => {
  const project = await publishedChain();
  editFile(project, "source/labs.csv", "2023-04-18", "soon");
  const before = stamps(project);
  const { code, json } = await warren(project, "rerun", "diagnoses", "--yes");

  expectRunShape(json);
  expect([code, json.status]).toEqual([1, "failed"]);
  expect(stepIn(json, "labs")).toMatchObject({
    status: "failed",
    failureReason: expect.stringMatching(/labs\.csv.* 3\b|labs\.csv:3/),
  });
  expect(stamps(project)).toEqual(before);

  // Billing's work was done, but never published.
  const status = (await warren(project, "status")).json;
  expect(stepIn(status, "labs")).toMatchObject({
    state: "failed",
    runId: 2,
    heldRunId: 1,
    stale: ["labs.csv changed"],
  });
  expect(stepIn(status, "billing")).toMatchObject({ state: "succeeded", runId: 1 });
});

test.each([[["resume"]], [["abort"]], [["rerun", "--stale", "--yes"]]])(
  "%j with nothing to do says so",
  async (command) => {
    const { code, json, stderr } = await warren(await publishedChain(), ...command);
    expect([code, json]).toEqual([0, null]);
    expect(stderr).toMatch(/There is no|Nothing is stale/);
  },
);
