import { createWriteStream } from "node:fs";
import { mkdtemp, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import { ProblemError } from "../../../shared/model/problem.ts";
import { errorCode, ifExists, remove } from "../../platform/files.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { fileNameOf, folderTables, pickTables, vocabularyError } from "./files.ts";

/** All of Athena unpacks to about a third of this. */
const MAX_UNPACKED_GIB = 32;
const MAX_ZIP_ENTRIES = 10_000;

/** An Athena download, folder or zip. */
export type Download = {
  /** What errors call it. */
  label: string;
  has(table: string): boolean;
  /** Calls `work` with a table's path. The file may be temporary, and is valid only during the call. */
  withFile<T>(table: string, work: (path: string) => Promise<T>): Promise<T>;
};

const DOWNLOAD_AGAIN = "Point `vocabulary` in warren.yaml at a whole Athena download, folder or zip.";

function requireTables(path: string, tables: Map<string, unknown>): void {
  const missing = ["concept", "concept_relationship"].find((table) => !tables.has(table));
  if (missing) throw vocabularyError(`The vocabulary ${path} has no ${fileNameOf(missing)}.`, DOWNLOAD_AGAIN);
}

function refusePastLimit(path: string, sizes: number[]): void {
  const gib = sizes.reduce((sum, size) => sum + size, 0) / 2 ** 30;
  if (gib <= MAX_UNPACKED_GIB) return;
  throw vocabularyError(
    `The vocabulary ${path} is ${Math.ceil(gib)} GiB unpacked, and the limit is ${MAX_UNPACKED_GIB} GiB.`,
    "Download only the vocabularies that the project uses.",
  );
}

async function zipEntries(path: string, zip: ZipFile): Promise<Map<string, Entry>> {
  if (zip.entryCount > MAX_ZIP_ENTRIES) {
    throw vocabularyError(
      `The vocabulary ${path} holds ${zip.entryCount} files, and the limit is ${MAX_ZIP_ENTRIES}.`,
      DOWNLOAD_AGAIN,
    );
  }
  const entries = await Array.fromAsync(zip.eachEntry());
  const names = entries.map((entry) => entry.fileName);
  const tables = new Map(
    [...pickTables(path, names)].map(([table, name]) => [table, entries[names.indexOf(name)] as Entry]),
  );
  requireTables(path, tables);
  // yauzl stops at an entry that outgrows its declared size, so the declared sizes can be trusted.
  refusePastLimit(
    path,
    [...tables.values()].map((entry) => entry.uncompressedSize),
  );
  return tables;
}

async function unpack(zip: ZipFile, entry: Entry, target: string, signal?: AbortSignal): Promise<void> {
  if (entry.isEncrypted()) throw new Error("it is protected by a password");
  let checksum = 0;
  await pipeline(
    await zip.openReadStreamPromise(entry),
    async function* (chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    },
    createWriteStream(target, { highWaterMark: 2 ** 20 }),
    { signal },
  );
  if (checksum !== entry.crc32) throw new Error(`${entry.fileName} is damaged`);
}

async function withZip<T>(
  context: QueryContext,
  path: string,
  work: (zip: ZipFile) => Promise<T>,
): Promise<T> {
  const { default: yauzl } = await import("yauzl");
  try {
    const zip = await yauzl.openPromise(path, { autoClose: false });
    return await work(zip).finally(() => zip.close());
  } catch (error) {
    context.db.signal?.throwIfAborted();
    // A full disk or a file that may not be read is no fault of the zip.
    if (error instanceof ProblemError || /^E[A-Z]+$/.test(errorCode(error) ?? "")) throw error;
    throw vocabularyError(
      `The vocabulary ${path} cannot be read as a zip: ${(error as Error).message}`,
      "Download it again, or unzip it and point `vocabulary` in warren.yaml at the folder.",
    );
  }
}

async function openZip(context: QueryContext, path: string): Promise<Download> {
  const entries = await withZip(context, path, (zip) => zipEntries(path, zip));
  return {
    label: "vocabulary",
    has: (table) => entries.has(table),
    async withFile(table, work) {
      const folder = await mkdtemp(join(context.scratchFolder, "vocabulary-"));
      const file = join(folder, fileNameOf(table));
      try {
        await withZip(context, path, (zip) =>
          unpack(zip, entries.get(table) as Entry, file, context.db.signal),
        );
        return await work(file);
      } finally {
        await remove(folder);
      }
    },
  };
}

export async function openDownload(context: QueryContext, path: string): Promise<Download> {
  const stats = await ifExists(stat(path));
  if (!stats) throw vocabularyError(`The vocabulary ${path} does not exist.`, DOWNLOAD_AGAIN);
  if (!stats.isDirectory() && /\.(csv|tsv|txt)(\.gz)?$/i.test(path)) {
    throw vocabularyError(
      `The vocabulary ${path} is a single CSV file, but a vocabulary is several tables, with at least CONCEPT.csv and CONCEPT_RELATIONSHIP.csv.`,
      "Point `vocabulary` in warren.yaml at the folder that holds them, or at Athena's zip.",
    );
  }
  if (!stats.isDirectory()) return openZip(context, path);
  const files = await folderTables(path);
  requireTables(path, files);
  refusePastLimit(path, await Promise.all([...files.values()].map(async (file) => (await stat(file)).size)));
  return {
    label: "vocabulary",
    has: (table) => files.has(table),
    withFile: (table, work) => work(files.get(table) as string),
  };
}
