import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runChecks } from "../../../../electron/services/use-cases.ts";
import { computedIn } from "../../../../electron/state/store/output.ts";
import { warren } from "../../../support/cli.js";
import { editFile, writeFiles } from "../../../support/folders.js";
import { inSnapshot, runProject } from "../../../support/project.js";
import { published } from "../../../support/published.js";
import {
  addPatientAtTop,
  freshlyPublished,
  publishedChain,
  staleIn,
  statusOf,
} from "../../../support/runs.js";

const manifestOf = (folder) => inSnapshot(folder, ({ manifest }) => manifest);

/** The steps whose published rows the last run computed. */
async function computed(folder) {
  const { outputs, runId } = await manifestOf(folder);
  return outputs
    .filter((output) => computedIn(output) === runId && output.shape.id !== "post-automation")
    .map(({ shape }) => shape.id)
    .sort();
}

async function storedFile(folder, step) {
  const { parts } = (await manifestOf(folder)).outputs.find(({ shape }) => shape.id === step);
  return join(folder, "data/store", parts[0].file);
}

const ALL = ["billing", "diagnoses", "labs", "person", "prescriptions"];

test("a full run computes only the steps whose inputs changed, and equals a first run", async () => {
  const folder = await publishedChain();
  editFile(folder, "steps/prescriptions.yaml", "32838", "32817");
  const run = await runProject(folder);
  expect(await computed(folder)).toEqual(["prescriptions"]);
  expect(run.step("labs")).toMatchObject({ status: "succeeded", rows: { read: expect.any(Number) } });
  expect(new Set((await statusOf(folder)).steps.map(({ runId }) => runId))).toEqual(new Set([run.id]));
  expect(await staleIn(folder)).toEqual({});
  expect(await published(folder)).toEqual(await freshlyPublished(folder));

  await runProject(folder);
  await runProject(folder);
  expect(await computed(folder)).toEqual([]);
  addPatientAtTop(folder);
  await runProject(folder);
  expect(await computed(folder)).toEqual(ALL);
  expect(await published(folder)).toEqual(await freshlyPublished(folder));
});

test("nothing is kept across an edit to text that follows a comment, or to the type of ids", async () => {
  const folder = await publishedChain();
  editFile(folder, "steps/billing.yaml", ": note", `: "/* the payer's 2*2 */ note || ' .'"`);
  await runProject(folder);
  editFile(folder, "steps/billing.yaml", "' .'", "'  .'");
  await runProject(folder);
  expect(await computed(folder)).toContain("billing");

  editFile(folder, "warren.yaml", "name: chain", "name: chain\nids: bigint");
  await runProject(folder);
  expect(await published(folder)).toEqual(await freshlyPublished(folder));
});

test("stored rows that were damaged are computed again, and are not what `check` reads", async () => {
  const folder = await publishedChain();
  editFile(folder, "steps/prescriptions.yaml", "end_date: stop", "end_date: stop::date + 3000000");
  editFile(folder, "steps/labs.yaml", "source_value: test", `source_value: "' '"`);
  await runProject(folder);
  const check = async () => (await inSnapshot(folder, runChecks)).checks;
  const fromStore = await check();
  const violations = (id) => fromStore.find((result) => result.id === id).violations;
  expect(violations("cdmDatatype:drug_exposure:drug_exposure_end_date")).toBe(1);
  expect(violations("measureValueCompleteness:measurement:measurement_source_value")).toBe(2);
  writeFileSync(await storedFile(folder, "prescriptions"), readFileSync(await storedFile(folder, "person")));
  appendFileSync(await storedFile(folder, "labs"), "x");
  expect(await check()).toEqual(fromStore);
  await runProject(folder);
  expect(await computed(folder)).toEqual(["labs", "prescriptions"]);
  expect(await published(folder)).toEqual(await freshlyPublished(folder));
});

test("`run --fresh` reuses nothing, and publishes the same CDM", async () => {
  const folder = await publishedChain();
  const before = await published(folder);
  writeFiles(folder, { "data/cache/rows/entry/rows.parquet": "" });
  expect((await warren(folder, "run", "--fresh")).json).toMatchObject({
    status: "succeeded",
    options: { fresh: true },
  });
  expect(await computed(folder)).toEqual(ALL);
  expect(existsSync(join(folder, "data/cache/rows/entry"))).toBe(false);
  expect(await published(folder)).toEqual(before);
});
