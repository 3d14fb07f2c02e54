// Counts a matched table's added, removed and changed rows, and picks examples of each.
import type { CdmField } from "../../../shared/model/cdm.ts";
import { type Example, MOST_EXAMPLES, type TableDiff } from "../../../shared/model/diff.ts";
import type { Database } from "../../platform/database.ts";
import { identifier } from "../../platform/sql.ts";
import { unpairedRows } from "./match.ts";
import type { Renumberings, Side, TableSides } from "./sides.ts";

/** `deferred` are the foreign keys that were left out of the matching, since their tables were matched later. */
export type MatchedTable = { sides: TableSides; pairs: string; deferred: CdmField[] };

type ExampleRow = Pick<Example, "id" | "file" | "row"> & { place: number; cells: (string | null)[] };

async function rowsAt(db: Database, sides: TableSides, side: Side, places: number[]): Promise<ExampleRow[]> {
  if (places.length === 0) return [];
  const cells = sides.fields.map(({ name }) => `${identifier(name)}::VARCHAR`);
  return db.all<ExampleRow>(`
    SELECT _place AS place, _id::VARCHAR AS id, _file AS file, _row AS row, [${cells}]::VARCHAR[] AS cells
    FROM ${sides.rows(side)} WHERE _place IN (${places}) ORDER BY _place`);
}

export async function findUnpaired(
  db: Database,
  { sides, pairs }: MatchedTable,
  kind: "added" | "removed",
): Promise<{ count: number; examples: Example[] }> {
  const side = kind === "added" ? "after" : "before";
  const { count, places } = await db.one<{ count: number; places: number[] | null }>(
    `SELECT count(*) AS count, min(_place, ${MOST_EXAMPLES}) AS places FROM ${unpairedRows(sides, pairs, side)}`,
  );
  const rows = await rowsAt(db, sides, side, places ?? []);
  const examples = rows.map(({ place, cells, ...origin }): Example => {
    const fields = sides.fields.flatMap(({ name }, position) => {
      const value = cells[position] ?? null;
      return value === null ? [] : { name, before: null, after: null, [side]: value };
    });
    return { kind, ...origin, stored: sides.storedRow(side, place), fields };
  });
  return { count, examples };
}

export async function findChanged(
  db: Database,
  { sides, pairs, deferred }: MatchedTable,
  renumberings: Renumberings,
): Promise<Pick<TableDiff, "changed" | "columns" | "examples">> {
  const { edited } = await db.one<{ edited: number }>(
    `SELECT count(*) AS edited FROM ${pairs} WHERE NOT same`,
  );
  const fields = edited > 0 ? sides.fields : deferred;
  if (fields.length === 0) return { changed: 0, columns: [], examples: [] };
  const table = db.scratchName("changes");
  const flags = fields.map((_, position) => `differs_${position}`);
  const tests = fields.map(
    ({ name }, position) =>
      `a.${identifier(name)} IS DISTINCT FROM b.${identifier(name)} AS ${flags[position]}`,
  );
  const changed = await db.run(`
    CREATE TABLE ${table} AS FROM (
      SELECT old_place, new_place, ${tests.join(", ")}
      FROM (FROM ${pairs} WHERE ${deferred.length > 0} OR NOT same)
        JOIN ${sides.rows("before", renumberings)} AS a ON a._place = old_place
        JOIN ${sides.rows("after")} AS b ON b._place = new_place)
    WHERE ${flags.join(" OR ")}`);
  const { counts } = await db.one<{ counts: number[] }>(
    `SELECT [${flags.map((flag) => `count(*) FILTER (${flag})`)}] AS counts FROM ${table}`,
  );
  const first = await db.all<Record<Side, number> & { differs: boolean[] }>(
    `SELECT old_place AS before, new_place AS after, [${flags}] AS differs FROM ${table} ORDER BY new_place LIMIT ${MOST_EXAMPLES}`,
  );
  const rowsOn = (side: Side): Promise<ExampleRow[]> =>
    rowsAt(
      db,
      sides,
      side,
      first.map((pair) => pair[side]),
    );
  const [oldRows, newRows] = await Promise.all([rowsOn("before"), rowsOn("after")]);
  const examples = first.map(({ before, differs }, nth): Example => {
    const oldRow = oldRows.find(({ place }) => place === before);
    const { place, cells, ...origin } = newRows[nth] as ExampleRow;
    const differing = fields
      .filter((_, position) => differs[position])
      .map((field) => {
        const position = sides.fields.indexOf(field);
        return { name: field.name, before: oldRow?.cells[position] ?? null, after: cells[position] ?? null };
      });
    return { kind: "changed", ...origin, stored: sides.storedRow("after", place), fields: differing };
  });
  const columns = fields.map(({ name }, position) => ({ name, rows: counts[position] ?? 0 }));
  return { changed, columns: columns.filter(({ rows }) => rows > 0), examples };
}

/** Whether any position in the table holds other values than before, ids included. */
export async function differsAsWritten(db: Database, { sides }: MatchedTable): Promise<boolean> {
  const tests = ["_place", "_id", ...sides.fields.map(({ name }) => identifier(name))].map(
    (name) => `a.${name} IS DISTINCT FROM b.${name}`,
  );
  const found = await db.all(`
    SELECT 1 FROM ${sides.rows("before")} AS a LEFT JOIN ${sides.rows("after")} AS b ON a._place = b._place
    WHERE ${tests.join(" OR ")} LIMIT 1`);
  return found.length > 0;
}
