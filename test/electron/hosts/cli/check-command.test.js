import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runChecks } from "../../../../electron/features/quality/run-checks.ts";
import { takeSnapshot } from "../../../../electron/orchestrator/cascade/snapshot.ts";
import { Database } from "../../../../electron/platform/database.ts";
import { Workspace } from "../../../../electron/state/workspace.ts";
import { isBlocking } from "../../../../shared/model/check.ts";
import { chainProject, startWarren, warren } from "../../../support/cli.js";
import { editFile, hasSharedData } from "../../../support/folders.js";
import { eventsProject, inSnapshot, observations, runProject } from "../../../support/project.js";
import { EXPORT_30, EXPORT_32, runSynthmas, succeed } from "../../../support/synthmas.js";

const byId = (checks, id) => checks.find((check) => check.id === id);

async function checkAsTheAppDoes(project) {
  const workspace = await Workspace.open(project);
  return runChecks(await takeSnapshot(workspace)).finally(() => workspace.close());
}

test("check refuses before the first run, passes after it, and fails on a hand edit until a threshold allows it", async () => {
  const project = chainProject();
  expect(await warren(project, "check")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Run the pipeline first"),
  });
  await succeed(project, "run");
  expect((await succeed(project, "check")).checks.filter(isBlocking)).toEqual([]);

  editFile(project, "data/csv_cdm/dev/condition_occurrence.csv", /^3,\d+,/m, "3,77,");
  const { code, json } = await warren(project, "check", "--samples", "5");
  expect(code).toBe(1);
  expect(json.checks.filter(isBlocking)).toMatchObject([
    {
      name: "isForeignKey",
      table: "condition_occurrence",
      field: "person_id",
      severity: "fatal",
      status: "failed",
      violations: 1,
      steps: [{ id: "diagnoses", violations: 1 }],
      samples: { rows: [{ row: 3, step: "diagnoses", values: expect.arrayContaining(["77"]) }] },
    },
  ]);
  const { stdout } = await startWarren(["check", "--project", project, "--table", "condition_occurrence"])
    .done;
  expect(stdout).toMatch(
    /^failed \(fatal\) isForeignKey condition_occurrence.person_id\n.*1 of \d rows.*\n.*diagnoses/,
  );
  expect(stdout).not.toContain("77");

  appendFileSync(
    join(project, "warren.yaml"),
    "checks:\n  isForeignKey: { condition_occurrence.person_id: 1 }\n",
  );
  expect((await warren(project, "check")).code).toBe(0);
  editFile(project, "warren.yaml", "isForeignKey", "isForiegnKey");
  expect(await warren(project, "check")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean 'isForeignKey'?"),
  });
});

test("a fatal check that cannot run exits 1, and its cause is told once", async () => {
  const project = chainProject();
  await succeed(project, "run");
  appendFileSync(join(project, "data/csv_cdm/dev/person.csv"), "4,8507\n");
  const { code, stdout } = await startWarren(["check", "--project", project]).done;
  expect(code).toBe(1);
  expect(stdout.match(/Line 5 of person.csv has the wrong number of fields/g)).toHaveLength(1);
});

test("padded and blank text is checked from the store, with the results that its file gives", async () => {
  const columns = { value_as_string: "id || ' '", observation_source_value: "if(id = '1', ' ', chr(9))" };
  const project = eventsProject("id\n1\n2\n", observations(columns));
  await runProject(project);
  const run = vi.spyOn(Database.prototype, "run");
  onTestFinished(() => run.mockRestore());
  const readsFile = () => run.mock.calls.some(([sql]) => sql.includes("observation.csv"));
  const { checks } = await checkAsTheAppDoes(project);
  expect(readsFile()).toBe(false);
  expect(byId(checks, "measureValueCompleteness:observation:observation_source_value").violations).toBe(2);

  editFile(project, "data/csv_cdm/dev/observation.csv", "observation_id", "OBSERVATION_ID");
  const counts = (all) => all.map(({ id, status, violations }) => [id, status, violations]);
  expect(counts((await checkAsTheAppDoes(project)).checks)).toEqual(counts(checks));
  expect(readsFile()).toBe(true);
});

test.skipIf(!hasSharedData)("the synthmas CDM of the 3.2 export passes every fatal check", async () => {
  const { project } = await runSynthmas(EXPORT_32);
  const { checks } = await checkAsTheAppDoes(project);
  expect(checks.filter((check) => isBlocking(check) || check.status === "error")).toEqual([]);
  expect(byId(checks, "isForeignKey:measurement:measurement_concept_id").status).toBe("passed");
});

test.skipIf(!hasSharedData)(
  "so does that of 3.0, where a cascade re-checks only the table that it changed",
  async () => {
    const { project } = await runSynthmas(EXPORT_30);
    const before = await checkAsTheAppDoes(project);
    expect(before.checks.filter((check) => isBlocking(check) || check.status === "error")).toEqual([]);

    editFile(
      project,
      "steps/conditions.yaml",
      /condition_type_concept_id: \d+/,
      "condition_type_concept_id: 8507",
    );
    await succeed(project, "rerun", "synthmas-conditions", "--yes");
    const after = await checkAsTheAppDoes(project);

    expect(after.rechecked.tables).toEqual(["condition_occurrence", "condition_era"]);
    expect(after.rechecked.count).toBeLessThan(100);
    const wrongDomain = byId(after.checks, "fkDomain:condition_occurrence:condition_type_concept_id");
    expect(wrongDomain).toMatchObject({
      status: "failed",
      steps: [{ id: "synthmas-conditions", violations: wrongDomain.denominator }],
    });
  },
);

test("the checks stop when their asker has gone", async () => {
  const project = chainProject();
  await succeed(project, "run");
  const [closing, reason] = [new AbortController(), new Error("closed")];
  const checking = inSnapshot(project, (snapshot) => {
    const report = runChecks({ ...snapshot, signal: closing.signal });
    closing.abort(reason);
    return report;
  });
  await expect(checking).rejects.toBe(reason);
});
