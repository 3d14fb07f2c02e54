import { plural } from "../format.ts";
import type { StoredRow } from "./lineage.ts";

export type Example = {
  kind: "added" | "removed" | "changed";
  /** Its id now or, if removed, before. Ids are text, since JavaScript's numbers cannot hold 64 bits. */
  id: string | null;
  stored: StoredRow;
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
  /** Rows on both sides whose id is not what it was. */
  renumbered: number;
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
  /** People on both sides whose person_id is not what it was. */
  renumberedPeople: number;
  /** Tables that are no longer as they were published. The comparison is of what Warren wrote. */
  altered: string[];
};

export const MOST_EXAMPLES = 10;

export const describeRenumberedPeople = (people: number): string =>
  `${plural(people, "person was", "people were")} renumbered. A person_id saved from the earlier CDM, as in a cohort, may now mean someone else.`;

export const describeAltered = (tables: string[]): string =>
  `Edited or deleted since the publish: ${tables.join(", ")}. The comparison is of what Warren wrote, without those edits.`;
