import { randomUUID } from "node:crypto";
import { readFile, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { digestOf } from "./digest.ts";
import { ifExists, listFolder, makePrivateFolder, move, remove } from "./files.ts";

export type CacheEntry<Facts> = { folder: string; facts: Facts };

export type EntryOptions = {
  /**
   * The digests of all the files whose rows the entry holds. While those files are current the entry outlasts
   * `purge`. Without this, it is dropped two publishes after any source changes, unless a run has used it.
   */
  rowsFrom?: string[];
};

type Metadata<Facts> = EntryOptions & { facts: Facts; sizes: Record<string, number> };

const METADATA = "entry.json";
const ABANDONED_AFTER_MS = 6 * 3600_000;

const isUnfinished = (name: string): boolean => name.endsWith(".tmp");

const readMetadata = <Facts>(folder: string): Promise<Metadata<Facts> | null> =>
  readFile(join(folder, METADATA), "utf8")
    .then(JSON.parse)
    .catch(() => null);

async function sizesIn(folder: string): Promise<Record<string, number>> {
  const names = (await listFolder(folder)).filter((name) => name !== METADATA);
  return Object.fromEntries(
    await Promise.all(
      names.map(async (name) => [name, (await ifExists(stat(join(folder, name))))?.size ?? 0]),
    ),
  );
}

/** Folders of derived files, keyed by a digest of their inputs. Each appears whole, and is safe to delete. */
export class Cache {
  readonly folder: string;
  /** The names of the entries that have been asked for through this object. */
  readonly used = new Set<string>();
  readonly #version: string;
  readonly #entries = new Map<string, Promise<CacheEntry<unknown>>>();

  /** `version` is part of every key, so that no entry made by another version is ever found. */
  constructor(folder: string, version = "") {
    this.folder = folder;
    this.#version = version;
  }

  /** The entry for a key. If need be `make` fills a flat folder, and returns facts to keep as JSON. */
  entry<Facts>(
    key: unknown,
    make: (folder: string) => Promise<Facts>,
    options: EntryOptions = {},
  ): Promise<CacheEntry<Facts>> {
    const name = this.#nameOf(key);
    let entry = this.#entries.get(name);
    if (!entry) {
      entry = this.find<Facts>(key).then((found) => found ?? this.#make(key, make, options));
      this.#entries.set(name, entry);
      const forget = (): boolean => this.#entries.delete(name);
      entry.then(forget, forget);
    }
    return entry as Promise<CacheEntry<Facts>>;
  }

  async find<Facts>(key: unknown): Promise<CacheEntry<Facts> | null> {
    const name = this.#nameOf(key);
    const folder = join(this.folder, name);
    this.used.add(name);
    const metadata = await readMetadata<Facts>(folder);
    if (!metadata || digestOf(metadata.sizes) !== digestOf(await sizesIn(folder))) return null;
    const now = new Date();
    await utimes(folder, now, now);
    return { folder, facts: metadata.facts };
  }

  /** Removes the least recently used entries until the rest fit, sparing those used since `keepSince`. */
  async prune(limitBytes: number, keepSince: number): Promise<void> {
    const entries = [];
    for (const { name, path, usedAt } of await this.#list()) {
      if (isUnfinished(name)) {
        if (Date.now() - usedAt > ABANDONED_AFTER_MS) await remove(path);
        continue;
      }
      const bytes = Object.values(await sizesIn(path)).reduce((sum, size) => sum + size, 4096);
      entries.push({ path, usedAt, bytes });
    }
    let kept = 0;
    for (const entry of entries.sort((a, b) => b.usedAt - a.usedAt)) {
      kept += entry.bytes;
      if (kept > limitBytes && entry.usedAt < keepSince) await remove(entry.path);
    }
  }

  /**
   * Removes every entry that may hold rows which the sources no longer have. It keeps the entries in `names`, those
   * whose rows all come from files in `digests`, and those that another process has been writing since `writtenSince`.
   */
  async purge(keep: { names: Set<string>; digests: Set<string>; writtenSince: number }): Promise<void> {
    for (const { name, path, usedAt } of await this.#list()) {
      const kept = isUnfinished(name)
        ? usedAt >= keep.writtenSince
        : keep.names.has(name) ||
          (await readMetadata(path))?.rowsFrom?.every((digest) => keep.digests.has(digest));
      if (!kept) await remove(path);
    }
  }

  #nameOf(key: unknown): string {
    return digestOf([this.#version, key]);
  }

  async #list(): Promise<{ name: string; path: string; usedAt: number }[]> {
    const entries = (await listFolder(this.folder)).map(async (name) => {
      const path = join(this.folder, name);
      const stats = await ifExists(stat(path));
      return stats?.isDirectory() ? [{ name, path, usedAt: stats.mtimeMs }] : [];
    });
    return (await Promise.all(entries)).flat();
  }

  async #make<Facts>(
    key: unknown,
    make: (folder: string) => Promise<Facts>,
    options: EntryOptions,
  ): Promise<CacheEntry<Facts>> {
    const folder = join(this.folder, this.#nameOf(key));
    const draft = await makePrivateFolder(join(this.folder, `${randomUUID()}.tmp`));
    try {
      const facts = await make(draft);
      await writeFile(
        join(draft, METADATA),
        JSON.stringify({ ...options, facts, sizes: await sizesIn(draft) }),
      );
      try {
        await move(draft, folder);
      } catch {
        // Another process made the entry first, or a damaged entry is in the way.
        const theirs = await this.find<Facts>(key);
        if (theirs) return theirs;
        await remove(folder);
        await move(draft, folder);
      }
      return { folder, facts };
    } finally {
      await remove(draft);
    }
  }
}
