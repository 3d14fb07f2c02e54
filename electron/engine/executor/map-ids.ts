// What `stable_id` means for a map that shares its table, or its sequence, with other maps.
import { tablesOf, targetsOf } from "../../../shared/model/by-domain.ts";
import { isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import { partsOf } from "../../state/store/output.ts";
import type { TablePlan } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import { entriesToScan } from "./known-keys.ts";
import type { Scratch, Slice, StorableRows, TakenDigests } from "./map-rows.ts";
import { refuseRespelledKeys } from "./respelled-keys.ts";
import { assignStableIds, entryFilesOf, type Numbering, type StableIds } from "./stable-ids.ts";
import { stemOfSlice } from "./store-rows.ts";

type StableJob = Pick<Numbering, "earlier" | "register" | "keyPattern"> & { map: TableMap };

/** The digests that earlier writers of the map's tables have used. */
export function takenDigests(
  engine: Engine,
  { map, earlier, register, keyPattern }: StableJob,
  scratch: Scratch,
): TakenDigests {
  const taken = tablesOf(map).flatMap((table) => {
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
    const id = identifier(`${cdmTable(engine.cdm, table).primaryKey}`);
    const ids = `SELECT ${id} FROM ${engine.store.rowsOf(table, parts)}`;
    return entriesToScan(scratch, files).map((entries) => ({ entries, ids }));
  });
  return (rows) =>
    taken.map(
      ({ entries, ids }) =>
        `SELECT digest FROM (FROM ${entries} ${rows ? `WHERE digest IN (SELECT _digest FROM ${rows})` : ""}) WHERE id IN (${ids})`,
    );
}

/** Gives ids to the `slices` of a map's rows that go to one table. */
export async function stableIdsOfMap(
  engine: Engine,
  { map, earlier, register, keyPattern, stem }: StableJob & { stem: string },
  rows: StorableRows,
  { table, fields, constants }: TablePlan,
  slices: Slice[],
): Promise<StableIds> {
  const sequence = targetsOf(map).find((target) => target.table === table)?.sequence;
  const targets = engine.project.steps.flatMap(({ maps }) => maps).flatMap(targetsOf);
  const numbered = await assignStableIds(engine, {
    register,
    earlier,
    table,
    keyPattern,
    sharesWith: targets.filter((target) => target.sequence === sequence).map((target) => target.table),
    slices,
    concepts: cdmTable(engine.cdm, table)
      .fields.filter((field) => isConceptField(field) && !field.name.includes("_source_"))
      .flatMap(({ name }, position) => fields[name] ?? (position === 0 ? String(constants[name] ?? 0) : [])),
    repeated: rows.repeatedDigests,
    fileOf: (slice) => `${stemOfSlice(stem, slice)}-${table}.ids.parquet`,
    scratch: rows,
  });
  const files = entryFilesOf(engine, { register, earlier: [], table, keyPattern });
  return {
    ...numbered,
    async storeEntries() {
      const entries = await numbered.storeEntries();
      if (entries.some(({ added }) => added > 0) && files.length > 0 && !map.exactKeys)
        await refuseRespelledKeys(engine, map, { ...numbered, files, salt: register.salt, scratch: rows });
      return entries;
    },
  };
}
