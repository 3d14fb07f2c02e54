// Refuses whatever would let a view's SQL read anything but its inputs, or give other rows another time.
import { didYouMean } from "../../../platform/near-match.ts";
import { BARE_FUNCTIONS, whyRefused } from "../expression/functions.ts";
import { InvalidSqlError, type Syntax } from "../expression/syntax.ts";
import {
  expressionsOf,
  functionOf,
  isQuery,
  partsIn,
  pathOf,
  type Query,
  refsOf,
  type TableRef,
} from "./statement.ts";

const REFUSED_EXPRESSIONS: Record<string, string> = {
  PARAMETER: "A view takes no parameters. Write param('name') for an entry of 'params'.",
  COLLATE:
    "COLLATE makes different text equal, so which one is kept would vary. Use lower() or strip_accents().",
  POSITIONAL_REFERENCE: "Name the column, rather than its position.",
};

/** A view's rows are counted after its SQL, so it may multiply them. */
const MULTIPLIERS = ["unnest", "unlist", "generate_subscripts", "regexp_split_to_table"];

function checkExpression(syntax: Syntax, macros: string[]): void {
  const refusal = REFUSED_EXPRESSIONS[syntax.class];
  if (refusal) throw new InvalidSqlError(refusal);
  const [column = "", qualified] = pathOf(syntax);
  const name = !qualified && BARE_FUNCTIONS.has(column) ? column : functionOf(syntax);
  if (!name) return;
  if (macros.includes(name))
    throw new InvalidSqlError(
      `${name} is a named expression, which works under 'inputs' but not in the SQL.`,
    );
  if (syntax.catalog || (syntax.schema && syntax.schema !== "main"))
    throw new InvalidSqlError(`Write ${name}(${syntax.schema}, …) rather than ${syntax.schema}.${name}(…).`);
  if (name === "hash")
    throw new InvalidSqlError(
      "Different values can have one hash(). Compare the columns themselves, or use sha256().",
    );
  const reason = !MULTIPLIERS.includes(name) && whyRefused(name, syntax.arguments?.length ?? 0);
  if (reason) throw new InvalidSqlError(reason);
}

function checkRef({ type, ref_type = "REGULAR" }: TableRef): void {
  if (type === "TABLE_FUNCTION")
    throw new InvalidSqlError(
      "A view's SQL can use no table function. List each file under 'inputs', and write unnest() in the SELECT list.",
    );
  if (type === "PIVOT")
    throw new InvalidSqlError(
      "PIVOT and UNPIVOT are not allowed. Use aggregates with FILTER, or 'unpivot' under 'inputs'.",
    );
  if (!["BASE_TABLE", "JOIN", "SUBQUERY", "EXPRESSION_LIST", "EMPTY"].includes(type))
    throw new InvalidSqlError("A view's SQL can read only its 'inputs'.");
  if (!["REGULAR", "NATURAL", "CROSS"].includes(ref_type))
    throw new InvalidSqlError(
      `${ref_type} joins depend on the order of rows. Join on a condition, and pick one row with QUALIFY.`,
    );
}

/** DuckDB would make up a name for a column that has none, or that has another's. */
function checkNames({ select_list = [], children, left }: Query): void {
  const first = children?.[0] ?? left;
  if (first) checkNames(first);
  const names = select_list
    .filter((item) => !expressionsOf(item).some((inner) => inner.class === "STAR"))
    .map((item) => item.alias?.toLowerCase() ?? pathOf(item).at(-1));
  for (const [position, name] of names.entries()) {
    if (!name) throw new InvalidSqlError("Give each computed column of the view a name, with AS.");
    if (names.indexOf(name) < position)
      throw new InvalidSqlError(`The view has two columns named '${name}'.`);
    if (/^_(?!(file|row)$)/.test(name))
      throw new InvalidSqlError("Names that begin with _ are Warren's own.");
  }
}

/** Checks a statement, and returns its references to `inputs`. A CTE of the same name hides an input. */
export function confine(statement: Query, inputs: string[], macros: string[]): Set<TableRef> {
  const references = new Set<TableRef>();
  const check = (query: Query, outer: string[]): void => {
    if (!["SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"].includes(query.type))
      throw new InvalidSqlError("A view's SQL is one SELECT.");
    const ctes = [...outer];
    for (const { key, value } of query.cte_map?.map ?? []) {
      check(value.query_node, [...ctes]);
      ctes.push(key.toLowerCase());
    }
    for (const part of partsIn({ ...query, type: "", cte_map: undefined }, false)) {
      if (isQuery(part))
        check(part, part === query.right ? [...ctes, `${query.cte_name}`.toLowerCase()] : ctes);
      else if (part.sample)
        throw new InvalidSqlError(
          "A sample is not repeatable: the same files must always give the same CDM.",
        );
      else if (part.key_targets)
        throw new InvalidSqlError("USING KEY keeps whichever row comes last, so it is not repeatable.");
    }
    for (const syntax of expressionsOf(query)) checkExpression(syntax, macros);
    for (const ref of refsOf(query.from_table)) {
      checkRef(ref);
      if (ref.type !== "BASE_TABLE") continue;
      const path = ref.qualified_name?.path ?? [];
      const name = path.join(".").toLowerCase();
      if (path.length === 1 && ctes.includes(name)) continue;
      if (path.length !== 1 || !inputs.includes(name)) {
        const hint = didYouMean(name, inputs) || " To read a file or a view, give it a name there.";
        throw new InvalidSqlError(`'${name}' is not among the view's 'inputs'.${hint}`);
      }
      references.add(ref);
    }
  };
  check(statement, []);
  checkNames(statement);
  return references;
}
