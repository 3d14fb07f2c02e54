import { constants, copyFile } from "node:fs/promises";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import type { MapLedger } from "../../../shared/model/run.ts";
import { digestOf } from "../../platform/digest.ts";
import { fileSignature } from "../../platform/file-digests.ts";
import { identifier, literal } from "../../platform/sql.ts";
import type { Part, Stored } from "../../state/store/output.ts";
import { digestSql, PARQUET } from "../../state/store/store.ts";
import type { MapQuery } from "../compiler/map-query.ts";
import type { Engine } from "./engine.ts";

type Counts = Pick<MapLedger, "written" | "cut" | "raised">;

/** Writes a SELECT to the store. If a published file holds the same and is untouched, copying that is far quicker. */
async function storeFile(
  engine: Engine,
  stored: Stored,
  holds: unknown,
  select: string,
  options = PARQUET,
): Promise<Stored> {
  const { store, context } = engine;
  const sealOf = async ({ file }: Stored): Promise<string> =>
    digestOf([stored.digest, holds, await fileSignature(store.path(file))]);
  const twin = engine.options.published
    .flatMap(({ parts, indexes }) => [...parts, ...indexes])
    .find(({ table, digest }) => table === stored.table && digest === stored.digest);
  const path = store.path(stored.file);
  if (twin && twin.seal === (await sealOf(twin)))
    await copyFile(store.path(twin.file), path, constants.COPYFILE_FICLONE);
  else await context.db.run(`COPY (${select}) TO ${literal(path)} (${options})`);
  return { ...stored, seal: await sealOf(stored) };
}

/** `entries` is a SELECT of (key, id) and the fields that the map's index carries. */
export async function storeIndex(
  engine: Engine,
  { table, carries }: TableMap,
  file: string,
  entries: string,
): Promise<Stored> {
  const facts = await engine.context.db.one<Pick<Stored, "rows" | "digest">>(
    `SELECT count(*) AS rows, ${digestSql(["key", "id", ...carries.flatMap((name) => [literal(name), identifier(name)])])} AS digest FROM (${entries})`,
  );
  // Keys are all different, so a dictionary would be wasted work.
  return storeFile(
    engine,
    { table, file, carries, ...facts },
    "index",
    entries,
    `${PARQUET}, DICTIONARY_SIZE_LIMIT 0`,
  );
}

/** Stores a map's rows from their scratch table, numbered from `firstId` if the map draws on a sequence. */
export async function storePart(
  engine: Engine,
  { map, file, firstId }: { map: TableMap; file: string; firstId: number },
  query: MapQuery,
  scratchTable: string,
): Promise<[Part, Counts]> {
  const key = cdmTable(engine.cdm, map.table).primaryKey;
  const generated = map.sequence && key;
  const columns = generated ? [generated, ...query.columns] : query.columns;
  const shape = { table: map.table, columns, constants: query.constants };
  const numbered = `(SELECT ${generated ? `(rowid + ${firstId})::INTEGER AS ${identifier(generated)}, ` : ""}rowid AS _place, * FROM ${scratchTable})`;
  const id = key ? identifier(key) : "NULL";
  // Fields that never vary are named once, rather than hashed on every row.
  const layout = literal(digestOf(engine.store.fieldsOf(shape)));
  const values = [layout, ...(key ? [] : ["_place"]), ...columns.map(identifier)];
  const { origins, written, cut, raised, ...facts } = await engine.context.db.one<
    Pick<Part, "rows" | "digest" | "firstId" | "lastId"> & Counts & { origins: string }
  >(`
    SELECT count(*) AS rows, ${digestSql(values)} AS digest, ${digestSql(["_place", id, "_file", "_row"])} AS origins,
      min(${id}) AS "firstId", max(${id}) AS "lastId", count(${query.fansOut ? "DISTINCT _n" : "*"}) AS written,
      coalesce(sum(_cut), 0)::BIGINT AS cut, coalesce(sum(_raised), 0)::BIGINT AS raised
    FROM ${numbered}`);
  const part = { ...shape, ...facts, file, ownIds: key !== null && !generated };
  const select = `SELECT ${[...columns.map(identifier), "_file", "_row"].join(", ")} FROM ${numbered}`;
  return [
    { ...part, ...(await storeFile(engine, part, [origins, query.relation.files], select)) },
    { written, cut, raised },
  ];
}
