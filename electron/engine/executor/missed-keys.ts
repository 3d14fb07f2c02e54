import type { Selection } from "../../../shared/model/project.ts";
import { withoutPadding } from "../../inputs/sources/key-text.ts";
import type { Database } from "../../platform/database.ts";
import { faultAt } from "../../platform/problems.ts";
import type { MissedKeys, Plan } from "../compiler/plan.ts";
import type { BoundPlan } from "./planner.ts";

/** How many rows `missing: skip` left out, in a selection or in the view that it reads. */
export async function countSkipped(
  db: Database,
  { input }: Selection,
  bound: BoundPlan<Plan>,
  anyDropped = true,
): Promise<number> {
  let skipped = bound.inputs.get(input)?.skipped ?? 0;
  if (!anyDropped) return skipped;
  for (const { missed } of bound.plan.misses.filter(({ dropsRows, expected }) => dropsRows && !expected))
    skipped += (
      await db.one<{ rows: number }>(`SELECT count(*) AS rows FROM (${await bound.gather(missed)})`)
    ).rows;
  return skipped;
}

/** Refuses a join if most of its misses would match but for `.0` or leading zeros, as after a spreadsheet saved one side. */
export async function refuseNearMisses(
  db: Database,
  selection: Selection,
  { alias, label, missed, known }: MissedKeys,
  { sql, gather }: Pick<BoundPlan<unknown>, "sql" | "gather">,
): Promise<void> {
  // Long keys, such as UUIDs, are not worth the search.
  const numeric = `SELECT 1 FROM (SELECT unnest(key) AS part FROM (${sql(known)})) WHERE strlen(part) < 30 AND regexp_matches(part, '\\d') LIMIT 1`;
  if ((await db.all(numeric)).length === 0) return;
  const [found] = await db.all<{ near: number; misses: number; ours: string; theirs: string }>(`
    WITH missed AS MATERIALIZED (SELECT key, count(*) AS uses FROM (${await gather(missed)}) GROUP BY key),
    alike AS (
      SELECT missed.key, min(known.key) AS other
      FROM missed JOIN (${sql(known)}) AS known ON ${withoutPadding("missed.key")} = ${withoutPadding("known.key")}
      GROUP BY missed.key HAVING NOT bool_or(known.key = missed.key))
    SELECT (sum(uses) FILTER (other IS NOT NULL))::BIGINT AS near, sum(uses)::BIGINT AS misses,
      array_to_string(arg_min(key, other), ', ') AS ours, array_to_string(min(other), ', ') AS theirs
    FROM missed LEFT JOIN alike USING (key) HAVING near * 2 > misses OR count(other) * 2 > count(*)`);
  if (!found) return;
  throw faultAt(
    selection.joins.find((join) => join.alias === alias)?.at ?? selection.at,
    "key_form",
    `${found.near} of the ${found.misses} keys that were not found in ${label} would match but for '.0' or leading zeros, such as '${found.ours}' and '${found.theirs}'.`,
    "Export both sides as text, or write them alike in the mapping. If such keys really differ, set 'exact_keys: true'.",
  );
}
