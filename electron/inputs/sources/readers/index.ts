import { open } from "node:fs/promises";
import { errorCode } from "../../../platform/files.ts";
import { refusal } from "../refusals.ts";
import type { SourceFile } from "../source-file.ts";
import { csvReader } from "./csv.ts";
import { extractReader } from "./extract.ts";
import { parquetReader } from "./parquet.ts";
import type { FileLayout, SourceReader } from "./reader.ts";
import { workbookReader } from "./workbook.ts";

/** The first reader that recognizes a file reads it. CSV has no mark of its own, so it comes last. */
export const READERS = [parquetReader, workbookReader, extractReader, csvReader] as const;

export type KnownLayout = Awaited<ReturnType<(typeof READERS)[number]["readLayout"]>>;

/** Formats that would otherwise fail as CSV with an error that misses the cause. */
const UNSUPPORTED = [
  { start: /^SQLite format 3\0/, is: "a SQLite database", remedy: "Export each table as CSV or Parquet." },
  { start: /^[^\n]{8}DUCK[^ -~]/, is: "a DuckDB database", remedy: "Export each table as CSV or Parquet." },
  {
    start: /^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:/,
    is: "JSON",
    remedy: "Flatten it into a CSV or Parquet file, with one row for each record.",
  },
  {
    start: /^(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html)/i,
    is: "XML or HTML",
    remedy: "Save or export the table as CSV.",
  },
  {
    start: /^\xd0\xcf\cQ\xe0/,
    is: "a workbook in the old .xls format, or one with a password",
    remedy: "Save it as .xlsx with no password, or as CSV UTF-8.",
  },
];

const START_BYTES = 256;

export async function readerFor(file: SourceFile): Promise<SourceReader<FileLayout>> {
  const handle = await open(file.path).catch((error: Error) => {
    const remedy = "Check that it is there, that you may read it, and that no other program holds it.";
    throw refusal(file, "source_unreadable", `cannot be opened (${errorCode(error)}).`, remedy);
  });
  const read = await handle.read(Buffer.alloc(START_BYTES), 0, START_BYTES, 0).finally(() => handle.close());
  const start = read.buffer.toString("latin1", 0, read.bytesRead);
  const other = UNSUPPORTED.find((format) => format.start.test(start));
  if (other)
    throw refusal(file, "source_format", `is ${other.is}, which Warren does not read.`, other.remedy);
  return READERS.find((reader) => reader.recognizes(start)) ?? csvReader;
}
