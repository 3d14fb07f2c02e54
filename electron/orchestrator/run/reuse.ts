// A step whose inputs are all as they were would write the rows that it has, so a run lists those again instead.

import { relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { MapStep } from "../../../shared/model/project.ts";
import type { StepJob } from "../../engine/executor/run-step.ts";
import { shapeOf } from "../../inputs/project/step-shape.ts";
import { consumedBy } from "../../state/store/consumed.ts";
import { filesOf, outputOf, type StepOutput } from "../../state/store/output.ts";
import type { Store } from "../../state/store/store.ts";
import type { Snapshot } from "../cascade/snapshot.ts";

async function madeFromSame({ manifest, resolver }: Snapshot, step: MapStep): Promise<boolean> {
  const held = outputOf(manifest, step.id);
  return held !== undefined && isDeepStrictEqual(held.madeFrom, await resolver.fingerprintOf(step.maps));
}

/**
 * The steps whose own files and mappings are known to be as they were published. It reads no file, so while the digest
 * of any of `files` is unknown, no step is.
 */
export async function unchangedSteps(
  snapshot: Snapshot,
  files: Record<string, { digest?: string }>,
): Promise<Set<string>> {
  if (Object.values(files).some(({ digest }) => !digest)) return new Set();
  const same = await Promise.all(
    [...snapshot.steps.values()]
      .map(async (step) => {
        const isKnown = (await snapshot.resolver.pathsOf(step.maps)).every(
          (path) => relative(snapshot.workspace.folder, path) in files,
        );
        return isKnown && (await madeFromSame(snapshot, step)) ? [step.id] : [];
      })
      .map((checking) => checking.catch(() => [])),
  );
  return new Set(same.flat());
}

/** The step's published output as that of this run, if nothing that it depends on has changed and its files are whole. */
export async function reusedOutput(
  snapshot: Snapshot,
  store: Store,
  step: MapStep,
  { runId, earlier, register }: StepJob,
): Promise<StepOutput | undefined> {
  const { manifest, workspace, signal } = snapshot;
  const held = outputOf(manifest, step.id);
  if (!held || !isDeepStrictEqual(held.consumed, consumedBy(shapeOf(step), earlier))) return undefined;
  if (held.parts.some(({ idRevision = register.revision }) => idRevision !== register.revision))
    return undefined;
  // An input that cannot be read is reported by the step itself.
  if (!(await madeFromSame(snapshot, step).catch(() => false))) return undefined;
  if (!(await store.areIntact(filesOf(held), workspace.digests, signal))) return undefined;
  return { ...held, runId, stepFile: step.file };
}
