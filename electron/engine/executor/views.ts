import { join } from "node:path";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Input, Selection, View } from "../../../shared/model/project.ts";
import { inputsOf } from "../../inputs/project/meaning.ts";
import type { CacheEntry } from "../../platform/cache.ts";
import { allEnded, remember } from "../../platform/concurrency.ts";
import { digestOf } from "../../platform/digest.ts";
import { collecting, faultAt, invalidProject } from "../../platform/problems.ts";
import { identifier, literal, parquet } from "../../platform/sql.ts";
import { PARQUET } from "../../state/store/store.ts";
import { type BuiltView, emptyRelation, problemColumn, type Relation } from "../compiler/relation.ts";
import type { SelectionOptions } from "../compiler/selection.ts";
import { usageOf } from "../compiler/usage.ts";
import { compilePart, type PartShape } from "../compiler/view-query.ts";
import type { Engine } from "./engine.ts";
import { execute } from "./execute.ts";

type PartFacts = PartShape & { key: string; rows: number; records: number; hasStrays: boolean };

const ROWS = "rows.parquet";
const STRAYS = "strays.parquet";

const viewOf = (engine: Engine, id: string): View =>
  engine.project.views.find((view) => view.id === id) as View;

const noIndex = (): string => "";

/** The rows of a source or view, made if need be. Its SQL need have only the `used` columns. */
export async function relationOf(engine: Engine, input: Input, used: Set<string>): Promise<Relation> {
  if (input.kind === "source") return engine.sources.relation(input, used, false);
  return (await remember(engine.views, input.id, () => buildView(engine, viewOf(engine, input.id))))(used);
}

/** Options for compiling without rows. Faults go to `problems`. */
export function dryOptions(engine: Engine, problems: Problem[]): SelectionOptions {
  return {
    dry: true,
    guarded: false,
    scratch: [],
    indexOf: (table) => identifier(`index of ${table}`),
    attempt: (work) => collecting(problems, work),
    relationOf: (input, used) =>
      input.kind === "source"
        ? engine.sources.relation(input, used, true)
        : remember(engine.viewOutlines, input.id, () => outlineView(engine, viewOf(engine, input.id))),
  };
}

async function unitedTypes(engine: Engine, view: View, shapes: PartShape[]): Promise<Map<string, string>> {
  const columns = new Map<string, string>();
  for (const { name, at } of view.parts.flatMap((part) => part.columns)) {
    const types = shapes.flatMap((shape) =>
      shape.columns.flatMap(([column, type]) => (column === name ? [type] : [])),
    );
    if (columns.has(name)) continue;
    if (types.includes("VARCHAR") && types.some((type) => type !== "VARCHAR")) {
      throw faultAt(
        at,
        "invalid_expression",
        `'${name}' is text in one part of the view and not in another. Cast them alike.`,
      );
    }
    columns.set(name, types.length > 0 ? await engine.types.common(types, at) : "VARCHAR");
  }
  return columns;
}

async function outlineView(engine: Engine, view: View): Promise<Relation> {
  const problems: Problem[] = [];
  const options = dryOptions(engine, problems);
  const parts = await Promise.all(
    view.parts.map((part) => collecting(problems, () => compilePart(engine, part, options))),
  );
  if (problems.length > 0) throw invalidProject(problems);
  const shapes = parts.flatMap((part) => part?.shape ?? []);
  return {
    ...emptyRelation(view.id, await unitedTypes(engine, view, shapes), true),
    absent: shapes.every(({ absent }) => absent),
  };
}

/** Makes the rows of everything that a selection reads. */
export async function prepareInputs(engine: Engine, selection: Selection): Promise<Relation[]> {
  const usage = usageOf(await engine.preparedParser(selection), selection);
  return allEnded(
    inputsOf(selection).map((input) => relationOf(engine, input, usage.get(input) ?? new Set())),
  );
}

/** Roughly how many rows a selection works on. */
export const rowsIn = (inputs: Relation[], { unpivot }: Selection): number =>
  Math.max(...inputs.map(({ records }) => records)) * (unpivot?.columns.length ?? 1);

/** Names all that a part's rows depend on. Its inputs come first, so that no file is read just to be named. */
async function partKey(engine: Engine, part: Selection, inputs: Relation[]): Promise<string> {
  return digestOf([
    "view part",
    inputs.map(({ key }) => key),
    await engine.resolver.fingerprintOf([part], { sources: false }),
  ]);
}

async function buildPart(engine: Engine, part: Selection): Promise<CacheEntry<PartFacts>> {
  const { db, cache } = engine.context;
  const inputs = await prepareInputs(engine, part);
  const key = await partKey(engine, part, inputs);
  const sight = {
    indexOf: noIndex,
    relationOf: (input: Input, used: Set<string>) => relationOf(engine, input, used),
  };
  return cache.entry(key, (folder) =>
    db.job(rowsIn(inputs, part), () =>
      execute(engine, part, sight, async (options) => {
        const { sql, shape, strays } = await compilePart(engine, part, options);
        const file = join(folder, ROWS);
        const rows = await engine.heavy(() => db.run(`COPY (${sql}) TO ${literal(file)} (${PARQUET})`));
        const { records } = shape.fansOut
          ? await db.one<{ records: number }>(`SELECT count(DISTINCT _n) AS records FROM ${parquet(file)}`)
          : { records: rows };
        const strayRows =
          strays.length > 0
            ? await db.run(`COPY (${unionOf(strays)}) TO ${literal(join(folder, STRAYS))} (${PARQUET})`)
            : 0;
        return { ...shape, key, rows, records, hasStrays: strayRows > 0 };
      }),
    ),
  );
}

/** The distinct rows of some SELECTs. */
export const unionOf = (selects: string[]): string =>
  `SELECT DISTINCT * FROM (${[...new Set(selects)].map((select) => `(${select})`).join(" UNION ALL ")})`;

/** One SELECT over all the parts. DuckDB takes its time over every column that is named, even an unused one. */
function selectParts(
  parts: CacheEntry<PartFacts>[],
  columns: [string, string][],
  faulty: Set<string>,
): string {
  let offset = 0;
  const selects = parts.map(({ folder, facts: part }, position) => {
    const own = new Set(part.columns.map(([name]) => name));
    const selected = [
      `file_row_number + ${offset} AS _k`,
      `${part.fansOut ? "_n" : "file_row_number"} * ${parts.length} + ${position} AS _n`,
      `${part.onlyFile === null ? "_file" : literal(part.onlyFile)} AS _file`,
      "_row",
      ...columns.map(
        ([name, type]) => `${own.has(name) ? identifier(name) : "NULL"}::${type} AS ${identifier(name)}`,
      ),
      ...[...faulty].map(
        (name) =>
          `${part.faulty.includes(name) ? problemColumn(name) : "NULL::VARCHAR"} AS ${problemColumn(name)}`,
      ),
    ];
    offset += part.rows;
    return `SELECT ${selected.join(", ")} FROM ${parquet(join(folder, ROWS))}`;
  });
  return `(${selects.join("\n    UNION ALL ")})`;
}

async function buildView(engine: Engine, view: View): Promise<BuiltView> {
  const parts = await allEnded(view.parts.map((part) => buildPart(engine, part)));
  const facts = parts.map((part) => part.facts);
  const columns = await unitedTypes(engine, view, facts);
  const faulty = new Set(facts.flatMap((part) => part.faulty));
  const [first] = facts as [PartFacts];
  const settingsAgree = facts.every(({ settings }) => digestOf(settings) === digestOf(first.settings));
  return (used) => ({
    key: digestOf(facts.map(({ key }) => key)),
    label: view.id,
    sql: selectParts(
      parts,
      [...columns].filter(([name]) => used.has(name)),
      faulty,
    ),
    columns,
    absent: facts.every(({ absent }) => absent),
    faulty,
    records: facts.reduce((sum, { records }) => sum + records, 0),
    fansOut: facts.some(({ fansOut }) => fansOut),
    // Parts number their rows apart, so even from one file `_row` may run backwards.
    onlyFile: parts.length === 1 ? first.onlyFile : null,
    files: [...new Set(facts.flatMap(({ files }) => files))],
    settings: settingsAgree ? first.settings : engine.environment.settings,
    strays: parts.flatMap(({ folder, facts: part }) =>
      part.hasStrays ? [`FROM ${parquet(join(folder, STRAYS))}`] : [],
    ),
  });
}
