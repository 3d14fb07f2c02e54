import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Engine } from "../engine/executor/engine.ts";
import { ENGINE_VERSION } from "../inputs/input-resolver.ts";
import { vocabularyPlaces } from "../inputs/vocabulary/environment.ts";
import { Cache } from "../platform/cache.ts";
import { Database } from "../platform/database.ts";
import { makePrivateFolder, remove } from "../platform/files.ts";
import { threadCount } from "../platform/instance.ts";
import { rethrowAsReadOnly } from "../state/data-folder.ts";
import { isFromOtherEngine } from "../state/store/output.ts";
import type { Snapshot } from "./cascade/snapshot.ts";

export type EngineUse = {
  signal?: AbortSignal;
  /** Further folders that Warren's own SQL may touch, such as an export's. */
  folders?: string[];
  sampleRows?: number;
  /** Takes nothing over from the published outputs. */
  fresh?: boolean;
  /** Keeps what steps write in a store that is removed with the engine. */
  scratchStore?: boolean;
  /** Only a run uses the environment's partitions. */
  forRun?: boolean;
};

/** As much of a snapshot as an engine needs. */
type EngineBasis = Pick<Snapshot, "project" | "environment" | "manifest"> & {
  workspace: Pick<Snapshot["workspace"], "folder" | "paths" | "digests">;
};

export type OpenEngine = { engine: Engine; close(): Promise<void> };

/** A DuckDB that can reach the project, its sources and its vocabulary, and nothing else. */
export async function openEngine(
  { workspace, project, environment, manifest }: EngineBasis,
  use: EngineUse = {},
): Promise<OpenEngine> {
  const { paths, digests } = workspace;
  const { source, timeZone, privacy } = environment;
  const scratchFolder = await makePrivateFolder(join(paths.scratch, randomUUID())).catch(
    rethrowAsReadOnly(paths.data),
  );
  const [db, { Engine }, { openPartitions }] = await Promise.all([
    Database.open({
      folders: [
        workspace.folder,
        paths.data,
        source,
        ...vocabularyPlaces(environment),
        ...(privacy?.exclude ? [dirname(privacy.exclude.path)] : []),
        ...(use.folders ?? []),
      ],
      spillFolder: join(scratchFolder, "spill"),
      timeZone,
      signal: use.signal,
      // Partitions on this machine are there to save memory, so the work that is not in tasks must save it too.
      memoryMiB: use.forRun && environment.partitions && !environment.spark ? threadCount() * 128 : undefined,
    }),
    import("../engine/executor/engine.ts"),
    import("../engine/executor/partitioned/open.ts"),
  ]);
  const tasks = {
    dataFolder: paths.data,
    sourceFolder: existsSync(source) ? source : null,
    scratchFolder,
    timeZone,
  };
  const { partitions, ...handOffs } = use.forRun
    ? await openPartitions(project, environment, tasks, use.signal)
    : {};
  const engine = new Engine({
    context: {
      db,
      cache: new Cache(paths.rowCache, ENGINE_VERSION),
      digests,
      scratchFolder,
      timeZone,
      ...handOffs,
    },
    project,
    environment,
    storeFolder: use.scratchStore ? join(scratchFolder, "store") : paths.store,
    published: use.fresh || isFromOtherEngine(manifest) ? [] : (manifest?.outputs ?? []),
    salt: use.fresh ? randomUUID() : undefined,
    vocabularyIndexes: new Cache(paths.vocabularyCache, ENGINE_VERSION),
    sampleRows: use.sampleRows,
    partitions,
  });
  return {
    engine,
    async close() {
      await Promise.all([db.close(), partitions?.runner.close()]);
      await remove(scratchFolder);
    },
  };
}

export async function withEngine<T>(
  snapshot: EngineBasis,
  work: (engine: Engine) => Promise<T>,
  use?: EngineUse,
): Promise<T> {
  const { engine, close } = await openEngine(snapshot, use);
  try {
    return await work(engine);
  } finally {
    await close();
  }
}
