import type { ReadSettings } from "../../../../shared/model/project.ts";
import { LIMITS, refusal, setting, tooManyColumns } from "../refusals.ts";
import type { SourceFile } from "../source-file.ts";
import { isConsoleMessage, isRule } from "./console-output.ts";
import {
  best,
  byWidth,
  chooseHeader,
  columnName,
  HEAD_ROWS,
  type HeaderChoice,
  type HeadRow,
  headerRefusal,
  isWordy,
  refuseDataAbove,
} from "./header-row.ts";
import { RecordScanner } from "./records.ts";
import { type Container, textChunks, wrongEncoding } from "./text.ts";

/** How a text file is laid out. */
export type Dialect = {
  delimiter: string;
  /** The header's cells, in lower case. None when the file is empty. */
  headings: string[];
  /** The fields of a row. Any past the headings are empty: each row ends in a separator. */
  width: number;
  /** A line is drawn under the header, as database consoles do. */
  ruled: boolean;
  /** The first line after the header. */
  dataLine: number;
};

export type CsvLayout = Dialect & {
  container: Container;
  encoding: string | undefined;
  quotes: ReadSettings["quotes"];
  /** The text that stands for an empty value, unless it is quoted. */
  nulls: string[];
};

type Row = HeadRow & { text: string; nextLine: number };
/** The first rows as one delimiter splits them. The one with the highest `scores`, in order, is taken. */
type Candidate = HeaderChoice<Row> & { delimiter: string; scores: number[] };

/** Rarest in text first, which settles a tie. */
const DELIMITERS = ["\t", "|", ";", ","];
const HEAD_CHUNK_BYTES = 2 ** 16;
const HEAD_LIMIT_BYTES = 2 * LIMITS.recordBytes;
/** An unquoted decimal comma, or a comma in prose. */
const SPLIT_VALUE = /(^|,)-?\d+,\d+,|^[^"]*, .*,$/;

/** The first rows that hold anything, if the fields are separated so. */
function firstRows(
  file: SourceFile,
  head: Buffer,
  delimiter: string,
  fromLine: number,
  { quotes }: ReadSettings,
): Row[] {
  const scanner = new RecordScanner(file, delimiter, quotes);
  scanner.feed(head);
  scanner.feed(null);
  const rows: Row[] = [];
  while (rows.length < HEAD_ROWS && scanner.next()) {
    if (scanner.line < fromLine || scanner.emptyFrom(0)) continue;
    const { line, breaks } = scanner;
    const cells = scanner.cells();
    const text = scanner.bytes.toString("latin1", scanner.start, scanner.end);
    if (!isConsoleMessage(text))
      rows.push({ text, cells, filled: cells.filter(Boolean).length, line, nextLine: line + breaks + 1 });
  }
  return rows;
}

function candidateOf(rows: Row[], delimiter: string, wanted: string[], fixed: boolean): Candidate | null {
  const choice = chooseHeader(rows, wanted, fixed);
  if (!choice) return null;
  const { header, below, known } = choice;
  const alike = below.filter((row) => row.cells.length === header.cells.length).length;
  const lettered = header.filled > 1 && /\p{L}/u.test(header.cells.join());
  const splits = lettered && isWordy(header) && alike * 2 >= below.length;
  return { ...choice, delimiter, scores: [known, Number(splits), Number(lettered), alike, header.filled] };
}

function byScore(a: Candidate, b: Candidate): number {
  return b.scores.map((score, index) => score - (a.scores[index] as number)).find(Boolean) ?? 0;
}

/** Some programs end every row with a separator but not the header, or the other way round. */
function rowWidth(header: Row, rows: Row[]): number {
  const named = header.cells.findLastIndex(Boolean) + 1;
  const alike = best(byWidth(rows), (group) => group.length) ?? [];
  const width = alike[0]?.cells.length ?? 0;
  const isConsistent =
    alike.length > Math.max(rows.length * 0.7, width > header.cells.length ? 1 : 0) &&
    alike.every((row) => !row.cells.slice(named).some(Boolean)) &&
    rows.every((row) => row.cells.length !== header.cells.length);
  const shifted = width > header.cells.length && alike.every((row) => SPLIT_VALUE.test(row.text));
  return isConsistent && !shifted && width >= named ? width : header.cells.length;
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

/** Every separator that the text lacks gives the same single column, so the first of them stands for all. */
function worthTrying(head: Buffer): string[] {
  const absent = DELIMITERS.find((delimiter) => !head.includes(delimiter));
  return DELIMITERS.filter(
    (delimiter) => delimiter === absent || delimiter === "," || head.includes(delimiter),
  );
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
  const candidates = (declared ? [declared] : worthTrying(head)).flatMap((delimiter) => {
    const rows = firstRows(file, head, delimiter, fromLine, settings);
    return candidateOf(rows, delimiter, wanted, settings.headerLine !== undefined) ?? [];
  });
  let [chosen] = candidates.toSorted(byScore);
  if (!chosen && head.length <= HEAD_LIMIT_BYTES && !settings.headerLine)
    return { delimiter: ",", headings: [], width: 0, ruled: false, dataLine: 1 };
  if (chosen?.header.cells.length === 1) chosen = loneColumn(chosen, candidates);
  if (!chosen) throw headerRefusal(file, "has no header.");
  const { delimiter, header, below } = chosen;
  if (header.filled === 0) throw headerRefusal(file, `has an unclosed quote on line ${header.line}.`);
  refuseDataAbove(file, chosen);
  if (header.cells.length > LIMITS.columns) throw tooManyColumns(file);
  const rule = below[0] && isRule(below[0].cells, header.cells) && below.shift();
  if (rule && header.cells.length === 1 && /- +-/.test(rule.text)) {
    const what = "is a database console's report in columns of fixed width, with no separator.";
    const remedy = "Export it with a separator: `-s , -W` in sqlcmd, or `SET MARKUP CSV ON` in SQL*Plus.";
    throw refusal(file, "source_format", what, remedy);
  }
  const width = Math.min(rowWidth(header, below), LIMITS.columns);
  const headings = header.cells.slice(0, width).map(columnName);
  return { delimiter, headings, width, ruled: Boolean(rule), dataLine: (rule || header).nextLine };
}

/** A file of one column shows no separator. A comma in it is a stray one, unless it is part of a number. */
function loneColumn(chosen: Candidate, candidates: Candidate[]): Candidate {
  const commas = candidates.find(
    (other) => other.delimiter === "," && other.header.line === chosen.header.line,
  );
  const split = commas?.below.filter((row) => row.cells.length > 1) ?? [];
  const numbers = split.length > 0 && split.every((row) => /^[-+]?[\d. ]+,\d+$/.test(row.cells.join()));
  return numbers ? chosen : (commas ?? chosen);
}
