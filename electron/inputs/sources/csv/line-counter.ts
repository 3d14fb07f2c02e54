import { isUtf8 } from "node:buffer";
import { remember } from "../../../platform/concurrency.ts";
import { LIMITS } from "../refusals.ts";

const LF = 10;
const CR = 13;

/** The line feeds in some whole lines, and those lines up to the last that holds anything. */
export type LineCount = { breaks: number; lines: number };

/** The lines of a file, from the counts of its ranges in order. Null if any range has no count. */
export function totalLines(counts: (LineCount | null)[]): number | null {
  let [before, total] = [0, 1];
  for (const count of counts) {
    if (!count) return null;
    if (count.lines > 0) total = before + count.lines;
    before += count.breaks;
  }
  return total;
}

/** Counts a file's lines and checks that it is UTF-8, while its bytes are being read for hashing. */
export class LineCounter {
  readonly unwanted: string[];
  bytes = 0;
  #blank = true;
  #breaks = 0;
  #finalBreaks = 0;
  #lineStart = 0;
  #longest = 0;
  #valid = true;
  /** The last character so far, which may go on in the next chunk. */
  #tail = Buffer.alloc(0);
  /** The last bytes so far, in which an unwanted text may begin. */
  #recent = Buffer.alloc(0);
  readonly #unwanted: Buffer[];

  /** A file that holds any of the `unwanted` texts gets no count. They may end in a line feed, as the last line is taken to. */
  constructor(unwanted: string[] = []) {
    this.unwanted = unwanted;
    this.#unwanted = unwanted.map((text) => Buffer.from(text));
  }

  #holdsUnwanted(chunk: Buffer): boolean {
    const reach = Math.max(1, ...this.#unwanted.map((text) => text.length));
    const boundary = Buffer.concat([this.#recent, chunk.subarray(0, reach)]);
    this.#recent = Buffer.concat([this.#recent, chunk.subarray(-reach)]).subarray(-reach);
    // Looking for one rare byte is much quicker, and mostly finds none.
    const found = new Map<number, boolean>();
    return this.#unwanted.some((text) => {
      const rare = text.find((byte) => byte < 32 || byte > 126) ?? (text.at(-1) as number);
      return (
        boundary.includes(text) || (remember(found, rare, () => chunk.includes(rare)) && chunk.includes(text))
      );
    });
  }

  add(chunk: Buffer): void {
    const offset = this.bytes;
    this.bytes += chunk.length;
    if (!this.#valid) return;
    const text = this.#tail.length > 0 ? Buffer.concat([this.#tail, chunk]) : chunk;
    let whole = text.length;
    while (whole > text.length - 3 && (text[whole - 1] ?? 0) >> 6 === 2) whole--;
    if ((text[whole - 1] ?? 0) >> 6 === 3) whole--;
    this.#valid = isUtf8(text.subarray(0, whole)) && !this.#holdsUnwanted(chunk);
    this.#tail = Buffer.from(text.subarray(whole));

    for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1)) {
      this.#breaks++;
      this.#longest = Math.max(this.#longest, offset + at - this.#lineStart);
      this.#lineStart = offset + at + 1;
    }
    let end = chunk.length;
    while (chunk[end - 1] === LF || chunk[end - 1] === CR) end--;
    if (end > 0) [this.#finalBreaks, this.#blank] = [0, false];
    for (const byte of chunk.subarray(end)) if (byte === LF) this.#finalBreaks++;
  }

  /** Null unless all is UTF-8, in lines within the limit. */
  get count(): LineCount | null {
    if (Math.max(this.#longest, this.bytes - this.#lineStart) > LIMITS.recordBytes) return null;
    const end = Buffer.concat([this.#recent, Buffer.of(LF)]);
    if (this.#unwanted.some((text) => end.includes(text))) return null;
    if (!this.#valid || !isUtf8(this.#tail)) return null;
    return { breaks: this.#breaks, lines: this.#blank ? 0 : this.#breaks - this.#finalBreaks + 1 };
  }

  get lines(): number | null {
    return totalLines([this.count]);
  }
}
