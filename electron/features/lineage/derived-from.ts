// Finds the CDM rows that an era or an observation period was derived from.
import { cdmTable, withoutExtensions } from "../../../shared/model/cdm-definition.ts";
import type { DerivedFrom, LinkedRow } from "../../../shared/model/lineage.ts";
import { literal } from "../../platform/sql.ts";
import { EVENT_TABLES } from "../../state/store/consumed.ts";
import { allOf, type ManifestReader } from "./manifest-reader.ts";
import type { SourceReads } from "./source-reads.ts";
import { withLines } from "./source-rows.ts";
import { STORED_ROW, storedRows } from "./stored-rows.ts";

const MOST_LISTED = 100;

/** Rows of `table` that have the derived row's person and meet `where`, in which the derived row is named `derived`. */
type Input = { table: string; date: string; where: string };

/** The ends of a period come from the person's birth, death, and first and last events. */
function periodInputs(reader: ManifestReader): Input[] {
  const cdm = withoutExtensions(reader.cdm);
  const events = cdm.tables.filter(({ name }) => EVENT_TABLES.includes(name));
  const ends = "derived.observation_period_start_date, derived.observation_period_end_date";
  return [
    { table: "person", date: "birth_datetime", where: "true" },
    ...events.map(({ name }) => {
      const dates = cdmTable(cdm, name).fields.flatMap((field) => (field.type === "date" ? field.name : []));
      const where = name === "death" ? "true" : dates.map((date) => `${date} IN (${ends})`).join(" OR ");
      return { table: name, date: `least(${dates})`, where };
    }),
  ];
}

async function inputsOf(reader: ManifestReader, table: string): Promise<Input[]> {
  if (table === "observation_period") return periodInputs(reader);
  const during = (date: string): string =>
    `${date} BETWEEN derived.${table}_start_date AND derived.${table}_end_date`;
  if (table === "condition_era") {
    const where = `own.condition_concept_id = derived.condition_concept_id AND ${during("condition_start_date")}`;
    return [{ table: "condition_occurrence", date: "condition_start_date", where }];
  }
  const ingredients = table === "drug_era" && (await reader.engine.vocabulary())?.ingredients;
  if (!ingredients) return [];
  const where = `${during("drug_exposure_start_date")} AND coalesce(days_supply, 0) >= 0 AND own.drug_concept_id IN (
    SELECT drug_concept_id FROM ${ingredients} WHERE ingredient_concept_id = derived.drug_concept_id)`;
  return [{ table: "drug_exposure", date: "drug_exposure_start_date", where }];
}

/** `derived` is a relation that holds the one derived row. */
export async function findDerivedFrom(
  reader: ManifestReader,
  readings: SourceReads,
  table: string,
  derived: string,
): Promise<DerivedFrom | null> {
  const selects = (await inputsOf(reader, table)).map(
    (input) => `
      SELECT ${literal(input.table)} AS "table", _id AS id, ${input.date}::DATE::VARCHAR AS date, ${STORED_ROW} AS stored,
        _file AS file, _row AS row
      FROM ${storedRows(reader, input.table)} AS own
        JOIN (SELECT COLUMNS('^[^_]') FROM ${derived}) AS derived ON own.person_id = derived.person_id
      WHERE ${input.where}`,
  );
  if (selects.length === 0) return null;
  const found = reader.db.scratchName("inputs");
  const total = await reader.db.run(`CREATE TABLE ${found} AS FROM ${allOf(selects, "")}`);
  const rows = await reader.db.all<Omit<LinkedRow, "line">>(
    `FROM ${found} ORDER BY date NULLS FIRST, "table", stored LIMIT ${MOST_LISTED}`,
  );
  return { total, rows: await withLines(reader, readings, rows) };
}
