// Refuses deliveries that write a delta's key differently, since an update or a delete would then miss its row.
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Delta } from "../../../shared/model/project.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import { COMPACT_TIME, MONTH } from "./dates.ts";
import { instantOf } from "./delta-order.ts";
import { withoutPadding } from "./key-text.ts";
import type { LoadedSource } from "./loaded-source.ts";
import { matches } from "./numbers.ts";

type Difference = Record<"file" | "key" | "otherFile" | "otherKey", string>;

/** One key written as 007 and 7, or as AB and ab. A delivery that has both forms shows that such keys differ. */
function respelledQuery(rows: string, { key }: Delta): string {
  return `WITH written AS (SELECT DISTINCT _file AS file, [${key.map(identifier)}] AS key FROM ${rows}),
    alike AS (
      SELECT min(file) AS file, arg_min(key, file) AS first, list({file: file, key: key} ORDER BY file) AS forms,
        count(DISTINCT file) < count(*) AS differ
      FROM written GROUP BY ${withoutPadding("list_transform(key, lambda part: lower(part))")} HAVING min(key) <> max(key))
    SELECT file, array_to_string(first, ', ') AS key, other.file AS "otherFile", array_to_string(other.key, ', ') AS "otherKey"
    FROM (SELECT *, list_filter(forms, lambda form: form.key <> first)[1] AS other FROM alike)
    QUALIFY NOT bool_or(differ) OVER () ORDER BY ALL LIMIT 1`;
}

const YEAR = "(1[89]|2[0-2])\\d\\d";
const DAY_AND_MONTH = `[0-3]?\\d[-/.][0-3]?\\d|[0-3]?\\d[-/. ]?${MONTH}`;
const DATE = `(?i)(${YEAR}[-/.][01]?\\d[-/.][0-3]?\\d|(${DAY_AND_MONTH})[-/. ]?${YEAR})([t ]\\d\\d?:.*)?`;

/** For a column of dates: one date that two deliveries write in two ways, or one text that they read as two dates. */
async function reformattedQuery(
  context: QueryContext,
  label: string,
  all: LoadedSource,
  name: string,
): Promise<string | null> {
  const key = identifier(name);
  const holdsAny = async (condition: string): Promise<boolean> =>
    (await context.db.all(`SELECT 1 FROM ${all.sql} WHERE ${condition} LIMIT 1`)).length > 0;
  const isDate = matches(key, DATE);
  // Most keys are no dates, which their first value shows.
  if (await holdsAny(`NOT (${isDate} OR ${matches(key, COMPACT_TIME)})`)) return null;
  if (!(await holdsAny(isDate))) return null;
  const differing = (same: string, other: string): string => `
    SELECT one.file, one.key, other.file AS "otherFile", other.key AS "otherKey"
    FROM written AS one JOIN written AS other ON one.${same} = other.${same} AND one.${other} <> other.${other}
    WHERE one.file < other.file`;
  return `WITH written AS MATERIALIZED (
      SELECT min(_file) AS file, key, time FROM (
        SELECT _file, ${key} AS key, ${await instantOf(context, label, all, name)} AS time
        FROM (SELECT DISTINCT _file, ${key} FROM ${all.sql})) GROUP BY ALL)
    FROM (${differing("time", "key")} UNION ALL ${differing("key", "time")}) ORDER BY ALL LIMIT 1`;
}

export async function refuseMixedKeyForms(
  context: QueryContext,
  label: string,
  all: LoadedSource,
  delta: Delta,
): Promise<void> {
  if (delta.exactKeys || Object.keys(all.fileSettings).length < 2) return;
  const refuse = async (query: string | null, why: string): Promise<void> => {
    const [found] = query ? await context.db.all<Difference>(query) : [];
    if (!found) return;
    throw new ProblemError({
      code: "key_form",
      message: `The delta's key is '${found.key}' in ${found.file} and '${found.otherKey}' in ${found.otherFile}, ${why}.`,
      remedy:
        "Export the key as the same text in every delivery. If such keys really differ, set `exact_keys: true` on the delta.",
      file: found.otherFile,
    });
  };
  await refuse(
    respelledQuery(all.sql, delta),
    "which would match but for '.0', leading zeros or letter case",
  );
  for (const name of delta.key)
    await refuse(
      await reformattedQuery(context, label, all, name),
      "and the two write dates in different formats",
    );
}
