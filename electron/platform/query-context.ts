import type { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import type { FileDigests } from "./file-digests.ts";
import type { Cluster } from "./procedures.ts";

/** The column of a row's partition, in files that are sorted by it. It lies beside users' columns, so its name is unlike theirs. */
export const PARTITION = '"_partition of row"';

/** A COPY from the text file `reads`, with a header and a row to a line, to `writes`. `pathOf` names each piece's file instead. */
export type LineCopy = {
  sql: string;
  reads: string;
  writes: string;
  pathOf(piece: number): string;
  /** A SELECT to write in place of `sql`'s, sorted by the PARTITION that each row's `key` gives it. */
  split?: { select: string; key: string };
};

/** The rows of each piece of a `LineCopy`, and how many partitions the run has. */
export type CopiedPieces = { pieces: number[]; partitions: number };

/** The database, cache and settings that any code which queries rows is given. */
export type QueryContext = {
  db: Database;
  cache: Cache;
  digests: FileDigests;
  /** A private folder that SQL may write to, removed when the work ends. */
  scratchFolder: string;
  /** The zone that instants with an offset are converted to. Null keeps dates and times as written. */
  timeZone: string | null;
  /** In a run on Spark. */
  cluster?: Cluster;
  /** In a run with partitions: has tasks copy a large file piece by piece. */
  copyInPieces?(copy: LineCopy): Promise<CopiedPieces | null>;
  /** While a source is parsed: the column that partitions will share its rows out by. It changes no row. */
  splitBy?: string;
};
