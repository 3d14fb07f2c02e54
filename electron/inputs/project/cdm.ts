// Puts warren.yaml's `cdm`, `ids` and `extensions` in the model.

import { type CdmField, type CdmSettings, isConceptField } from "../../../shared/model/cdm.ts";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import type { CDM_KEYS } from "../../../shared/model/grammar/cdm.ts";
import type { Fields } from "../../../shared/model/grammar/rule.ts";
import { nameFault } from "../../../shared/model/grammar/values.ts";
import type { Place } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { LIMITS } from "./limits.ts";
import { meaningOf } from "./meaning.ts";
import { invalid } from "./yaml-node.ts";

type CdmKeys = Fields<typeof CDM_KEYS>;
type DeclaredTable = NonNullable<CdmKeys["extensions"]>[number];
type DeclaredField = DeclaredTable["value"][number];

/** Post-automation writes these tables, and would have no value for a required field. */
const DERIVED = ["observation_period", "condition_era", "drug_era"];

/** These mean something else to Warren, to DuckDB or to PostgreSQL. */
const RESERVED =
  /^(warren_.*|by_domain|constructor|rowid|file_row_number|file_index|tableoid|[cx]m(in|ax)|ctid)$/;

/** The longest name leaves room for the prefixes of keys and indexes within PostgreSQL's 63 characters. */
function requireSqlName({ name, at }: { name: string; at: Place }): void {
  if (!/^[a-z][a-z0-9_]{0,49}$/.test(name))
    throw invalid(
      at,
      `'${name}' cannot name a table or a field. Use a letter, then up to 49 letters, digits and '_'.`,
    );
  if (RESERVED.test(name) || nameFault(name))
    throw invalid(at, `The name '${name}' is reserved. Choose another.`);
}

/** `keys` has the primary key of each table that has one. */
function readField(table: string, declared: DeclaredField, keys: Map<string, string>): CdmField {
  requireSqlName(declared);
  const { name, at } = declared;
  const given = typeof declared.value === "string" ? { type: declared.value } : declared.value;
  const { type, length, required, references, domain, description } = given as Exclude<
    DeclaredField["value"],
    string
  >;
  const primaryKey = keys.get(table) === name;
  const byName = isConceptField(declared) ? "concept" : [...keys].find(([, key]) => key === name)?.[0];
  const target = references?.name ?? (primaryKey ? undefined : byName);
  if (target && target !== "concept" && !keys.has(target)) {
    throw invalid(
      at,
      `There is no table '${target}' with an id to refer to.${didYouMean(target, keys.keys())}`,
    );
  }
  if (isConceptField(declared) !== (target === "concept"))
    throw invalid(at, "A field refers to concepts if, and only if, its name ends in concept_id.");
  if ((primaryKey || target) && type !== "integer")
    throw invalid(at, `${name} holds ids, so its type must be integer.`);
  if (length && type !== "text") throw invalid(at, "'length' applies only to text.");
  if (domain && target !== "concept") throw invalid(at, "'domain' applies only to a concept field.");
  if (required && DERIVED.includes(table))
    throw invalid(at, `Warren derives ${table}, so a field that is added to it cannot be required.`);
  return {
    table,
    name,
    type,
    extension: true,
    ...(length && { length }),
    ...((required || primaryKey) && { required: true }),
    ...(primaryKey && { primaryKey }),
    ...(target && { references: target }),
    ...(domain && { domain }),
    ...(description && { description }),
  };
}

export function readCdmSettings({ cdm, ids, extensions = [] }: CdmKeys): CdmSettings {
  const { tables, vocabularyTables } = cdmDefinition(cdm);
  const standard = new Map(tables.map((table) => [table.name, table]));
  const keys = new Map(tables.flatMap(({ name, primaryKey }) => (primaryKey ? [[name, primaryKey]] : [])));
  const excess = extensions.filter(({ name }) => !standard.has(name))[LIMITS.extensionTables];
  if (excess) throw invalid(excess.at, `A project can add up to ${LIMITS.extensionTables} tables.`, "limit");
  for (const table of extensions) {
    const { name, at, value: fields } = table;
    requireSqlName(table);
    if (vocabularyTables.some((other) => other.name === name))
      throw invalid(at, `${name} is a table of the vocabulary, which cannot be extended.`);
    // In a CSV file of one column, a row with no value could not be told from a blank line.
    if (!standard.has(name) && fields.length < 2)
      throw invalid(
        at,
        `CDM ${cdm} has no table ${name}, and a new table needs at least two fields.${didYouMean(name, standard.keys())}`,
      );
    const taken = fields.find((field) =>
      standard.get(name)?.fields.some((other) => other.name === field.name),
    );
    if (taken) throw invalid(taken.at, `CDM ${cdm} already has the field ${name}.${taken.name}.`);
    if (!standard.has(name) && fields.some((field) => field.name === `${name}_id`))
      keys.set(name, `${name}_id`);
  }
  const fields = extensions.flatMap(({ name, value }) => value.map((field) => readField(name, field, keys)));
  return { cdm, ...(ids === "bigint" && { ids }), ...(fields.length > 0 && { extensions: fields }) };
}

/** Differs between two CDMs whose tables differ. For a standard CDM it is the version. */
export function cdmKey({ cdm, ids, extensions }: CdmSettings): string {
  return ids || extensions ? `${cdm}+${meaningOf({ ids, extensions })}` : cdm;
}
