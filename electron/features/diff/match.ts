import type { CdmField } from "../../../shared/model/cdm.ts";
import type { Database } from "../../platform/database.ts";
import { identifier } from "../../platform/sql.ts";
import { type Part, rowCount } from "../../state/store/output.ts";
import type { Renumberings, TableSides } from "./sides.ts";

/** Scratch tables. `pairs` has (old_place, new_place, old, new, same), and the other two `_place` and `_id`. */
export type Matching = { pairs: string; removed: string; added: string };

/** A person has one such row, or the CDM has, so an old and a new one are the same row. */
const SINGLE = ["death", "observation_period", "cdm_source"];

const names = (fields: CdmField[]): string[] => fields.map(({ name }) => identifier(name));
const hashOf = (values: string[]): string => `hash(${[...values, 0].join(", ")})`;

/** For rows that neither their source nor their content identifies: what an edited row is likely to have kept. */
function likenesses(table: string, fields: CdmField[]): string[] {
  const isTime = ({ type }: CdmField): boolean => type === "date" || type === "datetime";
  const owner = fields.filter(
    ({ name, primaryKey }) => /^(person_id|cost_event_id|cost_domain_id)$/.test(name) && !primaryKey,
  );
  if (SINGLE.includes(table)) return [hashOf(names(owner))];
  const day = fields.filter(({ type }) => type === "date").slice(0, 1);
  const what = fields
    .filter(({ name }) => name.endsWith(table.endsWith("_era") ? "_concept_id" : "_source_value"))
    .slice(0, 1);
  if (owner.length === 0) {
    const code = fields.find(({ name }) => name === `${table}_source_value`);
    return code ? [`CASE WHEN ${names([code])} IS NOT NULL THEN ${hashOf(names([code]))} END`] : [];
  }
  const undated = fields.filter((field) => !isTime(field) && !/(_count|gap_days)$/.test(field.name));
  const uncoded = fields.filter((field) => !what.includes(field) && field.references !== "concept");
  return [[...owner, ...day, ...what], undated, uncoded].map((some) => hashOf(names(some)));
}

/** Pairs a table's old rows with its new ones. `fields` are those whose ids can be translated by now. */
export async function matchRows(
  db: Database,
  sides: TableSides,
  parts: [Part[], Part[]],
  fields: CdmField[],
  renumberings: Renumberings,
): Promise<Matching> {
  const [pairs, removed, added] = [db.scratchName("pairs"), db.scratchName("old"), db.scratchName("new")];
  const rest = [removed, added] as const;
  const rowsOf = (side: 0 | 1): string =>
    sides.rows(side, parts[side], side === 0 ? renumberings : undefined);
  const content = hashOf(names(fields));
  let paired = 0;
  const isDone = (): boolean => parts.some((own) => rowCount(own) === paired);

  /** Rows with the same mark pair off in order. */
  const pairBy = async (mark: string): Promise<void> => {
    if (isDone()) return;
    const marked = (table: string): string =>
      `(FROM (SELECT _place, _id, _content, ${mark} AS _mark FROM ${table}) WHERE _mark IS NOT NULL)`;
    const numbered = (table: string, other: string): string => `(
      SELECT *, row_number() OVER (PARTITION BY _mark ORDER BY _place) AS _nth
      FROM ${marked(table)} SEMI JOIN ${marked(other)} USING (_mark))`;
    const found = await db.run(`
      INSERT INTO ${pairs} SELECT a._place, b._place, a._id, b._id, a._content = b._content
      FROM ${numbered(removed, added)} AS a JOIN ${numbered(added, removed)} AS b USING (_mark, _nth)`);
    paired += found;
    if (found === 0) return;
    await db.run(`
      DELETE FROM ${removed} WHERE _place IN (SELECT old_place FROM ${pairs});
      DELETE FROM ${added} WHERE _place IN (SELECT new_place FROM ${pairs})`);
  };

  await db.run(
    `CREATE TABLE ${pairs} (old_place BIGINT, new_place BIGINT, old INTEGER, new INTEGER, same BOOLEAN)`,
  );
  for (const side of [0, 1] as const) {
    await db.run(`
      CREATE TABLE ${rest[side]} AS SELECT _place, _id, ${content} AS _content,
        CASE WHEN _steady AND _file IS NOT NULL THEN hash(_file, _row) END AS _origin FROM ${rowsOf(side)}`);
  }
  await pairBy("CASE WHEN _origin IS NOT NULL THEN hash(_origin, _content) END");
  await pairBy("_origin");
  if (isDone()) return { pairs, removed, added };

  // A key made of the row's number says nothing once the file has changed.
  const key = fields.some(({ primaryKey }) => primaryKey)
    ? "_id::VARCHAR"
    : "CASE WHEN NOT contains(_key, _file || ':' || _row) THEN _key END";
  const guesses = likenesses(sides.table, fields);
  for (const side of [0, 1] as const) {
    await db.run(`
      CREATE OR REPLACE TABLE ${rest[side]} AS SELECT _place, _id, ${content} AS _content,
        CASE WHEN ${key} IS NOT NULL THEN hash(${key}) END AS _known, [${guesses}]::UBIGINT[] AS _guesses
      FROM ${rowsOf(side)} SEMI JOIN ${rest[side]} USING (_place) LEFT JOIN ${sides.keys(side)} USING (_id)`);
  }
  await pairBy("_known");
  await pairBy("_content");
  // Two rows that were stored under different keys are different rows, however alike.
  for (const [position] of guesses.entries())
    await pairBy(`CASE WHEN _known IS NULL THEN _guesses[${position + 1}] END`);
  return { pairs, removed, added };
}
