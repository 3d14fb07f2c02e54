// Gives a selection the rows of its inputs, and builds and caches the views among them.
import { join } from "node:path";
import type { Problem } from "../../../shared/model/problem.ts";
import { type Input, type Selection, sqlOfView, type View } from "../../../shared/model/project.ts";
import { cdmInputsOf } from "../../inputs/project/cdm-reads.ts";
import { inputsOf } from "../../inputs/project/meaning.ts";
import { allEnded, remember } from "../../platform/concurrency.ts";
import { collecting, faultAt, invalidProject } from "../../platform/problems.ts";
import { parquet } from "../../platform/sql.ts";
import { rowsAndOrigins } from "../../state/store/consumed.ts";
import { partsOf, type StepOutput } from "../../state/store/output.ts";
import { copyAsParquet } from "../../state/store/store.ts";
import type { Plan } from "../compiler/plan.ts";
import { usageOf } from "../compiler/usage.ts";
import { probeColumn } from "../compiler/value.ts";
import { compilePart, type PartPlan } from "../compiler/view-plan.ts";
import { cdmRows, publishedFor } from "./cdm-rows.ts";
import type { Engine } from "./engine.ts";
import { type InputRows, withoutRows } from "./input-rows.ts";
import { countSkipped, refuseNearMisses } from "./missed-keys.ts";
import { writePartitions } from "./partitioned/view-part.ts";
import { type BoundPlan, execute, type HasRows, makePlan, type Planning } from "./planner.ts";
import { cachedQueries } from "./query-cache.ts";
import { rejectsOf, unionOf } from "./rejects.ts";
import { sqlViewRows } from "./sql-view.ts";
import { describeType } from "./types.ts";
import { type BuiltPart, REJECTS_FILE, ROWS_FILE, uniteShapes, viewRows } from "./view-rows.ts";

/**
 * The rows of a source, a view or a CDM table as `earlier` wrote it, made if need be. With `schemaOnly` it gives
 * only their shape, and reads nothing but headers.
 */
export function inputRows(
  engine: Engine,
  input: Input,
  used: Set<string>,
  schemaOnly: boolean,
  earlier: StepOutput[] = [],
): Promise<InputRows> {
  if (input.kind === "source") return engine.sources.rowsOf(input, used, schemaOnly);
  if (input.kind === "cdm") return cdmRows(engine, input.table, earlier, schemaOnly);
  const { views } = engine.project;
  const view = views.find(({ id }) => id === input.id) as View;
  if (schemaOnly) return remember(engine.schemaOnlyViews, view.id, () => makeView(engine, view, null));
  // Two maps may read one view before and after a table that it reads is written to.
  const read = view.parts
    .flatMap((part) => cdmInputsOf(part, views))
    .map(({ table }) => rowsAndOrigins(partsOf(earlier, table)));
  return remember(engine.views, [view.id, ...read].join(" "), async () => {
    const rows = await makeView(engine, view, earlier);
    // It would hide DuckDB's own column of that name, which keeps the view's rows in order.
    if (!rows.relation.columns.has("file_row_number")) return rows;
    const message = `The view '${view.id}' cannot have a column named file_row_number.`;
    throw faultAt(
      (view.parts[0] as Selection).at,
      "invalid_format",
      message,
      "Give the column another name.",
    );
  });
}

/** `earlier` holds the outputs whose tables the view may read. If it is null, only the view's schema is made. */
function makeView(engine: Engine, view: View, earlier: StepOutput[] | null): Promise<InputRows> {
  const query = sqlOfView(view);
  if (!query) return earlier ? buildView(engine, view, earlier) : schemaOnlyView(engine, view);
  const alone = (part: Selection): View => ({ ...view, id: `${part.sqlInput?.name}`, parts: [part] });
  return sqlViewRows(engine, view, query, {
    header: ({ input }) => inputRows(engine, input, new Set(), true),
    schemaOnly: (part) => schemaOnlyView(engine, alone(part)),
    ...(earlier && { rows: (part) => buildView(engine, alone(part), earlier) }),
  });
}

/** `inputRows` for everything that a selection reads. */
export async function prepareInputs(
  engine: Engine,
  selection: Selection,
  {
    schemaOnly = false,
    describesCodes = schemaOnly,
    earlier,
  }: { schemaOnly?: boolean; describesCodes?: boolean; earlier?: StepOutput[] } = {},
): Promise<Map<Input, InputRows>> {
  const usage = usageOf(await engine.preparedParser(selection), selection, describesCodes);
  const found = inputsOf(selection).map(
    async (input) =>
      [input, await inputRows(engine, input, usage.get(input) ?? new Set(), schemaOnly, earlier)] as const,
  );
  return new Map(await allEnded(found));
}

/** A selection's plan, without reading a row. Names stand in for its tables. */
export async function schemaOnlyPlan<Result extends HasRows>(
  engine: Engine,
  selection: Selection,
  compile: Planning<Result, Selection>["compile"],
): Promise<BoundPlan<Result>> {
  const inputs = await prepareInputs(engine, selection, { schemaOnly: true });
  return makePlan(engine, { selection, compile, inputs }, "schemaOnly");
}

/** Makes a selection's inputs, plans it, and does `work` with the plan. */
export async function runSelection<Result extends HasRows, Selected extends Selection, T>(
  engine: Engine,
  planning: Omit<Planning<Result, Selected>, "inputs">,
  work: (bound: BoundPlan<Result>) => Promise<T>,
): Promise<T> {
  const { selection, describesCodes, earlier = publishedFor(engine, selection) } = planning;
  const inputs = await prepareInputs(engine, selection, { describesCodes, earlier });
  const rows =
    Math.max(...[...inputs.values()].map(({ records }) => records)) *
    (selection.unpivot?.columns.length ?? 1);
  return engine.context.db.job(rows, () => execute(engine, { ...planning, inputs }, work));
}

/** SELECTs of the rejects that belong to none of a plan's rows: its inputs' own, and joined rows with an unreadable key. */
export async function inputRejects({ plan, inputs, gather }: BoundPlan<Plan>): Promise<string[]> {
  const unjoinable = await allEnded(plan.unjoinable.map(gather));
  return [
    ...[...inputs.values()].flatMap(({ rejects }) => rejects),
    ...unjoinable.map((rows) => rejectsOf(`(${rows})`)),
  ];
}

async function unitedTypes(
  engine: Engine,
  view: View,
  shapes: PartPlan["shape"][],
): Promise<Map<string, string>> {
  const united = new Map<string, string>();
  const passed = shapes.flatMap(({ columns }) =>
    columns.map(([name]) => ({ name, at: (view.parts[0] as Selection).at })),
  );
  for (const { name, at } of [...view.parts.flatMap((part) => part.columns), ...passed]) {
    if (united.has(name)) continue;
    const own = shapes.flatMap(({ columns }) => columns.filter(([column]) => column === name));
    const types = [...new Set(own.map(([, { type }]) => type))];
    const unlike = (): Error => {
      const message = `'${name}' is ${types.includes("VARCHAR") ? "text in one part of the view and not in another" : types.join(" and ")}. Cast them alike.`;
      return faultAt(at, "invalid_expression", message);
    };
    if (types.length > 1 && types.includes("VARCHAR")) throw unlike();
    const probe = `coalesce(${types.map(probeColumn)})`;
    const common = () =>
      describeType(engine.context.db, { probe, columnTypes: types }).catch(() => Promise.reject(unlike()));
    united.set(name, types.length > 1 ? await common() : (types[0] ?? "VARCHAR"));
  }
  return united;
}

async function schemaOnlyView(engine: Engine, view: View): Promise<InputRows> {
  const problems: Problem[] = [];
  const parts = await Promise.all(
    view.parts.map((part) => collecting(problems, () => schemaOnlyPlan(engine, part, compilePart))),
  );
  if (problems.length > 0) throw invalidProject(problems);
  const shapes = parts.flatMap((part) => part?.plan.shape ?? []);
  return withoutRows(uniteShapes(view.id, shapes, await unitedTypes(engine, view, shapes)), true);
}

function buildPart(engine: Engine, part: Selection, earlier: StepOutput[]): Promise<BuiltPart> {
  const { context } = engine;
  const { db } = context;
  return runSelection(engine, { selection: part, compile: compilePart, earlier }, async (bound) => {
    const { shape, misses } = bound.plan;
    const query = bound.sql(bound.plan.rows);
    const possibleNearMisses = misses.filter(({ checksForm }) => checksForm);
    const partitioned = bound.partitioned?.runsInPartitions(bound.plan.rows) ? bound.partitioned : undefined;
    const key = [
      query,
      [...bound.inputs.values()].map(({ rejects }) => rejects),
      bound.plan.unjoinable.map((node) => bound.sql(node)),
      possibleNearMisses.map(({ missed }) => bound.sql(missed)),
      partitioned?.layout,
      misses.map(({ expected }) => expected),
      bound.inputs.get(part.input)?.skipped,
    ];
    const entry = await cachedQueries(context, key, !bound.guarded, async (folder) => {
      const copy = (select: string, name: string): Promise<number> =>
        engine.heavy(() => db.run(copyAsParquet(select, join(folder, name))));
      const writeWhole = async (): Promise<{ rows: number; records: number }> => {
        const rows = await copy(query, ROWS_FILE);
        const counted = `SELECT count(DISTINCT _n) AS records FROM ${parquet(join(folder, ROWS_FILE))}`;
        return { rows, records: shape.fansOut ? (await db.one<{ records: number }>(counted)).records : rows };
      };
      const written = await (partitioned ? writePartitions(partitioned, bound.plan, folder) : writeWhole());
      for (const miss of possibleNearMisses) await refuseNearMisses(db, part, miss, bound);
      const skipped = await countSkipped(db, part, bound);
      const rejects = await inputRejects(bound);
      return {
        ...written,
        skipped,
        rejects: rejects.length > 0 ? await copy(unionOf(rejects), REJECTS_FILE) : 0,
      };
    });
    return { ...entry, shape, delta: bound.inputs.get(part.input)?.delta };
  });
}

async function buildView(engine: Engine, view: View, earlier: StepOutput[]): Promise<InputRows> {
  const parts = await allEnded(view.parts.map((part) => buildPart(engine, part, earlier)));
  const shapes = parts.map(({ shape }) => shape);
  return viewRows(uniteShapes(view.id, shapes, await unitedTypes(engine, view, shapes)), parts);
}
