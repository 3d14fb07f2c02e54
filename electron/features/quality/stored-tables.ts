// A published file that is just as Warren wrote it holds the store's rows, and those are far quicker to read.
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { fillsOf, partsOf, rowCount } from "../../state/store/output.ts";
import { Store } from "../../state/store/store.ts";
import { type StoredTable, typedRows } from "./published-table.ts";

/** The tables whose published rows are proven to be those in the store, by name. */
export async function storedTables(
  { backend, manifest, workspace, signal }: Snapshot,
  cdm: CdmDefinition,
  context: QueryContext,
): Promise<Map<string, StoredTable>> {
  const tables = new Map<string, StoredTable>();
  // A database cannot show every edit that was made to it, so its tables are always read.
  if (!manifest || backend.loader || manifest.location !== backend.location) return tables;
  const { outputs } = manifest;
  const store = new Store(workspace.paths.store, cdm);
  const altered = await backend.drift(manifest);
  for (const [name, { content }] of Object.entries(manifest.tables)) {
    const files = [...partsOf(outputs, name), ...fillsOf(outputs, name)];
    if (altered.has(name) || files.length === 0 || !(await store.areIntact(files, context.digests, signal)))
      continue;
    const rows = rowCount(partsOf(outputs, name));
    tables.set(name, {
      digest: content,
      load: () => typedRows(context, cdmTable(cdm, name), store.numberedRows(outputs, name), rows),
    });
  }
  return tables;
}
