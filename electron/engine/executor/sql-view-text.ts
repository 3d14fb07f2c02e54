import { ProblemError } from "../../../shared/model/problem.ts";
import type { Source, View } from "../../../shared/model/project.ts";
import { EMPTY_MARKS, isDate, strictFormat } from "../../inputs/sources/format.ts";
import { matches } from "../../inputs/sources/numbers.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { InvalidSqlError } from "../compiler/expression/syntax.ts";
import type { Answer, SourceQuestion } from "../compiler/questions.ts";
import type { ColumnShape } from "../compiler/relation.ts";
import { POINT_GROUPS, type TextSettings } from "../compiler/sql-view/guard-casts.ts";
import type { SortType } from "../compiler/sql-view/order-numbers.ts";
import type { Engine } from "./engine.ts";
import { cachedQueries } from "./query-cache.ts";
import { findOrder } from "./row-answers.ts";
import { describeColumns } from "./sql-statement.ts";

export const CAST_FIRST =
  "Cast the column under 'inputs', as in columns: { dose: dose::double }, where its file's settings apply.";

const LOCAL_TIME = "(?i)\\d:.*|.*m";
export const DAY_OR_MONTH_FIRST =
  "(\\d\\d?[./ -] ?(\\d\\d?|\\pL{3,9})[./ -] ?|\\d\\d?\\pL{3}|\\pL{3,9}[ -]+\\d\\d?,?[ -])\\d\\d(\\d\\d)?([ T:,].*)?";
export const YEAR_FIRST = "\\d{4}[-/.]\\d\\d?[-/.]\\d.*";
/** A month, day or hour of one digit, or a clock of twelve hours. */
const UNPADDED = "\\d{4}[-/.](\\d[-/.]\\d.*|\\d\\d[-/.](\\d([ T].*)?|\\d\\d[ T](\\d:.*|.*[APap][Mm])))";
const OFFSET = ":\\d\\d(?:\\.\\d+)? ?(Z|[+-]\\d[\\d:]*)$";

/** Whether a text column has both 2,5 and 1.250. The SQL may keep only the second, which then looks plain. */
async function showsDecimalCommas({ context }: Engine, rows: string): Promise<boolean> {
  const texts = [...(await describeColumns(context.db, rows))].filter(([, type]) => type === "VARCHAR");
  const tests = texts.map(([name]) => {
    const has = (mark: string, pattern: string): string =>
      `bool_or(CASE WHEN contains(${identifier(name)}, '${mark}') THEN ${matches(identifier(name), `[<>= ]*${pattern}`)} END)`;
    return `(${has(",", "-?[\\d.]+,(\\d\\d?|\\d{4,})")} AND ${has(".", POINT_GROUPS)})`;
  });
  if (tests.length === 0) return false;
  const query = `SELECT (${tests.join(" OR ")}) IS TRUE AS shows FROM (${rows})`;
  return (await cachedQueries(context, [query], false, () => context.db.one<{ shows: boolean }>(query))).facts
    .shows;
}

/** `inputs` are the queries of the rows that the SQL reads. */
export async function textSettings(engine: Engine, view: View, inputs: string[]): Promise<TextSettings> {
  const { sources } = engine.resolver.dependenciesOf(view.parts);
  const loaded = await allEnded(sources.map((source) => engine.sources.load(source)));
  const settings = loaded
    .flatMap(({ fileSettings }) => Object.values(fileSettings))
    .flatMap((file) => [file, ...Object.values(file.columns ?? {})].map((own) => ({ ...file, ...own })));
  const isUndeclared = settings.some(({ decimal }) => !decimal);
  return {
    decimalComma:
      settings.some(({ decimal, delimiter }) => (decimal ? decimal === "comma" : delimiter === ";")) ||
      (isUndeclared &&
        (await allEnded(inputs.map((rows) => showsDecimalCommas(engine, rows)))).includes(true)),
    dateOrders: [...new Set(settings.flatMap(({ dateOrder }) => dateOrder ?? []))],
    timeZone: engine.context.timeZone,
  };
}

/** SQL sorts numbers as doubles, so a column is refused if two of its numbers would be one double. */
async function refuseLostDigits({ context }: Engine, values: string, column: string): Promise<void> {
  const query = `SELECT min(value) AS one, max(value) AS other FROM (${values}) GROUP BY TRY_CAST(value AS DOUBLE)
    HAVING count(DISTINCT TRY_CAST(value AS DECIMAL(38, 18))) > 1 ORDER BY ALL LIMIT 1`;
  const { facts } = await cachedQueries(context, [query], false, () =>
    context.db.all<{ one: string; other: string }>(query),
  );
  if (!facts[0]) return;
  throw new ProblemError({
    code: "ambiguous_order",
    message: `The numbers of '${column}' are too long to sort as they are: ${facts[0].one} would be equal to ${facts[0].other}.`,
    remedy: "Cast the column, as to decimal(38, 9).",
  });
}

/** What a column of text in some rows is sorted as. Dates and times that SQL cannot read are refused. */
export async function sortType(engine: Engine, rows: string, column: string): ReturnType<SortType> {
  const { context } = engine;
  const sql = `SELECT ${identifier(column)} AS value FROM (${rows})`;
  const holds = await findOrder({ engine, sql, guarded: true }, { rows, label: column, marks: EMPTY_MARKS });
  if (holds === "long numbers") await refuseLostDigits(engine, sql, column);
  if (holds === "integers") return "HUGEINT";
  if (holds === "numbers" || holds === "long numbers") return "DOUBLE";
  const misordered = matches("value", holds === "times" ? LOCAL_TIME : `${DAY_OR_MONTH_FIRST}|${UNPADDED}`);
  const mostlyDates = `avg((${misordered} OR ${matches("value", YEAR_FIRST)})::INTEGER) > 0.5`;
  // Times with one offset are in order as they stand, and SQL may not cast them.
  const offset = `nullif(regexp_extract(value, ${literal(OFFSET)}, 1), '')`;
  const odd = `coalesce(min(value) FILTER (${misordered}), if(min(${offset}) <> max(${offset}), arg_max(value, ${offset}), NULL))`;
  const query = `SELECT if(${holds === "times" || mostlyDates}, ${odd}, NULL) AS odd,
    ${mostlyDates} AS dates, count(${offset}) > 0 AS zoned,
    bool_and(value[5] = '-') AND count(DISTINCT nullif(value[11], '')) < 2 AS alike
    FROM (SELECT DISTINCT value FROM (${sql}) WHERE value NOT IN (${EMPTY_MARKS.map(literal)}))`;
  const { facts } = await cachedQueries(context, [query], false, () =>
    context.db.one<{ odd: string | null; dates: boolean | null; zoned: boolean; alike: boolean }>(query),
  );
  if (facts.odd === null) {
    if (holds === "dates") return "TIMESTAMP";
    if (!facts.dates || facts.zoned) return null;
    return facts.alike ? "ISO" : "TIMESTAMP";
  }
  throw new InvalidSqlError(
    `SQL would sort '${column}' by the alphabet, but it holds '${facts.odd}'. Cast it under 'inputs'.`,
  );
}

/** An aggregate that gives a text column's name if it holds a number such as 1.250, and else null. */
export const nameIfAmbiguous = (name: string): string =>
  `if(bool_or(regexp_matches(${identifier(name)}, ${literal(`(^|[^\\d.])${POINT_GROUPS}($|\\D)`)})), ${literal(name)}, NULL)`;

/** The origin of such a column. A source with no files stands for the view, so that the compiler asks about it. */
export function ambiguousOrigin(view: View, column: string): ColumnShape["origin"] {
  const source = { name: view.id, patterns: [], settings: {} };
  return { columns: [{ source, column, cuts: [] }], varies: false, partial: false, elsewhere: false };
}

export const standsForSqlView = ({ patterns }: Source): boolean => patterns.length === 0;

/** The refusal to read as a number some text that has come through SQL from a file with decimal commas. */
const ambiguousNumbers = (view: string, column: string): ProblemError =>
  new ProblemError({
    code: "ambiguous_spelling",
    message: `The view ${view} gives '${column}' as text from a file with decimal commas, so a value such as 1.234 is ambiguous.`,
    remedy: CAST_FIRST,
  });

/** Answers for a column with an `ambiguousOrigin`. It has no file to inspect, and may not be read as a number. */
export function answerForSqlView(
  { context }: Engine,
  question: SourceQuestion,
): Answer<SourceQuestion["kind"]> {
  switch (question.kind) {
    case "format":
      if (!isDate(question.as)) throw ambiguousNumbers(question.source.name, question.column);
      return { "": strictFormat(context.timeZone) };
    case "century":
      throw ambiguousNumbers(question.source.name, question.column);
    case "keyForms":
      return { rounded: false, padded: true };
    case "emptyMarks":
    case "holds":
      return null;
  }
}
