import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Cache } from "../../electron/platform/cache.ts";
import { Database } from "../../electron/platform/database.ts";
import { FileDigests } from "../../electron/platform/file-digests.ts";
import { tempFolder } from "./folders.js";

/** A QueryContext that may read `folders`, closed when the test ends. */
export async function testQueryContext(folders = [], { timeZone = "UTC", data = tempFolder() } = {}) {
  const scratchFolder = join(data, "scratch");
  mkdirSync(scratchFolder, { recursive: true });
  const db = await Database.open({ folders: [data, ...folders], spillFolder: join(data, "spill"), timeZone });
  onTestFinished(() => db.close());
  const digests = await FileDigests.load(join(data, "digests.json"));
  return { db, cache: new Cache(join(data, "cache")), digests, scratchFolder, timeZone };
}
