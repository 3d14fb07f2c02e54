import type { Manifest, Part } from "../store/output.ts";

/** The rows that one map wrote to a table. */
export type IdRange = Pick<Part, "digest" | "firstId" | "lastId">;

/** What a table holds. Compare ranges' digests only when `basis`, the CDM version and derived columns, matches. */
export type TableContent = {
  content: string;
  rows: number;
  basis: string;
  idRanges: IdRange[];
  stableIds?: boolean;
};

/** One table's change: all of its rows go, or those from `pivot` on, or the `deleted` ones, or none; then `file`'s come. */
export type TableLoad = {
  whole: boolean;
  pivot: number | null;
  /** A CSV of ids, under the run's staging folder. */
  deleted?: { file: string; rows: number };
  /** A CSV under the run's staging folder. */
  file: string | null;
  rows: number;
  result: TableContent;
  /** The text fields that must be longer than the CDM has them. */
  lengths?: Record<string, number>;
};

/** What a publish does to a database. It applies only at `place`, on top of the publish that it `follows`. */
export type DatabaseLoad = {
  id: string;
  place: string;
  follows: string | null;
  tables: Record<string, TableLoad>;
};

/** The list of changes that a publish will make. Once it is in the history, any process can finish the job. */
export type Journal = {
  environment: string;
  manifest: Manifest;
  /** Paths under data/: staged files to put in place, with their digests, and files to take away. */
  files: Record<string, string>;
  removals: string[];
  /** Those of `files` that come straight from the store, with their files there. */
  stored?: Record<string, string>;
  /** For a backend that does not keep tables as files. */
  load?: DatabaseLoad;
};
