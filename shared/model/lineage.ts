import { formatCount } from "../format.ts";

/** A step whose files are no longer those that its published rows were made from. */
export type Outdated = { stepId: string; reasons: string[] };

/** What became of some of a file's rows. Each row has exactly one outcome. */
export type Outcome = {
  /**
   * `filtered`, `grouped` and `joined` all mean that no CDM row or reject came from the row. Which one applies
   * depends on how the file is read: row by row, only through `group_by`, or only under `with`.
   */
  kind: "written" | "rejected" | "filtered" | "grouped" | "joined" | "superseded" | "excluded";
  /** For `written`: every table that each of these rows went to. */
  tables: string[];
  rows: number;
};

export type FileFlow = {
  file: string;
  /** As the mappings name it; null if none does any more. */
  source: string | null;
  /** The sum of `outcomes`. Null, with no outcomes, when the file is not the one that was published from. */
  read: number | null;
  outcomes: Outcome[];
  /** Written rows that another map rejected. */
  partlyRejected: number;
  /** The CDM rows that came from the file. */
  targets: { table: string; stepId: string; rows: number }[];
  /** Steps that also read it through a join or a `group_by`, where a row can matter without being any CDM row's origin. */
  consultedBy: string[];
  rejectedBy: string[];
  unreadColumns: string[];
};

export type Flow = { runId: number; files: FileFlow[]; unreadFiles: string[]; outdated: Outdated[] };

const OUTCOME_WORDS: Record<Outcome["kind"], string> = {
  written: "Written",
  rejected: "Rejected",
  filtered: "Filtered: no step took them",
  grouped: "Folded into a group, or filtered",
  joined: "Only read by joins",
  excluded: "Excluded by the privacy policy",
  superseded: "Superseded or deleted",
};

export const describeOutcome = ({ kind, tables }: Pick<Outcome, "kind" | "tables">): string =>
  kind === "written" ? tables.join(" + ") : OUTCOME_WORDS[kind];

export const rowsWith = (outcomes: Outcome[], ...kinds: Outcome["kind"][]): number =>
  outcomes.reduce((sum, { kind, rows }) => sum + (kinds.includes(kind) ? rows : 0), 0);

/** Source rows, with the columns that the mappings read. This is patient data. */
export type SourceRows = { columns: string[]; rows: { line: number; values: (string | null)[] }[] };

/** Identifies a CDM row, with or without an id: its file in the store, and its position there from 0. */
export type StoredRow = { part: string; index: number };

/** Where a CDM row came from. `row` counts the file's data rows from 1, and `line` is null once the file has changed. */
export type SourcePlace = { file: string | null; row: number | null; line: number | null };

export function describePlace({ file, row, line }: Omit<SourcePlace, "line"> & Partial<SourcePlace>): string {
  if (file === null || row === null) return "derived";
  return `${file}, ${line ? `line ${formatCount(line)}` : `data row ${formatCount(row)}`}`;
}

/** Ids are text, since JavaScript's numbers cannot hold 64 bits. */
export type LinkedRow = SourcePlace & {
  table: string;
  id: string | null;
  date: string | null;
  stored: StoredRow;
};

/** The first few of the CDM rows behind an era or an observation period. */
export type DerivedFrom = { total: number; rows: LinkedRow[] };

/** `edited` means that the published row has the stored row's id, but no longer its values. */
export type PublishedRowSource = SourcePlace & { stored: StoredRow; edited: boolean };

export type RowOrigin = SourcePlace & {
  table: string;
  id: string | null;
  stepId: string;
  runId: number;
  /** The row stands for a group, of which this source row is the first. */
  grouped: boolean;
  /** Null when the file has changed since, or the row has no file. */
  source: SourceRows | null;
  derivedFrom: DerivedFrom | null;
};
