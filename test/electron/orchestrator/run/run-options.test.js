import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cdmRows, chainProject, startWarren, warren } from "../../../support/cli.js";
import { AT, killAt } from "../../../support/faults.js";
import { editFile, tempFolder } from "../../../support/folders.js";
import { csvTables, databaseTables, hasPostgres, usePostgres } from "../../../support/postgres.js";
import { projectOf, runProject } from "../../../support/project.js";
import { published } from "../../../support/published.js";
import {
  addPatientAtTop,
  freshlyPublished,
  rerun,
  restore,
  staleIn,
  statusOf,
  stepsThatRan,
} from "../../../support/runs.js";

const server = usePostgres();
const text = async (project, ...args) => (await startWarren([...args, "--project", project]).done).stdout;
const TODO = ["value_as_string: note", "value_as_string: { todo: ask the billing office }"];

test("--only runs the ready steps with what they need, and status says that the CDM is partial", async () => {
  const project = chainProject();
  editFile(project, "steps/billing.yaml", ...TODO);
  expect((await warren(project, "run")).stderr).toContain(
    "warren run --only person diagnoses labs prescriptions",
  );
  expect((await warren(project, "run", "--only", "billing")).code).toBe(2);

  const { json } = await warren(project, "run", "--only", "diagnoses");
  expect(stepsThatRan(json)).toEqual(["pre-automation", "person", "diagnoses", "post-automation"]);
  expect(cdmRows(project, "condition_occurrence")).toHaveLength(3);
  expect(await text(project, "status")).toContain(
    "The CDM is partial: it holds 2 of 5 steps, and nothing from billing, labs, prescriptions.",
  );

  // Later runs keep what is published, and the step with a to-do blocks no cascade.
  expect(stepsThatRan(await rerun(project, null, { only: ["labs", "prescriptions"] }))).toEqual([
    "labs",
    "prescriptions",
    "post-automation",
  ]);
  expect((await rerun(project, "diagnoses")).status).toBe("succeeded");
  editFile(project, "steps/billing.yaml", ...TODO.toReversed());
  await rerun(project, null, { only: ["billing"] });
  expect(await statusOf(project)).toMatchObject({ partial: false, missingSteps: [] });
  expect(published(project)).toEqual(await freshlyPublished(project));
});

test("--source and --param are recorded, and hold for resume, status, cascades and restore", async () => {
  const project = chainProject();
  editFile(project, "steps/prescriptions.yaml", "source_value: drug", "source_value: param('site') || drug");
  editFile(
    project,
    "warren.yaml",
    "dev: { source: source }",
    "dev: { source: source, params: { site: dev- } }",
  );
  editFile(project, "warren.yaml", "environments:", "params: { site: any- }\nenvironments:");
  const seen = () => [
    cdmRows(project, "person").length,
    cdmRows(project, "drug_exposure")[0].drug_source_value,
  ];
  await runProject(project);
  expect(seen()).toEqual([3, "dev-salbutamol"]);
  const delivery = tempFolder();
  cpSync(join(project, "source"), join(delivery, "source"), { recursive: true });
  addPatientAtTop(delivery);
  const source = join(delivery, "source");

  expect((await warren(project, "run", "--param", "sitee=x")).json.error.message).toContain(
    "Did you mean 'site'",
  );
  await killAt(project, ["run", "--source", source, "--param", "site=a=b-"], AT.stepStart("prescriptions"));
  expect(await text(project, "history")).toMatch(/orphaned.* [2-5] of 7 steps +--source/);
  expect((await warren(project, "resume")).json.options).toEqual({ source, params: { site: "a=b-" } });
  expect(await staleIn(project)).toEqual({});
  await rerun(project, "person");
  await rerun(project, "prescriptions");
  expect(seen()).toEqual([4, "a=b-salbutamol"]);

  const plain = await runProject(project);
  expect(seen()).toEqual([3, "dev-salbutamol"]);
  expect(plain.warnings[0].message).toContain(`The last publish read ${source}`);
  await restore(project);
  expect(await text(project, "history")).toContain("Run 6 (restore of run 4, dev)");
  expect(await staleIn(project)).toEqual({});

  // An edit to warren.yaml is newer than the override, so it wins.
  editFile(project, "warren.yaml", "dev-", "new-");
  expect(await staleIn(project)).toEqual({ prescriptions: ["the param site changed"] });
  rmSync(source, { recursive: true });
  expect((await warren(project, "validate")).code).toBe(0);
});

/** Chain behind the gate, and the edit that gives a prescription a person who is not in the CDM. */
function gatedChain() {
  const project = chainProject();
  editFile(project, "warren.yaml", "environments:", "publish_if: { checks: fatal }\nenvironments:");
  const spoil = () => editFile(project, "steps/prescriptions.yaml", /person_id: .*/, "person_id: 99");
  return { project, spoil };
}

const UNKNOWN_PERSON =
  /isForeignKey on drug_exposure.person_id has 1 violation in 1, written by prescriptions/;

test("publish_if keeps the old CDM when the staged one fails a fatal check, on resume too", async () => {
  const { project, spoil } = gatedChain();
  expect((await warren(project, "run")).code).toBe(0);
  const older = published(project);
  spoil();
  const refused = await warren(project, "rerun", "prescriptions", "--yes");
  expect([refused.code, refused.json.problem.code]).toEqual([1, "checks_failed"]);
  expect(refused.stderr).toMatch(UNKNOWN_PERSON);
  await killAt(project, ["run"], AT.stepStart("post-automation"));
  expect((await warren(project, "resume")).json.problem.code).toBe("checks_failed");
  expect(published(project)).toEqual(older);
  expect((await warren(project, "check")).code).toBe(0);
});

test.skipIf(!hasPostgres)("a partial run and publish_if work on PostgreSQL", async () => {
  const { project, spoil } = gatedChain();
  const site = await server.site(project);
  await site.succeed("run", "--only", "labs");
  expect((await site.succeed("status")).missingSteps).toEqual(["billing", "diagnoses", "prescriptions"]);
  await site.succeed("rerun", "--stale", "--yes");
  await warren(project, "run");
  spoil();
  expect((await site.warren("run")).stderr).toMatch(UNKNOWN_PERSON);
  expect(await databaseTables(site)).toEqual(csvTables(project));
});

test("a run shows what validate would warn of", async () => {
  const project = projectOf({ "views/unused.yaml": "id: unused\n" });
  const { warnings } = (await warren(project, "validate")).json;
  const { json, stderr } = await warren(project, "run");
  expect([json.status, warnings.length, json.warnings]).toEqual(["succeeded", 1, warnings]);
  expect(stderr).toContain(`warning: ${warnings[0].message}`);
});
