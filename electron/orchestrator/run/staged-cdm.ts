import { join } from "node:path";
import type { Journal } from "../../state/history/journal.ts";
import { Store } from "../../state/store/store.ts";
import type { Backend } from "../../targets/backend.ts";
import type { Snapshot } from "../cascade/snapshot.ts";
import { stagingFolder } from "../publish/publish.ts";

/** Enforces `publish_if`: it is given the snapshot as it will be after the publish, and throws to keep the old CDM. */
export type PublishGate = (staged: Snapshot) => Promise<void>;

/** The snapshot as it will be once the journal is published, with tables that are read from the run's own files. */
export function stagedSnapshot(snapshot: Snapshot, runId: number, { manifest, files }: Journal): Snapshot {
  const { workspace, backend, cdm } = snapshot;
  const publishedFile: Backend["publishedFile"] = async (table, context) => {
    const file = backend.fileOf(table);
    if (file)
      return file in files
        ? join(stagingFolder(workspace, runId), file)
        : backend.publishedFile(table, context);
    // Only the rows that changed are staged, so the whole table is written out from the store.
    const path = join(context.scratchFolder, `${table}.csv`);
    await context.db.run(new Store(workspace.paths.store, cdm).copyTable(manifest.outputs, table, path));
    return path;
  };
  const drift: Backend["drift"] = async () => {
    const isLeftInPlace = (table: string): boolean => {
      const file = backend.fileOf(table);
      return file !== null && !(file in files);
    };
    return new Map(
      [...(backend.loader ? [] : await backend.drift(manifest))].filter(([table]) => isLeftInPlace(table)),
    );
  };
  return { ...snapshot, manifest, backend: { ...backend, publishedFile, drift, loader: undefined } };
}
