// Turns the Output tab's filter into a SQL condition.
import { BY_SOURCE_PERSON, type OutputFilter } from "../../../shared/contract/step.ts";
import type { CdmField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { indexesOf, type Part } from "../../state/store/output.ts";
import { type ManifestReader, tableRows } from "./manifest-reader.ts";

/** The digits go to DuckDB as they were typed, since a JavaScript number would round a 64-bit id. */
export const equalsInteger = (column: string, text: string): string =>
  /^-?\d{1,19}$/.test(text) ? `${column} = ${text}` : "false";

/** Text contains the value, a number equals it, and a date starts with it. */
function matches({ name, type }: CdmField, value: string): string {
  const column = identifier(name);
  if (type === "text") return `contains(lower(${column}), lower(${literal(value)}))`;
  if (type === "integer") return equalsInteger(column, value);
  if (type === "float") return `${column} = try_cast(${literal(value)} AS DOUBLE)`;
  return /^\d{4}(-[\d :-]*)?$/.test(value) ? `prefix(${column}::VARCHAR, ${literal(value)})` : "false";
}

/** The tab shows concepts by name, so they can be filtered by name too. */
async function matchConceptNames(
  { db, engine }: ManifestReader,
  rows: string,
  fields: CdmField[],
  value: string,
): Promise<string[]> {
  const columns = fields
    .filter(({ references }) => references === "concept")
    .map(({ name }) => identifier(name));
  if (columns.length === 0 || !/\p{L}/u.test(value)) return [];
  // Without a vocabulary the tab shows no names, so there are none to match.
  const vocabulary = await engine.vocabulary().catch(() => null);
  if (!vocabulary) return [];
  const { used } = await db.one<{ used: (number[] | null)[] }>(
    `SELECT [${columns.map((column) => `list(DISTINCT ${column})`)}] AS used FROM ${rows}`,
  );
  const concepts = await vocabulary.concepts([...new Set(used.flat())].flatMap((id) => id || []));
  const ids = concepts
    .filter(({ name }) => name.toLowerCase().includes(value.toLowerCase()))
    .map(({ id }) => id);
  return ids.length > 0 ? columns.map((column) => `${column} IN (${ids})`) : [];
}

export async function conditionFor(
  reader: ManifestReader,
  table: string,
  parts: Part[],
  { field, value }: OutputFilter,
): Promise<string> {
  const { cdm, store, outputs } = reader;
  const { fields } = cdmTable(cdm, table);
  if (field === BY_SOURCE_PERSON && fields.some(({ name }) => name === "person_id")) {
    return `person_id IN (
      SELECT person_id FROM ${tableRows(reader, "person")} WHERE person_source_value = ${literal(value)}
      UNION SELECT id FROM ${store.index(indexesOf(outputs, "person"))} WHERE key = ${literal(value)})`;
  }
  const searched = fields.filter(({ name }) => field === null || name === field);
  const byName = await matchConceptNames(reader, store.rowsOf(table, parts), searched, value);
  return [...searched.map((each) => matches(each, value)), ...byName].join(" OR ") || "false";
}
