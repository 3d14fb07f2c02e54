import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { EVENT_TABLES, FILLED } from "../../state/store/consumed.ts";

/** A table's stored rows, by name. */
type Rows = (table: string) => string;

const PERSISTENCE_DAYS = 30;
/** "Standard algorithm from EHR". */
const PERIOD_TYPE = 32882;

export function observationPeriods(cdm: CdmDefinition, rows: Rows, tables: string[]): string {
  const spans = cdm.tables
    .filter(({ name }) => EVENT_TABLES.includes(name) && tables.includes(name))
    .map(({ name, fields }) => {
      // A verbatim end is what the source said, right or wrong; the row's own end stands beside it.
      const dates = fields
        .filter((field) => field.type === "date" && field.name !== "verbatim_end_date")
        .map((field) => field.name);
      return `SELECT person_id, min(least(${dates})) AS first_day, max(greatest(${dates})) AS last_day FROM ${rows(name)} GROUP BY person_id`;
    });
  const none = "SELECT NULL::INTEGER AS person_id, NULL::DATE AS first_day, NULL::DATE AS last_day";
  return `
    SELECT row_number() OVER (ORDER BY person_id)::INTEGER AS observation_period_id, person_id,
      coalesce(first_day, born) AS observation_period_start_date, coalesce(last_day, born) AS observation_period_end_date,
      ${PERIOD_TYPE} AS period_type_concept_id
    FROM (
      SELECT person_id, coalesce(birth_datetime::DATE,
        TRY(make_date(year_of_birth, coalesce(month_of_birth, 1), coalesce(day_of_birth, 1))),
        TRY(make_date(year_of_birth, 1, 1))) AS born
      FROM ${rows("person")})
    LEFT JOIN (
      SELECT person_id, min(first_day) AS first_day, max(last_day) AS last_day
      FROM (${spans.join(" UNION ALL ") || none}) GROUP BY person_id) USING (person_id)
    WHERE coalesce(first_day, born) IS NOT NULL
    ORDER BY person_id`;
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

export function precedingVisits(rows: Rows): string {
  return `
    SELECT visit_occurrence_id, lag(visit_occurrence_id) OVER (
      PARTITION BY person_id ORDER BY visit_start_date, visit_start_datetime NULLS FIRST, visit_occurrence_id) AS ${FILLED.column}
    FROM ${rows(FILLED.table)}`;
}
