// Decides which of a table's old rows is which new row. Rows are always matched on their values, never on a hash.
import type { CdmField } from "../../../shared/model/cdm.ts";
import type { Database } from "../../platform/database.ts";
import { identifier } from "../../platform/sql.ts";
import { rowCount } from "../../state/store/output.ts";
import type { Renumberings, Side, TableSides } from "./sides.ts";

/** Rows that meet `where` are paired when all their `keys` are equal. An empty value equals an empty value. */
type Rule = {
  keys: string[];
  where: string;
  needsSourceKey?: boolean;
  /** It takes only the rows whose keys no other row of their side has. That is most rows, and they need no sort. */
  onlyUnique?: boolean;
};

/** Tables with one row for each person, or one row in all, so that an old and a new row must be the same row. */
const SINGLE_ROW = ["death", "observation_period", "cdm_source"];

const names = (fields: CdmField[]): string[] => fields.map(({ name }) => identifier(name));

/** The fields that an edited row has probably kept, for rows that neither a source key nor their values identify. */
function likelyKept(table: string, fields: CdmField[]): Rule[] {
  const on = (kept: CdmField[]): Rule => ({ keys: names(kept), where: "true" });
  const owner = fields.filter(
    ({ name, primaryKey }) => /^(person_id|cost_event_id|cost_domain_id)$/.test(name) && !primaryKey,
  );
  if (SINGLE_ROW.includes(table)) return [on(owner)];
  if (owner.length === 0) {
    const code = fields.find(({ name }) => name === `${table}_source_value`);
    return code ? [{ ...on([code]), where: `${identifier(code.name)} IS NOT NULL` }] : [];
  }
  const day = fields.filter(({ type }) => type === "date").slice(0, 1);
  const code = fields
    .filter(({ name }) => name.endsWith(table.endsWith("_era") ? "_concept_id" : "_source_value"))
    .slice(0, 1);
  const undated = fields.filter(
    ({ name, type }) => type !== "date" && type !== "datetime" && !/(_count|gap_days)$/.test(name),
  );
  const uncoded = fields.filter((field) => !code.includes(field) && field.references !== "concept");
  return [[...owner, ...day, ...code], undated, uncoded].map(on);
}

/** From the surest rule to the least sure. docs/diff.md describes them. */
function rulesFor(table: string, fields: CdmField[]): Rule[] {
  const sameOrigin = "_sources_unchanged AND _file IS NOT NULL";
  // A key made of the row's number identifies nothing once the file has changed.
  const key = fields.some(({ primaryKey }) => primaryKey)
    ? "_id::VARCHAR"
    : "CASE WHEN NOT contains(_key, _file || ':' || _row) THEN _key END";
  return [
    { keys: ["_file", "_row"], where: sameOrigin, onlyUnique: true },
    { keys: ["_file", "_row", ...names(fields)], where: sameOrigin },
    { keys: ["_file", "_row"], where: sameOrigin },
    { keys: [key], where: `${key} IS NOT NULL`, needsSourceKey: true },
    ...(fields.length > 0 ? [{ keys: names(fields), where: "true", onlyUnique: true }] : []),
    { keys: names(fields), where: "true" },
    // Two rows that were stored under different keys are different rows, however alike they look.
    ...likelyKept(table, fields).map(({ keys, where }) => ({
      keys,
      where: `${where} AND ${key} IS NULL`,
      needsSourceKey: true,
    })),
  ];
}

/**
 * Pairs old rows with new ones by `fields`, which leave out foreign keys that cannot be translated yet.
 * Returns a scratch table of (old_place, new_place, old, new, same): `old` and `new` are ids, and `same` says that `fields` are equal.
 */
export async function matchRows(
  db: Database,
  sides: TableSides,
  fields: CdmField[],
  renumberings: Renumberings,
): Promise<string> {
  const pairs = db.scratchName("pairs");
  await db.run(
    `CREATE TABLE ${pairs} (old_place BIGINT, new_place BIGINT, old BIGINT, new BIGINT, same BOOLEAN)`,
  );
  const same = names(fields).map((name) => `a.${name} IS NOT DISTINCT FROM b.${name}`);
  let paired = 0;
  for (const { keys, where, needsSourceKey, onlyUnique } of rulesFor(sides.table, fields)) {
    if (Object.values(sides.parts).some((parts) => rowCount(parts) === paired)) break;
    const aliases = keys.map((_, position) => `_match_${position}`);
    const numbered = (side: Side): string => {
      const rows = `FROM ${unpairedRows(sides, pairs, side, renumberings)}
        ${needsSourceKey ? `LEFT JOIN ${sides.sourceKeys(side)} USING (_id)` : ""} WHERE ${where}`;
      const selected = ["*", ...keys.map((key, position) => `${key} AS ${aliases[position]}`)];
      // Rows with equal keys are paired in order: the first with the first, the second with the second.
      const nth = `row_number() OVER (${keys.length > 0 ? `PARTITION BY ${keys}` : ""} ORDER BY _place)`;
      if (!onlyUnique) return `(SELECT ${selected}, ${nth} AS _nth ${rows})`;
      // Different hashes prove different keys. Equal ones only leave their rows to the next rule.
      const repeated = `SELECT hash(${keys}) AS _hash ${rows} QUALIFY _hash = lag(_hash) OVER (ORDER BY _hash)`;
      return `(SELECT ${selected}, 1 AS _nth ${rows} AND hash(${keys}) NOT IN (${repeated}))`;
    };
    const equalKeys = [...aliases, "_nth"].map((alias) => `a.${alias} IS NOT DISTINCT FROM b.${alias}`);
    paired += await db.run(`
      INSERT INTO ${pairs} SELECT a._place, b._place, a._id, b._id, ${same.join(" AND ") || "true"}
      FROM ${numbered("before")} AS a JOIN ${numbered("after")} AS b ON ${equalKeys.join(" AND ")}`);
  }
  return pairs;
}

/** One side's rows that are in no pair. Once matching is done, they are the removed or the added rows. */
export function unpairedRows(
  sides: TableSides,
  pairs: string,
  side: Side,
  renumberings?: Renumberings,
): string {
  const place = side === "before" ? "old_place" : "new_place";
  return `(FROM ${sides.rows(side, renumberings)} ANTI JOIN ${pairs} ON _place = ${place})`;
}
