import { cdmTable, idTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import type { MapLedger } from "../../../shared/model/run.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import { indexesOf, type Part, partsOf, type StepOutput, type Stored } from "../../state/store/output.ts";
import { compileMap, type MapPlan } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import { accountFor } from "./ledger.ts";
import { MapRows } from "./map-rows.ts";
import type { BoundPlan } from "./planner.ts";
import { enforceTolerance } from "./rejects.ts";
import { identified, writeStored } from "./store-rows.ts";
import { runSelection } from "./views.ts";

export type MapJob = {
  map: TableMap;
  /** The outputs of the steps before it, and what its own step has written so far. */
  earlier: StepOutput[];
  firstId: number;
  /** Where its files go in the store, without their endings. */
  stem: string;
  onProgress(share: number): void;
};

export type MapResult = { part: Part; index: Stored | null; rejects: Stored | null; ledger: MapLedger };

/** Roughly how far a map has come once its inputs are read, and once its rows are mapped. */
const [READ, MAPPED] = [0.5, 0.8];

/**
 * Loads a map's rows, and rejects those that repeat an id, a death or an index key. `unknown` are fields whose values
 * are only stand-ins. Returns the SELECT of the index map's entries, if the map stores one.
 */
export async function loadMapRows(
  engine: Engine,
  { map, earlier, firstId }: Pick<MapJob, "map" | "earlier" | "firstId">,
  { plan, sql }: BoundPlan<MapPlan>,
  rows: MapRows,
  unknown = new Set<string>(),
): Promise<string | null> {
  const { store } = engine;
  const { table, indexKey } = map;
  await rows.load(sql(plan.rows));
  const key = cdmTable(engine.cdm, table).primaryKey;
  const fields = store.fieldsOf({ table, ...plan });
  const [once, reason] =
    table === "death" ? ["person_id", "has a death in an earlier row"] : [key, "is the id of an earlier row"];
  const field = fields.find(
    ([name]) => name === once && (plan.columns.includes(name) || name in plan.constants),
  );
  if (field && !unknown.has(field[0]))
    await rows.rejectRepeats(field, store.rowsOf(table, partsOf(earlier, table)), reason);
  if (!indexKey) return null;
  const id = map.sequence ? `(rowid + ${firstId})::${idTypeOf(engine.cdm)}` : (field?.[1] ?? "NULL");
  const stored = indexesOf(earlier, table);
  return rows.indexEntries(
    [["id", id], ...fields.filter(([name]) => map.carries.includes(name))],
    indexKey.text,
    plan.losers && sql(plan.losers),
    stored.length > 0 ? store.index(stored) : null,
  );
}

async function storePart(
  engine: Engine,
  { map, firstId, stem }: MapJob,
  plan: MapPlan,
  table: string,
): Promise<Part> {
  const key = cdmTable(engine.cdm, map.table).primaryKey;
  const generated = map.sequence && key;
  const ownIds = key !== null && !generated;
  const file = `${stem}.parquet`;
  const id = generated ? [`(rowid + ${firstId})::${idTypeOf(engine.cdm)} AS ${identifier(generated)}`] : [];
  const rows = await writeStored(
    engine,
    file,
    `SELECT ${[...id, ...plan.columns.map(identifier)].concat("_file", "_row").join(", ")} FROM ${table}`,
  );
  const numbered =
    generated && rows > 0 ? { firstId, lastId: firstId + rows - 1 } : { firstId: null, lastId: null };
  const ids = ownIds
    ? await engine.context.db.one<Pick<Part, "firstId" | "lastId">>(
        `SELECT if(exact, low, NULL) AS "firstId", if(exact, high, NULL) AS "lastId" FROM (
          SELECT min(${identifier(key)}) AS low, max(${identifier(key)}) AS high,
            low >= ${Number.MIN_SAFE_INTEGER} AND high <= ${Number.MAX_SAFE_INTEGER} AS exact FROM ${table})`,
      )
    : numbered;
  const columns = generated ? [generated, ...plan.columns] : plan.columns;
  return identified(
    engine,
    { table: map.table, file, rows, columns, constants: plan.constants, ownIds, ...ids },
    !ownIds,
  );
}

async function storeIndex(engine: Engine, { map, stem }: MapJob, entries: string): Promise<Stored> {
  const { table, carries } = map;
  const file = `${stem}.index.parquet`;
  // Keys are all different, so a dictionary would be wasted work.
  const rows = await writeStored(engine, file, entries, ", DICTIONARY_SIZE_LIMIT 0");
  return identified(engine, { table, file, rows, carries, columns: ["key", "id", ...carries] }, false);
}

/** Runs one map, and stores its rows, its index map and its rejects. */
export function writeMap(engine: Engine, job: MapJob): Promise<MapResult> {
  const { map, earlier, stem, onProgress } = job;
  const indexOf = (table: string, fields: string[]): string => {
    const indexes = indexesOf(earlier, table);
    const lacking = fields.find((field) => indexes.some(({ carries }) => !carries?.includes(field)));
    if (!lacking) return engine.store.index(indexes, fields);
    const message = `The published index map of ${table} does not carry ${lacking} yet.`;
    throw faultAt(
      map.at,
      "run_pipeline_first",
      message,
      "Re-run the stale steps together, or run the pipeline.",
    );
  };
  return runSelection(engine, { selection: map, compile: compileMap, indexOf }, (bound) => {
    onProgress(READ);
    return engine.heavy(async () => {
      await using rows = new MapRows(engine.context.db);
      const entries = await loadMapRows(engine, job, bound, rows);
      onProgress(MAPPED);
      const { ledger, rejects } = await accountFor(engine, map, bound, rows, bound.plan.fansOut);
      if (rejects) await enforceTolerance(engine.context, map, rejects, ledger.rejected, ledger.read);
      const file = `${stem}.rejects.parquet`;
      return {
        part: await storePart(engine, job, bound.plan, rows.table),
        index: entries ? await storeIndex(engine, job, entries) : null,
        rejects: rejects
          ? { table: map.table, file, rows: await writeStored(engine, file, `FROM ${rejects}`), digest: "" }
          : null,
        ledger: { from: `${bound.inputs.get(map.input)?.relation.label}`, to: map.table, ...ledger },
      };
    });
  });
}
