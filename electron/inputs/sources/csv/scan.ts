// Hashes a text file and counts its lines in one pass, range by range.
import { hashRange } from "../../../platform/file-digests.ts";
import { chunksOf, type FileRange } from "../../../platform/file-ranges.ts";
import type { Procedure } from "../../../platform/procedures.ts";
import { LIMITS } from "../refusals.ts";
import { type LineCount, LineCounter } from "./line-counter.ts";

/** A range counts the lines that follow its line feeds, each to its end. The first range has the first line too. */
class RangeLines {
  readonly counter: LineCounter;
  #begun: boolean;

  constructor({ start }: FileRange, unwanted: string[]) {
    this.counter = new LineCounter(unwanted);
    this.#begun = start === 0;
  }

  add(chunk: Buffer): void {
    const from = this.#begun ? 0 : chunk.indexOf("\n") + 1;
    this.#begun ||= from > 0;
    if (this.#begun) this.counter.add(chunk.subarray(from));
  }

  async finish({ path, end }: FileRange, signal?: AbortSignal): Promise<LineCount | null> {
    if (this.#begun && end !== undefined) {
      for await (const chunk of chunksOf({ path, start: end, end: end + LIMITS.recordBytes + 1 }, signal)) {
        const length = chunk.indexOf("\n") + 1;
        this.counter.add(length > 0 ? chunk.subarray(0, length) : chunk);
        if (length > 0) break;
      }
    }
    return this.counter.count;
  }
}

export type RangeScan = { digest: string | null; count: LineCount | null };

/** `hashes: false` only counts, for a file whose digest is known. */
export const scanRange: Procedure<FileRange & { unwanted: string[]; hashes: boolean }, RangeScan> = {
  name: "scanRange",
  async run({ unwanted, hashes, ...range }, signal) {
    const lines = new RangeLines(range, unwanted);
    let digest = null;
    if (hashes) digest = await hashRange(range, signal, (chunk) => lines.add(chunk));
    else for await (const chunk of chunksOf(range, signal)) lines.add(chunk);
    return { digest, count: await lines.finish(range, signal) };
  },
};
