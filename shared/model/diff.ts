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

export const describeAltered = (tables: string[]): string =>
  `Edited or deleted since the publish: ${tables.join(", ")}. The comparison is of what Warren wrote, without those edits.`;
