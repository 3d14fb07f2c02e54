import { join } from "node:path";
import type { Diff } from "../../../shared/model/diff.ts";
import type { Flow, RowOrigin, SourceRows } from "../../../shared/model/lineage.ts";
import type { Pictures } from "../../../shared/model/report.ts";
import type { Picked, Unmapped } from "../../../shared/model/unmapped.ts";
import { diffManifests } from "../../features/diff/diff.ts";
import { copyWhole } from "../../features/export/destination.ts";
import { traceFlow } from "../../features/lineage/flow.ts";
import { type ManifestReader, openManifest } from "../../features/lineage/manifest-reader.ts";
import { traceRow, untakenRows } from "../../features/lineage/origin.ts";
import { drawPictures, measureCoverage } from "../../features/lineage/pictures.ts";
import { findSourceReads, type SourceReads } from "../../features/lineage/source-reads.ts";
import { type Choice, pickConcept } from "../../features/unmapped/pick-concept.ts";
import { type CodeQuery, exportUnmapped, listUnmapped, pageUnmapped } from "../../features/unmapped/unmapped.ts";
import { findDrift } from "../../orchestrator/cascade/published-files.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import type { Publication } from "../../state/history/history.ts";
import { guardOutput, requireExtension } from "../../features/export/guard-output.ts";
import { nothingPublished } from "../nothing-published.ts";

/** A snapshot, and what stops the work when its asker has gone. */
export type Inquiry = Snapshot & { signal?: AbortSignal };

export function publicationOf({ publication, environment }: Snapshot): Publication {
  if (publication) return publication;
  throw nothingPublished(environment);
}

function withManifest<T>(inquiry: Inquiry, work: (reader: ManifestReader) => Promise<T>): Promise<T> {
  const { manifest } = publicationOf(inquiry);
  return withEngine(inquiry, async (engine) => work(await openManifest(engine, manifest)), {
    signal: inquiry.signal,
  });
}

export function withSourceReads<T>(
  inquiry: Inquiry,
  work: (reader: ManifestReader, readings: SourceReads) => Promise<T>,
): Promise<T> {
  return withManifest(inquiry, async (reader) => work(reader, await findSourceReads(reader)));
}

export async function readFlow(inquiry: Inquiry): Promise<Flow> {
  return { runId: publicationOf(inquiry).runId, ...(await withSourceReads(inquiry, traceFlow)) };
}

export function readUntaken(
  inquiry: Inquiry,
  file: string,
  range: { offset: number; limit: number },
): Promise<SourceRows> {
  return withSourceReads(inquiry, (reader, readings) => untakenRows(reader, readings, file, range));
}

export function readOrigin(inquiry: Inquiry, table: string, id: number): Promise<RowOrigin[]> {
  return withSourceReads(inquiry, (reader, readings) => traceRow(reader, readings, table, id));
}

export const readPictures = (inquiry: Inquiry): Promise<Pictures> => withManifest(inquiry, drawPictures);

export function readUnmapped(inquiry: Inquiry, query: CodeQuery): Promise<Unmapped> {
  return withSourceReads(inquiry, async (reader, readings) => ({
    ...(await pageUnmapped(reader, await listUnmapped(reader, readings), query)),
    coverage: await measureCoverage(reader),
    outdated: readings.outdated,
  }));
}

export function saveConcept(inquiry: Inquiry, choice: Choice): Promise<Picked> {
  return withSourceReads(inquiry, async (reader, readings) =>
    pickConcept(reader, await listUnmapped(reader, readings), choice),
  );
}

/** Writes the unmapped codes for Usagi, and returns how many there are. */
export async function writeUnmapped(inquiry: Inquiry, path: string): Promise<number> {
  requireExtension(path, /^\.csv$/i, ".csv");
  await guardOutput(inquiry, path);
  return withSourceReads(inquiry, async (reader, readings) => {
    const draft = join(reader.engine.context.scratchFolder, "unmapped.csv");
    const count = await exportUnmapped(reader, await listUnmapped(reader, readings), draft);
    await copyWhole(draft, path);
    return count;
  });
}

/** The tables that no longer hold what was published. */
export async function alteredTables(snapshot: Snapshot): Promise<string[]> {
  const { tables } = await findDrift(snapshot);
  return [...tables.keys()].sort();
}

/** The last publish beside the one before, or beside nothing if it was the first. */
export async function readDiff(inquiry: Inquiry): Promise<Diff> {
  const { runId, manifest, previous } = publicationOf(inquiry);
  const [differences, altered] = await Promise.all([
    withManifest(inquiry, async (after) =>
      diffManifests(await openManifest(after.engine, previous ?? { cdm: manifest.cdm, outputs: [] }), after),
    ),
    alteredTables(inquiry),
  ]);
  return { runId, previousRunId: previous?.runId ?? null, ...differences, altered };
}
