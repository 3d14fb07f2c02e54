// Refuses deliveries that write a delta's key differently, since an update or a delete would then miss its row.
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Delta } from "../../../shared/model/project.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import { MONTH } from "./dates.ts";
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
const DATE = `(${YEAR}[-/.][01]?\\d[-/.][0-3]?\\d|(${DAY_AND_MONTH})[-/. ]?${YEAR})([t ]\\d\\d?:.*)?`;

/** Two deliveries in which a column of the key holds only dates, with no format in common. */
function reformattedQuery(rows: string, column: string): string {
  const shape = `regexp_replace(regexp_replace(regexp_replace(lower(key), '${MONTH}', 'mon'), '\\d{4}', 'y'), '\\d+', 'n', 'g')`;
  return `WITH dated AS (
      SELECT file, min(key) AS key, list(DISTINCT CASE WHEN ${matches("lower(key)", DATE)} THEN replace(${shape}, 'pm', 'am') END) AS shapes
      FROM (SELECT DISTINCT _file AS file, ${identifier(column)} AS key FROM ${rows} WHERE key IS NOT NULL)
      GROUP BY file HAVING len(shapes) = list_count(shapes))
    SELECT one.file, one.key, other.file AS "otherFile", other.key AS "otherKey"
    FROM dated AS one JOIN dated AS other ON one.file < other.file AND NOT list_has_any(one.shapes, other.shapes)
    ORDER BY ALL LIMIT 1`;
}

export async function refuseRespelledKeys(
  { db }: QueryContext,
  all: LoadedSource,
  delta: Delta,
): Promise<void> {
  if (delta.exactKeys || Object.keys(all.fileSettings).length < 2) return;
  const checks = [
    [respelledQuery(all.sql, delta), "which would match but for '.0', leading zeros or letter case"],
    ...delta.key.map((column) => [reformattedQuery(all.sql, column), "so its dates would never match"]),
  ] as [string, string][];
  for (const [query, why] of checks) {
    const [found] = await db.all<Difference>(query);
    if (!found) continue;
    throw new ProblemError({
      code: "key_form",
      message: `The delta's key is '${found.key}' in ${found.file} and '${found.otherKey}' in ${found.otherFile}, ${why}.`,
      remedy:
        "Export the key as the same text in every delivery. If such keys really differ, set `exact_keys: true` on the delta.",
      file: found.otherFile,
    });
  }
}
