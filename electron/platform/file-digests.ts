import { createHash } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { remember } from "./concurrency.ts";
import { chunksOf, digestOfRanges, type FileRange, rangesOf } from "./file-ranges.ts";
import { ifExists, writeWhole } from "./files.ts";
import { type CallOptions, callEach, type Procedure } from "./procedures.ts";

type Known = { signature: string; digest: string; settled: boolean };

const signatureOf = (stats: BigIntStats): string =>
  `${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}:${stats.ino}`;

/** Changes whenever the file is written to or replaced, and also when its attributes change. Null when there is no such file. */
export async function fileSignature(path: string): Promise<string | null> {
  const stats = await ifExists(stat(path, { bigint: true }));
  return stats && signatureOf(stats);
}

/** Whether two signatures give one size and modification time, as after a remount or a careful copy. */
function looksUnedited(one: string | null, other: string | null): boolean {
  if (!one || !other) return false;
  const [[size, time], [otherSize, otherTime]] = [one.split(":"), other.split(":")];
  return size === otherSize && Math.abs(Number(time) - Number(otherTime)) < 2e6;
}

export const sizeOf = (signature: string | null): number => Number(signature?.split(":")[0] ?? 0);

const changeTimeOf = (signature: string): bigint => BigInt(signature.split(":")[2] ?? 0);

/** `observe` sees each chunk as it is hashed, which spares a second read. */
export async function hashRange(
  range: FileRange,
  signal?: AbortSignal,
  observe?: (chunk: Buffer) => void,
): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunksOf(range, signal)) {
    hash.update(chunk);
    observe?.(chunk);
  }
  return hash.digest("hex").slice(0, 32);
}

export const hashFile = (path: string, signal?: AbortSignal): Promise<string> =>
  hashRange({ path, start: 0 }, signal);

export const rangeHasher: Procedure<FileRange, string> = { name: "hashRange", run: hashRange };

/** Gives the SHA-256 of each range of a file of this size. */
type HashRanges = (ranges: FileRange[], size: number) => Promise<string[]>;

/** A large source's digest is not its checksum, so it is remembered under another name than its path. */
const AS_SOURCE = "source:";

/** Digests of files' contents, remembered by signature so that an unchanged file is read once. */
export class FileDigests {
  readonly #path: string;
  readonly #known: Map<string, Known>;
  readonly #hashing = new Map<string, Promise<string>>();
  /** Every version of each file that this process has met, including those since replaced in `#known`. */
  readonly #versions = new Map<string, Map<string, string>>();
  #dirty = false;

  private constructor(path: string, known: Record<string, Known>) {
    this.#path = path;
    this.#known = new Map();
    for (const [name, version] of Object.entries(known)) this.#remember(name, version);
    this.#dirty = false;
  }

  static async load(path: string): Promise<FileDigests> {
    const known = await readFile(path, "utf8")
      .then(JSON.parse)
      .catch(() => ({}));
    return new FileDigests(path, known);
  }

  /** The SHA-256 of the file's bytes, or null when there is no such file. */
  of(path: string, signal?: AbortSignal): Promise<string | null> {
    return this.#find(path, path, () => hashFile(path, signal));
  }

  /** The same for a source, except that a large one is hashed range by range. `hash` is called only if need be. */
  ofSource(
    path: string,
    options: CallOptions = {},
    hash: HashRanges = (each, bytes) => callEach({ procedure: rangeHasher, each, bytes }, options),
  ): Promise<string | null> {
    return this.#find(path, AS_SOURCE + path, async (size) =>
      digestOfRanges(await hash(rangesOf(path, size), size)),
    );
  }

  async #find(path: string, name: string, hash: (size: number) => Promise<string>): Promise<string | null> {
    const stats = await ifExists(stat(path, { bigint: true }));
    if (!stats) return null;
    const signature = signatureOf(stats);
    const known = this.#known.get(name);
    if (known?.signature === signature && known.settled) return known.digest;

    // A second edit within one tick of the file system's clock would keep the signature.
    const tickMs = stats.ctimeNs % 1_000_000_000n === 0n ? 2000 : 20;
    const settled = Date.now() - Number(stats.ctimeMs) > tickMs;
    const key = `${name}:${signature}`;
    const shared = settled ? this.#hashing.get(key) : undefined;
    if (shared) return shared.catch(() => hash(sizeOf(signature)));
    const hashing = hash(sizeOf(signature));
    if (settled) this.#hashing.set(key, hashing);
    const digest = await hashing.finally(() => this.#hashing.delete(key));
    // If the file grew or shrank meanwhile, the digest may be that of its new content.
    if (sizeOf(await fileSignature(path)) === sizeOf(signature))
      this.#remember(name, { signature, digest, settled });
    return digest;
  }

  /** The digest that the file had with this signature, if it is known without reading it. */
  peek(path: string, signature: string | null): string | undefined {
    return this.#versions.get(this.#nameOf(path, signature))?.get(signature ?? "");
  }

  /**
   * Whether the file still has the content that it had under `before.signature`. Sync clients and backup tools change
   * attributes and times without changing a byte, so a new signature alone proves nothing.
   */
  async isUnchanged(
    path: string,
    before: { signature: string | null; digest?: string },
    signal?: AbortSignal,
  ): Promise<boolean> {
    const signature = await fileSignature(path);
    if (signature === before.signature) return true;
    if (!signature || !before.signature) return false;
    const name = this.#nameOf(path, before.signature);
    const digest = await (name === path ? this.of(path, signal) : this.ofSource(path, { signal }));
    const since = changeTimeOf(before.signature);
    const versions = [...(this.#versions.get(name) ?? [])];
    if (versions.some(([seen, other]) => changeTimeOf(seen) > since && other !== digest)) return false;
    const original = before.digest ?? this.peek(path, before.signature);
    // If the file was never hashed under the old signature, none of its rows were read then, and only its size and time are known.
    return original ? original === digest : looksUnedited(before.signature, signature);
  }

  /** Forgets the files that are gone, because a file's name may identify a patient. */
  async forgetMissing(): Promise<void> {
    for (const name of this.#known.keys()) {
      const path = name.startsWith(AS_SOURCE) ? name.slice(AS_SOURCE.length) : name;
      if (await fileSignature(path).catch(() => null)) continue;
      this.#known.delete(name);
      this.#dirty = true;
    }
  }

  forgetAll(): void {
    this.#known.clear();
    this.#versions.clear();
    this.#dirty = true;
  }

  /** Records the digest of a file that Warren has just put in place. */
  async record(path: string, digest: string): Promise<void> {
    const signature = await fileSignature(path);
    if (signature) this.#remember(path, { signature, digest, settled: true });
  }

  /** Ignores failures: without the saved digests, files are only hashed again. */
  async save(): Promise<void> {
    if (!this.#dirty) return;
    this.#dirty = false;
    await writeWhole(this.#path, JSON.stringify(Object.fromEntries(this.#known)), 0o600).catch(() => {});
  }

  /** The name under which the file was hashed when it had this signature, or else at any time. */
  #nameOf(path: string, signature: string | null): string {
    const names = [AS_SOURCE + path, path].filter((name) => this.#versions.has(name));
    return names.find((name) => this.#versions.get(name)?.has(signature ?? "")) ?? names[0] ?? path;
  }

  #remember(name: string, known: Known): void {
    this.#known.set(name, known);
    remember(this.#versions, name, () => new Map()).set(known.signature, known.digest);
    this.#dirty = true;
  }
}
