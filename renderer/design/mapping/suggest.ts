import { isConceptField } from "../../../shared/model/cdm.ts";
import {
  type FieldGuide,
  holdsConcept,
  type InputColumn,
  isSourceConceptField,
} from "../../../shared/model/design.ts";
import { asMap, isSame, isYamlMap, type Yaml, type YamlMap } from "../../../shared/yaml/data.ts";
import { alternativesIn, type ColumnKind, columnOf, kindOf, type Mapping } from "./mapping.ts";

/** These values can mean nothing else. Numbers such as 1 and 2 differ from source to source. */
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

const PART_OF_BIRTH = /^(year|month|day)_of_birth$/;

/** Whether what an arrow to the field means depends on what the column holds. */
export const dependsOnValues = (field: FieldGuide): boolean =>
  holdsConcept(field) || PART_OF_BIRTH.test(field.name);

export const lookedUpTable = ({ references }: FieldGuide): string | undefined =>
  references === "concept" || references === "domain" ? undefined : references;

export const frequentValues = ({ profile }: InputColumn): string[] =>
  profile?.frequent.map(({ value }) => value) ?? [];

/** The column with its expression replaced, and the rest of its directive kept. */
export function withExpression(column: Yaml | undefined, expression: string): Yaml {
  if (asMap(column).first_of) {
    const [first, ...others] = alternativesIn(column);
    return { ...asMap(column), first_of: [{ ...first, concept: expression }, ...others] };
  }
  const key = isYamlMap(column) && EXPRESSION_KEYS[kindOf(column)];
  return key ? { ...asMap(column), [key]: expression } : expression;
}

/** What an arrow writes under `columns`, and under `with`. */
export type Suggestion = { columns: YamlMap; joins?: YamlMap };

/** `system` is the code system that holds the column's values, if one does. */
export type Drawn = {
  mapping: Mapping;
  fields: FieldGuide[];
  column: InputColumn;
  field: FieldGuide;
  system?: string;
};

function conceptFrom(alias: string, { name, required }: FieldGuide): string {
  if (isSourceConceptField({ name })) return `${alias}.source_concept_id`;
  return required ? `coalesce(${alias}.concept_id, 0)` : `${alias}.concept_id`;
}

/**
 * A code's standard and source concepts must come from one join. With two, a code that has two
 * targets would make four rows.
 */
function codeSuggestion({ mapping, fields, column, field, system }: Drawn): Suggestion | null {
  const findsCode = (join: Yaml | undefined): boolean => asMap(join).concept === column.sql;
  const joins = asMap(mapping.keys.with);
  const named = Object.keys(joins).find((alias) => findsCode(joins[alias]));
  if (named) return { columns: { [field.name]: conceptFrom(named, field) } };

  const inline = fields.map(({ name }) => columnOf(mapping, name)).find(findsCode);
  const join = inline ?? (system && { concept: column.sql, vocabulary: system });
  if (!join) return null;
  if (!isSourceConceptField(field)) return { columns: { [field.name]: join } };
  let alias = field.name.replace(/source_concept(_id)?$/, "code");
  while (alias in joins) alias += "_";
  const sharers = fields.filter((other) => other === field || isSame(columnOf(mapping, other.name), join));
  return {
    joins: { [alias]: join },
    columns: Object.fromEntries(sharers.map((other) => [other.name, conceptFrom(alias, other)])),
  };
}

function valueMap(column: InputColumn, known: Map<string, string>): Yaml {
  const values = frequentValues(column).flatMap((value) => {
    const id = known.get(value.toLowerCase());
    return id ? [[value, id]] : [];
  });
  return { map: column.sql, values: Object.fromEntries(values) };
}

export function suggest(drawn: Drawn): Suggestion {
  const { column, field } = drawn;
  const only = (value: Yaml): Suggestion => ({ columns: { [field.name]: value } });
  const present = columnOf(drawn.mapping, field.name);
  if (isYamlMap(present) && EXPRESSION_KEYS[kindOf(present)])
    return only(withExpression(present, column.sql));
  const table = lookedUpTable(field);
  if (table) return only({ lookup: table, key: column.sql });
  if (holdsConcept(field) && !isConceptField(column)) {
    if (field.name === "gender_concept_id") return only(valueMap(column, GENDERS));
    return codeSuggestion(drawn) ?? only(valueMap(column, new Map()));
  }
  const part = PART_OF_BIRTH.exec(field.name)?.[1];
  const holdsDates = frequentValues(column).some((value) => value.length >= 8 && /\d/.test(value));
  return only(part && holdsDates ? `${part}(${column.sql}::date)` : column.sql);
}
