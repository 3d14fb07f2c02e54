import { idTypeOf } from "../../../shared/model/cdm-definition.ts";
import { parquet } from "../../platform/sql.ts";
import { withDigests } from "../../state/ids/entries.ts";
import type { NewEntries } from "../../state/ids/register.ts";
import type { Part } from "../../state/store/output.ts";
import { stableKeyText } from "../compiler/stable-key.ts";
import type { Engine } from "./engine.ts";
import { MapRows } from "./map-rows.ts";
import type { StepJob } from "./run-step.ts";
import { assignStableIds } from "./stable-ids.ts";
import { idRange, writeStored } from "./store-rows.ts";

/** Stores a derived table with ids from the register, in place of those that `select` gives. No two rows share a `key`. */
export async function storeWithStableIds(
  engine: Engine,
  { register, earlier }: StepJob,
  { table, key, select, file }: { table: string; key: string[]; select: string; file: string },
): Promise<Pick<Part, "rows" | "firstId" | "lastId" | "idRevision"> & { entries: NewEntries[] }> {
  await using scratch = new MapRows(engine.context.db);
  const id = `${table}_id`;
  const keyed = `SELECT *, ${stableKeyText(key.map((field) => `${field}::VARCHAR`))} AS _stable FROM (${select})`;
  const [derived] = await scratch.create("derived", withDigests(keyed, register.salt));
  const { rows, storeEntries } = await assignStableIds(engine, {
    register,
    earlier,
    table,
    sharesWith: [],
    slices: [{ rows: `(SELECT *, rowid AS _place FROM ${derived})`, number: 0, start: 0 }],
    concepts: [],
    repeated: null,
    fileOf: () => file.replace(/parquet$/, "ids.parquet"),
    scratch,
  });
  const entries = await storeEntries();
  const fields = `* EXCLUDE (_stable, _digest, _mask, _place, _id, _amends) REPLACE (_id::${idTypeOf(engine.cdm)} AS ${id})`;
  const count = await writeStored(engine, file, `SELECT ${fields} FROM ${rows[0]}`);
  const range = await idRange(engine, id, parquet(engine.store.path(file)));
  return { rows: count, ...range, idRevision: register.revision, entries };
}
