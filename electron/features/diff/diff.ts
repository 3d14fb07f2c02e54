// Compares two publishes row by row, without counting a new id as a change.
import type { Diff } from "../../../shared/model/diff.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import type { Database } from "../../platform/database.ts";
import { partsOf, rowCount } from "../../state/store/output.ts";
import { cached, type ManifestReader } from "../lineage/manifest-reader.ts";
import { differsAsWritten, findChanged, findUnpaired, type MatchedTable } from "./changes.ts";
import { matchRows, unpairedRows } from "./match.ts";
import { inMatchingOrder } from "./references.ts";
import { type Renumberings, TableSides } from "./sides.ts";

type Differences = Pick<Diff, "tables" | "renumbered" | "renumberedPeople">;

/** What a removed row's id is translated to, so that a foreign key to it equals none of today's. */
const NO_SUCH_ID = "-9223372036854775807";

/** A scratch table of the ids that no longer mean the same row, or null if there are none. */
async function findRenumbering(db: Database, sides: TableSides, pairs: string): Promise<string | null> {
  const table = db.scratchName("ids");
  const count = await db.run(`
    CREATE TABLE ${table} AS SELECT old, new FROM ${pairs} WHERE old <> new
    UNION ALL SELECT _id, ${NO_SUCH_ID} FROM ${unpairedRows(sides, pairs, "before")} WHERE _id IS NOT NULL`);
  return count > 0 ? table : null;
}

/** Matches each table after those that it points at, so that its foreign keys can be translated first. */
async function matchTables(
  db: Database,
  tables: Map<string, TableSides>,
): Promise<{ matches: Map<string, MatchedTable>; renumberings: Renumberings }> {
  const waiting = new Set(inMatchingOrder([...tables.keys()]));
  const renumberings: Renumberings = new Map();
  const matches = new Map<string, MatchedTable>();
  for (const table of waiting) {
    const sides = tables.get(table) as TableSides;
    await sides.skipUnchangedParts((target) => renumberings.has(target) || waiting.has(target));
    if (Object.values(sides.parts).flat().length > 0) {
      const deferred = sides.fields.filter(({ name }) =>
        sides.targetsOf(name).some((target) => waiting.has(target)),
      );
      const comparable = sides.fields.filter((field) => !deferred.includes(field));
      const pairs = await matchRows(db, sides, comparable, renumberings);
      const renumbering = await findRenumbering(db, sides, pairs);
      if (renumbering) renumberings.set(table, renumbering);
      matches.set(table, { sides, pairs, deferred });
    }
    waiting.delete(table);
  }
  return { matches, renumberings };
}

async function countRenumbered(db: Database, { pairs }: MatchedTable): Promise<number> {
  return (await db.one<{ count: number }>(`SELECT count(*) AS count FROM ${pairs} WHERE old <> new`)).count;
}

async function compare(
  before: ManifestReader,
  after: ManifestReader,
  tables: Map<string, TableSides>,
): Promise<Differences> {
  const { db } = after;
  const { matches, renumberings } = await matchTables(db, tables);
  const diff: Differences = { tables: [], renumbered: [], renumberedPeople: 0 };
  for (const table of tables.keys()) {
    const matched = matches.get(table);
    if (!matched) continue;
    const [added, removed, { changed, columns, examples }, renumbered] = await Promise.all([
      findUnpaired(db, matched, "added"),
      findUnpaired(db, matched, "removed"),
      findChanged(db, matched, renumberings),
      countRenumbered(db, matched),
    ]);
    if (table === "person") diff.renumberedPeople = renumbered;
    if (added.count + removed.count + changed > 0) {
      diff.tables.push({
        table,
        before: rowCount(partsOf(before.outputs, table)),
        after: rowCount(partsOf(after.outputs, table)),
        added: added.count,
        removed: removed.count,
        changed,
        renumbered,
        columns,
        examples: [...examples, ...added.examples, ...removed.examples],
      });
    } else if (renumbered > 0 || (await differsAsWritten(db, matched))) diff.renumbered.push(table);
  }
  return diff;
}

export async function diffManifests(before: ManifestReader, after: ManifestReader): Promise<Differences> {
  const { engine } = after;
  await engine.parser.prepare(expressionsIn(engine.project.steps.flatMap(({ maps }) => maps)));
  const names = new Set([after, before].flatMap(({ cdm }) => cdm.tables.map(({ name }) => name)));
  const tables = new Map([...names].map((name) => [name, new TableSides(before, after, name)]));
  const references = [...tables.values()].map((sides) => sides.references);
  return cached(after, ["diff", before.key, references], () => compare(before, after, tables));
}
