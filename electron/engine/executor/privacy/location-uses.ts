// Locations are written before the people who use them, so finding those that only excluded people use means looking ahead.
import { join } from "node:path";
import type { Expression, TableMap } from "../../../../shared/model/project.ts";
import type { ExcludeList } from "../../../inputs/privacy/exclude-list.ts";
import { locationUsers } from "../../../inputs/project/privacy.ts";
import { parquet } from "../../../platform/sql.ts";
import { copyAsParquet } from "../../../state/store/store.ts";
import { type CompileInputs, compile } from "../../compiler/compilation.ts";
import { keyList, textKey } from "../../compiler/keys.ts";
import { selectRows } from "../../compiler/selection.ts";
import type { Engine } from "../engine.ts";
import { runSelection } from "../views.ts";
import { isListed } from "./excluded-people.ts";

const keysLookedUp = ({ joins }: TableMap, table: string): Expression[] =>
  joins.flatMap((one) => (one.kind === "lookup" && one.table === table ? [one.key] : []));

/** A plan of each row's location keys, its person's key, and the key by which `unique` merges it with other rows. */
function compileUses(inputs: CompileInputs, map: TableMap) {
  return compile(inputs, (compilation) => {
    const { compiler } = selectRows(compilation, map);
    const keysOf = (keys: Expression[] = []): string =>
      keyList(keys.map((key) => textKey(compiler, key, "key").sql));
    const isPerson = map.table === "person";
    const columns = {
      locations: keysOf(keysLookedUp(map, "location")),
      person: `(${keysOf(isPerson ? map.indexKey && [map.indexKey] : keysLookedUp(map, "person"))})[1]`,
      merged_by: keysOf(isPerson ? map.unique?.key : []),
    };
    return { rows: compiler.builder.select("uses", columns) };
  });
}

async function usesIn(engine: Engine, list: ExcludeList, map: TableMap): Promise<string> {
  const { db, scratchFolder } = engine.context;
  const path = join(scratchFolder, `${db.scratchName("location-uses")}.parquet`);
  // Every row counts, also one that the map drops: its location would otherwise stay behind.
  const joins = map.joins.map((one) =>
    one.kind === "concept" ? one : { ...one, missing: "empty" as const },
  );
  const selection = { ...map, where: undefined, joins };
  const indexOf = (_: string, fields: string[]): string => engine.store.index([], fields);
  await runSelection(engine, { selection, compile: compileUses, indexOf }, ({ plan, sql }) => {
    const merges = "len(merged_by) > 0 AND list_count(merged_by) = len(merged_by)";
    const select = `
      SELECT unnest(locations) AS key, excluded FROM (
        SELECT locations, listed OR (${merges} AND bool_or(listed) OVER (PARTITION BY merged_by)) AS excluded
        FROM (SELECT *, ${isListed(list, "person")} AS listed FROM (${sql(plan.rows)})))`;
    return db.run(copyAsParquet(select, path));
  });
  return `FROM ${parquet(path)}`;
}

/** A relation of (key, excluded), with a row for each use of a location's key, or null if `map` has none to lose. */
export async function locationUses(engine: Engine, list: ExcludeList, map: TableMap): Promise<string | null> {
  const selects = [];
  for (const user of locationUsers(engine.project, engine.environment.privacy, [map]))
    selects.push(await usesIn(engine, list, user));
  return selects.length > 0 && map.indexKey ? `(${selects.join(" UNION ALL ")})` : null;
}
