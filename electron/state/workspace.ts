import { chmod, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { requireProject } from "../inputs/project/load.ts";
import { FileDigests } from "../platform/file-digests.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { History } from "./history/history.ts";

function pathsIn(folder: string) {
  const data = join(folder, "data");
  return {
    data,
    history: join(data, "history.sqlite"),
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

  private constructor(folder: string, history: History, digests: FileDigests) {
    this.folder = folder;
    this.paths = pathsIn(folder);
    this.history = history;
    this.digests = digests;
  }

  static async open(projectFolder: string): Promise<Workspace> {
    const folder = resolve(projectFolder);
    await requireProject(folder);
    const paths = pathsIn(folder);
    await makePrivateFolder(paths.data);
    await Promise.allSettled([
      chmod(paths.data, 0o700),
      writeFile(join(paths.data, ".gitignore"), "*\n", { flag: "wx" }),
    ]);
    const digests = await FileDigests.load(join(paths.cache, "digests.json"));
    return new Workspace(folder, await History.open(paths.history, paths.locks), digests);
  }

  /** Runs that this workspace started must have ended. */
  async close(): Promise<void> {
    await this.digests.save();
    this.history.close();
  }
}
