import { join } from "node:path";
import { POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";
import type { StepRun } from "../../../shared/model/run.ts";
import { listFolder } from "../../platform/files.ts";
import { toProblem } from "../../platform/problems.ts";
import { readRegister, registerFolderOf } from "../../state/ids/register.ts";
import { outdatedKeys } from "../../state/store/consumed.ts";
import { outputOf, type StepOutput } from "../../state/store/output.ts";
import { type Drifts, findDrift, indexFiles, writersOf } from "./published-files.ts";
import { reasonFor, reasonsForChange } from "./reasons.ts";
import { heldOutputs, type Snapshot } from "./snapshot.ts";

/** For each published step, the index maps, sequences and rows that it consumed and that have changed since. */
export function outdatedSteps(snapshot: Snapshot): Map<string, string[]> {
  const held = heldOutputs(snapshot);
  const post = outputOf(snapshot.manifest, POST_AUTOMATION);
  const outdated = [...held, ...(post ? [post] : [])].map(
    (output, position) => [output.shape.id, outdatedKeys(output, held.slice(0, position))] as const,
  );
  return new Map(outdated.filter(([, keys]) => keys.length > 0));
}

/** The steps whose rows the CDM holds though they no longer exist. */
export function removedSteps({ manifest, steps }: Snapshot): string[] {
  return (manifest?.outputs ?? [])
    .map(({ shape }) => shape.id)
    .filter((id) => id !== POST_AUTOMATION && !steps.has(id));
}

/** A step's latest attempt, if that failed or was aborted and no publish or restore has replaced the step's rows since. */
export function failedAttempt(
  { workspace, environment, publication }: Snapshot,
  id: string,
): (StepRun & { runId: number }) | null {
  const manifest = publication?.manifest ?? null;
  const heldRunId = id === PRE_AUTOMATION ? manifest?.fullRunId : outputOf(manifest, id)?.runId;
  const [latest] = workspace.history.stepRuns(environment.name, id, 1);
  const since = Math.max(heldRunId ?? 0, publication?.lastRestoreId ?? 0);
  return latest && latest.runId > since && (latest.status === "failed" || latest.status === "aborted")
    ? latest
    : null;
}

/** The published steps whose files in the store are gone. */
export async function lostSteps({ workspace }: Snapshot, outputs: StepOutput[]): Promise<string[]> {
  const lost = await Promise.all(
    outputs.map(async ({ shape, folder, parts, fills, indexes, policyFiles = [] }) => {
      const present = (await listFolder(join(workspace.paths.store, folder))).map(
        (name) => `${folder}/${name}`,
      );
      return [...parts, ...fills, ...indexes, ...policyFiles].every(({ file }) => present.includes(file))
        ? []
        : [shape.id];
    }),
  );
  return lost.flat();
}

/** The published steps whose stable ids the register might no longer give. */
async function renumberedSteps(
  { workspace, environment, publication }: Snapshot,
  outputs: StepOutput[],
): Promise<string[]> {
  const numbered = outputs.filter(({ parts }) => parts.some(({ idRevision }) => idRevision));
  if (numbered.length === 0) return [];
  const register = await readRegister(join(workspace.paths.data, registerFolderOf(environment.name)));
  if (workspace.history.isBeingReplaced(environment.name, publication?.runId ?? null)) return [];
  const revision = register === "damaged" ? null : register?.revision;
  return numbered
    .filter(({ parts }) =>
      parts.some(({ idRevision, rows }) => idRevision && rows > 0 && idRevision !== revision),
    )
    .map(({ shape }) => shape.id);
}

/** Why a step's own inputs make its output stale. */
export async function ownReasons({ steps, resolver }: Snapshot, output: StepOutput): Promise<string[]> {
  const step = steps.get(output.shape.id);
  if (step?.broken) return ["its file has a problem"];
  try {
    return reasonsForChange(
      output.madeFrom,
      await (step ? resolver.fingerprintOf(step.maps) : resolver.automationFingerprint()),
    );
  } catch (error) {
    return [`its inputs cannot be read: ${toProblem(error).message}`];
  }
}

function driftReasons({ manifest, environment }: Snapshot, { tables, files }: Drifts): [string, string][] {
  const outputs = manifest?.outputs ?? [];
  const ofTables = [...tables].flatMap(([table, how]) => {
    const writers = writersOf(outputs, table);
    return (writers.length > 0 ? writers : [PRE_AUTOMATION]).map((id): [string, string] => [
      id,
      `its output ${table} was ${how}`,
    ]);
  });
  const ofFiles = indexFiles(environment.name, outputs).flatMap(({ path, owners }) =>
    files.has(path)
      ? owners.map((id): [string, string] => [id, `its output ${path} was ${files.get(path)}`])
      : [],
  );
  return [...ofTables, ...ofFiles].sort();
}

/** Why each of `ids` is stale, in plain words. Before the first publish nothing is. */
export async function staleReasons(
  snapshot: Snapshot,
  ids = [PRE_AUTOMATION, ...snapshot.steps.keys(), POST_AUTOMATION],
): Promise<Map<string, string[]>> {
  const { manifest } = snapshot;
  if (!manifest) return new Map();
  const outputs = ids.flatMap((id) => outputOf(manifest, id) ?? []);
  const [own, drift, lost, renumbered] = await Promise.all([
    Promise.all(
      outputs.map(async (output) =>
        (await ownReasons(snapshot, output)).map((reason) => [output.shape.id, reason]),
      ),
    ),
    findDrift(snapshot),
    lostSteps(snapshot, outputs),
    renumberedSteps(snapshot, outputs),
  ]);
  const reasons = [
    ...ids
      .filter((id) => id !== PRE_AUTOMATION && !outputOf(manifest, id))
      .map((id) => [id, "it has not run yet"]),
    ...own.flat(),
    ...[...outdatedSteps(snapshot)].flatMap(([id, keys]) => keys.map((key) => [id, reasonFor(key)])),
    ...driftReasons(snapshot, drift),
    ...lost.map((id) => [id, "its stored rows, under data/store, were deleted"]),
    ...renumbered.map((id) => [id, "the register of stable ids changed"]),
    ...removedSteps(snapshot).map((id) => [
      PRE_AUTOMATION,
      `the step ${id} no longer exists, and the CDM still holds its rows`,
    ]),
  ] as [string, string][];
  const byStep = Map.groupBy(
    reasons.filter(([id]) => ids.includes(id)),
    ([id]) => id,
  );
  return new Map([...byStep].map(([id, pairs]) => [id, pairs.map(([, reason]) => reason)]));
}
