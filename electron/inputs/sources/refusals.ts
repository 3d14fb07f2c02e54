import { ProblemError } from "../../../shared/model/problem.ts";
import type { SourceFile } from "./source-file.ts";

const MIB = 2 ** 20;

/** Well above real use. docs/source-files.md lists them. */
export const LIMITS = {
  recordBytes: 4 * MIB,
  columns: 5000,
  /** A gzip file may unpack to the larger of these. */
  unpackedBytes: 256 * MIB,
  unpackedRatio: 300,
};

export function refusal(
  file: SourceFile,
  code: string,
  what: string,
  remedy: string,
  place: { line?: number; column?: string } = {},
): ProblemError {
  return new ProblemError({ code, message: `${file.name} ${what}`, remedy, file: file.name, ...place });
}

/** How a remedy points to a setting. */
export const setting = (name: string, example: string): string =>
  `${example} for ${name} under \`sources:\` in warren.yaml`;

export const lineTooLong = (file: SourceFile, line: number): ProblemError =>
  refusal(
    file,
    "source_limit",
    `line ${line} is longer than the limit of ${LIMITS.recordBytes / MIB} MiB.`,
    "Check that it is a CSV file, with one row to a line.",
    { line },
  );

export const ambiguousQuotes = (file: SourceFile, line: number, lastLine: number): ProblemError =>
  refusal(
    file,
    "source_quotes",
    `line ${line} opens a quote that closes on line ${lastLine}, but the lines each look like a whole row, so it is ambiguous.`,
    `If they are one value, set ${setting(file.name, "`quotes: trust`")}. If its quotes are ordinary text, set \`quotes: ignore\`.`,
    { line },
  );

export const unfinishedMerge = (file: SourceFile, line: number): ProblemError =>
  refusal(
    file,
    "merge_conflict",
    `line ${line} is a git conflict marker, so the file has an unfinished merge.`,
    "Keep the lines that you want, and remove the <<<<<<<, ======= and >>>>>>> lines.",
    { line },
  );

export const tooManyColumns = (file: SourceFile): ProblemError =>
  refusal(
    file,
    "source_limit",
    `has more columns than the limit of ${LIMITS.columns}.`,
    "Export only the columns that the mappings use.",
  );

export const changedWhileRead = (file: SourceFile): ProblemError =>
  refusal(
    file,
    "source_changed",
    "changed while it was being read.",
    "Wait until whatever is writing it has finished, then try again.",
  );

export const damaged = (file: SourceFile, format: string, cause: unknown): ProblemError =>
  refusal(
    file,
    "source_damaged",
    `is not a whole ${format} file: ${(cause as Error).message.split("\n")[0]}.`,
    "Copy or export it again.",
  );
