import { join } from "node:path";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import type { CheckReport, CheckSamples } from "../../../shared/model/check.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { vocabularyDigest } from "../../inputs/vocabulary/files.ts";
import { nothingPublished, type Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { type Manifest, partsOf } from "../../state/store/output.ts";
import { checkCdm, sampleChecks } from "./check-cdm.ts";
import { CdmUnderCheck, type Writer } from "./subject.ts";
import { readThresholds } from "./thresholds.ts";

function writersOf(manifest: Manifest | null, table: string): Writer[] {
  return (manifest?.outputs ?? []).flatMap((output) => {
    const step = output.shape.id;
    const writers = partsOf([output], table).map(({ rows, firstId, lastId, ownIds }): Writer => {
      return { step, rows, ids: ownIds || firstId === null || lastId === null ? null : [firstId, lastId] };
    });
    // A step that wrote no rows is still where to look when the table is empty.
    return writers.length === 0 && output.shape.writes.includes(table)
      ? [{ step, rows: 0, ids: null }]
      : writers;
  });
}

function withCdmUnderCheck<T>(snapshot: Snapshot, work: (subject: CdmUnderCheck) => Promise<T>): Promise<T> {
  const { backend, environment, manifest, workspace, signal } = snapshot;
  // Until the next run, the tables are of the version that was published, whatever warren.yaml now says.
  const cdm = manifest ? cdmDefinition(manifest.cdm) : snapshot.cdm;
  const examine = async (engine: Engine): Promise<T> => {
    const { context } = engine;
    const path = environment.vocabulary;
    const vocabulary = path
      ? {
          digest: await vocabularyDigest(path, context.digests, signal).catch(() => null),
          open: () => engine.vocabulary(),
        }
      : null;
    // Asked for first, so that a database that is down is one error rather than one for each check.
    const files = new Map(
      await Promise.all(
        cdm.tables.map(async ({ name }) => [name, await backend.publishedFile(name, context)] as const),
      ),
    );
    if (!manifest && !files.values().some(Boolean)) throw nothingPublished(environment);
    const subject = new CdmUnderCheck(context, {
      cdm,
      file: async (table) => files.get(table) ?? null,
      writers: (table) => writersOf(manifest, table),
      vocabulary,
    });
    const result = await work(subject).finally(() => workspace.digests.save());
    // An interrupted check would otherwise be reported as one that could not run.
    signal?.throwIfAborted();
    return result;
  };
  return withEngine(snapshot, examine, { signal });
}

/** Checks the environment's tables as they are now, unless the snapshot's signal stops it. */
export async function runChecks(snapshot: Snapshot): Promise<CheckReport> {
  const { project, environment, workspace } = snapshot;
  const thresholds = readThresholds(project.checks, project.cdm);
  const memoFile = join(workspace.paths.cache, `checks-${environment.name}.json`);
  return withCdmUnderCheck(snapshot, (subject) => checkCdm(subject, { thresholds, memoFile }));
}

/** For each check's id, its first violating rows. */
export function readSamples(snapshot: Snapshot, ids: string[], limit: number): Promise<CheckSamples[]> {
  return withCdmUnderCheck(snapshot, (subject) => sampleChecks(subject, ids, limit));
}
