import { join } from "node:path";
import { resolveCdm } from "../../../shared/model/cdm-definition.ts";
import type { CheckReport, CheckSamples } from "../../../shared/model/check.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { vocabularyDigestOf } from "../../inputs/vocabulary/environment.ts";
import { nothingPublished, type Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { writeWhole } from "../../platform/files.ts";
import { type Manifest, partsOf } from "../../state/store/output.ts";
import { openManifest } from "../lineage/manifest-reader.ts";
import { locatePublishedRows } from "../lineage/origin.ts";
import { findSourceReads } from "../lineage/source-reads.ts";
import { guardOutput, requireEarlierOutput, requireExtension } from "../output-files/guard-output.ts";
import { type CheckOptions, checkCdm, sampleChecks } from "./check-cdm.ts";
import { dqdResults, readCdmSource } from "./dqd.ts";
import { storedTables } from "./stored-tables.ts";
import { CdmUnderCheck, type Writer } from "./subject.ts";
import { readThresholds } from "./thresholds.ts";

function writersOf(manifest: Manifest | null, table: string): Writer[] {
  return (manifest?.outputs ?? []).flatMap((output) => {
    const step = output.shape.id;
    const writers = partsOf([output], table).map(({ rows, firstId, lastId, ownIds, idRevision }): Writer => {
      return {
        step,
        rows,
        ids: ownIds || idRevision || firstId === null || lastId === null ? null : [firstId, lastId],
      };
    });
    // A step that wrote no rows is still where to look when the table is empty.
    return writers.length === 0 && output.shape.writes.includes(table)
      ? [{ step, rows: 0, ids: null }]
      : writers;
  });
}

function withCdmUnderCheck<T>(
  snapshot: Snapshot,
  work: (subject: CdmUnderCheck, engine: Engine) => Promise<T>,
  { asPublished = false } = {},
): Promise<T> {
  const { backend, environment, manifest, workspace, signal } = snapshot;
  // Until the next run, the tables are of the version that was published, whatever warren.yaml now says.
  const cdm = manifest ? resolveCdm(manifest) : snapshot.cdm;
  const examine = async (engine: Engine): Promise<T> => {
    const { context } = engine;
    const vocabulary = environment.vocabulary
      ? {
          digest: await vocabularyDigestOf(environment, context.digests, signal).catch(() => null),
          open: () => engine.vocabulary(),
        }
      : null;
    const stored = asPublished ? new Map() : await storedTables(snapshot, cdm, context);
    // Asked for first, so that a database that is down is one error rather than one for each check.
    const files = new Map(
      await Promise.all(
        cdm.tables
          .filter(({ name }) => !stored.has(name))
          .map(async ({ name }) => [name, await backend.publishedFile(name, context)] as const),
      ),
    );
    if (!manifest && !files.values().some(Boolean)) throw nothingPublished(environment);
    const subject = new CdmUnderCheck(context, {
      cdm,
      file: async (table) =>
        stored.has(table) ? backend.publishedFile(table, context) : (files.get(table) ?? null),
      stored,
      writers: (table) => writersOf(manifest, table),
      vocabulary,
    });
    const result = await work(subject, engine).finally(() => workspace.digests.save());
    // An interrupted check would otherwise be reported as one that could not run.
    signal?.throwIfAborted();
    return result;
  };
  return withEngine(snapshot, examine, { signal });
}

function optionsOf({ project, environment, workspace }: Snapshot): CheckOptions {
  const thresholds = readThresholds(project.checks, project.resolvedCdm);
  return { thresholds, memoFile: join(workspace.paths.cache, `checks-${environment.name}.json`) };
}

/** Checks the environment's tables as they are now, unless the snapshot's signal stops it. */
export async function runChecks(snapshot: Snapshot): Promise<CheckReport> {
  const options = optionsOf(snapshot);
  return withCdmUnderCheck(snapshot, (subject) => checkCdm(subject, options));
}

/** Runs the checks, and also writes their results as DataQualityDashboard does. */
export async function writeDqdResults(snapshot: Snapshot, path: string): Promise<CheckReport> {
  const [options, started] = [optionsOf(snapshot), new Date()];
  requireExtension(path, /^\.json$/i, ".json");
  await guardOutput(snapshot, path);
  await requireEarlierOutput(path, /"CheckResults"/);
  const [report, cdmSource] = await withCdmUnderCheck(snapshot, async (subject) => {
    const unlessMapped = { cdmSourceName: snapshot.project.name, cdmVersion: subject.published.cdm.version };
    return [
      await checkCdm(subject, options),
      { ...unlessMapped, ...(await readCdmSource(subject)) },
    ] as const;
  });
  await writeWhole(path, `${JSON.stringify(dqdResults(report.checks, cdmSource, started))}\n`, 0o600);
  return report;
}

async function addSources(engine: Engine, manifest: Manifest, samples: CheckSamples[]): Promise<void> {
  const reader = await openManifest(engine, manifest);
  const readings = await findSourceReads(reader);
  for (const { table, rows } of samples) {
    const sources = await locatePublishedRows(
      reader,
      readings,
      table,
      rows.map(({ values }) => values),
    );
    for (const [position, row] of rows.entries()) row.source = sources[position] ?? null;
  }
}

/** For each check's id, its first violating rows, and the source file and line of each. */
export function readSamples(snapshot: Snapshot, ids: string[], limit: number): Promise<CheckSamples[]> {
  return withCdmUnderCheck(
    snapshot,
    async (subject, engine) => {
      const samples = await sampleChecks(subject, ids, limit);
      if (!snapshot.manifest || samples.length === 0) return samples;
      await addSources(engine, snapshot.manifest, samples).catch((error: unknown) => {
        // The violating rows are worth showing even when data/store or a source cannot be read.
        if (!(error instanceof ProblemError)) throw error;
      });
      return samples;
    },
    // Samples give each row's place in the published file.
    { asPublished: true },
  );
}
