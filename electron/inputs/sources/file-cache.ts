import { randomUUID } from "node:crypto";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Source } from "../../../shared/model/project.ts";
import type { CacheEntry } from "../../platform/cache.ts";
import { fileSignature, hashFile } from "../../platform/file-digests.ts";
import { listFolder, makePrivateFolder, move, remove } from "../../platform/files.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import type { SourceFile } from "./files.ts";
import { type Layout, readLayout } from "./header.ts";
import { LineCounter } from "./line-counter.ts";
import { type Parsed, type ParseJob, parseFile } from "./parse.ts";
import { changedWhileRead } from "./refusals.ts";

/** One file of a source, parsed. `version` tells its content from any other. */
export type Part = Parsed & { file: SourceFile; layout: Layout; folder: string; version: string | null };

/** Raised whenever the same bytes would be parsed differently. */
const FORMAT = 1;

const READ_ATTEMPTS = 4;

type Unchanged = () => Promise<void>;

const partKey = (version: string | null, { layout, limit }: ParseJob, columns: string[]): unknown => [
  "source",
  FORMAT,
  version,
  layout,
  columns,
  limit,
];

/**
 * The cache also notes, in numbered slots, which sets of columns it has parsed from files of this size and layout.
 * That finds an entry with more columns than are needed, and says without hashing the file when there is none.
 */
async function parsedBefore(context: QueryContext, shape: unknown): Promise<string[][]> {
  const sets: string[][] = [];
  for (;;) {
    const slot = await context.cache.find<string[]>([shape, sets.length]);
    if (!slot) return sets.sort((a, b) => a.length - b.length);
    sets.push(slot.facts);
  }
}

async function noteParsed(context: QueryContext, shape: unknown, columns: string[]): Promise<void> {
  for (let slot = 0; ; slot++) {
    const { facts } = await context.cache.entry([shape, slot], async () => columns, { rowsFrom: [] });
    if (JSON.stringify(facts) === JSON.stringify(columns)) return;
  }
}

/** Hashes while it parses, so the entry is made under another name and moved once its key is known. */
async function parseWhole(
  context: QueryContext,
  job: ParseJob,
  digest: Promise<string | null>,
  unchanged: Unchanged,
): Promise<CacheEntry<Parsed>> {
  const draft = await makePrivateFolder(join(context.cache.folder, `${randomUUID()}.tmp`));
  try {
    const parsed = await parseFile(context, job, draft);
    const key = partKey(await digest, job, job.columns);
    await unchanged();
    return await context.cache.entry(
      key,
      async (folder) => {
        for (const name of await listFolder(draft)) await move(join(draft, name), join(folder, name));
        return parsed;
      },
      { rowsFrom: [String(await digest)] },
    );
  } finally {
    await remove(draft);
  }
}

async function wholePart(context: QueryContext, job: ParseJob, unchanged: Unchanged): Promise<Part> {
  const { file, layout } = job;
  const { size } = await stat(file.path);
  const shape = ["source columns", size, layout];
  const counter = new LineCounter();
  const digest = context.digests.of(file.path, context.db.signal, (bytes) => counter.add(bytes));
  // Its failure is met where it is awaited, unless the parse has failed first.
  digest.catch(() => {});
  const countLines = async (): Promise<number | null> => {
    await digest;
    if (counter.bytes === size) return counter.lines;
    // The digest was known, so no bytes came by.
    const again = new LineCounter();
    await hashFile(file.path, context.db.signal, (bytes) => again.add(bytes));
    return again.lines;
  };
  let entry: CacheEntry<Parsed> | null = null;
  for (const columns of await parsedBefore(context, shape)) {
    if (!job.columns.every((column) => columns.includes(column))) continue;
    entry ??= await context.cache.find<Parsed>(partKey(await digest, job, columns));
  }
  if (!entry) {
    entry = await parseWhole(context, { ...job, countLines }, digest, unchanged);
    await noteParsed(context, shape, job.columns);
  }
  return { ...entry.facts, file, layout, folder: entry.folder, version: await digest };
}

/** A sample goes by the file's signature, since hashing would read all of it. */
async function firstPart(
  context: QueryContext,
  job: ParseJob,
  version: string,
  unchanged: Unchanged,
): Promise<Part> {
  const entry = await context.cache.entry(partKey(version, job, job.columns), async (folder) => {
    const parsed = await parseFile(context, job, folder);
    await unchanged();
    return parsed;
  });
  return { ...entry.facts, file: job.file, layout: job.layout, folder: entry.folder, version };
}

async function readPart(
  context: QueryContext,
  source: Source,
  file: SourceFile,
  columns: string[],
  limit: number,
  signature: string | null,
): Promise<Part | null> {
  const unchanged = async (): Promise<void> => {
    if ((await fileSignature(file.path)) !== signature) throw changedWhileRead(file);
  };
  try {
    const layout = await readLayout(context, source, file, columns);
    if (layout.names.length === 0) return null;
    const needed = columns.filter(
      (name) => layout.names.includes(name) || !source.optionalColumns?.includes(name),
    );
    const job = { file, layout, columns: needed.toSorted(), limit };
    if (limit === Infinity) return await wholePart(context, job, unchanged);
    return await firstPart(context, job, `${file.path}:${signature}`, unchanged);
  } finally {
    // Half a file fails in many ways; the change is the cause to name.
    await unchanged();
  }
}

/** The file's first `limit` rows, from the cache or into it. Null for a file with nothing in it. */
export async function loadPart(
  context: QueryContext,
  source: Source,
  file: SourceFile,
  columns: string[],
  limit: number,
): Promise<Part | null> {
  for (let attempt = 1; ; attempt++) {
    const signature = await fileSignature(file.path);
    try {
      return await readPart(context, source, file, columns, limit, signature);
    } catch (error) {
      // If only the file's attributes changed, read it again: it may also have been rewritten with the same bytes.
      const touched = attempt < READ_ATTEMPTS && (await fileSignature(file.path)) !== signature;
      if (!touched || !(await context.digests.isUnchanged(file.path, { signature }, context.db.signal)))
        throw error;
    }
  }
}
