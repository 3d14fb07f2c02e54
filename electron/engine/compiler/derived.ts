// The SQL of what post-automation derives. docs/derived-tables.md states the same rules for users.
import type { CdmDefinition, CdmTable } from "../../../shared/model/cdm.ts";
import { literal } from "../../platform/sql.ts";

/** A table's stored rows, by name. */
export type Rows = (table: string) => string;

const PERSISTENCE_DAYS = 30;
const DAYS_AFTER_DEATH = 60;
/** "Standard algorithm from EHR". */
const PERIOD_TYPE = 32882;
/** An end date this long after the extract is a placeholder for "no end yet". */
const OPEN_END_YEARS = 10;

/**
 * Placeholder starts are recognized by fixed dates, because de-identified extracts have real events centuries ahead.
 */
const isRealStart = (day: string): string => `${day} < DATE '2999-01-01' AND ${day} <> DATE '2099-12-31'`;

/** A table's events as (person_id, first_day, last_day). */
function eventSpans({ name, fields }: CdmTable, rows: Rows): string {
  // The CDM lists a table's start date first and its end date second. A third is `verbatim_end_date`.
  const [start = "", end = "NULL::DATE"] = fields
    .filter(({ type }) => type === "date")
    .map((field) => field.name);
  return `SELECT person_id, ${start} AS first_day, ${end} AS last_day FROM ${rows(name)} WHERE ${isRealStart(start)}`;
}

/** The latest start among a table's events, as `latest`. */
export const latestStart = (table: CdmTable, rows: Rows): string =>
  `SELECT max(first_day) AS latest FROM (${eventSpans(table, rows)})`;

/**
 * One period for each person. Without `extractDate`, the extract is dated by the `latest` start of any event, which
 * must be given if `rows` has only some people's.
 */
export function observationPeriods(
  cdm: CdmDefinition,
  rows: Rows,
  eventTables: string[],
  extractDate: string | null,
  latest = "(SELECT max(first_day) FROM events)",
): string {
  const spans = cdm.tables
    .filter(({ name }) => eventTables.includes(name))
    .map((table) => eventSpans(table, rows));
  const none = "SELECT NULL::INTEGER AS person_id, NULL::DATE AS first_day, NULL::DATE AS last_day";
  const declared = `${extractDate ? literal(extractDate) : "NULL"}::DATE`;
  return `
    WITH events AS NOT MATERIALIZED (${spans.join(" UNION ALL ") || none}),
    bounds AS (
      SELECT coalesce(${declared}, latest) AS extracted,
        (greatest(${declared}, latest) + INTERVAL ${OPEN_END_YEARS} YEAR)::DATE AS latest_real_end
      FROM (SELECT ${latest} AS latest)),
    observed AS (
      SELECT person_id, min(first_day) AS first_day,
        least(greatest(max(first_day), max(last_day) FILTER (last_day <= (SELECT latest_real_end FROM bounds))),
          (SELECT extracted FROM bounds)) AS last_day
      FROM events GROUP BY person_id),
    deaths AS (SELECT person_id, min(death_date) AS died FROM ${rows("death")} GROUP BY person_id),
    births AS (
      SELECT person_id, coalesce(birth_datetime::DATE,
        TRY(make_date(year_of_birth, coalesce(month_of_birth, 1), coalesce(day_of_birth, 1))),
        TRY(make_date(year_of_birth, 1, 1))) AS born
      FROM ${rows("person")}),
    periods AS (
      SELECT person_id, first_day, least(coalesce(last_day, born), died + ${DAYS_AFTER_DEATH}, ${declared}) AS last_day
      FROM births LEFT JOIN observed USING (person_id) LEFT JOIN deaths USING (person_id)
      WHERE coalesce(first_day, born) IS NOT NULL)
    SELECT row_number() OVER (ORDER BY person_id)::INTEGER AS observation_period_id, person_id,
      least(first_day, last_day) AS observation_period_start_date, last_day AS observation_period_end_date,
      ${PERIOD_TYPE} AS period_type_concept_id
    FROM periods ORDER BY person_id`;
}

/** Joins spans of (person_id, concept_id, first_day, last_day) that lie within the persistence window of each other. */
function eras(spans: string): string {
  // Equal spans are counted first, so that the order within the windows has no ties.
  return `
    SELECT row_number() OVER (ORDER BY person_id, concept_id, min(first_day))::INTEGER AS id, person_id, concept_id,
      min(first_day) AS era_start, max(last_day) AS era_end, sum(records)::INTEGER AS records,
      sum(CASE WHEN gap BETWEEN 1 AND ${PERSISTENCE_DAYS} THEN gap ELSE 0 END)::INTEGER AS gap_days
    FROM (
      SELECT *, max(CASE WHEN gap IS NULL OR gap > ${PERSISTENCE_DAYS} THEN first_day END)
        OVER (PARTITION BY person_id, concept_id ORDER BY first_day ROWS UNBOUNDED PRECEDING) AS era
      FROM (
        SELECT *, first_day - max(last_day) OVER (
          PARTITION BY person_id, concept_id ORDER BY first_day ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS gap
        FROM (
          SELECT person_id, concept_id, first_day, greatest(max(last_day), first_day) AS last_day, count(*) AS records
          FROM (${spans}) GROUP BY person_id, concept_id, first_day)))
    GROUP BY person_id, concept_id, era`;
}

export function conditionEras(rows: Rows): string {
  const spans = `
    SELECT person_id, condition_concept_id AS concept_id, condition_start_date AS first_day,
      coalesce(condition_end_date, condition_start_date + 1) AS last_day
    FROM ${rows("condition_occurrence")} WHERE condition_concept_id <> 0`;
  return `
    SELECT id AS condition_era_id, person_id, concept_id AS condition_concept_id, era_start AS condition_era_start_date,
      era_end AS condition_era_end_date, records AS condition_occurrence_count
    FROM (${eras(spans)}) ORDER BY id`;
}

/** `ingredients` is a relation of (drug_concept_id, ingredient_concept_id), or null with no vocabulary. */
export function drugEras(rows: Rows, ingredients: string | null): string {
  const spans = `
    SELECT person_id, ingredient_concept_id AS concept_id, drug_exposure_start_date AS first_day, drug_exposure_end_date AS last_day
    FROM ${rows("drug_exposure")}
      JOIN ${ingredients ?? "(SELECT 0 AS drug_concept_id, 0 AS ingredient_concept_id)"} USING (drug_concept_id)
    WHERE drug_concept_id <> 0 AND coalesce(days_supply, 0) >= 0`;
  return `
    SELECT id AS drug_era_id, person_id, concept_id AS drug_concept_id, era_start AS drug_era_start_date,
      era_end AS drug_era_end_date, records AS drug_exposure_count, gap_days
    FROM (${eras(spans)}) ORDER BY id`;
}

/**
 * For each row of visit_occurrence or visit_detail, the id of the same person's row before it in time. It is sorted,
 * because a window's rows come in any order and the result is compared row by row with the last run's.
 */
export function precedingVisits(rows: Rows, table: string, column: string): string {
  const start = `${table.replace("_occurrence", "")}_start`;
  return `
    SELECT ${table}_id, lag(${table}_id) OVER (
      PARTITION BY person_id ORDER BY ${start}_date, ${start}_datetime NULLS FIRST, ${table}_id) AS ${column}
    FROM ${rows(table)} ORDER BY ${table}_id`;
}
