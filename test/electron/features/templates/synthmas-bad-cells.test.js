import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { readFlow } from "../../../../electron/services/use-cases/published-cdm.ts";
import { rowsWith } from "../../../../shared/model/lineage.ts";
import { editFile, hasSharedData, tempFolder } from "../../../support/folders.js";
import { inSnapshot, rejectsOf, runProject } from "../../../support/project.js";
import { EXPORT_30, VOCABULARY } from "../../../support/synthmas.js";

// The template converts no cell of providers.csv or payers.csv, so their fault is a line with too many fields.
// No other fault is on a row of the two faulty patients, as such rows are rejected for their unknown person.
const FAULTS = [
  ["patients.csv", 19, "birthdate"],
  ["patients.csv", 22, "lat"],
  ["organizations.csv", 50, "lon"],
  ["providers.csv", 150, null],
  ["payers.csv", 9, null],
  ["payer_transitions.csv", 900, "start_year"],
  ["encounters.csv", 500, "start"],
  ["encounters.csv", 550, "base_encounter_cost"],
  ["conditions.csv", 400, "start"],
  ["observations.csv", 500, "date"],
  ["observations.csv", 700, "patient"],
  ["procedures.csv", 200, "start"],
  ["medications.csv", 600, "dispenses"],
  ["medications.csv", 620, "start"],
  ["immunizations.csv", 25, "date"],
  ["devices.csv", 4, "start"],
  ["supplies.csv", 60, "quantity"],
  ["allergies.csv", 35, "start"],
  ["claims_transactions.csv", 4000, "payments"],
  ["claims_transactions.csv", 5000, "fromdate"],
].map(([file, line, column]) => ({ file, line, ...(column && { column, value: `bad ${column}` }) }));

const writableExport = () =>
  tempFolder(
    Object.fromEntries(readdirSync(EXPORT_30).map((name) => [name, readFileSync(join(EXPORT_30, name))])),
  );
const newProject = (source) => createSyntheaProject({ folder: tempFolder(), source, vocabulary: VOCABULARY });

/** Puts a fault in a source file, and returns a function that takes it out again. */
function plant(source, { file, line, column, value }) {
  const path = join(source, file);
  const before = readFileSync(path, "utf8");
  const lines = before.split("\n").map((text) => text.split(","));
  const cells = lines[line - 1];
  if (column) cells[lines[0].findIndex((name) => name.toLowerCase() === column)] = value;
  else cells.unshift("one too many");
  writeFileSync(path, lines.join("\n"));
  return () => writeFileSync(path, before);
}

describe.skipIf(!hasSharedData)("a fault deep in a source file", () => {
  let source;
  let project;
  beforeAll(async () => {
    source = writableExport();
    project = await newProject(source);
  });

  test.for(FAULTS)(
    "stops the run, naming $file, line $line and column $column",
    async (fault, { onTestFinished }) => {
      onTestFinished(plant(source, fault));
      const { problem } = await runProject(project);
      expect(problem).toMatchObject(fault);
      expect(problem.message).toContain(`${fault.file} line ${fault.line}`);
    },
  );

  test("is named in the rejects and in Where rows went, when the maps tolerate it", async () => {
    const faulty = writableExport();
    for (const fault of FAULTS) plant(faulty, fault);
    const tolerant = await newProject(faulty);
    for (const step of readdirSync(join(tolerant, "steps")))
      editFile(tolerant, `steps/${step}`, /^ {4}to: .*$/gm, "$&\n    tolerate: 100%");
    const run = await runProject(tolerant);
    expect(run.status, run.problem?.message).toBe("succeeded");

    const { files } = await inSnapshot(tolerant, readFlow);
    const rejects = new Map();
    for (const step of new Set(files.flatMap(({ rejectedBy }) => rejectedBy)))
      rejects.set(step, await rejectsOf(tolerant, step));
    for (const fault of FAULTS) {
      const { rejectedBy, outcomes, partlyRejected } = files.find(({ file }) => file === fault.file);
      const counted = rowsWith(outcomes, "rejected") + partlyRejected;
      expect
        .soft(counted, fault.file)
        .toBeGreaterThanOrEqual(FAULTS.filter(({ file }) => file === fault.file).length);
      expect
        .soft(rejectedBy.flatMap((step) => rejects.get(step)))
        .toContainEqual(expect.objectContaining(fault));
    }
    // No reject gives a planted cell the wrong file, line or column.
    for (const { reason, ...reject } of [...rejects.values()].flat()) {
      if (reject.value?.startsWith("bad ")) expect.soft(FAULTS).toContainEqual(reject);
    }
  });
});
