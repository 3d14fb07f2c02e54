import type { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import type { FileDigests } from "./file-digests.ts";
import type { Cluster } from "./procedures.ts";

/** A COPY from the text file `reads`, with a header and a row to a line, to `writes`. `pathOf` names each piece's file instead. */
export type LineCopy = { sql: string; reads: string; writes: string; pathOf(piece: number): string };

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
  /** In a run with partitions: has tasks copy a large file piece by piece, and gives the rows of each piece. */
  copyInPieces?(copy: LineCopy): Promise<number[] | null>;
};
