// Reads a series of deliveries as their current state: the latest row of each key, unless that row deletes it.
import { join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Delta } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal, parquet } from "../../platform/sql.ts";
import { cacheKey } from "./cache-key.ts";
import { refuseMixedKeyForms } from "./delta-keys.ts";
import { type DeleteMark, deleteMark } from "./delta-marks.ts";
import { orderValues } from "./delta-order.ts";
import { isRounded } from "./key-text.ts";
import type { LoadedSource } from "./loaded-source.ts";
import { copyTo, MALFORMED_FILE, ROWS_FILE, storedName } from "./readers/stored-rows.ts";

type Counts = { current: number; superseded: number; deleted: number; unplaced: number };

/** The columns that a delta needs, besides those that the mappings use. */
export const deltaColumns = ({ key, orderBy, deleted }: Delta): string[] =>
  [...key, ...orderBy, ...(deleted ? [deleted.column] : [])].filter((name) => !/^_(file|row)$/.test(name));

/**
 * A row for each delivered row, with its `outcome`. Rows that share the highest order of their key are `tied`, and if
 * their values agree the last of them stands for all.
 */
function outcomesQuery(rows: string, delta: Delta, order: string[], mark: DeleteMark): string {
  const keys = delta.key.map((_, index) => `key${index}`);
  const orders = order.map((_, index) => `order${index}`);
  const lacks = [
    ...delta.key.map((name, index) => [keys[index], `has no value in '${name}', which is the delta's key`]),
    ...delta.orderBy.map((name, index) => [
      orders[index],
      `has no value in '${name}', which orders the delta`,
    ]),
  ].map(([value, reason]) => `WHEN ${value} IS NULL THEN ${literal(`${reason}`)}`);
  const rounded = delta.key.map((name, index) => {
    const reason = `has an id that a spreadsheet has rounded to scientific notation in '${name}', which is the delta's key`;
    return `WHEN ${isRounded(`${keys[index]}`)} THEN ${literal(reason)}`;
  });
  const window = `PARTITION BY ${keys}, reason IS NULL ORDER BY ${orders.map((name) => `${name} DESC`)}`;
  return `SELECT _n, _file, reason, rank() OVER (${window}) = 1 AS tied,
      first_value(_n) OVER (${window}, _n DESC) AS winner,
      CASE WHEN reason IS NOT NULL THEN 'unplaced' WHEN winner <> _n THEN 'superseded'
        WHEN deletes THEN 'deleted' ELSE 'current' END AS outcome
    FROM (SELECT *, CASE ${[...lacks, ...rounded].join(" ")} ELSE doubt END AS reason FROM (
      SELECT _n, _file, ${mark.deletes} AS deletes, ${mark.doubt} AS doubt,
        ${delta.key.map((name, index) => `${identifier(name)} AS ${keys[index]}`)},
        ${order.map((sql, index) => `${sql} AS ${orders[index]}`)}
      FROM ${rows}))`;
}

function queries(
  all: Pick<LoadedSource, "sql" | "lines">,
  columns: string[],
  outcomes: string,
  folder: string,
) {
  const placed = `(SELECT delivered.*, line._line FROM ${all.sql} AS delivered JOIN ${all.lines} AS line USING (_file, _row))`;
  const differs = columns.map(identifier).map((name) => `one.${name} IS DISTINCT FROM other.${name}`);
  const stored = columns.map((name) => `delivered.${identifier(name)} AS ${storedName(name)}`);
  return {
    counts: `SELECT ${["current", "superseded", "deleted", "unplaced"].map((outcome) => `count(*) FILTER (outcome = '${outcome}') AS "${outcome}"`)},
      count(*) FILTER (tied AND outcome = 'superseded') AS ties FROM ${outcomes}`,
    outdated: `SELECT _file AS file, count(*) AS rows FROM ${outcomes} WHERE outcome IN ('superseded', 'deleted') GROUP BY ALL`,
    conflict: `SELECT one._file AS file, one._line AS line, other._file AS "otherFile", other._line AS "otherLine"
      FROM ${outcomes} AS outcomes JOIN ${placed} AS one ON one._n = outcomes._n JOIN ${placed} AS other ON other._n = outcomes.winner
      WHERE outcomes.tied AND outcomes.outcome = 'superseded' AND (${differs.join(" OR ")}) ORDER BY one._n LIMIT 1`,
    rows: copyTo(
      join(folder, ROWS_FILE),
      `SELECT delivered._file, delivered._row, ${stored} FROM ${all.sql} AS delivered JOIN ${outcomes} AS outcomes ON delivered._n = outcomes._n
        WHERE outcomes.outcome = 'current' ORDER BY delivered._n`,
      columns.length,
    ),
    unplaced: copyTo(
      join(folder, MALFORMED_FILE),
      `SELECT delivered._file, delivered._line, outcomes.reason, NULL::VARCHAR AS text
        FROM ${placed} AS delivered JOIN ${outcomes} AS outcomes ON delivered._n = outcomes._n WHERE outcomes.outcome = 'unplaced' ORDER BY delivered._n`,
      4,
    ),
  };
}

function ambiguousOrder(tie: {
  file: string;
  line: number;
  otherFile: string;
  otherLine: number;
}): ProblemError {
  const { file, line, otherFile, otherLine } = tie;
  return new ProblemError({
    code: "delta_order",
    message: `${file} line ${line} and ${otherFile} line ${otherLine} have the same key and order but other values, so it is ambiguous which is current.`,
    remedy: `Complete the delta's \`key\`, or add \`${file === otherFile ? "_row" : "_file"}\` to its \`order_by\` if the later ${file === otherFile ? "line" : "file"} wins.`,
    file,
    line,
  });
}

/** `all` has every delivered row, with the `columns` and those of the delta. Rows keep their own file and line. */
export async function currentState(
  context: QueryContext,
  label: string,
  all: LoadedSource,
  delta: Delta,
  columns: string[],
): Promise<LoadedSource> {
  const { db } = context;
  const order = await orderValues(context, label, all, delta);
  const outcomesOf = (rows: string): string => outcomesQuery(rows, delta, order, deleteMark(delta, all));
  const held = [...new Set([...columns, ...deltaColumns(delta)])].sort();
  const template = queries({ sql: "rows", lines: "lines" }, held, "outcomes", "");
  const key = await cacheKey(context, all.key, delta, outcomesOf("rows"), template);
  const { folder, facts } = await context.cache.entry(key, async (draft) => {
    await refuseMixedKeyForms(context, label, all, delta);
    const outcomes = db.scratchName("outcomes");
    const sql = queries(all, held, outcomes, draft);
    await db.run(`CREATE TABLE ${outcomes} AS ${outcomesOf(all.sql)}`);
    try {
      const { ties, ...counts } = await db.one<Counts & { ties: number }>(sql.counts);
      const [tie] = ties > 0 ? await db.all<Parameters<typeof ambiguousOrder>[0]>(sql.conflict) : [];
      if (tie) throw ambiguousOrder(tie);
      await db.run(sql.rows);
      await db.run(sql.unplaced);
      const outdated = await db.all<{ file: string; rows: number }>(sql.outdated);
      return { ...counts, byFile: Object.fromEntries(outdated.map(({ file, rows }) => [file, rows])) };
    } finally {
      await db.run(`DROP TABLE ${outcomes}`);
    }
  });
  const named = columns.map((name) => `${storedName(name)} AS ${identifier(name)}`);
  return {
    ...all,
    key: digestOf([key, columns.toSorted()]),
    sql: `(SELECT ${["file_row_number + 1 AS _n", "_file", "_row", ...named]} FROM ${parquet(join(folder, ROWS_FILE))})`,
    around: undefined,
    only: undefined,
    partitionsBy: undefined,
    rows: facts.current,
    malformed: {
      count: all.malformed.count + facts.unplaced,
      sql: `(FROM ${all.malformed.sql} UNION ALL FROM ${parquet(join(folder, MALFORMED_FILE))})`,
    },
    delta: { counts: { superseded: facts.superseded, deleted: facts.deleted }, byFile: facts.byFile },
  };
}
