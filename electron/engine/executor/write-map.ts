import { allEnded } from "../../platform/concurrency.ts";
import { faultAt } from "../../platform/problems.ts";
import type { NewEntries } from "../../state/ids/register.ts";
import { lookupIndexesOf, type Stored } from "../../state/store/output.ts";
import { compileMap } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import { accountFor } from "./ledger.ts";
import { digesterFor, loadMapRows } from "./load-map.ts";
import { stableIdsOfMap } from "./map-ids.ts";
import type { MapJob, MapResult } from "./map-job.ts";
import { mapPartitions } from "./partitioned/map-partitions.ts";
import { MapPolicy } from "./privacy/map-policy.ts";
import { enforceTolerance } from "./rejects.ts";
import { checksumOf, writeStored } from "./store-rows.ts";
import { storeSlice } from "./store-slice.ts";
import { runSelection } from "./views.ts";

/** Roughly how far a map has come once its inputs are read, and once its rows are mapped. */
const [READ, MAPPED] = [0.5, 0.8];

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
          together: Boolean(policy),
          finish: digesterFor(job),
          routed: Boolean(map.routes),
          onProgress: (share) => onProgress(READ + share * (MAPPED - READ)),
        });
        const { rows, bound } = mapped;
        await engine.context.db.makeRoomFor(bound.inputs.get(map.input)?.records ?? 0);
        await loadMapRows(engine, job, mapped);
        onProgress(MAPPED);
        const { ledger, rejects } = await accountFor(engine, map, bound, rows, bound.plan.fansOut, earlier);
        if (rejects) await enforceTolerance(engine.context, map, rejects, ledger.rejected, ledger.read);
        const storing = { ...job, keyPattern: bound.plan.keyPattern };
        const tables = [];
        const newEntries: NewEntries[] = [];
        for (const [position, target] of bound.plan.tables.entries()) {
          const slices = await rows.slices(map.routes ? position : null);
          const stable =
            map.stableKey && !slices[0]?.isEmpty
              ? await stableIdsOfMap(engine, storing, rows, target, slices)
              : null;
          const entries = stable?.storeEntries() ?? Promise.resolve([]);
          const stored = slices.map((slice) =>
            storeSlice(engine, job, target, position, slice, stable?.rows[slice.number]),
          );
          // The entries' fault comes first, since it explains an id that does not fit.
          await allEnded<unknown>([entries, ...stored]);
          newEntries.push(...(await entries));
          tables.push(...(await Promise.all(stored)));
        }
        const file = `${stem}-${map.table}.rejects.parquet`;
        return {
          parts: tables.flatMap(({ parts }) => parts),
          indexes: tables.flatMap(({ indexes }) => indexes),
          // Stable ids are in no order, so any slice may have the highest.
          sequences: Object.fromEntries(
            tables.flatMap(({ sequences }) => Object.entries(sequences)).sort(([, a], [, b]) => a - b),
          ),
          newEntries,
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
