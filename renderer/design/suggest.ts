import type { FieldGuide, InputColumn } from "../../shared/model/design.ts";
import { type ColumnKind, kindOf } from "./mapping.ts";
import { asMap, isYamlMap, type Yaml, type YamlMap } from "./yaml/data.ts";

/** Only spellings that can mean nothing else. Numbers such as 1 and 2 differ from source to source. */
const GENDERS = new Map([
  ["m", "8507"],
  ["male", "8507"],
  ["f", "8532"],
  ["female", "8532"],
]);

const EXPRESSION_KEYS: Partial<Record<ColumnKind, string>> = {
  lookup: "key",
  concept: "concept",
  map: "map",
  expression: "expr",
};

export const isConceptField = ({ name }: FieldGuide): boolean => /concept_id(_\d)?$/.test(name);

export const lookedUpTable = ({ references }: FieldGuide): string | undefined =>
  references === "concept" || references === "domain" ? undefined : references;

export const frequentValues = ({ profile }: InputColumn): string[] =>
  profile?.frequent.map(({ value }) => value) ?? [];

/** The column with its expression replaced, and the rest of its directive kept. */
export function withExpression(column: Yaml | undefined, expression: string): Yaml {
  const key = isYamlMap(column) && EXPRESSION_KEYS[kindOf(column)];
  return key ? { ...asMap(column), [key]: expression } : expression;
}

/** What an arrow writes: the field's value, and for a source concept the `with` entry that it reads. */
export type Suggestion = { value: Yaml; join?: [alias: string, join: YamlMap] };

function conceptSuggestion(field: FieldGuide, column: InputColumn, system: string | undefined): Suggestion {
  if (/concept_id(_\d)?$/.test(column.name)) return { value: column.sql };
  if (field.name === "gender_concept_id") {
    const known = frequentValues(column).flatMap((value) => {
      const id = GENDERS.get(value.toLowerCase());
      return id ? [[value, id]] : [];
    });
    return { value: { map: column.sql, values: Object.fromEntries(known) } };
  }
  if (!system) return { value: { map: column.sql, values: {} } };
  const concept = { concept: column.sql, vocabulary: system };
  if (!field.name.endsWith("_source_concept_id")) return { value: concept };
  const alias = field.name.replace(/_source_concept_id$/, "_code");
  return { value: `${alias}.source_concept_id`, join: [alias, concept] };
}

/** `system` is the code system that holds the column's values, if one does. */
export function suggest(
  field: FieldGuide,
  column: InputColumn,
  present: Yaml | undefined,
  system?: string,
): Suggestion {
  if (isYamlMap(present) && EXPRESSION_KEYS[kindOf(present)])
    return { value: withExpression(present, column.sql) };
  const table = lookedUpTable(field);
  if (table) return { value: { lookup: table, key: column.sql } };
  if (isConceptField(field)) return conceptSuggestion(field, column, system);
  const part = /^(year|month|day)_of_birth$/.exec(field.name)?.[1];
  const holdsDates = frequentValues(column).some((value) => value.length >= 8 && /\d/.test(value));
  return { value: part && holdsDates ? `${part}(${column.sql}::date)` : column.sql };
}
