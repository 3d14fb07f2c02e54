import { randomUUID } from "node:crypto";
import { readFile, rename, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { digestOf } from "./digest.ts";
import { ifExists, listFolder, makePrivateFolder, remove } from "./files.ts";

export type CacheEntry<Facts> = { folder: string; facts: Facts };

type Label<Facts> = { facts: Facts; sizes: Record<string, number> };

const LABEL = "entry.json";
const ABANDONED_AFTER_MS = 6 * 3600_000;

async function sizesIn(folder: string): Promise<Record<string, number>> {
  const names = (await listFolder(folder)).filter((name) => name !== LABEL);
  return Object.fromEntries(
    await Promise.all(
      names.map(async (name) => [name, (await ifExists(stat(join(folder, name))))?.size ?? 0]),
    ),
  );
}

/** Folders of derived files, keyed by all that they derive from. Each appears whole, and is safe to delete. */
export class Cache {
  readonly folder: string;
  readonly #entries = new Map<string, Promise<CacheEntry<unknown>>>();

  constructor(folder: string) {
    this.folder = folder;
  }

  /** The entry for a key. If need be `make` fills a flat folder, and returns facts to keep as JSON. */
  entry<Facts>(key: unknown, make: (folder: string) => Promise<Facts>): Promise<CacheEntry<Facts>> {
    const name = digestOf(key);
    let entry = this.#entries.get(name);
    if (!entry) {
      entry = this.find<Facts>(key).then((found) => found ?? this.#make(key, make));
      this.#entries.set(name, entry);
      const forget = (): boolean => this.#entries.delete(name);
      entry.then(forget, forget);
    }
    return entry as Promise<CacheEntry<Facts>>;
  }

  async find<Facts>(key: unknown): Promise<CacheEntry<Facts> | null> {
    const folder = join(this.folder, digestOf(key));
    const label: Label<Facts> | null = await readFile(join(folder, LABEL), "utf8")
      .then(JSON.parse)
      .catch(() => null);
    if (!label || digestOf(label.sizes) !== digestOf(await sizesIn(folder))) return null;
    const now = new Date();
    await utimes(folder, now, now);
    return { folder, facts: label.facts };
  }

  /** Removes the least recently used entries until the rest fit, sparing those used since `keepSince`. */
  async prune(limitBytes: number, keepSince: number): Promise<void> {
    const entries = [];
    for (const name of await listFolder(this.folder)) {
      const path = join(this.folder, name);
      const stats = await ifExists(stat(path));
      if (!stats?.isDirectory()) continue;
      if (name.endsWith(".tmp")) {
        if (Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await remove(path);
        continue;
      }
      const bytes = Object.values(await sizesIn(path)).reduce((sum, size) => sum + size, 4096);
      entries.push({ path, usedAt: stats.mtimeMs, bytes });
    }
    let kept = 0;
    for (const entry of entries.sort((a, b) => b.usedAt - a.usedAt)) {
      kept += entry.bytes;
      if (kept > limitBytes && entry.usedAt < keepSince) await remove(entry.path);
    }
  }

  async #make<Facts>(key: unknown, make: (folder: string) => Promise<Facts>): Promise<CacheEntry<Facts>> {
    const folder = join(this.folder, digestOf(key));
    const draft = await makePrivateFolder(join(this.folder, `${randomUUID()}.tmp`));
    try {
      const facts = await make(draft);
      await writeFile(join(draft, LABEL), JSON.stringify({ facts, sizes: await sizesIn(draft) }));
      try {
        await rename(draft, folder);
      } catch {
        // Another process was first, or a damaged entry is in the way.
        const theirs = await this.find<Facts>(key);
        if (theirs) return theirs;
        await remove(folder);
        await rename(draft, folder);
      }
      return { folder, facts };
    } finally {
      await remove(draft);
    }
  }
}
