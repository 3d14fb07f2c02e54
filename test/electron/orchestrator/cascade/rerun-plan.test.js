import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { warren } from "../../../support/cli.js";
import { startWithFaults } from "../../../support/faults.js";
import { editFile } from "../../../support/folders.js";
import { runProject } from "../../../support/project.js";
import {
  addPatientAtTop,
  planOf,
  publishedChain,
  rerun,
  staleIn,
  statusOf,
  stepIn,
} from "../../../support/runs.js";

const stateOf = async (project, id) => stepIn(await statusOf(project), id).state;

test("the plan and the error name a stale step upstream, and --with-upstream includes it", async () => {
  const project = await publishedChain();
  addPatientAtTop(project);
  editFile(project, "source/prescriptions.csv", "007,", "new,");
  expect((await planOf(project, "prescriptions")).staleUpstream).toEqual([
    { id: "person", reasons: ["patients.csv changed"] },
  ]);

  const { stderr, json } = await warren(project, "rerun", "prescriptions", "--yes");
  expect(stderr).toContain("Stale upstream, and not included: person (patients.csv changed)");
  expect(json.problem.message).toContain("depends on person, which is stale (patients.csv changed)");
  expect(json.problem.remedy).toContain("warren rerun prescriptions --with-upstream");

  const again = await warren(project, "rerun", "prescriptions", "--with-upstream", "--yes");
  expect(again.json).toMatchObject({ status: "succeeded", cascadeStepIds: ["person", "prescriptions"] });
  expect(await staleIn(project)).toEqual({});
});

test("a deleted step's rows are at stake", async () => {
  const project = await publishedChain();
  rmSync(join(project, "steps/prescriptions.yaml"));
  rmSync(join(project, "steps/labs.yaml"));
  expect((await planOf(project, null)).rowsAtStake).toEqual({
    drug_exposure: 1,
    measurement: 2,
    observation: 1,
  });
});

test("a step is no longer failed once its value is put right, and re-running the stale steps clears any other failure", async () => {
  const project = await publishedChain();
  editFile(project, "source/labs.csv", "139.5", "high");
  await runProject(project);
  expect(await stateOf(project, "labs")).toBe("failed");
  editFile(project, "source/labs.csv", "high", "139.5");
  addPatientAtTop(project);
  expect(await stateOf(project, "labs")).toBe("succeeded");
  await rerun(project, null);

  for (const id of ["labs", "post-automation"]) {
    await startWithFaults(project, ["run", "--fresh"], {
      at: `^mkdir .*/store/\\d+/${id}$`,
      action: "ENOSPC",
    }).done;
    expect([await stateOf(project, id), await staleIn(project)]).toEqual(["failed", {}]);
    await rerun(project, null);
    expect(await stateOf(project, id)).toBe("succeeded");
  }
  expect((await planOf(project, null)).refusal.code).toBe("nothing_stale");
});
