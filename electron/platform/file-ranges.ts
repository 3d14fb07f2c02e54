// A large source file is read in ranges of bytes, which can be shared out among machines.
import { open } from "node:fs/promises";
import { digestOf } from "./digest.ts";

/** Without `end`, it runs to the end of the file. */
export type FileRange = { path: string; start: number; end?: number };

/** The digest of every larger source depends on this. */
const RANGE_BYTES = 2 ** 26;

export function rangesOf(path: string, size: number, rangeBytes = RANGE_BYTES): FileRange[] {
  const count = Math.max(1, Math.ceil(size / rangeBytes));
  return Array.from({ length: count }, (_, position) => ({
    path,
    start: position * rangeBytes,
    ...(position < count - 1 && { end: (position + 1) * rangeBytes }),
  }));
}

/** A file's digest, from the SHA-256 of each of its ranges. The prefix keeps it apart from any small file's. */
export const digestOfRanges = (digests: string[]): string =>
  digests.length === 1 ? (digests[0] as string) : `ranges-${digestOf(digests)}`;

/** The bytes of a range. Each chunk is overwritten by the next. */
export async function* chunksOf(
  { path, start, end = Infinity }: FileRange,
  signal?: AbortSignal,
): AsyncGenerator<Buffer> {
  await using handle = await open(path);
  const buffer = Buffer.allocUnsafeSlow(Math.min((await handle.stat()).size + 1, 2 ** 19));
  for (let at = start; at < end; ) {
    signal?.throwIfAborted();
    const { bytesRead } = await handle.read(buffer, 0, Math.min(buffer.length, end - at), at);
    if (bytesRead === 0) return;
    at += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
