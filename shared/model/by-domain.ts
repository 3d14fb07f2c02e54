// Neutral fields, such as `concept` and `start`, stand for the fields that every table of events has under a name of its own.
import type { CdmDefinition, CdmField, CdmTable } from "./cdm.ts";
import type { Column, TableMap } from "./project.ts";

export const BY_DOMAIN = "by_domain";

/** By the CDM's convention, a concept of any other domain is an observation. */
export const DOMAIN_TABLES: Record<string, string> = {
  Condition: "condition_occurrence",
  Drug: "drug_exposure",
  Procedure: "procedure_occurrence",
  Device: "device_exposure",
  Measurement: "measurement",
  Specimen: "specimen",
  Observation: "observation",
};

/** The tables that have neutral fields, each with the word that its own fields start with. */
const PREFIXES = new Map([
  ...Object.entries(DOMAIN_TABLES).map(([domain, table]) => [table, domain.toLowerCase()] as const),
  ["visit_occurrence", "visit"],
  ["visit_detail", "visit_detail"],
]);

/** For each neutral field, what it is and the fields that it fills. `#` is the table's prefix, and `@` its name. */
export const NEUTRAL_FIELDS: Record<string, [meaning: string, fills: string]> = {
  person: ["The person's id.", "person_id"],
  visit: ["The visit's id.", "visit_occurrence_id"],
  visit_detail: ["The id of the part of the visit.", "visit_detail_id"],
  provider: ["The provider's id.", "provider_id"],
  concept: ["The standard concept. Its domain picks the table.", "#_concept_id"],
  start: ["When the event began.", "(#|@)(_start)?_date(time)?"],
  end: ["When it ended. A drug exposure with no end ends when it starts.", "(#|@)_end_date(time)?"],
  type: ["The concept for the kind of record, such as 32817 for EHR.", "#_type_concept_id"],
  value: ["The result, as a number.", "value_as_number"],
  value_concept: ["The result, as a concept.", "value_as_concept_id"],
  unit: ["The unit's concept.", "unit_concept_id"],
  source_value: ["The code as the source writes it.", "#_source_value"],
  source_concept: ["The code's own concept.", "#_source_concept_id"],
};

/** The fields of a table that a column of a map fills. */
export function fieldsOfColumn(column: string, { name: table, fields }: CdmTable): CdmField[] {
  const own = fields.filter(({ name }) => name === column);
  const prefix = PREFIXES.get(table);
  const fills = Object.hasOwn(NEUTRAL_FIELDS, column) && NEUTRAL_FIELDS[column]?.[1];
  if (own.length > 0 || !prefix || !fills) return own;
  const pattern = new RegExp(`^${fills.replace("#", prefix).replace("@", table)}$`);
  return fields.filter(({ name, primaryKey }) => !primaryKey && pattern.test(name));
}

/** The column that fills each mapped field of a table. A field's own name wins over a neutral one. */
export function columnsByField(columns: Column[], table: CdmTable): Map<string, Column> {
  const filled = new Map<string, Column>();
  for (const column of columns)
    for (const { name } of fieldsOfColumn(column.name, table))
      if (name === column.name || !filled.has(name)) filled.set(name, column);
  return filled;
}

/** The CDM requires a drug exposure's end. With neutral fields, one that has none ends when it starts. */
export const endsAtStart = ({ routes, columns }: TableMap, field: CdmField): boolean =>
  field.name === "drug_exposure_end_date" &&
  (!!routes || columns.some(({ name }) => name === "start" || name === "end"));

/** The tables that a map can write, each with the sequence that numbers its rows. */
export const targetsOf = ({
  table,
  sequence,
  routes,
}: TableMap): { table: string; sequence: string | null }[] =>
  routes ? routes.tables.map((name) => ({ table: name, sequence: name })) : [{ table, sequence }];

export const tablesOf = (map: TableMap): string[] => targetsOf(map).map(({ table }) => table);

/** What a `by_domain` map can fill, as a table: the neutral fields, then each field that none of them stands for. */
export function byDomainTable(cdm: CdmDefinition): CdmTable {
  const tables = cdm.tables.filter(({ name }) => Object.values(DOMAIN_TABLES).includes(name));
  const filledBy = (name: string): CdmField[] => tables.flatMap((table) => fieldsOfColumn(name, table));
  const neutral = Object.entries(NEUTRAL_FIELDS).map(([name, [description]]): CdmField => {
    const [{ type, references, length }] = filledBy(name) as [CdmField];
    const required = ["person", "concept", "start"].includes(name);
    return {
      table: BY_DOMAIN,
      name,
      type: type === "date" ? "datetime" : type,
      references,
      length,
      required,
      description,
    };
  });
  const covered = new Set(Object.keys(NEUTRAL_FIELDS).flatMap(filledBy));
  const others = tables
    .flatMap(({ fields }) => fields)
    .filter((field) => !field.primaryKey && !covered.has(field));
  const distinct = [...new Map(others.map((field) => [field.name, { ...field, required: false }])).values()];
  return { name: BY_DOMAIN, fields: [...neutral, ...distinct], primaryKey: null };
}
