// The SQL that moves a person's dates by their offset, and back.
import type { CdmField, CdmTable } from "../../../../shared/model/cdm.ts";
import { cdmTable } from "../../../../shared/model/cdm-definition.ts";
import { ownerField, treatmentOf } from "../../../../shared/model/privacy.ts";
import { identifier, parquet } from "../../../platform/sql.ts";
import { contentOf, partsOf, policyFilesOf, type StepOutput } from "../../../state/store/output.ts";
import type { Engine } from "../engine.ts";

/** Dates that stand for "unknown" or "no end". Shifted, they would show the offset to anyone who knows them. */
const PLACEHOLDERS = ["1899-12-30", "1899-12-31", "1900-01-01", "2079-06-06", "2099-12-31"];

const [LATEST_UNKNOWN, EARLIEST_OPEN_END] = ["1800-01-01", "2999-01-01"];

export const isPlaceholderDay = (day: string): boolean =>
  day <= LATEST_UNKNOWN || day >= EARLIEST_OPEN_END || PLACEHOLDERS.includes(day);

const isPlaceholder = (day: string): string =>
  `(${day} <= DATE '${LATEST_UNKNOWN}' OR ${day} >= DATE '${EARLIEST_OPEN_END}' OR ${day} IN (${PLACEHOLDERS.map((one) => `DATE '${one}'`)}))`;

/** An offset from -`most` to `most` days, and never 0, from a digest in hexadecimal. */
export function offsetFrom(digest: string, most: number): string {
  const draw = `(('0x' || left(${digest}, 12))::BIGINT % ${2 * most})`;
  return `(${draw} // 2 + 1)::INTEGER * if(${draw} % 2 = 0, 1, -1)`;
}

export const shifted = (value: string, type: CdmField["type"], days: string): string =>
  `CASE WHEN ${isPlaceholder(`(${value})::DATE`)} THEN ${value} ELSE ${value} + ${type === "date" ? days : `to_days(${days})`} END`;

/**
 * The year, month or day of birth after a shift, given the SQL of the person's fields that vary. A birth that is known
 * only to the month or year is shifted from the middle of that period, and stays as precise as it was.
 */
export function shiftedBirth(name: string, fields: Record<string, string>, days: string): string {
  const [year, month, day] = ["year", "month", "day"].map(
    (part) => fields[`${part}_of_birth`] ?? "NULL::INTEGER",
  );
  const exact = [`TRY(make_date(${year}, ${month}, ${day}))`, `(${fields.birth_datetime ?? "NULL"})::DATE`];
  const toMonth = [...exact, `TRY(make_date(${year}, ${month}, 15))`];
  const partOf = (part: string, guesses: string[]): string =>
    `${part}(${shifted(`coalesce(${guesses})`, "date", days)})::INTEGER`;
  if (name === "year_of_birth")
    return `coalesce(${partOf("year", [...toMonth, `TRY(make_date(${year}, 7, 2))`])}, ${year})`;
  const [part, guesses] = name === "month_of_birth" ? ["month", toMonth] : ["day", exact];
  return `CASE WHEN ${fields[name]} IS NOT NULL THEN ${partOf(part, guesses)} END`;
}

/** A relation of (person_id, shift, excluded), from the files that the maps to person have stored. */
export function people({ store }: Engine, outputs: StepOutput[]): string {
  const files = policyFilesOf(outputs, "people");
  const selects = files.map(({ file }) => `FROM ${parquet(store.path(file))}`);
  const none = "SELECT 0 AS person_id, 0 AS shift, false AS excluded WHERE false";
  // The comment makes the text of a query name its rows, so that it can serve as a cache key.
  return `(/* ${contentOf(files)} */ ${selects.join(" UNION ALL ") || none})`;
}

/** A relation of (_owner, _shift): the offset for each value of a table's `ownerField`. */
export function offsetsFor(engine: Engine, outputs: StepOutput[], table: string): string {
  const included = `${people(engine, outputs)} WHERE NOT excluded`;
  if (table !== "note_nlp") return `(SELECT person_id AS _owner, shift AS _shift FROM ${included})`;
  const notes = engine.store.rowsOf("note", partsOf(outputs, "note"));
  return `(SELECT note_id AS _owner, shift AS _shift FROM ${notes} JOIN (FROM ${included}) USING (person_id))`;
}

function moveDates(
  engine: Engine,
  outputs: StepOutput[],
  table: CdmTable,
  rows: string,
  days: string,
): string {
  const policy = engine.environment.privacy;
  const owner = ownerField(table);
  if (!policy?.shiftDates || !owner) return rows;
  const fields = Object.fromEntries(table.fields.map(({ name }) => [name, identifier(name)]));
  const moved = table.fields.flatMap((field) => {
    const [treatment, name] = [treatmentOf(policy, table, field), identifier(field.name)];
    if (treatment === "birth") return `${shiftedBirth(field.name, fields, days)} AS ${name}`;
    return treatment === "shifted" ? `${shifted(name, field.type, days)} AS ${name}` : [];
  });
  if (moved.length === 0) return rows;
  return `(SELECT own.* REPLACE (${moved}) FROM ${rows} AS own
    LEFT JOIN ${offsetsFor(engine, outputs, table.name)} ON _owner = own.${owner})`;
}

/** Some stored rows of a table with their true dates, in no order. Whatever is made from them must be shifted again. */
export const withTrueDates = (engine: Engine, outputs: StepOutput[], table: CdmTable, rows: string): string =>
  moveDates(engine, outputs, table, rows, "(-_shift)");

/**
 * Observation periods end by the extract's date, which is the same day for everyone. So `derive` works on the true
 * dates, and its periods are shifted afterwards. Eras depend on intervals alone, and need none of this.
 */
export function periodsUnderShift(
  engine: Engine,
  outputs: StepOutput[],
  rows: (table: string) => string,
  derive: (rows: (table: string) => string) => string,
): string {
  if (!engine.environment.privacy?.shiftDates) return derive(rows);
  const standard = (name: string): CdmTable => {
    const table = cdmTable(engine.cdm, name);
    return { ...table, fields: table.fields.filter(({ extension }) => !extension) };
  };
  // A period that starts at an imprecise birth starts on the first of the month. Were that day shifted, it would show the offset.
  const born = `coalesce(birth_datetime, TRY(make_date(year_of_birth, coalesce(month_of_birth, 1), coalesce(day_of_birth, 1)))::TIMESTAMP)`;
  const stored = (table: string): string =>
    table === "person" ? `(SELECT * REPLACE (${born} AS birth_datetime) FROM ${rows(table)})` : rows(table);
  const periods = derive((table) => withTrueDates(engine, outputs, standard(table), stored(table)));
  return `FROM ${moveDates(engine, outputs, standard("observation_period"), `(${periods})`, "_shift")} ORDER BY observation_period_id`;
}
