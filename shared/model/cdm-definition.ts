import fields53 from "../../resources/cdm/5.3.json" with { type: "json" };
import fields54 from "../../resources/cdm/5.4.json" with { type: "json" };
import type { CdmDefinition, CdmField, CdmTable, CdmVersion, FieldType } from "./cdm.ts";

const VOCABULARY_TABLES = new Set([
  "concept",
  "vocabulary",
  "domain",
  "concept_class",
  "concept_relationship",
  "relationship",
  "concept_synonym",
  "concept_ancestor",
  "source_to_concept_map",
  "drug_strength",
]);

export const SQL_TYPES: Record<FieldType, string> = {
  integer: "INTEGER",
  float: "DOUBLE",
  date: "DATE",
  datetime: "TIMESTAMP",
  text: "VARCHAR",
};

function define(version: CdmVersion, allFields: CdmField[]): CdmDefinition {
  const tables = [...Map.groupBy(allFields, (field) => field.table)].map(([name, fields]) => ({
    name,
    fields,
    primaryKey: fields.find((field) => field.primaryKey)?.name ?? null,
  }));
  return {
    version,
    tables: tables.filter((table) => !VOCABULARY_TABLES.has(table.name)),
    vocabularyTables: tables.filter((table) => VOCABULARY_TABLES.has(table.name)),
  };
}

const DEFINITIONS = {
  "5.3": define("5.3", fields53 as CdmField[]),
  "5.4": define("5.4", fields54 as CdmField[]),
};

export function cdmDefinition(version: CdmVersion): CdmDefinition {
  return DEFINITIONS[version];
}

/** A table by a name that has already been validated. */
export function cdmTable(cdm: CdmDefinition, name: string): CdmTable {
  const named = (table: CdmTable): boolean => table.name === name;
  const table = cdm.tables.find(named) ?? cdm.vocabularyTables.find(named);
  if (!table) throw new Error(`CDM ${cdm.version} has no table ${name}`);
  return table;
}
