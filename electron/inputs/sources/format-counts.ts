// Counts the values of a text column by the date order or decimal mark that each one shows.
import {
  type Aggregation,
  type Aggregator,
  aggregationSql,
  aggregatorOver,
} from "../../platform/aggregation.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import { cacheKey } from "./cache-key.ts";
import { type DateOrder, dayIn, plainDates, SHORT_YEAR } from "./dates.ts";
import { isDate, type ValueKind } from "./format.ts";
import { type Decimal, isNumber, matches, SHORT_DECIMAL, WHOLE_NUMBER } from "./numbers.ts";

/** A count of one file's values that fit the same formats. */
export type FormatCount = {
  file: string;
  /**
   * The one format that reads them; "both" when two do, with different results; "same" for dates that have the same
   * day and month; "nothing" when the choice does not concern them.
   */
  shows: DateOrder | Decimal | "both" | "same" | "nothing";
  /** They are written with dots, which by custom means day first, or a decimal point. */
  dotted: boolean;
  /** They are dates whose year has two digits. */
  shortYear: boolean;
  /** For ISO dates, whether the day is past the 12th, so that it cannot be a month. */
  lateDay: boolean | null;
  count: number;
  example: string;
};

/** A date such as 20/01/15 may also have its year first, so it does not show that the day comes first. */
function classifyDates(values: string): string {
  return `SELECT file, value, uses, ${matches("value", "[^-/]*\\d\\. ?\\d+\\..*")} AS dotted,
      ${matches("value", SHORT_YEAR)} AS "shortYear",
      TRY_CAST(regexp_extract(value, '^\\d{4}-\\d\\d-(\\d\\d)', 1) AS INTEGER) > 12 AS "lateDay",
      CASE WHEN dmy <> mdy OR ymd <> coalesce(dmy, mdy) THEN 'both' WHEN dmy = mdy THEN 'same'
        WHEN dmy IS NOT NULL THEN 'dmy' WHEN mdy IS NOT NULL THEN 'mdy' ELSE 'nothing' END AS shows
    FROM (SELECT *, ${(["dmy", "mdy", "ymd"] as const).map((order) => `${dayIn("value", order)} AS ${order}`)}
      FROM ${values})`;
}

function classifyNumbers(values: string): string {
  return `SELECT file, value, uses, contains(value, '.') AS dotted, false AS "shortYear", NULL::BOOLEAN AS "lateDay",
      CASE WHEN point AND comma THEN if(regexp_matches(value, '[.,]'), 'both', 'nothing')
        WHEN point THEN 'point' WHEN comma THEN 'comma' ELSE 'nothing' END AS shows
    FROM (SELECT *, ${isNumber("value", "point")} AS point, ${isNumber("value", "comma")} AS comma FROM ${values})`;
}

/**
 * The counts, or null for a column that a bare cast reads rightly, which a cheaper query finds first.
 * With `doubtsPoints`, a number with a point is not taken to be plain.
 */
export async function countFormats(
  context: QueryContext,
  column: { name: string; key: string; sql: string; uses?: string; aggregate?: Aggregator },
  kind: ValueKind,
  doubtsPoints: boolean,
): Promise<FormatCount[] | null> {
  const plainNumbers = kind === "float" && !doubtsPoints ? SHORT_DECIMAL : WHOLE_NUMBER;
  const plain = isDate(kind) ? plainDates(context.timeZone) : plainNumbers;
  const name = identifier(column.name);
  // Values repeat, and finding the distinct ones is cheaper than matching each.
  const allPlain: Aggregation = {
    partial: (rows) => `SELECT bool_and(${matches("value", plain)}) AS plain
      FROM (SELECT DISTINCT ${name} AS value FROM ${rows})`,
    final: (partials) => `SELECT bool_and(plain) AS plain FROM ${partials}`,
  };
  const kinds = 'file, shows, dotted, "shortYear", "lateDay"';
  const counts: Aggregation = {
    partial(rows) {
      const values = `(SELECT file, value, sum(uses) AS uses
        FROM (SELECT _file AS file, ${name} AS value, ${column.uses ?? 1} AS uses FROM ${rows}) WHERE value IS NOT NULL GROUP BY ALL)`;
      return `SELECT ${kinds}, sum(uses)::BIGINT AS count, min(value) AS example
        FROM (${isDate(kind) ? classifyDates(values) : classifyNumbers(values)}) GROUP BY ALL`;
    },
    final: (partials) =>
      `SELECT ${kinds}, sum(count)::BIGINT AS count, min(example) AS example FROM ${partials} GROUP BY ALL ORDER BY ALL`,
  };
  const { aggregate = aggregatorOver(context.db, column.sql) } = column;
  const key = await cacheKey(
    context,
    column.key,
    ...[allPlain, counts].map((one) => aggregationSql(one, "rows")),
  );
  const entry = await context.cache.entry(key, async () => {
    const [found] = await aggregate<{ plain: boolean | null }>(allPlain);
    return found?.plain === false ? aggregate<FormatCount>(counts) : null;
  });
  return entry.facts;
}
