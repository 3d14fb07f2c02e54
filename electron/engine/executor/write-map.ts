import { targetsOf } from "../../../shared/model/by-domain.ts";
import { cdmTable, idTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import type { MapLedger } from "../../../shared/model/run.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier, parquet } from "../../platform/sql.ts";
import { withDigests } from "../../state/ids/entries.ts";
import type { NewEntries } from "../../state/ids/register.ts";
import { lookupIndexesOf, nextId, partsOf, type StepOutput, type Stored } from "../../state/store/output.ts";
import { compileMap, type MapPlan, type TablePlan } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import { accountFor } from "./ledger.ts";
import { stableIdsOfMap, takenDigests } from "./map-ids.ts";
import { inOneTable, problemWith, type Slice, type StorableRows, type Values } from "./map-rows.ts";
import { mapPartitions } from "./partitioned/map-partitions.ts";
import type { BoundPlan } from "./planner.ts";
import { MapPolicy } from "./privacy/map-policy.ts";
import { enforceTolerance } from "./rejects.ts";
import { rangeQueries } from "./row-ranges.ts";
import type { OpenRegister } from "./stable-ids.ts";
import { checksumOf, identified, idRange, writeSlice, writeStored } from "./store-rows.ts";
import { runSelection } from "./views.ts";

export type MapJob = {
  map: TableMap;
  /** The outputs of the steps before it, and what its own step has written so far. */
  earlier: StepOutput[];
  register: OpenRegister;
  /** Where its files go in the store, without their endings. */
  stem: string;
  onProgress(share: number): void;
};

type JobWithPolicy = MapJob & { policy: MapPolicy | null };

export type MapResult = Pick<StepOutput, "parts" | "indexes" | "rejects" | "sequences" | "policyFiles"> & {
  newEntries: NewEntries[];
  ledger: MapLedger;
};

/** Roughly how far a map has come once its inputs are read, and once its rows are mapped. */
const [READ, MAPPED] = [0.5, 0.8];

/** Each field that a plan fills in a table, as SQL over the plan's rows. */
export function fieldsOfPlan(
  { store }: Engine,
  { table, fields, constants }: TablePlan,
): [name: string, sql: string][] {
  return store
    .fieldsOf({ table, columns: [], constants })
    .filter(([name]) => name in fields || name in constants)
    .map(([name, constant]) => [name, fields[name] ?? constant]);
}

/** Loads a map's rows, and rejects those that repeat an id, a death or a key. `unknown` fields hold only stand-ins. */
export async function loadMapRows(
  engine: Engine,
  { map, earlier, register, policy }: Pick<JobWithPolicy, "map" | "earlier" | "register" | "policy">,
  bound: BoundPlan<MapPlan>,
  rows: StorableRows,
  unknown = new Set<string>(),
): Promise<void> {
  const { store } = engine;
  const { plan, sql } = bound;
  const digested = (select: string): string => (map.stableKey ? withDigests(select, register.salt) : select);
  const ranges =
    !policy && !bound.partitioned && rangeQueries(map, bound, earlier, engine.context.db.threads);
  if (ranges) await inOneTable(rows).loadRanges(ranges.map(digested));
  else {
    const select = sql(plan.rows);
    await rows.load(digested(policy ? await policy.screen(bound, inOneTable(rows), select) : select));
  }
  if (map.stableKey) {
    const keyName = map.stableKey.map(({ text }) => text).join(", ");
    const all = inOneTable(rows);
    await all.rejectRepeatedDigests(
      keyName,
      takenDigests(engine, { map, earlier, register, keyPattern: plan.keyPattern }, all.table),
    );
  }
  for (const target of plan.tables) {
    const { table } = target;
    const once = table === "death" ? "person_id" : cdmTable(engine.cdm, table).primaryKey;
    const field = fieldsOfPlan(engine, target).find(([name]) => name === once && !unknown.has(name));
    if (!field) continue;
    const problem =
      table === "death" ? "_second_death" : problemWith(...field, "is the id of an earlier row");
    await rows.rejectRepeats(field, store.rowsOf(table, partsOf(earlier, table)), problem);
  }
  if (!map.indexKey) return;
  const stored = plan.tables.flatMap(({ table }) => lookupIndexesOf(earlier, table));
  await rows.rejectRepeatedKeys(
    map.indexKey.text,
    plan.losers && sql(plan.losers),
    stored.length > 0 ? store.index(stored) : null,
  );
}

/** Numbers a slice of the rows that go to one table, and stores them with their index map. */
async function storeTable(
  engine: Engine,
  job: JobWithPolicy & Pick<MapPlan, "keyPattern">,
  rows: StorableRows,
  target: TablePlan,
  position: number,
  slice: Slice,
): Promise<Omit<MapResult, "rejects" | "ledger">> {
  const { map, earlier, policy } = job;
  const { table, constants } = target;
  const { sequence } = targetsOf(map)[position] as { sequence: string | null };
  const key = cdmTable(engine.cdm, table).primaryKey;
  const stem = slice.number > 0 ? `${job.stem}.${slice.number}` : job.stem;
  const stable =
    map.stableKey && !slice.isEmpty
      ? await stableIdsOfMap(engine, job, inOneTable(rows), target, slice.rows)
      : null;
  const own = stable?.rows ?? slice.rows;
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
  const written = await writeSlice(engine, slice, file, select);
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
  const stored = { parts: [part], indexes: [], sequences, newEntries: stable?.entries ?? [] };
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
  if (slice.partitionIndex) await allEnded<unknown>([storing, slice.partitionIndex(values, storing)]);
  const included = await storing;
  const excluded = (await policy?.storeExcludedKeys(target, position, included)) ?? [];
  return { ...stored, indexes: [included, ...excluded] };
}

/** Runs one map, and stores its rows, its index map and its rejects. */
export async function writeMap(engine: Engine, given: MapJob): Promise<MapResult> {
  const policy = await MapPolicy.prepare(engine, given);
  const job = { ...given, policy };
  const { map, earlier, stem, onProgress } = job;
  const indexFilesOf = (table: string): Stored[] => lookupIndexesOf(earlier, table);
  const indexOf = (table: string, fields: string[]): string => {
    const indexes = indexFilesOf(table);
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
  return runSelection(
    engine,
    { selection: map, compile: compileMap, indexOf, indexFilesOf, earlier },
    (planned) => {
      onProgress(READ);
      return engine.heavy(async () => {
        await using mapped = await mapPartitions(engine.context, planned, {
          together: Boolean(map.stableKey || policy),
          routed: Boolean(map.routes),
          onProgress: (share) => onProgress(READ + share * (MAPPED - READ)),
        });
        const { rows, bound } = mapped;
        await engine.context.db.makeRoomFor(bound.inputs.get(map.input)?.records ?? 0);
        await loadMapRows(engine, job, bound, rows);
        onProgress(MAPPED);
        const { ledger, rejects } = await accountFor(engine, map, bound, rows, bound.plan.fansOut, earlier);
        if (rejects) await enforceTolerance(engine.context, map, rejects, ledger.rejected, ledger.read);
        const storing = { ...job, keyPattern: bound.plan.keyPattern };
        const tables = [];
        for (const [position, target] of bound.plan.tables.entries()) {
          const slices = await rows.slices(map.routes ? position : null);
          tables.push(
            ...(await allEnded(
              slices.map((slice) => storeTable(engine, storing, rows, target, position, slice)),
            )),
          );
        }
        const file = `${stem}-${map.table}.rejects.parquet`;
        return {
          parts: tables.flatMap(({ parts }) => parts),
          indexes: tables.flatMap(({ indexes }) => indexes),
          sequences: Object.assign({}, ...tables.map(({ sequences }) => sequences)),
          newEntries: tables.flatMap(({ newEntries }) => newEntries),
          rejects: rejects
            ? [
                {
                  table: map.table,
                  file,
                  rows: await writeStored(engine, file, `FROM ${policy?.screenRejects(rejects) ?? rejects}`),
                  digest: "",
                  checksum: await checksumOf(engine, file),
                },
              ]
            : [],
          policyFiles: await policy?.finish(),
          ledger: { from: `${bound.inputs.get(map.input)?.relation.label}`, to: map.table, ...ledger },
        };
      });
    },
  );
}
