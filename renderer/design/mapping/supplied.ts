// Fields that a map fills without naming them under its own `columns`: through a block, or through a neutral field.
import { BY_DOMAIN, DOMAIN_TABLES, fieldsOfColumn, NEUTRAL_FIELDS } from "../../../shared/model/by-domain.ts";
import type { FieldGuide, Macro, TableGuide } from "../../../shared/model/design.ts";
import { asMap, asText, asTexts, isYamlMap, type Yaml, type YamlMap } from "../../../shared/yaml/data.ts";
import { columnOf, type Mapping } from "./mapping.ts";

export type Use = { name: string; args: YamlMap };

/** A column, and the block that it comes from unless it is the map's own. */
export type Supplier = { name: string; value: Yaml; block?: Macro };

export type Expanded = {
  /** The map with its blocks' `with` and `columns` taken in. It is only for showing, never for writing. */
  mapping: Mapping;
  columns: Supplier[];
  joins: Supplier[];
};

export const usesOf = ({ keys }: Mapping): Use[] =>
  [keys.use ?? []]
    .flat()
    .flatMap((use) =>
      isYamlMap(use)
        ? Object.entries(use).map(([name, args]) => ({ name, args: asMap(args) }))
        : { name: asText(use), args: {} },
    );

/** The value of `use`, in its shortest form. */
export function writeUses(uses: Use[]): Yaml | undefined {
  const written = uses.map(({ name, args }) => (Object.keys(args).length > 0 ? { [name]: args } : name));
  return written.length > 1 ? written : written[0];
}

const EXPRESSION_KEYS = [
  "key",
  "concept",
  "map",
  "expr",
  "not_before",
  "system",
  "date",
  "where",
  "order_by",
];

/** A block's entry with its parameters replaced. The engine does this on the parsed tree, and this only draws it. */
function withArguments(value: Yaml, args: Map<string, string>): Yaml {
  if (typeof value === "string") {
    return value.replace(/'[^']*'|(?<![.\w"])[A-Za-z]\w*(?![\w("])/g, (word) => {
      const arg = args.get(word.toLowerCase()) ?? word;
      return arg === word || word === value || /^([\w.]+|"[^"]*")$/.test(arg) ? arg : `(${arg})`;
    });
  }
  if (Array.isArray(value)) return value.map((item) => withArguments(item, args));
  const replaced = Object.entries(value).map(([key, inner]) => {
    if (key === "on")
      return [
        key,
        Object.fromEntries(
          Object.entries(asMap(inner)).map(([name, text]) => [name, withArguments(text, args)]),
        ),
      ];
    return [key, key === "first_of" || EXPRESSION_KEYS.includes(key) ? withArguments(inner, args) : inner];
  });
  return Object.fromEntries(replaced);
}

export function expand(mapping: Mapping, blocks: Macro[]): Expanded {
  const gather = (key: "with" | "columns"): Supplier[] => {
    const ofBlocks = usesOf(mapping).flatMap(({ name, args }) => {
      const block = blocks.find((candidate) => candidate.name === name.toLowerCase());
      const given = new Map(Object.entries(args).map(([param, text]) => [param.toLowerCase(), asText(text)]));
      return Object.entries(asMap(block?.keys[key])).map(([own, value]) => ({
        name: own,
        value: withArguments(value, given),
        block,
      }));
    });
    const all = [
      ...ofBlocks,
      ...Object.entries(asMap(mapping.keys[key])).map(([name, value]) => ({ name, value })),
    ];
    return [...new Map(all.map((one) => [one.name.toLowerCase(), one])).values()];
  };
  const joins = gather("with");
  const columns = gather("columns").map((column) => ({ ...column, name: column.name.toLowerCase() }));
  const asKeys = (all: Supplier[]): YamlMap =>
    Object.fromEntries(all.map(({ name, value }) => [name, value]));
  return {
    mapping: { ...mapping, keys: { ...mapping.keys, with: asKeys(joins), columns: asKeys(columns) } },
    columns,
    joins,
  };
}

const filledBy = (column: string, { name, fields }: TableGuide): string[] =>
  fieldsOfColumn(column, { name, fields, primaryKey: null }).map((field) => field.name);

/** The tables that a map can write. */
function writtenTables({ keys }: Mapping, table: TableGuide, tables: TableGuide[]): TableGuide[] {
  if (table.name !== BY_DOMAIN) return [table];
  const listed = keys.tables
    ? [...asTexts(keys.tables), asText(keys.unmapped)]
    : Object.values(DOMAIN_TABLES);
  return tables.filter(({ name }) => listed.some((one) => one.toLowerCase() === name));
}

/** The fields of a map's board. Beside a table's own, they are any others that its columns rightly name. */
export function tableFields(
  own: Mapping,
  { mapping }: Expanded,
  table: TableGuide,
  tables: TableGuide[],
): FieldGuide[] {
  const written = writtenTables(own, table, tables);
  const isRouted = table.name === BY_DOMAIN;
  const fills = ({ name }: FieldGuide): boolean => written.some((one) => filledBy(name, one).length > 0);
  const others = isRouted
    ? written
        .flatMap(({ fields }) => fields)
        .filter(({ name, primaryKey }) => !primaryKey && columnOf(mapping, name) !== undefined)
    : (tables.find(({ name }) => name === BY_DOMAIN)?.fields ?? []).filter(
        ({ name }) => name in NEUTRAL_FIELDS && columnOf(own, name) !== undefined,
      );
  const fields = new Map(
    table.fields.filter((field) => !isRouted || fills(field)).map((field) => [field.name, field]),
  );
  for (const field of others.filter(fills)) if (!fields.has(field.name)) fields.set(field.name, field);
  return [...fields.values()];
}

/** By field, what fills each one that is not among the map's own columns. */
export function suppliersOf(
  own: Mapping,
  { columns }: Expanded,
  fields: FieldGuide[],
  table: TableGuide | undefined,
  tables: TableGuide[],
): Map<string, Supplier> {
  const written = table ? writtenTables(own, table, tables) : [];
  const named = (name: string): Supplier | undefined => columns.find((column) => column.name === name);
  const supplierOf = (field: string): Supplier | undefined => {
    if (table?.name === BY_DOMAIN) {
      // A neutral field is needless once each table has the same field under its own name.
      const others = written.map((one) => filledBy(field, one)).filter((names) => names.length > 0);
      const covered = others.map((names) => names.map(named).find(Boolean));
      return covered.every(Boolean) ? covered[0] : undefined;
    }
    const neutral = table && columns.find(({ name }) => filledBy(name, table).includes(field));
    return neutral ?? (field === "drug_exposure_end_date" ? named("start") : undefined);
  };
  return new Map(
    fields.flatMap(({ name }) => {
      const supplier = columnOf(own, name) === undefined && (named(name) ?? supplierOf(name));
      return supplier ? [[name, supplier]] : [];
    }),
  );
}

/** A supplier in a few words, such as "start, of the block event". */
export const describeSupplier = (field: string, { name, block }: Supplier): string =>
  [name !== field && name, block && `the block ${block.name}`].filter(Boolean).join(", of ");
