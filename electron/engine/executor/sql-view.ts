// Makes a view that is one SQL SELECT. Its inputs are made first, each like a view of one part.
import { join } from "node:path";
import type { Expression, Selection, View } from "../../../shared/model/project.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { failedOnQuery, failedToParse } from "../../platform/duckdb-errors.ts";
import { faultAt, isUnexplained } from "../../platform/problems.ts";
import { identifier, literal, parquet } from "../../platform/sql.ts";
import { copyAsParquet } from "../../state/store/store.ts";
import { InvalidSqlError } from "../compiler/expression/syntax.ts";
import { type ColumnShape, sideColumn, WHOLE_ROW } from "../compiler/relation.ts";
import { ColumnSources, type InputColumn } from "../compiler/sql-view/column-sources.ts";
import { confine } from "../compiler/sql-view/confine.ts";
import { refuseImplicitCasts, UNREADABLE } from "../compiler/sql-view/guard-casts.ts";
import { type InputHeader, inputColumns } from "../compiler/sql-view/input-columns.ts";
import { equalitiesIn, keyColumns } from "../compiler/sql-view/key-columns.ts";
import { orderNumbers } from "../compiler/sql-view/order-numbers.ts";
import type { Engine } from "./engine.ts";
import { type InputRows, withoutRows } from "./input-rows.ts";
import { cachedQueries } from "./query-cache.ts";
import { rejectsOf, unionOf } from "./rejects.ts";
import { refuseUnlikeDates, type TextColumn } from "./sql-dates.ts";
import { refuseChangedKeys } from "./sql-keys.ts";
import { boundPlan, describeColumns, parseStatement, printStatement } from "./sql-statement.ts";
import { ambiguousOrigin, CAST_FIRST, nameIfAmbiguous, sortType, textSettings } from "./sql-view-text.ts";
import { REJECTS_FILE, ROWS_FILE, uniteShapes, viewRows } from "./view-rows.ts";

/** How views.ts makes what a SQL view reads. */
export type InputMaker = {
  /** The shape of a part's own input. */
  header(part: Selection): Promise<InputRows>;
  schemaOnly(part: Selection): Promise<InputRows>;
  /** Absent when only the view's schema is wanted. */
  rows?(part: Selection): Promise<InputRows>;
};

const nameOf = ({ sqlInput }: Selection): string => sqlInput?.name ?? "";

async function headerOf(part: Selection, maker: InputMaker): Promise<InputHeader> {
  const raw = (await maker.header(part)).relation;
  const { relation } = await maker.schemaOnly(part);
  const own = [...part.columns.map(({ name }) => name), part.unpivot?.name, part.unpivot?.value];
  const open = raw.absent && part.input.kind === "source" && !part.groupBy;
  const isReal = (name: string): boolean => !open || own.includes(name) || Boolean(raw.given?.includes(name));
  const inFileOrder = new Set([...raw.columns.keys(), ...relation.columns.keys()]);
  const columns = [...inFileOrder].filter((name) => relation.columns.has(name) && isReal(name));
  return { columns, open, asked: part.sqlInput?.asked ?? [] };
}

/** An input's rows without those that have a problem, and the rejects that those become. */
function usableRows({ relation, sql, rejects }: InputRows, columns: string[], schemaOnly: boolean) {
  const faulty = relation.faulty.filter((name) => name === WHOLE_ROW || columns.includes(name));
  const problems = faulty.map((name) => sideColumn("problem", name));
  const rows = (schemaOnly ? withoutRows(relation, false).sql : sql)(
    new Set([...columns.map(identifier), ...problems]),
  );
  const selected = columns.length > 0 ? columns.map(identifier) : ["true AS _present"];
  if (schemaOnly || problems.length === 0) return { select: `SELECT ${selected} FROM ${rows}`, rejects };
  const problem = `coalesce(${problems})`;
  const rejected = `(SELECT _file, _row, min(${problem}) AS _problem FROM ${rows} WHERE ${problem} IS NOT NULL GROUP BY ALL)`;
  return {
    select: `SELECT ${selected} FROM ${rows} WHERE ${problem} IS NULL`,
    rejects: [...rejects, rejectsOf(rejected, relation.grouped)],
  };
}

/** The statement with its inputs in place, and the columns that it gives. */
async function bind(engine: Engine, view: View, query: Expression, maker: InputMaker) {
  const { db, timeZone } = engine.context;
  const statement = await parseStatement(db, query.text);
  const references = confine(statement, view.parts.map(nameOf), Object.keys(query.macros ?? {}));
  const headers = await allEnded(
    view.parts.map(async (part) => [nameOf(part), await headerOf(part, maker)] as const),
  );
  const shown = inputColumns(statement, references, new Map(headers));
  const inputs = await allEnded(
    view.parts.map(async (part) => {
      const { columns = [], whole = false } = shown.get(nameOf(part)) ?? {};
      const behind = engine.resolver.dependenciesOf([{ ...part, joins: [] }]).views;
      if (
        whole &&
        behind.some(({ parts }) => parts.some(({ passThrough, sqlInput }) => passThrough && !sqlInput))
      )
        throw new InvalidSqlError(
          `${nameOf(part)} reads a view with 'pass_through', so name its columns rather than taking all.`,
        );
      const asked = [...columns].filter((name) => !name.startsWith("_"));
      const rows = await (maker.rows ?? maker.schemaOnly)({
        ...part,
        passThrough: part.passThrough && { asked },
      });
      const empty = usableRows(rows, [...columns], true).select;
      return {
        name: nameOf(part),
        empty,
        relation: rows.relation,
        ...usableRows(rows, [...columns], !maker.rows),
      };
    }),
  );
  const names = new Set([...shown.values()].flatMap(({ columns }) => [...columns]));
  const settings = maker.rows
    ? await textSettings(
        engine,
        view,
        inputs.map(({ select }) => select),
      )
    : { decimalComma: false, dateOrders: [], timeZone };
  const print = async (width: number, rows: "select" | "empty"): Promise<string> => {
    const ctes = inputs.map((input) => `${identifier(input.name)} AS NOT MATERIALIZED (${input[rows]})`);
    return `WITH ${ctes} FROM (${await printStatement(engine, statement, { width, columns: names, settings })})`;
  };
  const schemaSql = await print(1, "empty");
  const columns = await describeColumns(db, schemaSql);
  refuseImplicitCasts(await boundPlan(db, schemaSql), settings);
  if (maker.rows) {
    const held = [...references].map(
      (ref) => [ref, shown.get(`${ref.table_name}`.toLowerCase())?.columns ?? new Set<string>()] as const,
    );
    const sources = new ColumnSources(statement, new Map(held));
    const textOf = ({ input, column }: InputColumn): TextColumn | null => {
      const { select, relation } = inputs.find(({ name }) => name === input) as (typeof inputs)[number];
      const { type, alphabetical, origin } = relation.columns.get(column) ?? {};
      const severalFiles = relation.files.length > 1 || Boolean(origin?.varies);
      return type === "VARCHAR" && !alphabetical ? { rows: select, severalFiles } : null;
    };
    const equalities = equalitiesIn(statement, sources, [...names]);
    await refuseChangedKeys(engine.context, query.at, keyColumns(equalities), (key) => textOf(key)?.rows);
    await refuseUnlikeDates(engine.context, query.at, equalities, textOf);
    await orderNumbers(statement, sources, async (column) => {
      const text = textOf(column);
      return text && sortType(engine, text.rows, column.column);
    });
  }
  return {
    sql: await print(columns.size, "select"),
    columns,
    settings,
    rejects: inputs.flatMap(({ rejects }) => rejects),
  };
}

async function make(engine: Engine, view: View, query: Expression, maker: InputMaker): Promise<InputRows> {
  const { db } = engine.context;
  const { sql, columns, settings, rejects } = await bind(engine, view, query, maker);
  const types = new Map([...columns].filter(([name]) => !name.startsWith("_")));
  const shapeWith = (files: string[], ambiguousColumns: string[]) => ({
    columns: [...types].map(([name, type]): [string, ColumnShape] => [
      name,
      { type, ...(ambiguousColumns.includes(name) && { origin: ambiguousOrigin(view, name) }) },
    ]),
    faulty: [],
    fansOut: false,
    absent: false,
    grouped: false,
    files,
  });
  if (!maker.rows) return withoutRows(uniteShapes(view.id, [shapeWith([], [])], types), true);

  const isPlaced =
    columns.has("_file") && columns.has("_row") ? "_file IS NOT NULL AND _row IS NOT NULL" : "";
  const place = (name: string, type: string, otherwise: string): string =>
    `${isPlaced ? `if(${isPlaced}, ${name}::${type}, ${otherwise})` : otherwise} AS ${name}`;
  const selected = [
    place("_file", "VARCHAR", literal(`view ${view.id}`)),
    place("_row", "BIGINT", "row_number() OVER ()"),
    ...[...types].map(([name, type]) => `${identifier(name)}::${type} AS ${identifier(name)}`),
  ];
  const select = `SELECT ${selected} FROM (${sql})`;
  const texts = settings.decimalComma
    ? [...types.keys()].filter((name) => types.get(name) === "VARCHAR")
    : [];
  const ambiguityTests = texts.map(nameIfAmbiguous);
  const entry = await cachedQueries(
    engine.context,
    [select, rejects, ambiguityTests],
    false,
    async (folder) => {
      const copy = (rows: string, name: string): Promise<number> =>
        engine.heavy(() => db.run(copyAsParquet(rows, join(folder, name))));
      const rows = await copy(select, ROWS_FILE);
      const found = await db.one<{ files: string[]; ambiguous: string[] }>(`
      SELECT coalesce(list(DISTINCT _file ORDER BY _file), []) AS files, [${ambiguityTests}]::VARCHAR[] AS ambiguous
      FROM ${parquet(join(folder, ROWS_FILE))}`);
      return {
        ...found,
        rows,
        records: rows,
        rejects: rejects.length > 0 ? await copy(unionOf(rejects), REJECTS_FILE) : 0,
      };
    },
  );
  const shape = shapeWith(entry.facts.files, entry.facts.ambiguous);
  return viewRows(uniteShapes(view.id, [shape], types), [{ ...entry, shape }]);
}

export async function sqlViewRows(
  engine: Engine,
  view: View,
  query: Expression,
  maker: InputMaker,
): Promise<InputRows> {
  try {
    return await make(engine, view, query, maker);
  } catch (error) {
    if (error instanceof InvalidSqlError) throw faultAt(query.at, "invalid_sql", error.message);
    if (!isUnexplained(error) || !(failedToParse(error) || failedOnQuery(error))) throw error;
    const [line = ""] = error.message.split("\n");
    const value = line.split(UNREADABLE)[1]?.replace(/' to BOOL.*/, "");
    if (value === undefined)
      throw faultAt(
        query.at,
        "invalid_sql",
        `DuckDB could not run this: ${line}`,
        /VARCHAR|string/.test(line) ? CAST_FIRST : undefined,
      );
    throw faultAt(
      query.at,
      "ambiguous_spelling",
      `SQL would not read '${value}' as its file writes it.`,
      CAST_FIRST,
    );
  }
}
