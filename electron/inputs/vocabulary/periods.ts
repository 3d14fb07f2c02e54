/** The CDM's dates for "no known start" and "no end". Events may lie outside both. */
export const NO_START = "DATE '1970-01-01'";
export const NO_END = "DATE '2099-12-31'";

/**
 * Divides all time among the meanings of each code, so that every date finds exactly one period.
 *
 * `candidates` is a query with the `keys`, `meaning`, `valid_start_date` and `valid_end_date`. On a day that several
 * candidates cover, those that come first by `precedence` apply. On a day that none covers, those that ended last
 * still apply, and the first period reaches back without limit.
 *
 * The result has the `keys`, `meanings` (a list), `valid_from` and `valid_to`. Both dates are null for a code whose
 * meaning never changes.
 */
export const periodsQuery = (candidates: string, keys: string, precedence: string): string => `
  WITH candidate AS MATERIALIZED (
    SELECT *, if(valid_start_date = ${NO_START}, DATE '0001-01-01', valid_start_date) AS starts,
      if(valid_end_date = ${NO_END}, DATE 'infinity', valid_end_date) AS ends
    FROM (${candidates})),
  boundary AS (SELECT DISTINCT ${keys}, unnest([starts, ends + 1]) AS day FROM candidate),
  applying AS (
    FROM boundary JOIN candidate USING (${keys}) WHERE isfinite(day) AND starts <= day
    QUALIFY rank() OVER (PARTITION BY ${keys}, day ORDER BY least(ends, day) DESC, ${precedence}) = 1),
  change AS (
    FROM (SELECT ${keys}, day, list_sort(list(DISTINCT meaning)) AS meanings FROM applying GROUP BY ALL)
    QUALIFY meanings IS DISTINCT FROM lag(meanings) OVER (PARTITION BY ${keys} ORDER BY day))
  SELECT ${keys}, meanings,
    CASE WHEN lag(day) OVER by_day IS NOT NULL THEN day
      WHEN lead(day) OVER by_day IS NOT NULL THEN DATE '-infinity' END AS valid_from,
    CASE WHEN lead(day) OVER by_day IS NOT NULL THEN lead(day) OVER by_day - 1
      WHEN lag(day) OVER by_day IS NOT NULL THEN DATE 'infinity' END AS valid_to
  FROM change WINDOW by_day AS (PARTITION BY ${keys} ORDER BY day)`;
