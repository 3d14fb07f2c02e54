import { open } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { stepContract } from "../../../shared/contract/step.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { MapStep } from "../../../shared/model/project.ts";
import { type ManifestReader, openManifest } from "../../features/lineage/manifest-reader.ts";
import { findRow, outputPage, rejectsPage } from "../../features/lineage/stored-pages.ts";
import { LIMITS } from "../../inputs/project/limits.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { outputOf, partsOf, rowCount, type StepOutput } from "../../state/store/output.ts";
import { explainStep } from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";
import { withoutSteps } from "./run.ts";

function gone(message: string): never {
  throw new ProblemError({ code: "unknown_step", message, remedy: "Close this, and open the step again." });
}

function stepOf({ steps }: Snapshot, id: string): MapStep {
  return steps.get(id) ?? gone(`There is no step '${id}'.`);
}

function heldOutput({ manifest }: Snapshot, id: string): StepOutput {
  return outputOf(manifest, id) ?? gone(`The CDM holds nothing from '${id}'.`);
}

/** In the order of the step's maps. */
function tablesOf(output: StepOutput): string[] {
  return [...new Set(output.parts.map(({ table }) => table))];
}

/** Opens only the outputs that are needed, so that one step's lost files do not hide another's rows. */
function withOutputs<T>(
  snapshot: Snapshot,
  isNeeded: (output: StepOutput) => boolean,
  work: (reader: ManifestReader) => Promise<T>,
): Promise<T> {
  const manifest = snapshot.manifest ?? { ...snapshot.cdm.settings, outputs: [] };
  return withEngine(snapshot, async (engine) =>
    work(await openManifest(engine, { ...manifest, outputs: manifest.outputs.filter(isNeeded) })),
  );
}

/** A file over the limit is a fault that is shown beside it, so only its start is read. */
async function projectFileText(path: string): Promise<string> {
  return text((await open(path)).createReadStream({ end: LIMITS.projectFileBytes }));
}

export const stepHandlers: Handlers<typeof stepContract> = {
  async getStepOutput({ stepId }, { session }) {
    const output = outputOf((await session.project.recentSnapshot()).manifest, stepId);
    if (!output) return null;
    const tables = tablesOf(output).map((name) => ({ name, rows: rowCount(partsOf([output], name)) }));
    return { runId: output.runId, ledgers: output.ledgers, tables, rejects: rowCount(output.rejects) };
  },

  async pageStepOutput({ stepId, table, filter, ...range }, { session }) {
    const snapshot = await session.project.recentSnapshot();
    const output = heldOutput(snapshot, stepId);
    if (!tablesOf(output).includes(table)) gone(`'${stepId}' wrote no table '${table}'.`);
    const isNeeded = (other: StepOutput): boolean =>
      other === output || (filter !== undefined && tablesOf(other).includes("person"));
    return withOutputs(snapshot, isNeeded, (reader) => outputPage(reader, output, table, range, filter));
  },

  async findRow({ table, id }, { session }) {
    const snapshot = await session.project.recentSnapshot();
    const writesTable = (output: StepOutput): boolean => tablesOf(output).includes(table);
    if (!snapshot.manifest?.outputs.some(writesTable)) return null;
    return withOutputs(snapshot, writesTable, (reader) => findRow(reader, table, id));
  },

  async pageStepRejects({ stepId, ...range }, { session }) {
    const snapshot = await session.project.recentSnapshot();
    const output = heldOutput(snapshot, stepId);
    const rows = await withOutputs(
      snapshot,
      (other) => other === output,
      (reader) => rejectsPage(reader, output, range),
    );
    return { total: rowCount(output.rejects), rows };
  },

  async nameConcepts({ ids }, { session: { project } }) {
    const snapshot = await project.recentSnapshot();
    if (!snapshot.environment.vocabulary) return {};
    const concepts = await withEngine(
      snapshot,
      async (engine) => (await engine.vocabulary())?.concepts(ids),
      { signal: project.signal },
    );
    return Object.fromEntries(concepts?.map(({ id, name }) => [id, name]) ?? []);
  },

  async getStepFiles({ stepId }, context) {
    const snapshot = await context.snapshot();
    const step = stepOf(snapshot, stepId);
    const files = [step, ...snapshot.resolver.dependenciesOf(step.maps).views].map(({ file }) => file);
    return Promise.all(
      files.map(async (file) => ({ file, text: await projectFileText(join(snapshot.project.folder, file)) })),
    );
  },

  async explainStep({ stepId }, context) {
    return explainStep({ ...(await context.snapshot()), signal: context.session.project.signal }, stepId);
  },

  listStepRuns({ stepId, limit }, { session: { project } }) {
    const { history } = project.workspace;
    return history.stepRuns(project.environment, stepId, limit).flatMap(({ runId, ...step }) => {
      const run = history.run(runId);
      return run ? { run: withoutSteps(run), step } : [];
    });
  },
};
