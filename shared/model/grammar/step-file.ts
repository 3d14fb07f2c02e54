// The grammar of step and view files. selection.ts and step-file.ts in electron/inputs/project put its
// values in the model.
import { BY_DOMAIN, DOMAIN_TABLES } from "../by-domain.ts";
import { CDM_VERSIONS } from "../cdm.ts";
import { cdmDefinition } from "../cdm-definition.ts";
import {
  CDM_PREFIX,
  type Expression,
  type Place,
  POST_AUTOMATION,
  PRE_AUTOMATION,
  type Tolerance,
} from "../project.ts";
import {
  type Entry,
  entriesOf,
  form,
  listOf,
  named,
  optional,
  type Rule,
  refused,
  required,
  scalarOr,
  type ValueOf,
  variants,
} from "./rule.ts";
import { SETTING_KEYS } from "./sources.ts";
import {
  choice,
  converted,
  expression,
  flag,
  matching,
  nameFault,
  pathInside,
  reference,
  safeName,
  text,
  textOrNull,
  texts,
} from "./values.ts";

const TABLES = [
  ...new Set(CDM_VERSIONS.flatMap((version) => cdmDefinition(version).tables.map(({ name }) => name))),
];

// Editors offer the standard tables, but a project's extensions may add any other.
const table = named("table", {
  ...reference,
  choices: TABLES,
  schema: () => ({ type: "string", examples: TABLES }),
});
const domainTable = { ...table, choices: Object.values(DOMAIN_TABLES) };
const conditions = entriesOf(expression, { ignoreCase: true });
const missing = choice("reject", "skip", "empty");

/** Why a step or view cannot have an id, or undefined if it can. */
export const idFault = (id: string): string | undefined =>
  [PRE_AUTOMATION, POST_AUTOMATION].includes(id.toLowerCase())
    ? `'${id}' is Warren's own step.`
    : nameFault(id);

export const fileId = converted(safeName, (id, node) => {
  const fault = idFault(id);
  if (fault) throw node.fault(fault);
  return id;
});

const tolerance = converted(
  matching(/^(\d+|(100|\d{1,2}(\.\d+)?) ?%)$/, "a count such as 10, or a share such as 2%", {
    type: ["integer", "string"],
    minimum: 0,
  }),
  (written): Tolerance =>
    written.endsWith("%") ? { share: Number.parseFloat(written) / 100 } : { rows: Number(written) },
);

const sourcePath = pathInside("the source folder");
const inputName: Rule<string> = {
  ...sourcePath,
  read: (node) => (node.text().startsWith(CDM_PREFIX) ? node.text() : sourcePath.read(node)),
};

const from = required(
  listOf(inputName, "'from' needs a file or a view."),
  "A file in the source folder, a glob, a list of either, a view's id, or a table such as cdm:drug_exposure.",
);

/** The keys that say how the files of a `from` are read. */
export const FILE_KEYS = {
  optional: optional(flag, "The file may be absent."),
  optional_columns: optional(texts, "Columns that the file may lack."),
  ...SETTING_KEYS,
};

export const INPUT_KEYS = { from, ...FILE_KEYS };

export const WINNER_KEYS = {
  keep: optional(choice("first", "last"), "Which of several rows with one key wins."),
  order_by: optional(expression, "What first and last go by, before source order."),
};

const note = optional(text, "Explains it, for `warren document`. Changing it makes no step stale.");

const exact_keys = optional(
  flag,
  "Keys that differ only in leading zeros or '.0', such as 007 and 7, are different keys.",
);

export const LOOKUP = named(
  "lookup",
  form({
    lookup: required(table, "The table whose id is wanted."),
    key: required(expression, "The key that the table's map stored."),
    on: optional(conditions, "Carried fields, each with an expression that it must equal."),
    missing: optional(missing, "What an unknown key does; the default is reject."),
    exact_keys,
    note,
  }),
);

export const CONCEPT = named(
  "concept",
  form(
    {
      concept: required(expression, "The code to find."),
      vocabulary: optional(texts, "A vocabulary id, or a list: the first that holds the code is used."),
      system: optional(expression, "The row's own vocabulary id."),
      date: optional(
        expression,
        "Chooses among a code's meanings over time; the default is the row's start date.",
      ),
      description: optional(expression, "Describes the code, for the list of unmapped codes."),
      code_map: optional(pathInside("the project"), "A Usagi or source_to_concept_map file in the project."),
      statuses: optional(texts, "The Usagi statuses that count; the default is APPROVED."),
      source_vocabulary: optional(text, "Picks one source_vocabulary_id of the code map."),
      encoding: optional(text, "The code map's encoding."),
      note,
    },
    { anyOf: [{ required: ["vocabulary"] }, { required: ["system"] }, { required: ["code_map"] }] },
  ),
);

const FIRST_OF = named(
  "firstOf",
  form({
    first_of: required(
      listOf(CONCEPT, "'first_of' lists no concepts."),
      "Concepts to try in turn: the first that gives one wins.",
    ),
    note,
  }),
);

export const ROW_JOIN = named(
  "join",
  form({
    ...INPUT_KEYS,
    on: required(conditions, "Pairs the other file's columns with expressions over this row; {} for none."),
    where: optional(
      expression,
      "A further condition over this row and the other file's, read as name.column.",
    ),
    ...WINNER_KEYS,
    missing: optional(missing, "What a row with no match does; the default is empty."),
    expect_misses: optional(
      flag,
      "Many rows are meant to have no match, so the ledger does not count them as missed.",
    ),
    exact_keys,
    note,
  }),
);

/** What may stand under `with`. */
export const JOINS = { lookup: LOOKUP, concept: CONCEPT, first_of: FIRST_OF, from: ROW_JOIN };

const TODO_HELP = "What is still to do. A step with a to-do does not run.";

/** The forms of a column, other than a bare expression. */
export const DIRECTIVES = {
  todo: named("todo", form({ todo: required(text, TODO_HELP), note })),
  lookup: LOOKUP,
  concept: CONCEPT,
  first_of: FIRST_OF,
  map: named(
    "valueMap",
    form({
      map: required(expression, "The value to find in the list."),
      values: required(entriesOf(textOrNull), "The constant for each value, matched exactly."),
      default: optional(textOrNull, "For any other value, which is otherwise a problem row."),
      note,
    }),
  ),
  expr: named(
    "computed",
    form({
      expr: required(expression, "A DuckDB SQL expression over source columns."),
      not_before: optional(expression, "An earlier value is raised to this, and counted."),
      note,
    }),
  ),
  value: named("constant", form({ value: required(textOrNull, "Constant text."), note })),
};

const bareExpression: Rule<{ kind: "bare" } & Omit<Expression, "at">> = {
  ...expression,
  read(node) {
    if (node.isBlank || !node.text().trim())
      throw node.fault(`${node.label} needs a value. To leave it empty, write null or remove the line.`);
    return { kind: "bare", text: node.isNull ? "null" : node.text().trim() };
  },
};

type Use = { name: string; at: Place; args: Entry<Expression>[] };

const bareUse = converted(reference, (block): Use[] => [{ ...block, args: [] }]);
const usesWithArguments = converted(
  entriesOf(entriesOf(expression, { ignoreCase: true }), { ignoreCase: true }),
  (blocks): Use[] => blocks.map(({ name, at, value }) => ({ name, at, args: value })),
);

/** A block's name, a set of names with their parameters, or a list of either. */
const uses = named(
  "use",
  converted(listOf(scalarOr(bareUse, usesWithArguments)), (listed) => listed.flat()),
);

export const NO_LOOKUP_IN_VIEW = "A view cannot look up ids. Pass the key on, and look it up in the step.";

/** The keys that maps and parts of views share. They differ in what `lookup` may be. */
function selectionKeys(lookup: Rule<ValueOf<typeof LOOKUP>>) {
  const unpivot = form({
    columns: required(
      listOf(text, "'columns' lists nothing to unpivot."),
      "Each filled cell of these becomes a row.",
    ),
    name: required(text, "The new column that holds the old one's name."),
    value: required(text, "The new column that holds the cell."),
  });
  const unique = form({
    key: required(listOf(expression, "'key' needs a value."), "One row survives for each value of this."),
    ...WINNER_KEYS,
  });
  const join = named("with", variants({ ...JOINS, lookup }));
  const column = named("column", scalarOr(bareExpression, variants({ ...DIRECTIVES, lookup })));
  return {
    rows: {
      ...FILE_KEYS,
      unpivot: optional(named("unpivot", unpivot), "Makes rows of a wide file's columns."),
      use: optional(uses, "Blocks from macros/, whose 'with' and 'columns' are taken in."),
      with: optional(
        entriesOf(join, { ignoreCase: true }),
        "Things joined to each row, read as name.column.",
      ),
      where: optional(expression, "Rows for which this is not true count as filtered."),
      unique: optional(named("unique", unique), "Keeps one row for each key."),
    },
    values: {
      note,
      todo: optional(texts, TODO_HELP),
      columns: optional(entriesOf(column, { ignoreCase: true }), "A value for each field."),
    },
  };
}

const inMap = selectionKeys(LOOKUP);
const inView = selectionKeys(refused(NO_LOOKUP_IN_VIEW));

export type SelectionKeys = { from: typeof from } & typeof inMap.rows & typeof inMap.values;

export const BLOCK_KEYS = { with: inMap.rows.with, columns: inMap.values.columns };

export const MAP = named(
  "map",
  form({
    from,
    to: required(
      { ...table, choices: [...TABLES, BY_DOMAIN] },
      "The CDM table, or by_domain for the table of each row's concept.",
    ),
    unmapped: optional(domainTable, "With by_domain: the table for rows that have no concept."),
    tables: optional(
      listOf(domainTable),
      "With by_domain: the only tables to write, besides the one for unmapped rows.",
    ),
    ...inMap.rows,
    stable_id: optional(
      listOf(expression, "'stable_id' needs a key."),
      "A key, or a list of its parts, by which each row keeps its id in every later run.",
    ),
    exact_keys,
    store_index_map: optional(expression, "A key to remember with each row's id, for lookups of this table."),
    index_carries: optional(listOf(reference), "Other whole-number fields to remember with each id."),
    store_sequence: optional(
      safeName,
      "The sequence that numbers the rows; the default is the table's name.",
    ),
    tolerate: optional(tolerance, "A count or share of problem rows to reject before the step fails."),
    ...inMap.values,
  }),
);

export const PART = named(
  "part",
  form({
    from,
    ...inView.rows,
    pass_through: optional(
      flag,
      "The view also has its input's columns, except those that 'columns' replaces.",
    ),
    group_by: optional(listOf(expression), "Makes one row for each value of this; [] makes a single row."),
    ...inView.values,
  }),
);

/** The order in which Warren writes the keys of a map or of a view's part. */
export const MAP_KEYS = [
  ...Object.keys({ ...MAP.keys, ...PART.keys }).filter((key) => !(key in inMap.values)),
  ...Object.keys(inMap.values),
];

const HEAD_KEYS = {
  id: required(fileId, "Up to 80 letters, digits, '-' and '_'."),
  description: optional(text, "What it is for."),
};

export const STEP = form({ ...HEAD_KEYS, maps: required(listOf(MAP), "They run in order.") });

const UNION_VIEW = named(
  "union",
  form({
    ...HEAD_KEYS,
    union: required(listOf(PART, "'union' has no parts."), "The parts, whose rows follow one another."),
  }),
);
const SINGLE_VIEW = named("single", form({ ...HEAD_KEYS, ...PART.keys }));

const bareInput: Rule<ValueOf<typeof PART>> = {
  ...from.rule,
  read: (node) => ({ from: from.rule.read(node), at: node.at, places: { from: node.at } }),
};

const SQL_VIEW = named(
  "sql",
  form({
    ...HEAD_KEYS,
    inputs: required(
      entriesOf(scalarOr(bareInput, PART), { ignoreCase: true }),
      "The tables that the SQL reads: a name for each file or view.",
    ),
    sql: required(expression, "One DuckDB SELECT over the inputs."),
  }),
);

const VIEWS = [UNION_VIEW, SINGLE_VIEW, SQL_VIEW];

/** A view of one part may leave out `union`. */
function viewForm(present: string[]) {
  if (present.includes("sql") || present.includes("inputs")) return SQL_VIEW;
  return present.includes("union") ? UNION_VIEW : SINGLE_VIEW;
}

export const VIEW: Rule<ValueOf<(typeof VIEWS)[number]>> = {
  read: (node) => viewForm([...node.entries().keys()]).read(node),
  schema: (definitions) => ({ anyOf: VIEWS.map((view) => view.schema(definitions)) }),
  keysBeside(present) {
    const isOpen = viewForm(present) === SINGLE_VIEW && !present.includes("from");
    return isOpen ? Object.assign({}, ...VIEWS.map(({ keys }) => keys)) : viewForm(present).keys;
  },
};
