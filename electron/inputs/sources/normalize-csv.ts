import { type FileHandle, open } from "node:fs/promises";
import { textChunks } from "./bytes.ts";
import type { SourceFile } from "./files.ts";
import type { TextLayout } from "./header.ts";
import { RecordScanner } from "./records.ts";

export type TidyJob = {
  file: SourceFile;
  layout: TextLayout;
  places: number[];
  /** Stops after this many rows. */
  limit: number;
  /** Gets, with the file's own delimiter, how far each row's line is past its number, and then the fields at `places`. */
  rowsPath: string;
  /** Gets each malformed record's line, number of fields (0 for a stray quote) and text, with commas. */
  malformedPath: string;
  signal: AbortSignal | undefined;
};

export type Tidied = { rows: number; malformed: number; multiline: boolean };

const LF = 10;
const CR = 13;
const QUOTE = 34;
const COMMA = 44;
const KEPT_TEXT_BYTES = 2000;

/** Bytes on their way to a file. */
class Output {
  #bytes = Buffer.allocUnsafe(2 ** 16);
  #size = 0;

  reserve(more: number): void {
    if (this.#size + more <= this.#bytes.length) return;
    this.#bytes = Buffer.concat([this.#bytes], 2 * (this.#size + more));
  }

  byte(byte: number): void {
    this.#bytes[this.#size++] = byte;
  }

  number(value: number): void {
    if (value >= 10) this.number(Math.floor(value / 10));
    this.byte(48 + (value % 10));
  }

  /** Line breaks inside a value become LF, so that they do not depend on where the file was saved. */
  copy(from: Buffer, start: number, end: number): void {
    const bytes = this.#bytes;
    let size = this.#size;
    for (let at = start; at < end; at++) {
      const byte = from[at] as number;
      if (byte !== CR) bytes[size++] = byte;
      else if (from[at + 1] !== LF) bytes[size++] = LF;
    }
    this.#size = size;
  }

  quote(from: Buffer, start: number, end: number): void {
    this.byte(QUOTE);
    for (let at = start; at < end; at++) {
      if (from[at] === QUOTE) this.byte(QUOTE);
      this.byte(from[at] as number);
    }
    this.byte(QUOTE);
  }

  async flush(handle: FileHandle): Promise<void> {
    if (this.#size > 0) await handle.appendFile(this.#bytes.subarray(0, this.#size));
    this.#size = 0;
  }
}

function writeRow(
  out: Output,
  record: RecordScanner,
  shift: number,
  places: number[],
  delimiter: number,
): void {
  out.reserve(record.end - record.start + places.length + 32);
  out.number(shift);
  for (const place of places) {
    out.byte(delimiter);
    out.copy(record.bytes, record.starts[place] as number, record.ends[place] as number);
  }
  out.byte(LF);
}

function writeMalformed(out: Output, record: RecordScanner): void {
  let end = Math.min(record.end, record.start + KEPT_TEXT_BYTES);
  // Never through the middle of a character.
  while (end < record.end && (record.bytes[end] as number) >> 6 === 2) end++;
  out.reserve(2 * (end - record.start) + 64);
  out.number(record.line);
  out.byte(COMMA);
  out.number(record.fields);
  out.byte(COMMA);
  out.quote(record.bytes, record.start, end);
  out.byte(LF);
}

/** Streams an untidy file into strict CSV that DuckDB reads without surprises, and sets malformed records aside. */
export async function tidy(job: TidyJob): Promise<Tidied> {
  const { file, layout, places, limit } = job;
  const record = new RecordScanner(file, layout.delimiter);
  const delimiter = layout.delimiter.charCodeAt(0);
  const [rows, malformed] = [new Output(), new Output()];
  const tidied: Tidied = { rows: 0, malformed: 0, multiline: false };
  const full = (): boolean => tidied.rows >= limit || tidied.malformed >= limit * 10;

  const take = (chunk: Buffer | null): void => {
    record.feed(chunk);
    while (!full() && record.next()) {
      if (record.line + record.breaks + 1 >= layout.dataLine) record.width = layout.width;
      if (record.line < layout.dataLine || record.emptyFrom(0)) continue;
      if (record.fields === layout.width && record.emptyFrom(layout.names.length)) {
        writeRow(rows, record, record.line - ++tidied.rows, places, delimiter);
        tidied.multiline ||= record.breaks > 0;
      } else {
        writeMalformed(malformed, record);
        tidied.malformed++;
      }
    }
  };

  await using rowsFile = await open(job.rowsPath, "w", 0o600);
  await using malformedFile = await open(job.malformedPath, "w", 0o600);
  const flush = (): Promise<unknown> => Promise.all([rows.flush(rowsFile), malformed.flush(malformedFile)]);
  for await (const chunk of textChunks(file, layout.container, layout.encoding)) {
    job.signal?.throwIfAborted();
    take(chunk);
    await flush();
    if (full()) return tidied;
  }
  take(null);
  await flush();
  return tidied;
}
