import type { FieldGuide, TableGuide } from "../../../shared/model/design.ts";
import { DIRECTIVES, INPUT_KEYS } from "../../../shared/model/grammar/step-file.ts";
import {
  asMap,
  asText,
  asTexts,
  isYamlMap,
  valueAt,
  type Yaml,
  type YamlMap,
} from "../../../shared/yaml/data.ts";
import { type Mapping, ownKey } from "../../../shared/yaml/mappings.ts";

export { isStepFile, type Mapping, mappingsOf, ownKey } from "../../../shared/yaml/mappings.ts";

export type ColumnKind = "expression" | Exclude<keyof typeof DIRECTIVES, "expr" | "first_of">;

export type Arrow = { column: string; field: string; todo: boolean };

export const sourceOf = ({ keys }: Mapping): string => asTexts(keys.from).join(", ");

export const passesThrough = ({ keys }: Mapping): boolean =>
  asText(keys.pass_through).toLowerCase() === "true";

export const columnOf = ({ keys }: Mapping, field: string): Yaml | undefined =>
  valueAt(keys.columns, [ownKey(keys.columns, field)]);

export const noteOf = (column: Yaml | undefined): string => asText(asMap(column).note);

/** A column with this note, or with none. A bare expression has no place for one, so it goes under `expr`. */
export function withNote(column: Yaml | undefined, note: string): Yaml | undefined {
  if (column === undefined || noteOf(column) === note) return column;
  const { note: _, ...keys } = isYamlMap(column) ? column : ({ expr: column } as YamlMap);
  if (note) return { ...keys, note };
  return Object.keys(keys).join() === "expr" ? keys.expr : keys;
}

export function kindOf(column: Yaml | undefined): ColumnKind {
  const directive = (Object.keys(DIRECTIVES) as (keyof typeof DIRECTIVES)[]).find(
    (key) => key in asMap(column),
  );
  if (directive === "first_of") return "concept";
  return directive === undefined || directive === "expr" ? "expression" : directive;
}

/** The alternatives of a `first_of`, or any other directive alone. */
export function alternativesIn(column: Yaml | undefined): YamlMap[] {
  const { first_of: listed } = asMap(column);
  return [listed ?? column].flat().map(asMap);
}

/** The expression that a column is made from. Of a `first_of`, it is the first code. */
export function expressionOf(column: Yaml | undefined): string {
  const { key, concept, map, expr } = alternativesIn(column)[0] ?? {};
  return asText(key ?? concept ?? map ?? expr ?? column);
}

/** The same, with the codes of a `first_of`'s other alternatives. */
const expressionsOf = (column: Yaml | undefined): string[] => [
  expressionOf(column),
  ...alternativesIn(column).slice(1).map(expressionOf),
];

/** The keys that say which rows are read. */
export function inputKeys({ keys }: Pick<Mapping, "keys">): YamlMap {
  return Object.fromEntries(Object.entries(keys).filter(([key]) => Object.hasOwn(INPUT_KEYS, key)));
}

/** The input keys with `unpivot`, `with` and `where`. Lookups are left out, since a view cannot have them. */
export function rowKeys(mapping: Mapping): YamlMap {
  const { unpivot, where } = mapping.keys;
  const joins = Object.entries(asMap(mapping.keys.with));
  const plain = joins.filter(([, join]) => kindOf(join) !== "lookup");
  return {
    ...inputKeys(mapping),
    with: Object.fromEntries(plain),
    ...(unpivot && { unpivot }),
    ...(where && plain.length === joins.length && { where }),
  };
}

/** A table's fields and any others that the file names; for a view, the columns of all its parts. */
export function fieldsOf(mapping: Mapping, table: TableGuide | undefined, siblings: Mapping[]): FieldGuide[] {
  const known = table?.fields ?? [];
  const named = [mapping, ...siblings].flatMap(({ keys }) => Object.keys(asMap(keys.columns)));
  const others = [...new Set(named.map((name) => name.toLowerCase()))].filter(
    (name) => !known.some((field) => field.name === name),
  );
  const meaning = table ? `${table.name} has no such field.` : "A column of this view, for steps to read.";
  return [
    ...known,
    ...others.map((name): FieldGuide => ({ table: "", name, type: "text", meaning, unmapped: "empty" })),
  ];
}

const NAME =
  /'[^']*'|--.*|(::\s*)?(?:"((?:[^"]|"")+)"|([\p{L}_][\p{L}\p{N}_]*))(\s*\(|\.(?:[\p{L}\p{N}_]+|"[^"]*"))?/gu;

/** The source columns that an expression uses, also through `with`. It is approximate, and used only to draw arrows. */
function namesIn(expression: string, joins: YamlMap): string[] {
  return [...expression.matchAll(NAME)].flatMap(([, cast, quoted, plain, suffix]) => {
    const name = (quoted?.replaceAll('""', '"') ?? plain)?.toLowerCase();
    if (!name || cast || suffix?.endsWith("(")) return [];
    if (!suffix) return [name];
    const { [ownKey(joins, name)]: join, ...others } = joins;
    if ("from" in asMap(join)) return [`${name}.${suffix.slice(1).replaceAll('"', "").toLowerCase()}`];
    return [...expressionsOf(join), ...Object.values(asMap(asMap(join).on))].flatMap((text) =>
      namesIn(asText(text), others),
    );
  });
}

/** An imported to-do begins by naming the columns that its author drew arrows from. */
function namesInTodo(words: string): string[] {
  return [...words.matchAll(/^From (.+?)(?::|\.$)/gm)].flatMap(([, names = ""]) =>
    names.toLowerCase().split(", "),
  );
}

export function arrowsOf(mapping: Mapping, fields: FieldGuide[]): Arrow[] {
  return fields.flatMap(({ name, primaryKey }) => {
    const column = columnOf(mapping, name) ?? (primaryKey ? mapping.keys.store_index_map : undefined);
    const todo = kindOf(column) === "todo";
    const names = todo
      ? namesInTodo(asText(asMap(column).todo))
      : expressionsOf(column).flatMap((text) => namesIn(text, asMap(mapping.keys.with)));
    return [...new Set(names)].map((source) => ({ column: source, field: name, todo }));
  });
}

/** A column in a few words. */
export function summaryOf(column: Yaml): string {
  const keys = asMap(column);
  const expression = expressionOf(column);
  return {
    expression,
    value: `'${asText(keys.value)}'`,
    map: `of ${expression}`,
    lookup: `${asText(keys.lookup)} of ${expression}`,
    concept: alternativesIn(column)
      .map(
        (one) =>
          `${expressionOf(one)} in ${asTexts(one.code_map ?? one.vocabulary ?? one.system).join(", ")}`,
      )
      .join(", or else "),
    todo: asText(keys.todo),
  }[kindOf(column)];
}
