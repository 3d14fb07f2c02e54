import type { CdmField } from "../../../shared/model/cdm.ts";
import { type Diff, type Example, MOST_EXAMPLES, type TableDiff } from "../../../shared/model/diff.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import type { Database } from "../../platform/database.ts";
import { identifier } from "../../platform/sql.ts";
import { contentOf, fillsOf, type Part, partsOf, rowCount } from "../../state/store/output.ts";
import { cached, type ManifestReader } from "../lineage/manifest-reader.ts";
import { type Matching, matchRows } from "./match.ts";
import { inMatchingOrder } from "./references.ts";
import { type Renumberings, TableSides } from "./sides.ts";

/** `late` are the fields that point at rows which had not been matched yet. */
type Matched = Matching & { sides: TableSides; parts: [Part[], Part[]]; late: CdmField[] };

type Shown = Pick<Example, "id" | "file" | "row"> & { place: number; cells: (string | null)[] };

/** The ids that mean something else than before. A row that is gone gets one that no row has. */
async function renumberingOf(db: Database, { pairs, removed }: Matching): Promise<string | null> {
  const table = db.scratchName("ids");
  const count = await db.run(`
    CREATE TABLE ${table} AS SELECT old, new::BIGINT AS new FROM ${pairs} WHERE old <> new
    UNION ALL SELECT _id, _id + ${2 ** 33} FROM ${removed} WHERE _id IS NOT NULL`);
  return count > 0 ? table : null;
}

async function show(
  db: Database,
  { sides, parts }: Matched,
  side: 0 | 1,
  places: number[],
): Promise<Shown[]> {
  if (places.length === 0) return [];
  const cells = sides.fields.map(({ name }) => `${identifier(name)}::VARCHAR`);
  return db.all<Shown>(`
    SELECT _place AS place, _id AS id, _file AS file, _row AS row, [${cells}]::VARCHAR[] AS cells
    FROM ${sides.rows(side, parts[side])} WHERE _place IN (${places}) ORDER BY _place`);
}

async function unpaired(
  db: Database,
  matched: Matched,
  kind: "added" | "removed",
): Promise<[number, Example[]]> {
  const { count, places } = await db.one<{ count: number; places: number[] | null }>(
    `SELECT count(*) AS count, min(_place, ${MOST_EXAMPLES}) AS places FROM ${matched[kind]}`,
  );
  const shown = await show(db, matched, kind === "added" ? 1 : 0, places ?? []);
  const examples = shown.map(({ id, file, row, cells }): Example => {
    const fields = matched.sides.fields.flatMap(({ name }, position) => {
      const value = cells[position] ?? null;
      if (value === null) return [];
      return kind === "added" ? { name, before: null, after: value } : { name, before: value, after: null };
    });
    return { kind, id, file, row, fields };
  });
  return [count, examples];
}

async function changes(
  db: Database,
  matched: Matched,
  renumberings: Renumberings,
): Promise<Pick<TableDiff, "changed" | "columns" | "examples">> {
  const { sides, parts, pairs, late } = matched;
  const { edited } = await db.one<{ edited: number }>(
    `SELECT count(*) AS edited FROM ${pairs} WHERE NOT same`,
  );
  const fields = edited > 0 ? sides.fields : late;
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
      FROM (FROM ${pairs} WHERE ${late.length > 0} OR NOT same)
        JOIN ${sides.rows(0, parts[0], renumberings)} AS a ON a._place = old_place
        JOIN ${sides.rows(1, parts[1])} AS b ON b._place = new_place)
    WHERE ${flags.join(" OR ")}`);
  const { counts } = await db.one<{ counts: number[] }>(
    `SELECT [${flags.map((flag) => `count(*) FILTER (${flag})`)}] AS counts FROM ${table}`,
  );
  const first = await db.all<{ old: number; new: number; differs: boolean[] }>(
    `SELECT old_place AS old, new_place AS new, [${flags}] AS differs FROM ${table} ORDER BY new LIMIT ${MOST_EXAMPLES}`,
  );
  const olds = await show(
    db,
    matched,
    0,
    first.map((pair) => pair.old),
  );
  const news = await show(
    db,
    matched,
    1,
    first.map((pair) => pair.new),
  );
  const examples = first.map(({ old, differs }, nth): Example => {
    const [then, { id, file, row, cells }] = [olds.find(({ place }) => place === old), news[nth] as Shown];
    const differing = fields
      .filter((_, position) => differs[position])
      .map((field) => {
        const position = sides.fields.indexOf(field);
        return { name: field.name, before: then?.cells[position] ?? null, after: cells[position] ?? null };
      });
    return { kind: "changed", id, file, row, fields: differing };
  });
  const columns = fields.map(({ name }, position) => ({ name, rows: counts[position] ?? 0 }));
  return { changed, columns: columns.filter(({ rows }) => rows > 0), examples };
}

async function compare(
  before: ManifestReader,
  after: ManifestReader,
): Promise<Pick<Diff, "tables" | "renumbered">> {
  const { db, engine } = after;
  await engine.parser.prepare(expressionsIn(engine.project.steps.flatMap(({ maps }) => maps)));
  const names = [...new Set([after, before].flatMap(({ cdm }) => cdm.tables.map(({ name }) => name)))];
  const waiting = new Set(inMatchingOrder(names));
  const renumberings: Renumberings = new Map();
  const matches = new Map<string, Matched>();
  for (const table of waiting) {
    const sides = new TableSides(before, after, table);
    const parts = sides.partsToCompare((target) => renumberings.has(target) || waiting.has(target));
    if (parts.flat().length > 0) {
      const late = sides.fields.filter(({ name }) =>
        sides.targetsOf(name).some((target) => waiting.has(target)),
      );
      const early = sides.fields.filter((field) => !late.includes(field));
      const matching = await matchRows(db, sides, parts, early, renumberings);
      const renumbering = await renumberingOf(db, matching);
      if (renumbering) renumberings.set(table, renumbering);
      matches.set(table, { ...matching, sides, parts, late });
    }
    waiting.delete(table);
  }

  const diff: Pick<Diff, "tables" | "renumbered"> = { tables: [], renumbered: [] };
  for (const table of names) {
    const matched = matches.get(table);
    if (!matched) continue;
    const [[added, come], [removed, gone], { changed, columns, examples }] = await Promise.all([
      unpaired(db, matched, "added"),
      unpaired(db, matched, "removed"),
      changes(db, matched, renumberings),
    ]);
    const rowsIn = ({ outputs }: ManifestReader): number => rowCount(partsOf(outputs, table));
    const contentIn = ({ outputs }: ManifestReader): string =>
      contentOf([...partsOf(outputs, table), ...fillsOf(outputs, table)]);
    if (added + removed + changed > 0) {
      const sizes = { before: rowsIn(before), after: rowsIn(after) };
      diff.tables.push({
        table,
        ...sizes,
        added,
        removed,
        changed,
        columns,
        examples: [...examples, ...come, ...gone],
      });
    } else if (contentIn(before) !== contentIn(after)) diff.renumbered.push(table);
  }
  return diff;
}

/** What differs between two editions, whatever ids their rows were given. */
export function diffManifests(
  before: ManifestReader,
  after: ManifestReader,
): Promise<Pick<Diff, "tables" | "renumbered">> {
  return cached(after, ["diff", before.key], () => compare(before, after));
}
