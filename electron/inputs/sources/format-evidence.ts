import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import { type DateKind, type DateOrder, dayIn, plainDates, SHORT_YEAR } from "./dates.ts";
import { type Decimal, isNumber, matches, type NumberKind, SHORT_DECIMAL, WHOLE_NUMBER } from "./numbers.ts";

export type ValueKind = DateKind | NumberKind;
export type Want = { column: string; kind: ValueKind };

export type Rows = {
  key: string;
  sql: string;
  /** `_file` is in scope wherever the readers are used, so each file may have a spelling of its own. */
  byFile?: boolean;
};

/** A column's values of one sort. */
export type Tally = {
  /** Set when files are tallied apart. */
  file: string | null;
  /** The one spelling that reads them; "both" when two do, with different results; "nothing" when they do not tell. */
  shows: DateOrder | Decimal | "both" | "no century" | "nothing";
  /** Written with dots, which by custom means day first, or a decimal point. */
  dotted: boolean;
  count: number;
  example: string;
};

/** Raised whenever the same values would be tallied differently. */
const FORMAT = 2;

export const isDate = (kind: ValueKind): kind is DateKind => kind === "date" || kind === "datetime";

function sortedDates(values: string): string {
  return `SELECT file, value, uses, ${matches("value", "[^-/]*\\d\\. ?\\d+\\..*")} AS dotted,
      CASE WHEN dmy <> mdy THEN 'both' WHEN dmy = mdy THEN 'nothing'
        WHEN dmy IS NOT NULL THEN 'dmy' WHEN mdy IS NOT NULL THEN 'mdy'
        WHEN ${matches("value", SHORT_YEAR)} THEN 'no century' ELSE 'nothing' END AS shows
    FROM (SELECT *, ${dayIn("value", "dmy")} AS dmy, ${dayIn("value", "mdy")} AS mdy FROM ${values})`;
}

function sortedNumbers(values: string): string {
  return `SELECT file, value, uses, contains(value, '.') AS dotted,
      CASE WHEN point AND comma THEN if(regexp_matches(value, '[.,]'), 'both', 'nothing')
        WHEN point THEN 'point' WHEN comma THEN 'comma' ELSE 'nothing' END AS shows
    FROM (SELECT *, ${isNumber("value", "point")} AS point, ${isNumber("value", "comma")} AS comma FROM ${values})`;
}

function tally(context: QueryContext, { sql, byFile }: Rows, { column, kind }: Want): Promise<Tally[]> {
  const values = `(SELECT file, value, count(*) AS uses
    FROM (SELECT ${byFile ? "_file" : "NULL::VARCHAR"} AS file, ${identifier(column)} AS value FROM ${sql})
    WHERE value IS NOT NULL GROUP BY ALL)`;
  return context.db.all<Tally>(`SELECT file, shows, dotted, sum(uses)::BIGINT AS count, min(value) AS example
    FROM (${isDate(kind) ? sortedDates(values) : sortedNumbers(values)}) GROUP BY ALL ORDER BY ALL`);
}

/**
 * What all the values of each column show, or null for a column that a bare cast reads rightly. One pass finds
 * those, and only the others are looked into. With `doubtsPoints`, a number with a point is not taken as plain.
 */
export async function gatherEvidence(
  context: QueryContext,
  relation: Rows,
  wants: Want[],
  doubtsPoints: boolean,
): Promise<(Tally[] | null)[]> {
  const plainPattern = (kind: ValueKind): string => {
    if (isDate(kind)) return plainDates(context.timeZone);
    return kind === "float" && !doubtsPoints ? SHORT_DECIMAL : WHOLE_NUMBER;
  };
  // Values repeat, and telling them apart is cheaper than matching each.
  const test = ({ column, kind }: Want, rows: string): string =>
    `(SELECT bool_and(${matches("value", plainPattern(kind))}) FROM (SELECT DISTINCT ${identifier(column)} AS value FROM ${rows}))`;
  const entry = await context.cache.entry(
    ["spelling", FORMAT, relation.key, relation.byFile, wants.map((want) => test(want, "rows"))],
    async () => {
      const { plain } = await context.db.one<{ plain: (boolean | null)[] }>(
        `SELECT [${wants.map((want) => test(want, relation.sql))}] AS plain`,
      );
      const evidence: (Tally[] | null)[] = [];
      for (const [index, want] of wants.entries()) {
        evidence.push(plain[index] === false ? await tally(context, relation, want) : null);
      }
      return evidence;
    },
  );
  return entry.facts;
}
