// Parses each source file once, into a cache entry that is keyed by the file's content.
import { randomUUID } from "node:crypto";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Source } from "../../../shared/model/project.ts";
import type { CacheEntry } from "../../platform/cache.ts";
import { digestOf } from "../../platform/digest.ts";
import { fileSignature } from "../../platform/file-digests.ts";
import { type FileRange, rangesOf } from "../../platform/file-ranges.ts";
import { listFolder, makePrivateFolder, move, remove } from "../../platform/files.ts";
import { callEach } from "../../platform/procedures.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { cacheKey } from "./cache-key.ts";
import { totalLines } from "./csv/line-counter.ts";
import { type RangeScan, scanRange } from "./csv/scan.ts";
import { columnPlaces, type Layout, readLayout } from "./header.ts";
import { readerFor } from "./readers/index.ts";
import type { FileLayout, Parsed, ParseJob, SourceReader } from "./readers/reader.ts";
import { changedWhileRead } from "./refusals.ts";
import type { SourceFile } from "./source-file.ts";

/** One file of a source, parsed. `key` is a digest of all that its rows depend on. */
export type ParsedFile = Parsed & { file: SourceFile; layout: Layout; folder: string; key: string };

const READ_ATTEMPTS = 4;

/** One reading of a file. `requireUnchanged` throws if the file has been written to since the reading began. */
type Reading = {
  context: QueryContext;
  reader: SourceReader<FileLayout>;
  file: SourceFile;
  layout: Layout;
  limit: number;
  requireUnchanged(): Promise<void>;
};

function jobFor({ file, layout, limit }: Reading, columns: string[], folder: string): ParseJob<FileLayout> {
  return { file, layout, limit, columns, places: columnPlaces(file, layout, columns), folder };
}

/** `version` tells the file's content from any other. Its place is left out, so a moved file is not parsed again. */
function keyFor(reading: Reading, columns: string[], version: string | null): Promise<unknown> {
  const job = { ...jobFor(reading, columns, ""), file: { name: "", path: "" } };
  return cacheKey(reading.context, version, job, reading.reader.queries(job));
}

async function parse(
  reading: Reading,
  columns: string[],
  folder: string,
  countLines?: () => Promise<number | null>,
): Promise<Parsed> {
  const job = { ...jobFor(reading, columns, folder), countLines };
  return reading.reader.parse(reading.context, job, reading.reader.queries(job));
}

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

/** Starts to hash the file, and counts its lines in the same pass if its reader needs that. */
function startHashing({ context, reader, file, layout }: Reading, size: number) {
  const options = { cluster: context.cluster, signal: context.db.signal };
  const unwanted = layout.container === "text" ? reader.lineCounter?.(layout).unwanted : undefined;
  let scanned: Promise<RangeScan[]> | undefined;
  const scan = (ranges: FileRange[], hashes: boolean): Promise<RangeScan[]> => {
    const each = ranges.map((range) => ({ ...range, unwanted: unwanted ?? [], hashes }));
    scanned ??= callEach({ procedure: scanRange, each, bytes: size }, options);
    return scanned;
  };
  const digest = context.digests.ofSource(
    file.path,
    options,
    unwanted && (async (ranges) => (await scan(ranges, true)).map((range) => range.digest as string)),
  );
  // Its error is reported where it is awaited, unless the parse has failed first.
  digest.catch(() => {});
  const countLines = async (): Promise<number | null> => {
    await digest;
    // If the digest was already known, nothing has been scanned yet.
    return totalLines((await scan(rangesOf(file.path, size), false)).map(({ count }) => count));
  };
  return { digest, countLines };
}

async function parseWhole(reading: Reading, columns: string[]): Promise<[CacheEntry<Parsed>, unknown]> {
  const { context, file, layout } = reading;
  const { size } = await stat(file.path);
  const shape = ["source columns", size, layout];
  const { digest, countLines } = startHashing(reading, size);
  for (const parsed of await parsedBefore(context, shape)) {
    if (!columns.every((column) => parsed.includes(column))) continue;
    const entry = await context.cache.find<Parsed>(await keyFor(reading, parsed, await digest));
    if (entry) return [entry, await keyFor(reading, columns, await digest)];
  }
  // The file is hashed while it is parsed, so the entry is made under another name and moved once its key is known.
  const draft = await makePrivateFolder(join(context.cache.folder, `${randomUUID()}.tmp`));
  try {
    const parsed = await parse(reading, columns, draft, countLines);
    const key = await keyFor(reading, columns, await digest);
    await reading.requireUnchanged();
    const entry = await context.cache.entry(
      key,
      async (folder) => {
        for (const name of await listFolder(draft)) await move(join(draft, name), join(folder, name));
        return parsed;
      },
      { rowsFrom: [String(await digest)] },
    );
    await noteParsed(context, shape, columns);
    return [entry, key];
  } finally {
    await remove(draft);
  }
}

/** A sample goes by the file's signature, since hashing would read all of it. */
async function parseSample(
  reading: Reading,
  columns: string[],
  signature: string | null,
): Promise<[CacheEntry<Parsed>, unknown]> {
  const key = await keyFor(reading, columns, `${reading.file.path}:${signature}`);
  const entry = await reading.context.cache.entry(key, async (folder) => {
    const parsed = await parse(reading, columns, folder);
    await reading.requireUnchanged();
    return parsed;
  });
  return [entry, key];
}

async function readOnce(
  context: QueryContext,
  source: Source,
  file: SourceFile,
  columns: string[],
  limit: number,
  signature: string | null,
): Promise<ParsedFile | null> {
  const requireUnchanged = async (): Promise<void> => {
    if ((await fileSignature(file.path)) !== signature) throw changedWhileRead(file);
  };
  try {
    const layout = await readLayout(context, source, file, columns);
    if (layout.names.length === 0) return null;
    const needed = columns
      .filter((name) => layout.names.includes(name) || !source.optionalColumns?.includes(name))
      .sort();
    const reading = { context, reader: await readerFor(file), file, layout, limit, requireUnchanged };
    const [{ facts, folder }, key] = await (limit === Infinity
      ? parseWhole(reading, needed)
      : parseSample(reading, needed, signature));
    return { ...facts, file, layout, folder, key: digestOf(key) };
  } finally {
    // A half-written file fails in many ways, and the change is the cause to name.
    await requireUnchanged();
  }
}

/** The file's first `limit` rows, from the cache or into it. Null for a file with nothing in it. */
export async function loadFile(
  context: QueryContext,
  source: Source,
  file: SourceFile,
  columns: string[],
  limit: number,
): Promise<ParsedFile | null> {
  for (let attempt = 1; ; attempt++) {
    const signature = await fileSignature(file.path);
    try {
      return await readOnce(context, source, file, columns, limit, signature);
    } catch (error) {
      // If only the file's attributes changed, read it again: it may also have been rewritten with the same bytes.
      const touched = attempt < READ_ATTEMPTS && (await fileSignature(file.path)) !== signature;
      if (!touched || !(await context.digests.isUnchanged(file.path, { signature }, context.db.signal)))
        throw error;
    }
  }
}
