import fields53 from "../../resources/cdm/5.3.json" with { type: "json" };
import fields54 from "../../resources/cdm/5.4.json" with { type: "json" };
import { BY_DOMAIN, byDomainTable } from "./by-domain.ts";
import {
  type CdmDefinition,
  type CdmField,
  type CdmSettings,
  type CdmTable,
  type CdmVersion,
  type FieldType,
  isRowIdField,
} from "./cdm.ts";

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

/** For values that are read from text, where an integer may be too large for its field. */
export const WIDE_SQL_TYPES: Record<FieldType, string> = { ...SQL_TYPES, integer: "BIGINT" };

export const sqlTypeOf = ({ type, bigint }: CdmField): string =>
  type === "integer" && bigint ? "BIGINT" : SQL_TYPES[type];

/** The SQL type of rows' ids. */
export const idTypeOf = ({ settings }: CdmDefinition): string => (settings.ids ? "BIGINT" : "INTEGER");

const STANDARD_FIELDS = { "5.3": fields53, "5.4": fields54 } as Record<CdmVersion, CdmField[]>;

/** The tables of a project, or of a publish. Code that works on a project takes them from `Project.resolvedCdm`. */
export function resolveCdm({ cdm, ids, extensions }: CdmSettings): CdmDefinition {
  const allFields = [...STANDARD_FIELDS[cdm], ...(extensions ?? [])].map((field) =>
    ids && isRowIdField(field) ? { ...field, bigint: true } : field,
  );
  const tables = [...Map.groupBy(allFields, (field) => field.table)].map(([name, fields]) => ({
    name,
    fields,
    primaryKey: fields.find((field) => field.primaryKey)?.name ?? null,
  }));
  return {
    version: cdm,
    settings: { cdm, ids, extensions },
    tables: tables.filter((table) => !VOCABULARY_TABLES.has(table.name)),
    vocabularyTables: tables.filter((table) => VOCABULARY_TABLES.has(table.name)),
  };
}

/** A CDM without its extensions. Periods and eras are derived from this part alone. */
export const withoutExtensions = ({ settings }: CdmDefinition): CdmDefinition =>
  resolveCdm({ ...settings, extensions: undefined });

const STANDARD = { "5.3": resolveCdm({ cdm: "5.3" }), "5.4": resolveCdm({ cdm: "5.4" }) };

/** A version of the CDM as OHDSI defines it, for code that has no project. */
export function cdmDefinition(version: CdmVersion): CdmDefinition {
  return STANDARD[version];
}

/** A table by a name that has already been validated. */
export function cdmTable(cdm: CdmDefinition, name: string): CdmTable {
  if (name === BY_DOMAIN) return byDomainTable(cdm);
  const named = (table: CdmTable): boolean => table.name === name;
  const table = cdm.tables.find(named) ?? cdm.vocabularyTables.find(named);
  if (!table) throw new Error(`CDM ${cdm.version} has no table ${name}`);
  return table;
}
