import type { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import type { FileDigests } from "./file-digests.ts";

/** The database, cache and settings that any code which queries rows is given. */
export type QueryContext = {
  db: Database;
  cache: Cache;
  digests: FileDigests;
  /** A private folder that SQL may write to, removed when the work ends. */
  scratchFolder: string;
  /** The zone that instants with an offset are converted to. Null keeps dates and times as written. */
  timeZone: string | null;
};
