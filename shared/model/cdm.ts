export const CDM_VERSIONS = ["5.3", "5.4"] as const;
export type CdmVersion = (typeof CDM_VERSIONS)[number];

export type FieldType = "integer" | "float" | "date" | "datetime" | "text";

export type CdmField = {
  table: string;
  name: string;
  type: FieldType;
  /** The most characters that a text field holds; absent when unlimited. */
  length?: number;
  required?: boolean;
  primaryKey?: boolean;
  /** The table whose primary key this field points at. */
  references?: string;
  domain?: string;
  conceptClass?: string;
  /** An integer field that has 64 bits, because it holds rows' ids and the project has `ids: bigint`. */
  bigint?: boolean;
  /** The project declares it under `extensions`. */
  extension?: boolean;
  description?: string;
};

/** Whether a field or column is named like those that hold a concept's id, such as `domain_concept_id_1`. */
export const isConceptField = ({ name }: { name: string }): boolean => /concept_id(_\d)?$/.test(name);

/** Whether a field holds the id of some row. The CDM leaves some such foreign keys undeclared. */
export const isRowIdField = (field: CdmField): boolean =>
  field.type === "integer" &&
  !isConceptField(field) &&
  (field.references !== undefined || /(?<!_source)_id(_\d)?$/.test(field.name));

export type CdmTable = {
  name: string;
  fields: CdmField[];
  primaryKey: string | null;
};

/** What defines a CDM's tables. warren.yaml gives it, and each publish records it. */
export type CdmSettings = { cdm: CdmVersion; ids?: "bigint"; extensions?: CdmField[] };

export type CdmDefinition = {
  version: CdmVersion;
  settings: CdmSettings;
  /** The tables that Warren publishes: all but the vocabulary's. */
  tables: CdmTable[];
  vocabularyTables: CdmTable[];
};

export type Concept = {
  id: number;
  name: string;
  domain: string;
  vocabulary: string;
  conceptClass: string;
  code: string;
  standard: boolean;
  valid: boolean;
};
