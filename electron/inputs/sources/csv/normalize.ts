import { type FileHandle, open } from "node:fs/promises";
import type { SourceFile } from "../source-file.ts";
import { isConsoleMessage, isRule } from "./console-output.ts";
import type { CsvLayout } from "./dialect.ts";
import { columnName } from "./header-row.ts";
import { RecordScanner } from "./records.ts";
import { textChunks } from "./text.ts";

export type NormalizeJob = {
  file: SourceFile;
  layout: CsvLayout;
  places: number[];
  /** Stops after this many rows. */
  limit: number;
  /**
   * Gets, with the file's own delimiter, each row's line number minus its row number, and then the fields at `places`.
   */
  rowsPath: string;
  /** Gets each malformed record's line, number of fields (0 for a stray quote) and text, with commas. */
  malformedPath: string;
  signal: AbortSignal | undefined;
};

export type Normalized = { rows: number; malformed: number; multiline: boolean };

const LF = 10;
const CR = 13;
const QUOTE = 34;
const COMMA = 44;
const KEPT_TEXT_BYTES = 2000;

/** A buffered writer for a file. */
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

function rowWriter(
  out: Output,
  { layout, places }: NormalizeJob,
): (record: RecordScanner, shift: number) => void {
  const delimiter = layout.delimiter.charCodeAt(0);
  const nulls = layout.nulls.map((mark) => Buffer.from(mark));
  const quotesAreText = layout.quotes === "ignore";
  return (record, shift) => {
    out.reserve(2 * (record.end - record.start) + 3 * places.length + 32);
    out.number(shift);
    for (const place of places) {
      out.byte(delimiter);
      if (record.fieldIsOneOf(place, nulls)) continue;
      const [start, end] = [record.starts[place] as number, record.ends[place] as number];
      if (quotesAreText) out.quote(record.bytes, start, end);
      else out.copy(record.bytes, start, end);
    }
    out.byte(LF);
  };
}

/** A quick test, by one letter, of whether a record's first field may be its heading. */
function endsLike({ bytes, ends }: RecordScanner, heading = ""): boolean {
  const last = (ends[0] as number) - 1;
  const byte = bytes[bytes[last] === QUOTE ? last - 1 : last] as number;
  const letter = heading.charCodeAt(heading.length - 1);
  return letter > 127 ? byte > 127 : (byte | 32) === (letter | 32);
}

/** Whether a database console printed this record, or it repeats the header, as where files were joined end to end. */
function isDecoration(record: RecordScanner, { headings, ruled, width }: CsvLayout): boolean {
  if (record.fields !== width || width === 1) {
    if (isConsoleMessage(record.bytes.toString("latin1", record.start, record.end))) return true;
  }
  if (!ruled && (width === 1 || !endsLike(record, headings[0]))) return false;
  const first = record.bytes.toString("utf8", record.starts[0], record.ends[0]);
  if (!/^[-=]+$/.test(first) && columnName(first.replaceAll('"', "")) !== headings[0]) return false;
  const cells = record.cells();
  // A row may hold a dash in every cell, but a rule has a longer run.
  return (
    (ruled && isRule(cells, headings)) ||
    cells.every((cell, place) => columnName(cell) === (headings[place] ?? ""))
  );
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

/** Streams a file into strict CSV that DuckDB reads without surprises, and sets malformed records aside. */
export async function normalizeCsv(job: NormalizeJob): Promise<Normalized> {
  const { file, layout, limit } = job;
  const record = new RecordScanner(file, layout.delimiter, layout.quotes);
  const [rows, malformed] = [new Output(), new Output()];
  const written: Normalized = { rows: 0, malformed: 0, multiline: false };
  const writeRow = rowWriter(rows, job);
  const full = (): boolean => written.rows >= limit || written.malformed >= limit * 10;

  const take = (chunk: Buffer | null): void => {
    record.feed(chunk);
    while (!full() && record.next()) {
      if (record.line + record.breaks + 1 >= layout.dataLine) record.width = layout.width;
      if (record.line < layout.dataLine || record.emptyFrom(0) || isDecoration(record, layout)) continue;
      if (record.fields === layout.width && record.emptyFrom(layout.headings.length)) {
        writeRow(record, record.line - ++written.rows);
        written.multiline ||= record.breaks > 0;
      } else {
        writeMalformed(malformed, record);
        written.malformed++;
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
    if (full()) return written;
  }
  take(null);
  await flush();
  return written;
}
