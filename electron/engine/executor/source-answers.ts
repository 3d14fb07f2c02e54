// Answers to the compiler's questions about a source's column. Each is decided from all of the column's values.
import { ProblemError } from "../../../shared/model/problem.ts";
import { EMPTY_MARKS, hasValue } from "../../inputs/sources/format.ts";
import { inferFormats } from "../../inputs/sources/format-inference.ts";
import { isRounded } from "../../inputs/sources/key-text.ts";
import type { LoadedSource } from "../../inputs/sources/loaded-source.ts";
import { failedToBind, failedToParse } from "../../platform/duckdb-errors.ts";
import { identifier } from "../../platform/sql.ts";
import type { Answer, Asks, SourceColumn, SourceQuestion } from "../compiler/questions.ts";
import { CUT_TEXT } from "../compiler/text-origin.ts";
import type { Engine } from "./engine.ts";
import { cachedQueries } from "./query-cache.ts";
import { answerForSqlView, standsForSqlView } from "./sql-view-text.ts";

async function loadColumn(
  { sources }: Engine,
  { source, column }: Pick<SourceColumn, "source" | "column">,
): Promise<LoadedSource> {
  const loaded = await sources.load(source, [column]);
  return { ...loaded, sql: loaded.only?.(column) ?? loaded.sql };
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
  const whole = () => inferFormats(engine.context, { ...column, key: loaded.key, sql: loaded.sql }, as);
  if (cuts.length === 0) return whole();
  const sql = cutValues(loaded.sql, identifier(name), cuts);
  return inferFormats(
    engine.context,
    { ...column, key: `${loaded.key} ${cuts}`, sql, uses: "_uses" },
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
const mostly = (start: string): string =>
  `avg(regexp_matches(value, '^(${start})')::INTEGER) FILTER (NOT marked) > 0.5`;

/** Aggregates over a column's filled cells. `marked` is true for those such as NA. */
const HELD: Record<Asks<"holds">["what"], string> = {
  marks: "coalesce(bool_or(marked), false)",
  offsets: "coalesce(bool_or(regexp_matches(value, ':\\d\\d(\\.\\d+)? ?[-+][0:]*[1-9]')), false)",
  dates: mostly(DATE_LIKE),
  years: mostly("(.*\\D)?(19|2[0-2])\\d\\d(\\D|$)"),
  values: mostly(`${NUMBER_LIKE}|${DATE_LIKE}`),
};

async function findHeld(engine: Engine, asks: Asks<"holds">): Promise<Answer<"holds">> {
  const { context } = engine;
  const { sql, key } = await loadColumn(engine, asks);
  const emptyMarks = [
    ...new Set(Object.values((await findEmptyMarks(engine, asks)) ?? [EMPTY_MARKS]).flat()),
  ];
  const query = `SELECT ${HELD[asks.what]} AS answer FROM (SELECT value, NOT ${hasValue({ emptyMarks }, "value")} AS marked
    FROM (SELECT ${identifier(asks.column)} AS value FROM ${sql}) WHERE value IS NOT NULL)`;
  const ask = () => context.db.one<{ answer: boolean | null }>(query);
  return (await cachedQueries(context, [key, query], false, ask)).facts.answer;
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

async function findKeyForms(engine: Engine, { source, column }: SourceColumn): Promise<Answer<"keyForms">> {
  const { context } = engine;
  const { sql, key } = await loadColumn(engine, { source, column });
  const value = identifier(column);
  // The cheap test spares nearly every value the patterns.
  const query = `SELECT coalesce(bool_or(${isRounded(value)}), false) AS rounded,
      coalesce(bool_or(regexp_full_match(${value}, '0\\w.*|\\d+[.,]0+')), false) AS padded
    FROM ${sql} WHERE (strlen(${value}) < 30 AND (prefix(${value}, '0') OR contains(${value}, '+')
      OR suffix(${value}, '0') AND (contains(${value}, '.') OR contains(${value}, ','))))`;
  return (await cachedQueries(context, [key, query], false, () => context.db.one<Answer<"keyForms">>(query)))
    .facts;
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
