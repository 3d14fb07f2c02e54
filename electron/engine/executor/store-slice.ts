import { targetsOf } from "../../../shared/model/by-domain.ts";
import { cdmTable, idTypeOf } from "../../../shared/model/cdm-definition.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { identifier, parquet } from "../../platform/sql.ts";
import { nextId, partsOf } from "../../state/store/output.ts";
import { PART_PARQUET } from "../../state/store/store.ts";
import type { TablePlan } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import type { JobWithPolicy, MapResult } from "./map-job.ts";
import type { Slice, Values } from "./map-rows.ts";
import { identified, idRange, stemOfSlice, writeSlice } from "./store-rows.ts";

/** Stores a slice of the rows that go to one table, with their index map. `stable` is the slice with its stable ids. */
export async function storeSlice(
  engine: Engine,
  job: JobWithPolicy,
  target: TablePlan,
  position: number,
  slice: Slice,
  stable: string | undefined,
): Promise<Pick<MapResult, "parts" | "indexes" | "sequences">> {
  const { map, earlier, policy } = job;
  const { table, constants } = target;
  const { sequence } = targetsOf(map)[position] as { sequence: string | null };
  const key = cdmTable(engine.cdm, table).primaryKey;
  const stem = stemOfSlice(job.stem, slice.number);
  const own = stable ?? slice.rows;
  // A stale earlier writer may have numbered this table from another sequence.
  const lastTaken = Math.max(0, ...partsOf(earlier, table).map(({ lastId }) => lastId ?? 0));
  const firstId = sequence ? Math.max(nextId(earlier, sequence), lastTaken + 1) : 0;
  const fields = {
    ...(sequence && key && { [key]: `(${stable ? "_id" : `_place + ${firstId}`})::${idTypeOf(engine.cdm)}` }),
    ...target.fields,
  };
  const id = key ? (fields[key] as string) : "NULL";

  const file = `${stem}-${table}.parquet`;
  const selected = [
    ...Object.entries(policy?.protect(table, fields) ?? fields).map(
      ([name, sql]) => `${sql} AS ${identifier(name)}`,
    ),
    "_file",
    "_row",
  ];
  // A policy's expressions have subqueries, after which threads no longer keep the rows in order.
  const select = `SELECT ${selected.join(", ")} FROM ${own}${policy ? " ORDER BY _place" : ""}`;
  const written = await writeSlice(engine, slice, file, select, PART_PARQUET);
  await policy?.storePeople(target, own, id);
  const ownIds = key !== null && !sequence;
  const numbered =
    sequence && written.rows > 0
      ? { firstId: firstId + slice.start, lastId: firstId + slice.start + written.rows - 1 }
      : { firstId: null, lastId: null };
  const ids =
    (ownIds || stable) && written.rows > 0
      ? await idRange(engine, identifier(`${key}`), parquet(engine.store.path(file)))
      : numbered;
  const idRevision = map.stableKey && job.register.revision;
  const part = await identified(
    engine,
    { table, ...written, columns: Object.keys(fields), constants, ownIds, idRevision, ...ids },
    !ownIds,
  );
  const sequences = sequence ? { [sequence]: Math.max(firstId, (ids.lastId ?? 0) + 1) } : {};
  const stored = { parts: [part], indexes: [], sequences };
  if (!map.indexKey) return stored;

  const { carries } = map;
  const carried = engine.store
    .fieldsOf({ table, columns: [], constants })
    .filter(([name]) => carries.includes(name));
  const values: Values = [
    ["id", id],
    ...carried.map(([name, constant]): Values[0] => [name, fields[name] ?? constant]),
  ];
  const entries = slice.indexEntries(values, own);
  const index = {
    table,
    file: `${stem}-${table}.index.parquet`,
    carries,
    columns: ["key", "id", ...carries],
  };
  // Keys are all different, so a dictionary would be wasted work.
  const storing = writeSlice(engine, slice, index.file, entries, ", DICTIONARY_SIZE_LIMIT 0").then((keys) =>
    identified(engine, { ...index, ...keys }, false),
  );
  if (slice.partitionIndex) await allEnded<unknown>([storing, slice.partitionIndex(values, own, storing)]);
  const included = await storing;
  const excluded = (await policy?.storeExcludedKeys(target, position, included)) ?? [];
  return { ...stored, indexes: [included, ...excluded] };
}
