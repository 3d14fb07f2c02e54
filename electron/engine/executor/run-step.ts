import type { MapStep } from "../../../shared/model/project.ts";
import { shapeOf } from "../../inputs/project/step-shape.ts";
import { makePrivateFolder, remove } from "../../platform/files.ts";
import { consumedBy } from "../../state/store/consumed.ts";
import { nextId, partsOf, type StepOutput } from "../../state/store/output.ts";
import type { Engine } from "./engine.ts";
import { writeMap } from "./write-map.ts";

export type StepJob = {
  runId: number;
  /** The outputs of the steps before it in the run order. */
  earlier: StepOutput[];
  onProgress(share: number): void;
};

/** An output with nothing in it yet, and an empty folder for it. */
export async function beginOutput(
  engine: Engine,
  runId: number,
  shape: StepOutput["shape"],
): Promise<StepOutput> {
  const folder = `${runId}/${shape.id}`;
  await remove(engine.store.path(folder));
  await makePrivateFolder(engine.store.path(folder));
  return {
    shape,
    runId,
    stepFile: null,
    folder,
    madeFrom: {},
    consumed: {},
    parts: [],
    fills: [],
    indexes: [],
    rejects: [],
    sequences: {},
    ledgers: [],
  };
}

/** Runs a step's maps in order, into its own folder of the store. */
export async function runStep(
  engine: Engine,
  step: MapStep,
  { runId, earlier, onProgress }: StepJob,
): Promise<StepOutput> {
  const output = await beginOutput(engine, runId, shapeOf(step));
  const soFar = [...earlier, output];
  for (const [position, map] of step.maps.entries()) {
    // A stale earlier writer may have numbered this table from another sequence.
    const lastTaken = Math.max(0, ...partsOf(soFar, map.table).map(({ lastId }) => lastId ?? 0));
    const firstId = map.sequence ? Math.max(nextId(soFar, map.sequence), lastTaken + 1) : 0;
    const stem = `${output.folder}/${position + 1}-${map.table}`;
    const advance = (share: number): void => onProgress((position + share) / step.maps.length);
    const { part, index, rejects, ledger } = await writeMap(engine, {
      map,
      earlier: soFar,
      firstId,
      stem,
      onProgress: advance,
    });
    output.parts.push(part);
    if (index) output.indexes.push(index);
    if (rejects) output.rejects.push(rejects);
    if (map.sequence) output.sequences[map.sequence] = firstId + part.rows;
    output.ledgers.push(ledger);
    advance(1);
  }
  const madeFrom = await engine.resolver.fingerprintOf(step.maps);
  return { ...output, stepFile: step.file, madeFrom, consumed: consumedBy(output.shape, earlier) };
}
