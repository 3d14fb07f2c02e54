import type { CdmTable } from "../../shared/model/cdm.ts";
import { SQL_TYPES } from "../../shared/model/cdm-definition.ts";
import type { Project } from "../../shared/model/project.ts";
import { SOURCE_TO_CONCEPT_MAP, sourceToConceptMap } from "../inputs/vocabulary/source-to-concept-map.ts";
import type { Vocabulary } from "../inputs/vocabulary/vocabulary.ts";
import type { Database } from "../platform/database.ts";
import type { QueryContext } from "../platform/query-context.ts";
import { identifier } from "../platform/sql.ts";

/** What the published vocabulary tables are made from. An Engine has all of it. */
type Inputs = { context: QueryContext; project: Project; vocabulary(): Promise<Vocabulary | null> };

/** A SELECT of a vocabulary table with exactly the CDM's fields and types; empty when nothing gives it rows. */
export async function vocabularyRows(inputs: Inputs, { name, fields }: CdmTable): Promise<string> {
  const vocabulary = await inputs.vocabulary();
  const rows = await (name === SOURCE_TO_CONCEPT_MAP
    ? sourceToConceptMap(inputs.context, inputs.project, vocabulary)
    : vocabulary?.table(name));
  const columns = fields.map((field) => {
    const value = `${rows ? identifier(field.name) : "NULL"}::${SQL_TYPES[field.type]}`;
    // CDM 5.3 requires text that Athena's downloads leave empty.
    return `${field.required && field.type === "text" ? `coalesce(${value}, '')` : value} AS ${identifier(field.name)}`;
  });
  return `SELECT ${columns.join(", ")} ${rows ? `FROM ${rows}` : "WHERE false"}`;
}

/**
 * The length of the longest text in each field that outgrows the CDM's limit. Local vocabularies often have such
 * codes and vocabulary ids, and cutting them would make different ones equal.
 */
export async function excessLengths(
  db: Database,
  { fields }: CdmTable,
  rows: string,
): Promise<Record<string, number>> {
  const limited = fields.filter(({ type, length }) => type === "text" && length);
  if (limited.length === 0) return {};
  const longest = await db.one<Record<string, number>>(
    `SELECT ${limited.map(({ name }) => `max(length(${identifier(name)})) AS ${identifier(name)}`)} FROM (${rows})`,
  );
  return Object.fromEntries(
    Object.entries(longest).filter(([name, most]) =>
      limited.some((field) => field.name === name && most > (field.length ?? 0)),
    ),
  );
}
