import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Input, TableMap } from "../../../shared/model/project.ts";
import type { MapLedger } from "../../../shared/model/run.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { indexesOf, type Part, partsOf, type StepOutput, type Stored } from "../../state/store/output.ts";
import { PARQUET } from "../../state/store/store.ts";
import { compileMap, type MapQuery } from "../compiler/map-query.ts";
import type { Engine } from "./engine.ts";
import { execute } from "./execute.ts";
import { MapRows } from "./map-rows.ts";
import { enforceTolerance, rejectsOf, withLines } from "./rejects.ts";
import { storeIndex, storePart } from "./store-rows.ts";
import { prepareInputs, relationOf, rowsIn, unionOf } from "./views.ts";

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

/** Stores the rejects with their lines, and fails if they are more than the map tolerates. */
async function storeRejects(
  engine: Engine,
  { map, stem }: MapJob,
  query: MapQuery,
  rows: MapRows,
  scratch: string[],
): Promise<[Stored | null, number]> {
  const { db } = engine.context;
  const selects = [
    ...(query.strays.length > 0 ? [unionOf(query.strays)] : []),
    ...(rows.rejected > 0 ? [rejectsOf(rows.problems)] : []),
  ];
  if (selects.length === 0) return [null, 0];
  const [unplaced, placed] = [db.scratchName("rejects"), db.scratchName("rejects")];
  scratch.push(unplaced, placed);
  const count = await db.run(
    `CREATE TABLE ${unplaced} AS ${selects.map((select) => `(${select})`).join(" UNION ALL ")}`,
  );
  if (count === 0) return [null, 0];
  const strays = count - rows.rejected;
  await db.run(`CREATE TABLE ${placed} AS ${await withLines(engine, map, unplaced)}`);
  await enforceTolerance(engine.context, map, placed, count, query.relation.records + strays);
  const file = `${stem}.rejects.parquet`;
  await db.run(`COPY ${placed} TO ${literal(engine.store.path(file))} (${PARQUET})`);
  return [{ table: map.table, file, rows: count, digest: "" }, strays];
}

function mapAndStore(engine: Engine, job: MapJob): Promise<MapResult> {
  const { map, earlier, firstId, stem, onProgress } = job;
  const { store } = engine;
  const indexOf = (table: string, fields: string[] = []): string => {
    const indexes = indexesOf(earlier, table);
    const lacking = fields.find((field) => indexes.some(({ carries }) => !carries?.includes(field)));
    if (!lacking) return store.index(indexes);
    const message = `The published index map of ${table} does not carry ${lacking} yet.`;
    throw faultAt(
      map.at,
      "run_pipeline_first",
      message,
      "Re-run the stale steps together, or run the pipeline.",
    );
  };
  const sight = { indexOf, relationOf: (input: Input, used: Set<string>) => relationOf(engine, input, used) };
  return execute(engine, map, sight, async (options) => {
    const query = await compileMap(engine, map, options);
    onProgress(READ);
    return engine.heavy(async () => {
      const rows = await MapRows.select(engine.context.db, query, options.scratch);
      onProgress(MAPPED);
      const key = cdmTable(engine.cdm, map.table).primaryKey;
      if (key && !map.sequence)
        await rows.rejectRepeatedIds(key, store.rowsOf(map.table, partsOf(earlier, map.table)));
      const id = map.sequence ? `(rowid + ${firstId})::INTEGER` : identifier(key ?? "");
      const earlierKeys = indexesOf(earlier, map.table).length > 0 ? indexOf(map.table) : null;
      const carried = store
        .fieldsOf({ table: map.table, ...query })
        .filter(([name]) => map.carries.includes(name));
      const entries =
        map.indexKey && (await rows.indexEntries([["id", id], ...carried], map.indexKey.text, earlierKeys));

      const [rejects, strays] = await storeRejects(engine, job, query, rows, options.scratch);
      const [part, { written, cut, raised }] = await storePart(
        engine,
        { map, firstId, file: `${stem}.parquet` },
        query,
        rows.table,
      );
      const { records, label } = query.relation;
      return {
        part,
        index: entries ? await storeIndex(engine, map, `${stem}.index.parquet`, entries) : null,
        rejects,
        ledger: {
          from: label,
          to: map.table,
          read: records + strays,
          written,
          filtered: records - written - rows.rejected,
          rejected: rows.rejected + strays,
          added: part.rows - written,
          cut,
          raised,
        },
      };
    });
  });
}

/** Runs one map, and stores its rows, its index map and its rejects. */
export async function writeMap(engine: Engine, job: MapJob): Promise<MapResult> {
  const inputs = await prepareInputs(engine, job.map);
  return engine.context.db.job(rowsIn(inputs, job.map), () => mapAndStore(engine, job));
}
