import { join } from "node:path";
import type { Diff } from "../../../shared/model/diff.ts";
import type { Flow, RowOrigin, SourceRows, StoredRow } from "../../../shared/model/lineage.ts";
import type { Pictures } from "../../../shared/model/report.ts";
import type { Picked, Unmapped } from "../../../shared/model/unmapped.ts";
import { diffManifests } from "../../features/diff/diff.ts";
import { traceFlow } from "../../features/lineage/flow.ts";
import { type ManifestReader, openManifest } from "../../features/lineage/manifest-reader.ts";
import { traceRow } from "../../features/lineage/origin.ts";
import { drawPictures, measureCoverage } from "../../features/lineage/pictures.ts";
import { findSourceReads, type SourceReads } from "../../features/lineage/source-reads.ts";
import { untakenRows } from "../../features/lineage/source-rows.ts";
import { copyWhole } from "../../features/output-files/drafts.ts";
import { guardOutput, requireExtension } from "../../features/output-files/guard-output.ts";
import { type Choice, pickConcept } from "../../features/unmapped/pick-concept.ts";
import {
  type CodeQuery,
  exportUnmapped,
  listUnmapped,
  pageUnmapped,
} from "../../features/unmapped/unmapped.ts";
import { findDrift } from "../../orchestrator/cascade/published-files.ts";
import { nothingPublished, type Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import type { Publication } from "../../state/history/history.ts";

export function publicationOf({ publication, environment }: Snapshot): Publication {
  if (publication) return publication;
  throw nothingPublished(environment);
}

function withManifest<T>(
  snapshot: Snapshot,
  work: (reader: ManifestReader) => Promise<T>,
  manifest = publicationOf(snapshot).manifest,
): Promise<T> {
  return withEngine(snapshot, async (engine) => work(await openManifest(engine, manifest)), {
    signal: snapshot.signal,
  });
}

export function withSourceReads<T>(
  snapshot: Snapshot,
  work: (reader: ManifestReader, readings: SourceReads) => Promise<T>,
): Promise<T> {
  return withManifest(snapshot, async (reader) => work(reader, await findSourceReads(reader)));
}

export async function readFlow(snapshot: Snapshot): Promise<Flow> {
  return { runId: publicationOf(snapshot).runId, ...(await withSourceReads(snapshot, traceFlow)) };
}

export function readUntaken(
  snapshot: Snapshot,
  file: string,
  range: { offset: number; limit: number },
): Promise<SourceRows> {
  return withSourceReads(snapshot, (reader, readings) => untakenRows(reader, readings, file, range));
}

/** A row that the last publish removed is traced in the CDM before it. */
export function readOrigin(snapshot: Snapshot, stored: StoredRow): Promise<RowOrigin | null> {
  const { manifest, previous } = publicationOf(snapshot);
  const isHeld = manifest.outputs.some(({ parts }) => parts.some(({ file }) => file === stored.part));
  return withManifest(
    snapshot,
    async (reader) => traceRow(reader, await findSourceReads(reader), stored),
    isHeld ? manifest : (previous ?? manifest),
  );
}

export const readPictures = (snapshot: Snapshot): Promise<Pictures> => withManifest(snapshot, drawPictures);

export function readUnmapped(snapshot: Snapshot, query: CodeQuery): Promise<Unmapped> {
  return withSourceReads(snapshot, async (reader, readings) => ({
    ...(await pageUnmapped(reader, await listUnmapped(reader, readings), query)),
    coverage: await measureCoverage(reader),
    outdated: readings.outdated,
  }));
}

export function saveConcept(snapshot: Snapshot, choice: Choice): Promise<Picked> {
  return withSourceReads(snapshot, async (reader, readings) =>
    pickConcept(reader, await listUnmapped(reader, readings), choice),
  );
}

/** Writes the unmapped codes for Usagi, and returns how many there are. */
export async function writeUnmapped(snapshot: Snapshot, path: string): Promise<number> {
  requireExtension(path, /^\.csv$/i, ".csv");
  await guardOutput(snapshot, path);
  return withSourceReads(snapshot, async (reader, readings) => {
    const draft = join(reader.engine.context.scratchFolder, "unmapped.csv");
    const count = await exportUnmapped(reader, await listUnmapped(reader, readings), draft);
    await copyWhole(draft, path);
    return count;
  });
}

/** The tables that no longer hold what was published. */
export async function alteredTables(snapshot: Snapshot): Promise<string[]> {
  const { tables } = await findDrift(snapshot);
  // A vocabulary table drifts when the vocabulary changes too, and is no part of a publish's rows.
  return [...tables.keys()].filter((table) => snapshot.manifest?.tables[table]).sort();
}

/** Compares the last publish with the one before, or with an empty CDM if it was the first. */
export async function readDiff(snapshot: Snapshot): Promise<Diff> {
  const { runId, manifest, previous } = publicationOf(snapshot);
  const [differences, altered] = await Promise.all([
    withManifest(snapshot, async (after) =>
      diffManifests(await openManifest(after.engine, previous ?? { ...manifest, outputs: [] }), after),
    ),
    alteredTables(snapshot),
  ]);
  return { runId, previousRunId: previous?.runId ?? null, ...differences, altered };
}
