// Answers to the compiler's questions about a source's column. Each is decided from all of the column's values.
import { ProblemError } from "../../../shared/model/problem.ts";
import { EMPTY_MARKS } from "../../inputs/sources/format.ts";
import { inferFormats } from "../../inputs/sources/format-inference.ts";
import { isRounded } from "../../inputs/sources/key-text.ts";
import type { LoadedSource } from "../../inputs/sources/loaded-source.ts";
import { isOneOf } from "../../inputs/sources/readers/stored-rows.ts";
import {
  type Aggregation,
  type Aggregator,
  aggregationSql,
  aggregatorOver,
} from "../../platform/aggregation.ts";
import { failedToBind, failedToParse } from "../../platform/duckdb-errors.ts";
import { identifier } from "../../platform/sql.ts";
import type { Answer, Asks, SourceColumn, SourceQuestion } from "../compiler/questions.ts";
import { CUT_TEXT } from "../compiler/text-origin.ts";
import type { Engine } from "./engine.ts";
import { aggregatorInTasks, rangesOfColumn } from "./partitioned/aggregate.ts";
import { cachedQueries } from "./query-cache.ts";
import { answerForSqlView, standsForSqlView } from "./sql-view-text.ts";

/** In a run with partitions, tasks aggregate a large column. */
async function loadColumn(
  { sources, context, options: { partitions } }: Engine,
  { source, column }: Pick<SourceColumn, "source" | "column">,
): Promise<LoadedSource & { aggregate: Aggregator }> {
  const loaded = await sources.load(source, [column]);
  const sql = loaded.only?.(column) ?? loaded.sql;
  const ranges = partitions ? rangesOfColumn(loaded, column, partitions.fileSize(loaded.rows)) : [];
  const aggregate =
    partitions && ranges.length > 1
      ? aggregatorInTasks(context, partitions, ranges)
      : aggregatorOver(context.db, sql);
  return { ...loaded, sql, aggregate };
}

/** The one row of an aggregation of a column. */
async function summarize<Row>(engine: Engine, column: SourceColumn, aggregation: Aggregation): Promise<Row> {
  const { key, aggregate } = await loadColumn(engine, column);
  const queries = [key, aggregationSql(aggregation, "rows")];
  return (await cachedQueries(engine.context, queries, false, () => aggregate<Row>(aggregation)))
    .facts[0] as Row;
}

/** The text that `cuts` make of each distinct value. Where they leave none, the whole value still shows the column's format. */
function cutValues(rows: string, column: string, cuts: string[]): string {
  const cut = cuts.reduce(
    (inner, sql) => `(SELECT _file, _whole, _uses, TRY(${sql}) AS ${CUT_TEXT} FROM ${inner})`,
    `(SELECT _file, ${column} AS _whole, ${column} AS ${CUT_TEXT}, count(*) AS _uses FROM ${rows} GROUP BY ALL)`,
  );
  return `(SELECT _file, _uses, coalesce(nullif(trim(${CUT_TEXT}::VARCHAR), ''), _whole) AS ${column} FROM ${cut})`;
}

async function findFormats(engine: Engine, asks: Asks<"format">): Promise<Answer<"format">> {
  const { source, column: name, cuts, as } = asks;
  const loaded = await loadColumn(engine, asks);
  const column = { label: source.name, name, settings: loaded.fileSettings };
  const whole = () => inferFormats(engine.context, { ...loaded, ...column }, as);
  if (cuts.length === 0) return whole();
  const cut = (rows: string): string => cutValues(rows, identifier(name), cuts);
  const aggregate: Aggregator = ({ partial, final }) =>
    loaded.aggregate({ partial: (rows) => partial(cut(rows)), final });
  return inferFormats(
    engine.context,
    { ...column, key: `${loaded.key} ${cuts}`, sql: cut(loaded.sql), aggregate, uses: "_uses" },
    as,
  ).catch((error: Error) => {
    // A piece of a lambda, for one, means nothing outside its expression.
    if (failedToParse(error) || failedToBind(error)) return whole();
    throw error;
  });
}

async function findEmptyMarks(
  engine: Engine,
  { source, column }: SourceColumn,
): Promise<Answer<"emptyMarks">> {
  const settings = Object.entries((await engine.sources.load(source, [column])).fileSettings);
  if (settings.every(([, { nulls }]) => !nulls)) return null;
  return Object.fromEntries(settings.map(([file, { nulls = EMPTY_MARKS }]) => [file, nulls]));
}

const NUMBER_LIKE = "[-+<>=≤≥ ]*[.,]?\\d";
/** DuckDB takes 10 ms to compile a repeated `\pL`, so all that is not ASCII counts as a letter. */
const LETTER = "[A-Za-z\\x{80}-\\x{10FFFF}]";
const DATE_LIKE = `\\d{1,4}[-/. ]\\w{1,9}[-/. ]\\d{2,4}|${LETTER}{3,9}\\.? \\d\\d?,? \\d{4}`;
const any = (test: string): Aggregation => ({
  partial: (cells) => `SELECT count(*) > 0 AS found FROM ${cells} WHERE ${test}`,
  final: (partials) => `SELECT coalesce(bool_or(found), false) AS answer FROM ${partials}`,
});
/** Its answer is null for a column with no values. */
const mostly = (start: string): Aggregation => ({
  partial: (cells) =>
    `SELECT count(*) FILTER (regexp_matches(value, '^(${start})')) AS found, count(*) AS cells FROM ${cells} WHERE NOT marked`,
  final: (partials) => `SELECT 2 * sum(found) > nullif(sum(cells), 0) AS answer FROM ${partials}`,
});

/** Aggregations of a column's filled cells. `marked` is true for those such as NA. */
const HELD: Record<Asks<"holds">["what"], Aggregation> = {
  marks: any("marked"),
  offsets: any("regexp_matches(value, ':\\d\\d(\\.\\d+)? ?[-+][0:]*[1-9]')"),
  dates: mostly(DATE_LIKE),
  years: mostly("(.*\\D)?(19|2[0-2])\\d\\d(\\D|$)"),
  values: mostly(`${NUMBER_LIKE}|${DATE_LIKE}`),
};

async function findHeld(engine: Engine, asks: Asks<"holds">): Promise<Answer<"holds">> {
  const emptyMarks = [
    ...new Set(Object.values((await findEmptyMarks(engine, asks)) ?? [EMPTY_MARKS]).flat()),
  ];
  const cells = (rows: string): string => `(SELECT value, ${isOneOf("value", emptyMarks)} AS marked
    FROM (SELECT ${identifier(asks.column)} AS value FROM ${rows}) WHERE value IS NOT NULL)`;
  const { partial, final } = HELD[asks.what];
  const held = { partial: (rows: string) => partial(cells(rows)), final };
  return (await summarize<{ answer: boolean | null }>(engine, asks, held)).answer;
}

async function findCenturies(engine: Engine, { source, column }: SourceColumn): Promise<Answer<"century">> {
  const { fileSettings } = await engine.sources.load(source, [column]);
  const years = Object.entries(fileSettings).map(([file, settings]) => {
    const year = settings.columns?.[column]?.firstYear ?? settings.firstYear;
    if (year !== undefined) return [file, year];
    throw new ProblemError({
      code: "ambiguous_spelling",
      message: `${file}, column '${column}' is ambiguous: a year of two digits, as %y reads, does not show its century.`,
      remedy: `Set \`two_digit_years_from\`, such as 1930 for the years 1930 to 2029, for ${file} under \`sources:\` in warren.yaml.`,
      file,
      column,
    });
  });
  return Object.fromEntries(years);
}

function findKeyForms(engine: Engine, asks: SourceColumn): Promise<Answer<"keyForms">> {
  const value = identifier(asks.column);
  return summarize(engine, asks, {
    // The cheap test spares nearly every value the patterns.
    partial: (rows) => `SELECT bool_or(${isRounded(value)}) AS rounded,
        bool_or(regexp_full_match(${value}, '0\\w.*|\\d+[.,]0+')) AS padded
      FROM ${rows} WHERE (strlen(${value}) < 30 AND (prefix(${value}, '0') OR contains(${value}, '+')
        OR suffix(${value}, '0') AND (contains(${value}, '.') OR contains(${value}, ','))))`,
    final: (partials) =>
      `SELECT coalesce(bool_or(rounded), false) AS rounded, coalesce(bool_or(padded), false) AS padded FROM ${partials}`,
  });
}

export async function answerForSource(
  engine: Engine,
  question: SourceQuestion,
): Promise<Answer<SourceQuestion["kind"]>> {
  if (standsForSqlView(question.source)) return answerForSqlView(engine, question);
  switch (question.kind) {
    case "format":
      return findFormats(engine, question);
    case "emptyMarks":
      return findEmptyMarks(engine, question);
    case "holds":
      return findHeld(engine, question);
    case "century":
      return findCenturies(engine, question);
    case "keyForms":
      return findKeyForms(engine, question);
  }
}
