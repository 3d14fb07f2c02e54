// Answers to the compiler's questions about the rows at some node of a plan.
import { join as joinPath } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { COMPACT_TIME } from "../../inputs/sources/dates.ts";
import { hasValue } from "../../inputs/sources/format.ts";
import { isNumber, matches } from "../../inputs/sources/numbers.ts";
import { readCodeMap } from "../../inputs/vocabulary/code-map.ts";
import { resolveCodes } from "../../inputs/vocabulary/resolve.ts";
import {
  type Aggregation,
  type Aggregator,
  aggregationSql,
  aggregatorOver,
} from "../../platform/aggregation.ts";
import { parquet } from "../../platform/sql.ts";
import { copyAsParquet } from "../../state/store/store.ts";
import type { Answer, Asks } from "../compiler/questions.ts";
import type { Engine } from "./engine.ts";
import { cachedQueries } from "./query-cache.ts";

/** `sql` is the query of the question's rows. Unguarded, it may fail on a value. */
export type Asked = {
  engine: Engine;
  sql: string;
  guarded: boolean;
  /** Aggregates the rows partition by partition, if that is worth it and keeps rows with equal `keys` together. */
  inTasks?(keys?: string[]): Promise<Aggregator | undefined>;
};

/** With this share of numbers, a column is more likely numbers with a few notes than text. */
const MOSTLY = 0.9;
/** With more rows to a key than this, searching a range is quicker than testing each row. */
const MANY = 200;
const TIME_OF_DAY = "(?i)([01]?\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d+)?)?( ?[ap]m)?";
/** A double may not hold all its digits. */
const LONG_NUMBER = "-?[\\d.,]{16,}";
const DATE_LIKE = "\\w+[-/. ]+\\w+[-/., ]+\\d\\d.*";
const CAST_IT =
  "Cast it: try_cast(… as double) orders the numbers and leaves the rest empty, and ::varchar orders by the alphabet.";
const FILE = "concepts.parquet";

/** The one row of an aggregation. Its partial results are right only if they have all the rows that share some `keys`. */
async function cachedRow<Row>(
  { engine: { context }, sql, guarded, inTasks }: Asked,
  aggregation: Aggregation,
  keys?: string[],
): Promise<Row> {
  const rows = `(${sql})`;
  const { facts } = await cachedQueries(context, [aggregationSql(aggregation, rows)], !guarded, async () =>
    ((await inTasks?.(keys)) ?? aggregatorOver(context.db, rows))<Row>(aggregation),
  );
  return facts[0] as Row;
}

export async function findOrder(asked: Asked, { label, marks }: Asks<"order">): Promise<Answer<"order">> {
  const uses = (condition: string): string => `coalesce(sum(uses) FILTER (${condition}), 0)::BIGINT`;
  const fits = (pattern: string): string => uses(`NOT empty AND ${matches("value", pattern)}`);
  type Counts = Record<
    "all" | "empty" | "numbers" | "integers" | "long" | "times" | "dates" | "compact" | "lengths",
    number
  > & {
    odd: string;
  };
  const partial = (rows: string): string =>
    `SELECT value, count(*) AS uses FROM (SELECT trim(value) AS value FROM ${rows}) WHERE value <> '' GROUP BY value`;
  const final = (values: string): string =>
    `SELECT ${uses("NOT empty")} AS "all", ${uses("empty")} AS empty, ${uses("number AND NOT empty")} AS numbers, ${fits("-?\\d{1,38}")} AS integers,
       ${fits(LONG_NUMBER)} AS long, ${fits(TIME_OF_DAY)} AS times, ${fits(DATE_LIKE)} AS dates, ${fits(COMPACT_TIME)} AS compact,
       count(DISTINCT strlen(value)) FILTER (NOT empty) AS lengths, min(value) FILTER (NOT number AND NOT empty) AS odd
     FROM (SELECT value, uses, NOT ${hasValue({ emptyMarks: marks }, "value")} AS empty, ${isNumber("value", "point")} OR ${isNumber("value", "comma")} AS number
       FROM ${values})`;
  const counts = await cachedRow<Counts>(asked, { partial, final });
  const { all, empty, numbers, integers, long, times, dates, compact, lengths, odd } = counts;
  if (all > 0 && times === all) return "times";
  if (compact > 0 && compact + dates === all && lengths > 1) return "dates";
  if (numbers === 0 || numbers < MOSTLY * all) return empty > 0 && dates > all / 2 ? "dates" : "text";
  if (numbers === all) return integers === all ? "integers" : long > 0 ? "long numbers" : "numbers";
  throw new ProblemError({
    code: "ambiguous_order",
    message: `The order of '${label}' is ambiguous: ${numbers} of its ${all} values are numbers, but '${odd}' is not.`,
    remedy: CAST_IT,
  });
}

export async function checkComparison(asked: Asked, { label }: Asks<"comparison">): Promise<null> {
  const [a, b] = ["one", "other"].map((text) => `TRY_CAST(replace(${text}, ',', '.') AS DOUBLE)`);
  const partial = (rows: string): string =>
    `SELECT min(greatest(one, other) || ' after ' || least(one, other)) AS pair FROM ${rows}
     WHERE isfinite(${a} - ${b}) AND ${a} <> ${b} AND (${a} < ${b}) <> (one < other)`;
  const final = (pairs: string): string => `SELECT min(pair) AS pair FROM ${pairs}`;
  const { pair } = await cachedRow<{ pair: string | null }>(asked, { partial, final });
  if (pair === null) return null;
  throw new ProblemError({
    code: "ambiguous_order",
    message: `The order of '${label}' is ambiguous: they hold both text and numbers, and the alphabet puts ${pair}.`,
    remedy: CAST_IT,
  });
}

export async function findRepeatedKeys(
  asked: Asked,
  { keys, tellsMany }: Asks<"keys">,
): Promise<Answer<"keys">> {
  // Different hashes prove different keys. Equal ones only cost a sort that was not needed.
  const partial = (rows: string): string => {
    const hashes = `(SELECT hash(${["_one", ...keys]}) AS key FROM ${rows})`;
    return tellsMany
      ? `SELECT coalesce(max(uses), 1) AS most FROM (SELECT count(*) AS uses FROM ${hashes} GROUP BY key)`
      : `SELECT if(count(*) > count(DISTINCT key), 2, 1) AS most FROM ${hashes}`;
  };
  const final = (partials: string): string => `SELECT max(most) AS most FROM ${partials}`;
  const found = await cachedRow<{ most: number }>(asked, { partial, final }, keys);
  return found.most > MANY ? "many" : found.most > 1 ? "few" : "none";
}

/** The different domains in a table of concepts. */
const DOMAINS = "coalesce(list(DISTINCT domain ORDER BY domain) FILTER (domain IS NOT NULL), [])";

export async function findDomains({
  engine,
  sql,
  guarded,
}: Asked): Promise<{ table: string; answer: Answer<"domains"> }> {
  const { context } = engine;
  const vocabulary = await engine.vocabulary();
  if (!vocabulary) {
    const message = `'to: by_domain' needs a vocabulary, and the environment '${engine.environment.name}' has none.`;
    throw new ProblemError({
      code: "no_vocabulary",
      message,
      remedy: "Set 'vocabulary' in warren.yaml to an Athena download.",
    });
  }
  const query = `SELECT concept_id, min(domain_id) AS domain FROM ${await vocabulary.table("concept")} SEMI JOIN (${sql}) USING (concept_id) GROUP BY concept_id`;
  const { folder, facts } = await cachedQueries(context, [query, DOMAINS], !guarded, async (draft) => {
    const path = joinPath(draft, FILE);
    await context.db.run(copyAsParquet(query, path));
    return context.db.one<{ domains: string[] }>(`SELECT ${DOMAINS} AS domains FROM ${parquet(path)}`);
  });
  return { table: parquet(joinPath(folder, FILE)), answer: facts.domains };
}

/** Finds the concepts of the codes that the rows hold, and gives their table with the answer. */
export async function findConcepts(
  { engine, sql, guarded }: Asked,
  { join, usesValue, usesUnit, tellsDomains }: Asks<"concepts">,
): Promise<{ table: string; answer: Answer<"concepts"> }> {
  const { context, project } = engine;
  const { vocabularies, codeMap } = join;
  const vocabulary = await engine.vocabulary();
  const request = {
    codesSql: sql,
    vocabularies,
    codeMap,
    projectFolder: project.folder,
    usesValue,
    usesUnit,
  };
  const mapSql = codeMap && (await readCodeMap(context, project.folder, codeMap)).sql;
  const summary = `coalesce(max(nth), 1) AS targets, count(valid_from) > 0 AS dated, count(problem) > 0 AS problems,
    count(*) > count(DISTINCT (system, code, valid_from, concept_id)) AS "hasSeveralValues",
    ${tellsDomains ? DOMAINS : "NULL"} AS domains`;
  const { folder, facts } = await cachedQueries(
    context,
    [request, vocabulary?.digest, mapSql, summary],
    !guarded,
    async (draft) => {
      const table = await resolveCodes(context, { ...request, vocabulary });
      try {
        await context.db.run(copyAsParquet(`FROM ${table}`, joinPath(draft, FILE)));
        return await context.db.one<Answer<"concepts">>(`SELECT ${summary} FROM ${table}`);
      } finally {
        await context.db.run(`DROP TABLE ${table}`);
      }
    },
  );
  return { table: parquet(joinPath(folder, FILE)), answer: facts };
}
