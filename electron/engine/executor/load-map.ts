import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { withDigests } from "../../state/ids/entries.ts";
import { lookupIndexesOf, partsOf } from "../../state/store/output.ts";
import type { TablePlan } from "../compiler/map-plan.ts";
import type { Engine } from "./engine.ts";
import { takenDigests } from "./map-ids.ts";
import type { JobWithPolicy, MapJob } from "./map-job.ts";
import { inOneTable, problemWith } from "./map-rows.ts";
import type { Mapped } from "./partitioned/map-partitions.ts";
import { rangeQueries } from "./row-ranges.ts";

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

/** Adds the digests of its stable keys to a SELECT of a map's rows, if it has any. */
export const digesterFor =
  ({ map, register }: Pick<MapJob, "map" | "register">) =>
  (select: string): string =>
    map.stableKey ? withDigests(select, register.salt) : select;

/** Loads a map's rows, and rejects those that repeat an id, a death or a key. `unknown` fields hold only stand-ins. */
export async function loadMapRows(
  engine: Engine,
  { map, earlier, register, policy }: Pick<JobWithPolicy, "map" | "earlier" | "register" | "policy">,
  { bound, rows, finished }: Omit<Mapped, keyof AsyncDisposable>,
  unknown = new Set<string>(),
): Promise<void> {
  const { store } = engine;
  const { plan, sql } = bound;
  const digested = finished ? (select: string) => select : digesterFor({ map, register });
  const ranges =
    !policy && !bound.partitioned && rangeQueries(map, bound, earlier, engine.context.db.threads);
  if (ranges) await inOneTable(rows).loadRanges(ranges.map(digested));
  else {
    const select = sql(plan.rows);
    await rows.load(digested(policy ? await policy.screen(bound, inOneTable(rows), select) : select));
  }
  if (map.stableKey) {
    const keyName = map.stableKey.map(({ text }) => text).join(", ");
    await rows.rejectRepeatedDigests(
      keyName,
      takenDigests(engine, { map, earlier, register, keyPattern: plan.keyPattern }, rows),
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
