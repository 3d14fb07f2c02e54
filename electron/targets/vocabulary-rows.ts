import type { CdmTable } from "../../shared/model/cdm.ts";
import { SQL_TYPES } from "../../shared/model/cdm-definition.ts";
import { identifier } from "../platform/sql.ts";

type Tables = { table(name: string): Promise<string> };

/** A SELECT of a vocabulary table with exactly the CDM's fields and types; empty when there is no vocabulary. */
export async function vocabularyRows(vocabulary: Tables | null, { name, fields }: CdmTable): Promise<string> {
  const columns = fields.map((field) => {
    const value = `${vocabulary ? identifier(field.name) : "NULL"}::${SQL_TYPES[field.type]}`;
    // CDM 5.3 requires text that Athena's downloads leave empty.
    return `${field.required && field.type === "text" ? `coalesce(${value}, '')` : value} AS ${identifier(field.name)}`;
  });
  return `SELECT ${columns.join(", ")} ${vocabulary ? `FROM ${await vocabulary.table(name)}` : "WHERE false"}`;
}
