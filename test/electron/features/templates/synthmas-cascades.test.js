import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { createDemoProject } from "../../../../electron/features/templates/create.ts";
import { planRerun } from "../../../../electron/orchestrator/cascade/rerun-plan.ts";
import { takeSnapshot } from "../../../../electron/orchestrator/cascade/snapshot.ts";
import { Workspace } from "../../../../electron/state/workspace.ts";
import { audit } from "../../../support/audit.js";
import { cdmFiles } from "../../../support/cli.js";
import { editFile, tempFolder } from "../../../support/folders.js";
import { readTables, readVocabulary } from "../../../support/synthea-export.js";
import { readCdm, succeed } from "../../../support/synthmas.js";

const WRITES = {
  location: ["location"],
  "care-site": ["care_site"],
  provider: ["provider"],
  person: ["death", "person"],
  visits: ["visit_detail", "visit_occurrence"],
  conditions: ["condition_occurrence"],
  coverage: ["payer_plan_period"],
  clinical: ["measurement", "observation"],
  allergies: ["measurement", "observation"],
  procedures: ["procedure_occurrence"],
  drugs: ["drug_exposure"],
  devices: ["device_exposure"],
  claims: ["cost"],
  "cdm-source": ["cdm_source"],
};
const PAIR = ["allergies", "clinical"];

const stepId = (name) => `synthmas-${name}`;
const ran = (run) => run.steps.filter((step) => step.status === "succeeded").map((step) => step.id);

let project;
let workspace;
let fresh;
beforeAll(async () => {
  project = await createDemoProject({ folder: tempFolder(), patients: 20 });
  await succeed(project, "run");
  fresh = cdmFiles(project);
  workspace = await Workspace.open(project);
  return () => workspace.close();
});

test("the template has these 14 steps", () => {
  expect(readdirSync(join(project, "steps")).sort()).toEqual(
    Object.keys(WRITES)
      .map((name) => `${name}.yaml`)
      .sort(),
  );
});

test.each(Object.entries(WRITES))(
  "with nothing edited, %s runs its cascade and no more",
  async (name, tables) => {
    const members = (PAIR.includes(name) ? PAIR : [name]).map(stepId);
    expect(await planRerun(await takeSnapshot(workspace), stepId(name))).toMatchObject({
      steps: members,
      tables,
    });
    const run = await succeed(project, "rerun", stepId(name), "--yes");
    expect(ran(run)).toEqual(name === "visits" ? [...members, "post-automation"] : members);
    expect(cdmFiles(project)).toEqual(fresh);
  },
);

test("a new condition type changes condition_occurrence alone, and claims does not follow", async () => {
  editFile(
    project,
    "steps/conditions.yaml",
    "condition_type_concept_id: 32817",
    "condition_type_concept_id: 32827",
  );
  const run = await succeed(project, "rerun", stepId("conditions"), "--yes");
  expect(ran(run).filter((id) => id !== "post-automation")).toEqual([stepId("conditions")]);
  const changed = Object.entries(cdmFiles(project)).filter(([name, text]) => text !== fresh[name]);
  expect(changed.map(([name]) => name)).toEqual(["condition_occurrence.csv"]);
});

test("an event that a step filters out takes its charge with it", async () => {
  const drugCosts = () => readCdm(project).cost.filter((row) => row.cost_domain_id === "Drug");
  const before = drugCosts().length;
  const [all, some] = ["where: domain = 'Drug'", "where: domain = 'Drug' and prescribed"];
  editFile(project, "steps/drugs.yaml", all, some);
  expect(ran(await succeed(project, "rerun", stepId("drugs"), "--yes"))).toContain(stepId("claims"));
  expect(drugCosts().length).toBeLessThan(before);
  expect(drugCosts().map((row) => row.cost_event_id)).toEqual(
    readCdm(project).drug_exposure.map((row) => row.drug_exposure_id),
  );
  editFile(project, "steps/drugs.yaml", some, all);
});

test("after a patient is added at the top, re-running the stale steps leaves every event with its patient", async () => {
  editFile(
    project,
    "source/patients.csv",
    "\n",
    "\nnew,1990-01-01,,A,B,white,nonhispanic,F,1 Way,Yarrow,Maine,,,,\n",
  );
  await succeed(project, "rerun", "--stale", "--yes");
  const [source, vocabulary] = [
    readTables(join(project, "source")),
    readVocabulary(join(project, "vocabulary")),
  ];
  expect(audit({ source, vocabulary, cdm: readCdm(project) })).toEqual([]);
});
