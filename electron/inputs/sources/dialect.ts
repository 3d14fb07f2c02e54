import type { ReadSettings } from "../../../shared/model/project.ts";
import { type Container, textChunks, wrongEncoding } from "./bytes.ts";
import type { SourceFile } from "./files.ts";
import { RecordScanner } from "./records.ts";
import { LIMITS, refusal, setting, tooManyColumns } from "./refusals.ts";

/** How a text file is laid out. */
export type Dialect = {
  delimiter: string;
  /** The header's cells, in lower case. None when the file is empty. */
  headings: string[];
  /** The fields of a row. Any past the headings are empty: each row ends in a separator. */
  width: number;
  /** The first line after the header. */
  dataLine: number;
};

type Row = { text: string; cells: string[]; filled: number; line: number; nextLine: number };
type Reading = { delimiter: string; header: Row; above: Row[]; below: Row[]; merits: number[] };

/** Rarest in text first, which settles a tie. */
const DELIMITERS = ["\t", "|", ";", ","];
const HEAD_ROWS = 100;
const HEAD_CHUNK_BYTES = 2 ** 16;
const HEAD_LIMIT_BYTES = 2 * LIMITS.recordBytes;
const NUMBER_OR_DATE = /^[-+]?\d[\d\s.,:/TZ+-]*$/;
/** An unquoted decimal comma, or a comma in prose. */
const SPLIT_VALUE = /(^|,)-?\d+,\d+,|^[^"]*, .*,$/;
const RULE = /^[-=+:|\s]*---[-=+:|\s]*$/;

export const columnName = (heading: string): string =>
  heading
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .normalize()
    .toLowerCase();

const isWordy = (row: Row): boolean => !row.cells.some((cell) => NUMBER_OR_DATE.test(cell));

const byWidth = (rows: Row[]): Row[][] => [...Map.groupBy(rows, (row) => row.cells.length).values()];

/** The first of the items with the highest score. */
function best<Item>(items: Item[], score: (item: Item) => number): Item | undefined {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}

/** The first rows that hold anything, if the fields are separated so. */
function firstRows(file: SourceFile, head: Buffer, delimiter: string, fromLine: number): Row[] {
  const scanner = new RecordScanner(file, delimiter);
  scanner.feed(head);
  scanner.feed(null);
  const rows: Row[] = [];
  while (rows.length < HEAD_ROWS && scanner.next()) {
    if (scanner.line < fromLine || scanner.emptyFrom(0)) continue;
    const { line, breaks } = scanner;
    const cells = scanner.cells();
    const text = scanner.bytes.toString("latin1", scanner.start, scanner.end);
    rows.push({ text, cells, filled: cells.filter(Boolean).length, line, nextLine: line + breaks + 1 });
  }
  return rows;
}

/** Titles fill fewer cells than the header does, and data holds numbers and dates. */
function likelyHeader(rows: Row[]): Row | undefined {
  const table = best(byWidth(rows), (group) =>
    group.reduce((sum, row) => sum + (row.cells.length > 1 ? row.filled : 0.5), 0),
  );
  const fullest = best(table ?? [], (row) => row.filled);
  if (!fullest) return undefined;
  const above = rows.filter((row) => row.line <= fullest.line && row.filled * 2 >= fullest.filled);
  const alike = above.filter(
    (row) => row.cells.length === fullest.cells.length || row.filled === fullest.filled,
  );
  return (
    best(alike.filter(isWordy), (row) => row.filled) ??
    best(
      above.filter((row) => isWordy(row) && row.filled > 1),
      (row) => row.filled,
    ) ??
    alike.find((row) => row.filled * 2 > fullest.filled) ??
    fullest
  );
}

function readingOf(rows: Row[], delimiter: string, wanted: Set<string>, fixed: boolean): Reading | null {
  const known = (row: Row): number =>
    wanted.size === 0 ? 0 : new Set(row.cells.map(columnName).filter((name) => wanted.has(name))).size;
  const likely = fixed ? rows[0] : likelyHeader(rows);
  if (!likely) return null;
  const header = fixed ? likely : (best([likely, ...rows], known) as Row);
  const below = rows.filter((row) => row.line > header.line);
  const alike = below.filter((row) => row.cells.length === header.cells.length).length;
  const lettered = header.filled > 1 && /\p{L}/u.test(header.cells.join());
  const splits = lettered && isWordy(header) && alike * 2 >= below.length;
  const merits = [known(header), Number(splits), Number(lettered), alike, header.filled];
  return { delimiter, header, above: rows.slice(0, rows.indexOf(header)), below, merits };
}

function byMerit(a: Reading, b: Reading): number {
  return b.merits.map((merit, index) => merit - (a.merits[index] as number)).find(Boolean) ?? 0;
}

/** Some programs end every row with a separator but not the header, or the other way round. */
function rowWidth(header: Row, rows: Row[]): number {
  const named = header.cells.findLastIndex(Boolean) + 1;
  const alike = best(byWidth(rows), (group) => group.length) ?? [];
  const width = alike[0]?.cells.length ?? 0;
  const habit =
    alike.length > Math.max(rows.length * 0.7, width > header.cells.length ? 1 : 0) &&
    alike.every((row) => !row.cells.slice(named).some(Boolean)) &&
    rows.every((row) => row.cells.length !== header.cells.length);
  const shifted = width > header.cells.length && alike.every((row) => SPLIT_VALUE.test(row.text));
  return habit && !shifted && width >= named ? width : header.cells.length;
}

/** The file's first lines, whole. */
async function readHead(file: SourceFile, container: Container, settings: ReadSettings): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  let lines = 0;
  for await (const chunk of textChunks(file, container, settings.encoding, HEAD_CHUNK_BYTES)) {
    if (size === 0 && chunk.subarray(0, 4).includes(0)) {
      throw wrongEncoding(file, settings.encoding, ", probably UTF-16");
    }
    chunks.push(chunk);
    size += chunk.length;
    lines += chunk.toString("latin1").match(/[^\s,;|][\s,;|]*?[\r\n]/g)?.length ?? 0;
    if (lines > HEAD_ROWS + (settings.headerLine ?? 0)) {
      const head = Buffer.concat(chunks);
      return head.subarray(0, Math.max(head.lastIndexOf("\n"), head.lastIndexOf("\r")));
    }
    if (size > HEAD_LIMIT_BYTES) break;
  }
  return Buffer.concat(chunks);
}

function headerFault({ header, above }: Reading): string | null {
  if (header.filled === 0) return `has an unclosed quote on line ${header.line}.`;
  // Taken for titles, these would vanish.
  const data = above.filter((row) => row.filled > Math.max(2, header.filled / 2) && !isWordy(row));
  return data.length > 1
    ? `has rows of data above what seems to be its header, on line ${header.line}.`
    : null;
}

/** Works out the dialect from the first lines. `wanted` are names that the header is expected to have. */
export async function detectDialect(
  file: SourceFile,
  container: Container,
  settings: ReadSettings,
  wanted: string[],
): Promise<Dialect> {
  const head = await readHead(file, container, settings);
  const announced = /^"?sep=([^\r\n])"?[,;\t]*[\r\n]/i.exec(head.toString("latin1", 0, 1024))?.[1];
  const declared = settings.delimiter ?? announced;
  if (declared !== undefined && !/^(?!["\r\n\d])\p{ASCII}$/u.test(declared)) {
    const remedy = `Set ${setting(file.name, "`delimiter` to one character, such as ';',")}.`;
    throw refusal(file, "source_delimiter", `cannot be split at '${declared}'.`, remedy);
  }
  const fromLine = settings.headerLine ?? (announced ? 2 : 1);
  const readings = (declared ? [declared] : DELIMITERS).flatMap((delimiter) => {
    const rows = firstRows(file, head, delimiter, fromLine);
    return readingOf(rows, delimiter, new Set(wanted), settings.headerLine !== undefined) ?? [];
  });
  let [reading] = readings.toSorted(byMerit);
  if (!reading && head.length <= HEAD_LIMIT_BYTES && !settings.headerLine)
    return { delimiter: ",", headings: [], width: 0, dataLine: 1 };
  if (reading?.header.cells.length === 1) reading = loneColumn(reading, readings);
  const fault = reading ? headerFault(reading) : "has no header.";
  if (!reading || fault) {
    const remedy = `Correct the file, or set ${setting(file.name, "`header_line`")}.`;
    throw refusal(file, "source_header", `${fault}`, remedy);
  }
  const { delimiter, header, below } = reading;
  if (header.cells.length > LIMITS.columns) throw tooManyColumns(file);
  // Database consoles draw a line under the header.
  const rule =
    below[0]?.cells.every((cell) => !cell || RULE.test(cell)) && below[0].filled > 0 && below.shift();
  const width = Math.min(rowWidth(header, below), LIMITS.columns);
  const headings = header.cells.slice(0, width).map(columnName);
  return { delimiter, headings, width, dataLine: (rule || header).nextLine };
}

/** A file of one column shows no separator. A comma in it is a stray one, unless it is part of a number. */
function loneColumn(reading: Reading, readings: Reading[]): Reading {
  const commas = readings.find(
    (other) => other.delimiter === "," && other.header.line === reading.header.line,
  );
  const split = commas?.below.filter((row) => row.cells.length > 1) ?? [];
  const numbers = split.length > 0 && split.every((row) => /^[-+]?[\d. ]+,\d+$/.test(row.cells.join()));
  return numbers ? reading : (commas ?? reading);
}
