import type { ReadSettings } from "../../../../shared/model/project.ts";
import { ambiguousQuotes, LIMITS, lineTooLong, unfinishedMerge } from "../refusals.ts";
import type { SourceFile } from "../source-file.ts";
import { linesLookLikeRows } from "./stray-quotes.ts";

const TAB = 9;
const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const LESS = 60;
const NEEDS_MORE = -1;
const CONFLICT = /^<{7} [^,;|\t]*$/;

/** A NUL, or a byte of a no-break space. */
const mayBeRarePadding = (byte: number | undefined): boolean => byte === 0 || byte === 0xc2 || byte === 0xa0;

/**
 * Finds where records and their fields lie in CSV bytes, as they arrive. It makes no strings, and describes one
 * record at a time in its own fields.
 */
export class RecordScanner {
  bytes: Buffer = Buffer.alloc(0);
  /** The physical line where the record starts, and the line breaks inside its quotes. */
  line = 1;
  breaks = 0;
  start = 0;
  end = 0;
  fields = 0;
  /** Each field's place, without padding and with its quotes. */
  readonly starts = new Int32Array(LIMITS.columns + 2);
  readonly ends = new Int32Array(LIMITS.columns + 2);
  /** A quote is not closed where it should be. The record is then its first line alone, and has no fields. */
  misquoted = false;
  /** The fields that a record should have, once that is known. */
  width = 0;

  readonly #file: SourceFile;
  readonly #delimiter: number;
  readonly #quotes: ReadSettings["quotes"];
  /** The byte that opens a quoted value. No byte does when quotes are ignored. */
  readonly #quote: number;
  #at = 0;
  #nextLine = 1;
  #ended = false;

  constructor(file: SourceFile, delimiter: string, quotes?: ReadSettings["quotes"]) {
    this.#quotes = quotes;
    this.#quote = quotes === "ignore" ? -1 : QUOTE;
    this.#file = file;
    this.#delimiter = delimiter.charCodeAt(0);
  }

  /** Adds bytes; null says that there are no more. */
  feed(chunk: Buffer | null): void {
    this.#ended = chunk === null;
    if (!chunk) return;
    this.bytes = Buffer.concat([this.bytes.subarray(this.#at), chunk]);
    this.#at = 0;
  }

  /** Moves to the next record, unless that takes more bytes. */
  next(): boolean {
    if (this.#at >= this.bytes.length) return false;
    this.start = this.#at;
    this.line = this.#nextLine;
    const end = this.#scan();
    if ((end === NEEDS_MORE ? this.bytes.length : end) - this.start > LIMITS.recordBytes) {
      throw lineTooLong(this.#file, this.line);
    }
    // A CR at the end of the bytes may be half of a CRLF.
    if (end === NEEDS_MORE || (end + 1 >= this.bytes.length && !this.#ended)) return false;
    this.end = end;
    if (this.bytes[this.start] === LESS && CONFLICT.test(this.bytes.toString("latin1", this.start, end)))
      throw unfinishedMerge(this.#file, this.line);
    this.#at = end + (this.bytes[end] === CR && this.bytes[end + 1] === LF ? 2 : 1);
    this.#nextLine += this.breaks + 1;
    return true;
  }

  /** Whether the fields from this one on hold nothing. */
  emptyFrom(first: number): boolean {
    if (this.misquoted) return false;
    for (let field = first; field < Math.min(this.fields, this.starts.length); field++) {
      const end = this.ends[field] as number;
      for (let at = this.starts[field] as number; at < end; at++) {
        const byte = this.bytes[at] as number;
        const edge = at === this.starts[field] || at === end - 1;
        if (byte === 0xc2 && this.bytes[at + 1] === 0xa0) at++;
        else if (byte > SPACE && !(byte === this.#quote && edge)) return false;
      }
    }
    return true;
  }

  /** Whether a field, less its padding, is one of these texts, with no quotes. */
  fieldIsOneOf(field: number, texts: Buffer[]): boolean {
    const [start, end] = [this.starts[field] as number, this.ends[field] as number];
    for (const text of texts) {
      const mayBe = text.length === end - start && text[0] === this.bytes[start];
      if (mayBe && text.compare(this.bytes, start, end) === 0) return true;
    }
    if (!mayBeRarePadding(this.bytes[start]) && !mayBeRarePadding(this.bytes[end - 1])) return false;
    const unpadded = this.bytes.toString("utf8", start, end).replace(/^[\s\0]+|(?<![\s\0])[\s\0]+$/g, "");
    return texts.some((text) => text.toString() === unpadded);
  }

  /** The fields as text. It is too slow to call for every row. */
  cells(): string[] {
    return Array.from({ length: Math.min(this.fields, this.starts.length) }, (_, field) => {
      const text = this.bytes.toString("utf8", this.starts[field], this.ends[field]);
      return (text.charCodeAt(0) === this.#quote ? text.slice(1, -1).replaceAll('""', '"') : text).trim();
    });
  }

  /** Where the record ends. */
  #scan(): number {
    const { bytes, starts, ends } = this;
    const { length } = bytes;
    const delimiter = this.#delimiter;
    let at = this.start;
    let fields = 0;
    this.breaks = 0;
    this.misquoted = false;
    for (;;) {
      at = this.#skipPadding(at);
      const start = at;
      let end: number;
      if (at < length && bytes[at] === this.#quote) {
        // As in DuckDB, a quote after the closing one reopens the value.
        do {
          end = this.#closeQuote(at + 1);
          if (end === NEEDS_MORE) {
            return this.#ended || length - this.start > LIMITS.recordBytes ? this.#giveUpLine() : NEEDS_MORE;
          }
          at = end;
          while (at < length && bytes[at] === SPACE && delimiter !== SPACE) at++;
        } while (at < length && bytes[at] === QUOTE);
        at = this.#skipPadding(at);
        const after = at < length ? bytes[at] : LF;
        if (after !== delimiter && after !== LF && after !== CR) return this.#giveUpLine();
        if (this.breaks > 0 && this.width > 0 && fields > 2 * this.width) return this.#giveUpLine();
      } else {
        for (; at < length; at++) {
          const byte = bytes[at] as number;
          if (byte === delimiter || (byte <= CR && (byte === LF || byte === CR))) break;
        }
        end = at;
        while (end > start && (bytes[end - 1] === SPACE || bytes[end - 1] === TAB)) end--;
      }
      if (fields < starts.length) {
        starts[fields] = start;
        ends[fields] = end;
      }
      fields++;
      if (at >= length || bytes[at] !== delimiter) break;
      at++;
    }
    this.fields = fields;
    if (at >= length && !this.#ended) return NEEDS_MORE;
    return this.breaks > 0 ? this.#checkLines(at) : at;
  }

  #skipPadding(from: number): number {
    const { bytes } = this;
    let at = from;
    while (at < bytes.length && (bytes[at] === SPACE || bytes[at] === TAB) && bytes[at] !== this.#delimiter) {
      at++;
    }
    return at;
  }

  /** The place after the next quote. */
  #closeQuote(from: number): number {
    const { bytes } = this;
    for (let at = from; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at + 1;
      if (byte === LF || (byte === CR && bytes[at + 1] !== LF)) this.breaks++;
    }
    return NEEDS_MORE;
  }

  /** Only the first line is malformed, so that an unclosed quote does not swallow the rows after it. */
  #giveUpLine(): number {
    const { bytes } = this;
    this.misquoted = true;
    this.breaks = 0;
    this.fields = 0;
    let at = this.start;
    while (at < bytes.length && bytes[at] !== LF && bytes[at] !== CR) at++;
    return at;
  }

  /** Where a record of several lines ends. If its lines look like rows, two stray quotes may have joined them. */
  #checkLines(end: number): number {
    const { width } = this;
    const suspect =
      width > 0 &&
      this.#quotes !== "trust" &&
      linesLookLikeRows(this.bytes.subarray(this.start, end), this.#delimiter, width);
    if (!suspect) return end;
    // As one record it would be malformed anyway, so nothing is in doubt.
    if (this.fields !== width) return this.#giveUpLine();
    throw ambiguousQuotes(this.#file, this.line, this.line + this.breaks);
  }
}
