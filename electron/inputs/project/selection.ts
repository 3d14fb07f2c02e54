// Puts what maps and parts of views have in common in the model. The keys are declared in
// shared/model/grammar/step-file.ts.
import type { Entry, Fields, ValueOf } from "../../../shared/model/grammar/rule.ts";
import {
  type CONCEPT,
  FILE_KEYS,
  type INPUT_KEYS,
  type LOOKUP,
  type ROW_JOIN,
  type SelectionKeys,
  type WINNER_KEYS,
} from "../../../shared/model/grammar/step-file.ts";
import type { Reference } from "../../../shared/model/grammar/values.ts";
import type {
  Column,
  ConceptJoin,
  Condition,
  Expression,
  Input,
  Join,
  LookupJoin,
  RowJoin,
  Selection,
  Winner,
} from "../../../shared/model/project.ts";
import { CDM_PREFIX } from "../../../shared/model/project.ts";
import type { Macros } from "./macros.ts";
import { inputMeaning } from "./meaning.ts";
import { readSettings } from "./source-settings.ts";
import { invalid } from "./yaml-node.ts";

/** What reading a step or view needs to know of the rest of the project. */
export type ProjectNames = {
  viewIds: Set<string>;
  macros: Macros;
  /** Checks that the CDM has a table, and returns its name. */
  tableName(table: Reference): string;
};

type SelectionFields = Fields<SelectionKeys>;
type JoinFields = NonNullable<SelectionFields["with"]>[number]["value"];
type ColumnEntry = NonNullable<SelectionFields["columns"]>[number];

const lowerCase = (text: string): string => text.toLowerCase();

function readInput(keys: Fields<typeof INPUT_KEYS>, project: ProjectNames): Input {
  const patterns = keys.from;
  const name = patterns.join(", ");
  const at = keys.places.from;
  const readsCdm = patterns.some((pattern) => pattern.startsWith(CDM_PREFIX));
  if (readsCdm || project.viewIds.has(name)) {
    const misplaced = Object.keys(FILE_KEYS).find((key) => key in keys);
    if (misplaced)
      throw invalid(
        at,
        `'${misplaced}' applies to files, and '${name}' is a ${readsCdm ? "table of the CDM" : "view"}.`,
      );
    if (!readsCdm) return { kind: "view", id: name, at };
    if (patterns.length > 1)
      throw invalid(at, "A table of the CDM cannot be in a list. Unite several in a view.");
    return {
      kind: "cdm",
      table: project.tableName({ name: lowerCase(name.slice(CDM_PREFIX.length)), at }),
      at,
    };
  }
  return {
    kind: "source",
    source: {
      name,
      patterns,
      settings: readSettings(keys),
      optionalColumns: keys.optional_columns?.map(lowerCase).sort() ?? [],
    },
    optional: keys.optional ?? false,
    at,
  };
}

function readWinner(keys: Fields<typeof WINNER_KEYS>): Winner {
  return { keep: keys.keep ?? "first", orderBy: keys.order_by };
}

function readConditions(entries: Entry<Expression>[] = []): Condition[] {
  return entries.map(({ name, value }) => ({ column: name, value }));
}

function readLookup(keys: ValueOf<typeof LOOKUP>, project: ProjectNames): LookupJoin {
  return {
    kind: "lookup",
    table: project.tableName(keys.lookup),
    key: keys.key,
    on: readConditions(keys.on),
    missing: keys.missing ?? "reject",
    ...(keys.exact_keys && { exactKeys: true }),
  };
}

function readConcept(keys: ValueOf<typeof CONCEPT>): ConceptJoin {
  const { places } = keys;
  if (!places.vocabulary && !places.system && !places.code_map) {
    throw invalid(keys.at, "'concept' needs a 'vocabulary' or a 'code_map' to find the code in.");
  }
  const misplaced = !places.code_map && (places.statuses ?? places.source_vocabulary ?? places.encoding);
  if (misplaced) throw invalid(misplaced, "This applies only with a 'code_map'.");
  return {
    kind: "concept",
    code: keys.concept,
    vocabularies: keys.vocabulary ?? [],
    system: keys.system,
    codeMap:
      keys.code_map === undefined
        ? undefined
        : {
            file: keys.code_map,
            statuses: keys.statuses?.map((status) => status.toUpperCase()) ?? ["APPROVED"],
            sourceVocabulary: keys.source_vocabulary,
            encoding: keys.encoding,
          },
    description: keys.description,
    date: keys.date,
  };
}

function readRowJoin(keys: ValueOf<typeof ROW_JOIN>, project: ProjectNames): RowJoin {
  return {
    kind: "rows",
    input: readInput(keys, project),
    on: readConditions(keys.on),
    where: keys.where,
    winner: keys.keep || keys.order_by ? readWinner(keys) : undefined,
    missing: keys.missing ?? "empty",
    ...(keys.expect_misses && { expectMisses: true }),
    ...(keys.exact_keys && { exactKeys: true }),
  };
}

function readJoin(
  alias: string,
  keys: Exclude<JoinFields, { kind: "first_of" }>,
  project: ProjectNames,
): Join {
  const join = { alias, at: keys.at, note: keys.note };
  if (keys.kind === "lookup") return { ...join, ...readLookup(keys, project) };
  return { ...join, ...(keys.kind === "concept" ? readConcept(keys) : readRowJoin(keys, project)) };
}

/** One join, or one for each alternative of a `first_of`. An alias in parentheses cannot be named in an expression. */
function readJoins(alias: string, keys: JoinFields, project: ProjectNames): Join[] {
  if (keys.kind !== "first_of") return [readJoin(alias, keys, project)];
  const { at, first_of: listed } = keys;
  return listed.map((one, position) => ({
    ...(position === listed.length - 1
      ? { alias, note: keys.note ?? one.note }
      : { alias: `(${alias} ${position + 1})` }),
    at: one.at,
    ...readConcept(one),
    alternative: { position, count: listed.length, at },
  }));
}

/** Dates, times and codes. As SQL, 2020-01-31 and LOINC's 8480-6 would be subtractions. */
export const UNQUOTED_CONSTANT =
  /^(\d+(-\d+)+([ T][\d:.]+(Z|[-+][\d:]+)?)?|\d+\/\d+\/\d+|\d\d?(:\d\d){1,2})$/;

function readColumn({ name, at, value: keys }: ColumnEntry, joins: Join[], project: ProjectNames): Column {
  const column = { name, at, note: keys.kind === "bare" ? undefined : keys.note };
  switch (keys.kind) {
    case "bare":
      if (UNQUOTED_CONSTANT.test(keys.text)) return { ...column, kind: "constant", value: keys.text };
      return { ...column, kind: "expression", value: { text: keys.text, at, args: keys.args } };
    case "todo":
      return { ...column, kind: "todo", text: keys.todo };
    case "value":
      if (keys.value === null) return { ...column, kind: "expression", value: { text: "null", at } };
      return { ...column, kind: "constant", value: keys.value };
    case "expr":
      if (!keys.not_before && UNQUOTED_CONSTANT.test(keys.expr.text))
        return { ...column, kind: "constant", value: keys.expr.text };
      return { ...column, kind: "expression", value: keys.expr, notBefore: keys.not_before };
    case "map":
      // The model writes a null constant as empty text.
      return {
        ...column,
        kind: "values",
        key: keys.map,
        values: keys.values.map(({ name, value }) => [name, value ?? ""]),
        otherwise: keys.default === null ? "" : keys.default,
      };
    default: {
      // Equal directives, here or under `with`, share one join, and so one row for each target.
      const own = readJoins(`(${name})`, keys, project);
      const meaning = own.map(inputMeaning).join();
      const start = joins.findIndex(
        (_, first) =>
          joins
            .slice(first, first + own.length)
            .map(inputMeaning)
            .join() === meaning,
      );
      if (start < 0) joins.push(...own);
      const { alias } = joins.at(start < 0 ? -1 : start + own.length - 1) as Join;
      return { ...column, kind: "joined", alias };
    }
  }
}

export function readSelection(keys: SelectionFields, project: ProjectNames): Selection {
  const { unpivot, unique } = keys;
  const joins = (keys.with ?? []).flatMap(({ name, value }) => readJoins(name, value, project));
  // Columns are sorted so that moving a line in the file changes nothing.
  const columns = (keys.columns ?? [])
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map((column) => readColumn(column, joins, project));
  return {
    at: keys.at,
    input: readInput(keys, project),
    unpivot: unpivot && {
      columns: unpivot.columns,
      name: lowerCase(unpivot.name),
      value: lowerCase(unpivot.value),
    },
    joins,
    where: keys.where,
    unique: unique && { key: unique.key, ...readWinner(unique) },
    columns,
    todos: keys.todo ?? [],
    note: keys.note,
  };
}
