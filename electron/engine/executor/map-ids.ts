// What `stable_id` means for a map that shares its table, or its sequence, with other maps.
import { tablesOf, targetsOf } from "../../../shared/model/by-domain.ts";
import { isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import { allEntries } from "../../state/ids/entries.ts";
import { partsOf } from "../../state/store/output.ts";
import type { TablePlan } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import type { MapRows } from "./map-rows.ts";
import { refuseRespelledKeys } from "./respelled-keys.ts";
import { assignStableIds, entryFilesOf, type Numbering } from "./stable-ids.ts";

type StableJob = Pick<Numbering, "earlier" | "register" | "keyPattern"> & { map: TableMap };

/** A SELECT of the digests in the table `rows` that earlier writers of the map's tables have used, or null if none can have. */
export function takenDigests(
  engine: Engine,
  { map, earlier, register, keyPattern }: StableJob,
  rows: string,
): string | null {
  const selects = tablesOf(map).flatMap((table) => {
    const parts = partsOf(earlier, table);
    if (parts.length === 0) return [];
    if (parts.some(({ idRevision }) => idRevision !== register.revision)) {
      const message = `The published rows of ${table} from earlier steps did not take their ids from the register as it is now.`;
      throw faultAt(
        map.at,
        "run_pipeline_first",
        message,
        "Re-run the stale steps together, or run the pipeline.",
      );
    }
    const files = entryFilesOf(engine, { register, earlier, table, keyPattern });
    if (files.length === 0) return [];
    const id = identifier(`${cdmTable(engine.cdm, table).primaryKey}`);
    return `SELECT digest FROM (FROM ${allEntries(files)} WHERE digest IN (SELECT _digest FROM ${rows}))
      WHERE id IN (SELECT ${id} FROM ${engine.store.rowsOf(table, parts)})`;
  });
  return selects.join(" UNION ALL ") || null;
}

/** Gives ids to `placed`, those of a map's rows that go to one table. */
export async function stableIdsOfMap(
  engine: Engine,
  { map, earlier, register, keyPattern, stem }: StableJob & { stem: string },
  rows: MapRows,
  { table, fields, constants }: TablePlan,
  placed: string,
): ReturnType<typeof assignStableIds> {
  const sequence = targetsOf(map).find((target) => target.table === table)?.sequence;
  const targets = engine.project.steps.flatMap(({ maps }) => maps).flatMap(targetsOf);
  const numbered = await assignStableIds(engine, {
    register,
    earlier,
    table,
    keyPattern,
    sharesWith: targets.filter((target) => target.sequence === sequence).map((target) => target.table),
    rows: placed,
    concepts: cdmTable(engine.cdm, table)
      .fields.filter((field) => isConceptField(field) && !field.name.includes("_source_"))
      .flatMap(({ name }, position) => fields[name] ?? (position === 0 ? String(constants[name] ?? 0) : [])),
    repeated: rows.repeatedDigests,
    file: `${stem}-${table}.ids.parquet`,
    scratch: rows,
  });
  const [made] = numbered.entries;
  const files = entryFilesOf(engine, { register, earlier: [], table, keyPattern });
  if (made?.added && files.length > 0 && !map.exactKeys) {
    const lastOldId = BigInt(made.lastId) - BigInt(made.added);
    await refuseRespelledKeys(engine, map, { rows: numbered.rows, lastOldId, files, salt: register.salt });
  }
  return numbered;
}
