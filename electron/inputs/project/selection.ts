import type {
  CodeMap,
  Column,
  ConceptJoin,
  Condition,
  Input,
  Join,
  LookupJoin,
  Missing,
  ReadSettings,
  RowJoin,
  Selection,
  Winner,
} from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { inputMeaning } from "./meaning.ts";
import { readInnerPath, readSettings, SETTING_KEYS } from "./project-file.ts";
import type { YamlNode } from "./yaml-node.ts";

/** What reading a step or view needs to know of the rest of the project. */
export type Surroundings = {
  viewIds: Set<string>;
  sources: Map<string, ReadSettings>;
  /** Checks a CDM table's name, and returns it in lower case. */
  tableName(node: YamlNode): string;
};

const INPUT_KEYS = ["optional", "optional_columns", ...SETTING_KEYS] as const;
export const SELECTION_KEYS = [
  ...INPUT_KEYS,
  "unpivot",
  "with",
  "where",
  "unique",
  "columns",
  "todo",
] as const;

type Nodes<Key extends string> = { from: YamlNode } & Partial<Record<Key, YamlNode>>;

const lowerCase = (text: string): string => text.toLowerCase();

function readInput(nodes: Nodes<(typeof INPUT_KEYS)[number]>, project: Surroundings): Input {
  const patterns = nodes.from.list().map((item) => readInnerPath(item, "the source folder"));
  if (patterns.length === 0) throw nodes.from.fault("'from' needs a file or a view.");
  const name = patterns.join(", ");
  const { at } = nodes.from;
  if (project.viewIds.has(name)) {
    const stray = INPUT_KEYS.find((key) => nodes[key]);
    if (stray) throw nodes.from.fault(`'${stray}' applies to files, and '${name}' is a view.`);
    return { kind: "view", id: name, at };
  }
  const declared = patterns.map((pattern) => project.sources.get(lowerCase(pattern)));
  const optionalColumns = nodes.optional_columns?.texts().map(lowerCase).sort() ?? [];
  return {
    kind: "source",
    source: {
      name,
      patterns,
      settings: Object.assign({}, ...declared, readSettings(nodes)),
      optionalColumns,
    },
    optional: nodes.optional?.flag() ?? false,
    at,
  };
}

function readMissing(node: YamlNode | undefined, usual: Missing): Missing {
  return node?.oneOf(["reject", "skip", "empty"]) ?? usual;
}

function readWinner(nodes: { keep?: YamlNode; order_by?: YamlNode }): Winner {
  return { keep: nodes.keep?.oneOf(["first", "last"]) ?? "first", orderBy: nodes.order_by?.expression() };
}

function readConditions(node: YamlNode | undefined): Condition[] {
  return caseless(node).map(([column, value]) => ({ column, value: value.expression() }));
}

function readLookup(node: YamlNode, project: Surroundings): LookupJoin {
  const { lookup, key, on, missing } = node.fields(["lookup", "key"], ["on", "missing"]);
  const table = project.tableName(lookup);
  return {
    kind: "lookup",
    table,
    key: key.expression(),
    on: readConditions(on),
    missing: readMissing(missing, "reject"),
  };
}

function readConcept(node: YamlNode): ConceptJoin {
  const nodes = node.fields(
    ["concept"],
    ["vocabulary", "system", "description", "code_map", "statuses", "source_vocabulary", "encoding"],
  );
  if (!nodes.vocabulary && !nodes.system && !nodes.code_map) {
    throw node.fault("'concept' needs a 'vocabulary' or a 'code_map' to find the code in.");
  }
  const stray = !nodes.code_map && (nodes.statuses ?? nodes.source_vocabulary ?? nodes.encoding);
  if (stray) throw stray.fault("This applies only with a 'code_map'.");
  const codeMap: CodeMap | undefined = nodes.code_map && {
    file: readInnerPath(nodes.code_map, "the project"),
    statuses: nodes.statuses?.texts().map((status) => status.toUpperCase()) ?? ["APPROVED"],
    sourceVocabulary: nodes.source_vocabulary?.text(),
    encoding: nodes.encoding?.text(),
  };
  return {
    kind: "concept",
    code: nodes.concept.expression(),
    vocabularies: nodes.vocabulary?.texts() ?? [],
    system: nodes.system?.expression(),
    codeMap,
    description: nodes.description?.expression(),
  };
}

function readRowJoin(node: YamlNode, project: Surroundings): RowJoin {
  const nodes = node.fields(["from", "on"], [...INPUT_KEYS, "keep", "order_by", "missing"]);
  return {
    kind: "rows",
    input: readInput(nodes, project),
    on: readConditions(nodes.on),
    winner: nodes.keep || nodes.order_by ? readWinner(nodes) : undefined,
    missing: readMissing(nodes.missing, "empty"),
  };
}

function directiveOf<Kind extends string>(node: YamlNode, kinds: readonly Kind[]): Kind {
  const keys = [...node.entries().keys()];
  const kind = kinds.find((candidate) => keys.includes(candidate));
  if (kind) return kind;
  const hint = keys.map((key) => didYouMean(key, kinds)).find(Boolean) ?? "";
  throw node.fault(`One of ${kinds.join(", ")} is needed here.${hint}`);
}

function readJoin(alias: string, node: YamlNode, project: Surroundings): Join {
  const kind = directiveOf(node, ["lookup", "concept", "from"]);
  const read = { lookup: readLookup, concept: readConcept, from: readRowJoin }[kind];
  return { alias, at: node.at, ...read(node, project) };
}

/** Dates, times and codes. As SQL, 2020-01-31 and LOINC's 8480-6 would be subtractions. */
export const UNQUOTED_CONSTANT =
  /^(\d+(-\d+)+([ T][\d:.]+(Z|[-+][\d:]+)?)?|\d+\/\d+\/\d+|\d\d?(:\d\d){1,2})$/;

/** Empty text is null. */
const constant = (node: YamlNode): string => (node.isNull ? "" : node.text());

function readColumn(name: string, node: YamlNode, joins: Join[], project: Surroundings): Column {
  const column = { name, at: node.at };
  if (!node.isMap) {
    if (node.isBlank || !node.text().trim())
      throw node.fault(`'${name}' needs a value. To leave it empty, write null or remove the line.`);
    const value = node.isNull ? { text: "null", at: node.at } : node.expression();
    if (UNQUOTED_CONSTANT.test(value.text)) return { ...column, kind: "constant", value: value.text };
    return { ...column, kind: "expression", value };
  }
  switch (directiveOf(node, ["todo", "lookup", "concept", "map", "expr", "value"])) {
    case "todo":
      return { ...column, kind: "todo", text: node.fields(["todo"], []).todo.text() };
    case "value": {
      const { value } = node.fields(["value"], []);
      if (value.isNull) return { ...column, kind: "expression", value: { text: "null", at: node.at } };
      return { ...column, kind: "constant", value: value.text() };
    }
    case "expr": {
      const { expr, not_before } = node.fields(["expr"], ["not_before"]);
      return { ...column, kind: "expression", value: expr.expression(), notBefore: not_before?.expression() };
    }
    case "map": {
      const nodes = node.fields(["map", "values"], ["default"]);
      return {
        ...column,
        kind: "values",
        key: nodes.map.expression(),
        values: [...nodes.values.entries()].map(([key, value]) => [key, constant(value)]),
        otherwise: nodes.default && constant(nodes.default),
      };
    }
    default: {
      // Equal directives, here or under `with`, share one join, and so one row for each target.
      const join = readJoin(`(${name})`, node, project);
      const twin = joins.find((other) => inputMeaning(other) === inputMeaning(join));
      if (!twin) joins.push(join);
      return { ...column, kind: "joined", alias: (twin ?? join).alias };
    }
  }
}

function caseless(node: YamlNode | undefined): [string, YamlNode][] {
  const entries = new Map<string, YamlNode>();
  for (const [name, child] of node?.entries() ?? []) {
    if (entries.has(lowerCase(name))) throw child.fault(`'${name}' is given twice.`);
    entries.set(lowerCase(name), child);
  }
  return [...entries];
}

export function readSelection(
  node: YamlNode,
  nodes: Nodes<(typeof SELECTION_KEYS)[number]>,
  project: Surroundings,
): Selection {
  const joins = caseless(nodes.with).map(([alias, join]) => readJoin(alias, join, project));
  // Sorted, so that moving a line in the file changes nothing.
  const columns = caseless(nodes.columns)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, column]) => readColumn(name, column, joins, project));
  const unpivot = nodes.unpivot?.fields(["columns", "name", "value"], []);
  if (unpivot?.columns.list().length === 0)
    throw unpivot.columns.fault("'columns' lists nothing to unpivot.");
  const unique = nodes.unique?.fields(["key"], ["keep", "order_by"]);
  if (unique?.key.list().length === 0) throw unique.key.fault("'key' needs a value.");
  return {
    at: node.at,
    input: readInput(nodes, project),
    unpivot: unpivot && {
      columns: unpivot.columns.texts(),
      name: lowerCase(unpivot.name.text()),
      value: lowerCase(unpivot.value.text()),
    },
    joins,
    where: nodes.where?.expression(),
    unique: unique && { key: unique.key.list().map((key) => key.expression()), ...readWinner(unique) },
    columns,
    todos: nodes.todo?.texts() ?? [],
  };
}
