import type { Place } from "./project.ts";

/** A step whose files are no longer those that its published rows were made from. */
export type Outdated = { stepId: string; reasons: string[] };

/** One of the fates that a file's rows are divided among. No row has two. */
export type Outcome = {
  /**
   * `filtered`, `grouped` and `joined` all mean that no CDM row or reject names the row. Which of them it is
   * goes by how the file is read: row by row, only through `group_by`, or only under `with`.
   */
  kind: "written" | "rejected" | "filtered" | "grouped" | "joined";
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
  /** The CDM rows that name the file. */
  targets: { table: string; stepId: string; rows: number }[];
  /** Steps that also read it through a join or a `group_by`, where a row can count without being named. */
  consultedBy: string[];
  rejectedBy: string[];
  unreadColumns: string[];
};

export type Flow = { runId: number; files: FileFlow[]; unreadFiles: string[]; outdated: Outdated[] };

export const OUTCOME_WORDS: Record<Outcome["kind"], string> = {
  written: "Written",
  rejected: "Rejected",
  filtered: "Filtered: no step took them",
  grouped: "Folded into a group, or filtered",
  joined: "Only read by joins",
};

export const describeOutcome = ({ kind, tables }: Pick<Outcome, "kind" | "tables">): string =>
  kind === "written" ? tables.join(" + ") : OUTCOME_WORDS[kind];

export const rowsWith = (outcomes: Outcome[], ...kinds: Outcome["kind"][]): number =>
  outcomes.reduce((sum, { kind, rows }) => sum + (kinds.includes(kind) ? rows : 0), 0);

/** Source rows, with the columns that the mappings read. This is patient data. */
export type SourceRows = { columns: string[]; rows: { line: number; values: (string | null)[] }[] };

export type RowOrigin = {
  stepId: string;
  runId: number;
  /** Null for a row that post-automation derived. `row` counts the file's data rows from 1. */
  file: string | null;
  row: number | null;
  /** The row stands for a group, of which this source row is the first. */
  grouped: boolean;
  /** Null when the file has changed since. */
  source: SourceRows | null;
};

export type UnmappedCode = {
  /** The row's code system, or else the vocabularies or the code map that were searched. */
  system: string;
  code: string;
  description: string | null;
  /** Source rows that were written without a concept, and those that went to no table. */
  rows: number;
  leftOut: number;
  /** The people of `rows`, and how many of them have this description. */
  people: number;
  describedPeople: number;
  tables: string[];
  /** The `concept` directives that found nothing for it. */
  places: Place[];
  /** A code map says that it has no concept. */
  settled: boolean;
};

export type Coverage<Count = number> = { domain: string; table: string; rows: Count; unmapped: Count };

export type Unmapped = {
  /** Of all the codes, whatever the search. */
  totals: { codes: number; rows: number; leftOut: number };
  matching: number;
  codes: UnmappedCode[];
  coverage: Coverage[];
  outdated: Outdated[];
};

/** The code maps that were written, and the step and view files that now name one. */
export type Picked = { codeMaps: string[]; edited: string[] };

export type Example = {
  kind: "added" | "removed" | "changed";
  /** Its id now or, if removed, before. */
  id: number | null;
  file: string | null;
  row: number | null;
  /** For a changed row the fields that differ, otherwise those that are filled. */
  fields: { name: string; before: string | null; after: string | null }[];
};

export type TableDiff = {
  table: string;
  before: number;
  after: number;
  added: number;
  removed: number;
  changed: number;
  /** How many of the changed rows differ in each column. */
  columns: { name: string; rows: number }[];
  examples: Example[];
};

export type Diff = {
  /** The run that published last, and the one that built what it replaced. */
  runId: number;
  previousRunId: number | null;
  /** Only those that differ. */
  tables: TableDiff[];
  /** Tables whose rows are the same, under other ids or in another order. */
  renumbered: string[];
  /** Tables that are no longer as they were published. The comparison is of what Warren wrote. */
  altered: string[];
};

export const MOST_EXAMPLES = 10;

export const SEXES = ["Female", "Male", "Other or unknown"] as const;

/** A masked count is null. */
export type Pictures<Count = number> = {
  people: Count;
  /** By age at the end of observation: `from` is 0, 10 … 90, or null where there is no such age. */
  ages: { from: number | null; sex: (typeof SEXES)[number]; people: Count }[];
  years: { domain: string; year: number; rows: Count; people: Count }[];
  concepts: { domain: string; id: number; name: string | null; rows: Count; people: Count }[];
  coverage: Coverage<Count>[];
};

/** The report hides counts below this, and values that fewer people share. */
export const SMALLEST_CELL = 10;

export const describeAltered = (tables: string[]): string =>
  `Edited or deleted since the publish: ${tables.join(", ")}. The comparison is of what Warren wrote, without those edits.`;

/** A share, never rounded to none or all. */
export function percent(part: number, whole: number): string {
  const share = whole > 0 ? Math.round((part * 1000) / whole) / 10 : 0;
  if (share === 0 && part > 0) return "<0.1%";
  return share === 100 && part < whole ? ">99.9%" : `${share}%`;
}
