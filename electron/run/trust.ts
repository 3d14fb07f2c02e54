import { copyFile, mkdir, realpath } from "node:fs/promises";
import { basename, dirname, extname, isAbsolute, join, relative, sep } from "node:path";
import { ProblemError } from "../../shared/model/problem.ts";
import type {
  Diff,
  Flow,
  Picked,
  Pictures,
  RowOrigin,
  SourceRows,
  Unmapped,
} from "../../shared/model/trust.ts";
import type { Publication } from "../history/history.ts";
import { ifExists } from "../platform/files.ts";
import { diffEditions } from "../trust/diff.ts";
import { type Edition, openEdition } from "../trust/edition.ts";
import { traceFlow } from "../trust/flow.ts";
import { traceRow, untakenRows } from "../trust/origin.ts";
import { type Choice, pickConcept } from "../trust/pick-concept.ts";
import { drawPictures, measureCoverage } from "../trust/pictures.ts";
import { findReadings, type Readings } from "../trust/readings.ts";
import { type CodeQuery, exportUnmapped, listUnmapped, pageUnmapped } from "../trust/unmapped.ts";
import { findAlterations } from "./artifacts.ts";
import type { Snapshot } from "./snapshot.ts";
import { withEngine } from "./with-engine.ts";

/** A snapshot, and what stops the work when its asker has gone. */
export type Inquiry = Snapshot & { signal?: AbortSignal };

export function publicationOf({ publication, environment }: Snapshot): Publication {
  if (publication) return publication;
  throw new ProblemError({
    code: "nothing_published",
    message: `Environment '${environment.name}' has no published CDM yet.`,
    remedy: "Run the pipeline first.",
  });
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

/** A path with its links followed, as far as it exists. */
async function realPlace(path: string): Promise<string> {
  const parent = dirname(path);
  return (
    (await ifExists(realpath(path))) ??
    (parent === path ? path : join(await realPlace(parent), basename(path)))
  );
}

/** Refuses a place where a slip of the keyboard would cost a source, a code map or the CDM. */
export async function checkDestination(
  snapshot: Snapshot,
  path: string,
  extension: RegExp,
  example: string,
): Promise<void> {
  const { workspace, environment, project, pantry } = snapshot;
  const refusal = (why: string): Error =>
    new ProblemError({
      code: "bad_destination",
      message: `${path} ${why}.`,
      remedy: `Name another file, such as ${example}.`,
    });
  if (!extension.test(extname(path))) throw refusal(`does not end in ${extname(example)}`);
  const read = await pantry.pathsOf(project.steps.flatMap(({ maps }) => maps));
  const place = await realPlace(path);
  const vocabulary = environment.vocabulary ?? [];
  for (const kept of [workspace.paths.data, vocabulary, read].flat()) {
    const route = relative(await realPlace(kept), place);
    if (!route.startsWith(`..${sep}`) && !isAbsolute(route))
      throw refusal("is among the files that the project reads or keeps");
  }
}

/** Writes the unmapped codes for Usagi, and returns how many there are. */
export async function writeUnmapped(inquiry: Inquiry, path: string): Promise<number> {
  await checkDestination(inquiry, path, /^\.csv$/i, "unmapped.csv");
  return withReadings(inquiry, async (edition, readings) => {
    const draft = join(edition.engine.bench.scratchFolder, "unmapped.csv");
    const count = await exportUnmapped(edition, await listUnmapped(edition, readings), draft);
    await mkdir(dirname(path), { recursive: true });
    await copyFile(draft, path);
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
