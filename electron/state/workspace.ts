import { join, resolve } from "node:path";
import { readDataFolder } from "../inputs/project/data-setting.ts";
import { requireProject } from "../inputs/project/load.ts";
import { FileDigests } from "../platform/file-digests.ts";
import { HISTORY_FILE, prepareDataFolder, rethrowAsReadOnly } from "./data-folder.ts";
import { History } from "./history/history.ts";

export function pathsIn(data: string) {
  return {
    data,
    history: join(data, HISTORY_FILE),
    locks: join(data, "resume_locks"),
    /** Every step's stored output, by run and step. */
    store: join(data, "store"),
    /** What a run has ready to publish, by run. */
    staging: join(data, "staging"),
    /** The files that a publish replaced, by run. */
    replaced: join(data, "replaced"),
    cache: join(data, "cache"),
    rowCache: join(data, "cache", "rows"),
    vocabularyCache: join(data, "cache", "vocabulary"),
    scratch: join(data, "cache", "scratch"),
  };
}

/** An open project folder: its private data, its history, and what is known of its files. */
export class Workspace {
  readonly folder: string;
  readonly paths: ReturnType<typeof pathsIn>;
  readonly history: History;
  readonly digests: FileDigests;

  private constructor(folder: string, paths: Workspace["paths"], digests: FileDigests) {
    this.folder = folder;
    this.paths = paths;
    this.history = History.open(paths.history, paths.locks);
    this.digests = digests;
  }

  static async open(projectFolder: string): Promise<Workspace> {
    const folder = resolve(projectFolder);
    await requireProject(folder);
    const paths = pathsIn(await readDataFolder(folder));
    try {
      await prepareDataFolder(paths.data, folder);
      return new Workspace(folder, paths, await FileDigests.load(join(paths.cache, "digests.json")));
    } catch (error) {
      return rethrowAsReadOnly(paths.data)(error);
    }
  }

  /** Runs that this workspace started must have ended. */
  async close(): Promise<void> {
    await this.digests.save();
    this.history.close();
  }
}
