import meanings from "../../../resources/cdm/meanings.json" with { type: "json" };
import { BY_DOMAIN, byDomainTable } from "../../../shared/model/by-domain.ts";
import type { CdmDefinition, CdmField } from "../../../shared/model/cdm.ts";
import type { FieldGuide, TableGuide } from "../../../shared/model/design.ts";
import { isRequiredConcept } from "../../inputs/project/rules.ts";

const TABLES: Record<string, { row: string; meaning: string }> = meanings.tables;
const FIELDS: Record<string, string> = meanings.fields;
const PATTERNS = Object.entries(meanings.patterns).map(([ending, text]) => ({
  ending: new RegExp(ending),
  text,
}));

/** The most specific wording wins: the table's own, the key's, the name's, and then a pattern's. */
function meaningOf({ table, name, primaryKey, description }: CdmField): string {
  const text =
    description ??
    FIELDS[`${table}.${name}`] ??
    (primaryKey ? meanings.primaryKey : FIELDS[name]) ??
    PATTERNS.find(({ ending }) => ending.test(name))?.text;
  const subject = name.replace(/(_source)?_(concept_id|value)$/, "").replaceAll("_", " ");
  return (
    text?.replaceAll("{row}", TABLES[table]?.row ?? table).replaceAll("{subject}", subject) ??
    "A field that this project adds to the CDM."
  );
}

function whenUnmapped(field: CdmField): FieldGuide["unmapped"] {
  if (field.primaryKey) return "numbered";
  if (isRequiredConcept(field)) return "zero";
  return field.required ? "error" : "empty";
}

/** The tables that a step can write, with what each field is for. */
export function cdmGuide(cdm: CdmDefinition): TableGuide[] {
  return [...cdm.tables, byDomainTable(cdm)].map(({ name, fields }) => ({
    name,
    meaning:
      name === BY_DOMAIN
        ? "Each row goes to the table of its concept's domain."
        : (TABLES[name]?.meaning ?? "A table that this project adds to the CDM."),
    fields: fields.map((field) => ({ ...field, meaning: meaningOf(field), unmapped: whenUnmapped(field) })),
  }));
}
