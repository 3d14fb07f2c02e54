import type { MapStep } from "../../../shared/model/project.ts";
import { secretRecord } from "../../inputs/privacy/secret.ts";
import { shapeOf } from "../../inputs/project/step-shape.ts";
import { makePrivateFolder, remove } from "../../platform/files.ts";
import { consumedBy } from "../../state/store/consumed.ts";
import type { StepOutput } from "../../state/store/output.ts";
import type { Engine } from "./engine.ts";
import type { OpenRegister } from "./stable-ids.ts";
import { writeMap } from "./write-map.ts";

export type StepJob = {
  runId: number;
  /** The outputs of the steps before it in the run order. */
  earlier: StepOutput[];
  register: OpenRegister;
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
  { runId, earlier, register, onProgress }: StepJob,
): Promise<StepOutput> {
  const output = await beginOutput(engine, runId, shapeOf(step));
  const soFar = [...earlier, output];
  for (const [position, map] of step.maps.entries()) {
    const advance = (share: number): void => onProgress((position + share) / step.maps.length);
    const stem = `${output.folder}/${position + 1}`;
    const written = await writeMap(engine, { map, earlier: soFar, register, stem, onProgress: advance });
    output.parts.push(...written.parts);
    output.indexes.push(...written.indexes);
    output.rejects.push(...written.rejects);
    Object.assign(output.sequences, written.sequences);
    output.newEntries = [...(output.newEntries ?? []), ...written.newEntries];
    output.ledgers.push(written.ledger);
    if (written.policyFiles) output.policyFiles = [...(output.policyFiles ?? []), ...written.policyFiles];
    advance(1);
  }
  const madeFrom = await engine.resolver.fingerprintOf(step.maps);
  const secret = secretRecord(engine.environment.privacy);
  return {
    ...output,
    ...(secret && { secret }),
    stepFile: step.file,
    madeFrom,
    consumed: consumedBy(output.shape, earlier),
  };
}
