import { join } from "node:path";
import type {
  Diff,
  Flow,
  Picked,
  Pictures,
  RowOrigin,
  SourceRows,
  Unmapped,
} from "../../shared/model/trust.ts";
import { diffEditions } from "../features/diff/diff.ts";
import { copyWhole } from "../features/export/destination.ts";
import { traceFlow } from "../features/lineage/flow.ts";
import { type Edition, openEdition } from "../features/lineage/manifest-reader.ts";
import { traceRow, untakenRows } from "../features/lineage/origin.ts";
import { drawPictures, measureCoverage } from "../features/lineage/pictures.ts";
import { findReadings, type Readings } from "../features/lineage/source-reads.ts";
import { type Choice, pickConcept } from "../features/unmapped/pick-concept.ts";
import { type CodeQuery, exportUnmapped, listUnmapped, pageUnmapped } from "../features/unmapped/unmapped.ts";
import { findAlterations } from "../orchestrator/cascade/published-files.ts";
import type { Snapshot } from "../orchestrator/snapshot.ts";
import { withEngine } from "../orchestrator/with-engine.ts";
import type { Publication } from "../state/history/history.ts";
import { guardOutput, requireExtension } from "./guard-output.ts";
import { nothingPublished } from "./nothing-published.ts";

/** A snapshot, and what stops the work when its asker has gone. */
export type Inquiry = Snapshot & { signal?: AbortSignal };

export function publicationOf({ publication, environment }: Snapshot): Publication {
  if (publication) return publication;
  throw nothingPublished(environment);
}

function withEdition<T>(inquiry: Inquiry, work: (edition: Edition) => Promise<T>): Promise<T> {
  const { generation } = publicationOf(inquiry);
  return withEngine(inquiry, async (engine) => work(await openEdition(engine, generation)), {
    signal: inquiry.signal,
  });
}

export function withReadings<T>(
  inquiry: Inquiry,
  work: (edition: Edition, readings: Readings) => Promise<T>,
): Promise<T> {
  return withEdition(inquiry, async (edition) => work(edition, await findReadings(edition)));
}

export async function readFlow(inquiry: Inquiry): Promise<Flow> {
  return { runId: publicationOf(inquiry).runId, ...(await withReadings(inquiry, traceFlow)) };
}

export function readUntaken(
  inquiry: Inquiry,
  file: string,
  range: { offset: number; limit: number },
): Promise<SourceRows> {
  return withReadings(inquiry, (edition, readings) => untakenRows(edition, readings, file, range));
}

export function readOrigin(inquiry: Inquiry, table: string, id: number): Promise<RowOrigin[]> {
  return withReadings(inquiry, (edition, readings) => traceRow(edition, readings, table, id));
}

export const readPictures = (inquiry: Inquiry): Promise<Pictures> => withEdition(inquiry, drawPictures);

export function readUnmapped(inquiry: Inquiry, query: CodeQuery): Promise<Unmapped> {
  return withReadings(inquiry, async (edition, readings) => ({
    ...(await pageUnmapped(edition, await listUnmapped(edition, readings), query)),
    coverage: await measureCoverage(edition),
    outdated: readings.outdated,
  }));
}

export function saveConcept(inquiry: Inquiry, choice: Choice): Promise<Picked> {
  return withReadings(inquiry, async (edition, readings) =>
    pickConcept(edition, await listUnmapped(edition, readings), choice),
  );
}

/** Writes the unmapped codes for Usagi, and returns how many there are. */
export async function writeUnmapped(inquiry: Inquiry, path: string): Promise<number> {
  requireExtension(path, /^\.csv$/i, ".csv");
  await guardOutput(inquiry, path);
  return withReadings(inquiry, async (edition, readings) => {
    const draft = join(edition.engine.bench.scratchFolder, "unmapped.csv");
    const count = await exportUnmapped(edition, await listUnmapped(edition, readings), draft);
    await copyWhole(draft, path);
    return count;
  });
}

/** The tables that no longer hold what was published. */
export async function alteredTables(snapshot: Snapshot): Promise<string[]> {
  const { tables } = await findAlterations(snapshot);
  return [...tables.keys()].sort();
}

/** The last publish beside the one before, or beside nothing if it was the first. */
export async function readDiff(inquiry: Inquiry): Promise<Diff> {
  const { runId, generation, previous } = publicationOf(inquiry);
  const [differences, altered] = await Promise.all([
    withEdition(inquiry, async (after) =>
      diffEditions(await openEdition(after.engine, previous ?? { cdm: generation.cdm, outputs: [] }), after),
    ),
    alteredTables(inquiry),
  ]);
  return { runId, previousRunId: previous?.runId ?? null, ...differences, altered };
}
