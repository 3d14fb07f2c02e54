// A join with a `where` first finds each row's best match (its winner) from the key columns alone, and then fetches the
// other columns.
import type { Join, RowJoin } from "../../../shared/model/project.ts";
import { identifier } from "../../platform/sql.ts";
import { type Check, carried, firstProblem } from "./checks.ts";
import { canonical, type Tree } from "./expression/tree.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import type { Bound } from "./join-condition.ts";
import type { JoinKey, Operator } from "./plan.ts";
import type { QueryBuilder } from "./query-builder.ts";

export type RangeJoin = {
  join: Join & RowJoin;
  other: QueryBuilder;
  keys: JoinKey[];
  bounds: Bound[];
  rest: Tree[];
  wanted: Tree[];
  /** Many rows of the other side share a key, so testing each of them would take too long. */
  crowded: boolean;
  /** Keeps the winner among a builder's rows that share `keys`, and returns the problems with that choice. */
  pick(builder: QueryBuilder, keys: string[]): Check[];
};

type Pairing = Omit<Operator & { kind: "join" }, "kind" | "input" | "right">;

const isLower = ({ operator }: Bound): boolean => operator.startsWith(">");
const printed = ({ ours, operator, theirs }: Bound): string => `${ours.sql} ${operator} ${theirs.sql}`;

/** Whether the winner is the nearest row on one side of ours, as in "the latest weight before this time". */
function wantsNearest({ join, other, bounds, rest }: RangeJoin): boolean {
  const [bound, another] = bounds;
  const { winner, alias } = join;
  if (!bound || another || rest.length > 0 || !winner?.orderBy) return false;
  const text = (tree: Tree): string => canonical(tree).replaceAll(`${identifier(alias)}.`, "");
  const order = other.compilation.inputs.trees.treeOf(winner.orderBy);
  return text(order) === text(bound.of) && winner.keep === (isLower(bound) ? "last" : "first");
}

/**
 * DuckDB searches by ranges only in a join with no equality. A range from (key, start) to (key, end) holds only rows
 * with that key, so the keys go into the ranges.
 */
function asRanges(keys: JoinKey[], bounds: Bound[]): Pairing {
  const [lower, upper] = [bounds.find(isLower), bounds.find((bound) => !isLower(bound))];
  const range = (bound: Bound | undefined, operator: string): string => {
    const ours = [...keys.map(({ left }) => left), ...(bound ? [bound.ours.sql] : [])];
    const theirs = [...keys.map(({ right }) => right), ...(bound ? [bound.theirs.sql] : [])];
    return `row(${ours}) ${bound?.operator ?? operator} row(${theirs})`;
  };
  const others = bounds.filter((bound) => bound !== lower && bound !== upper).map(printed);
  return {
    type: "inner",
    keys: [],
    condition: [range(lower, ">="), range(upper, "<="), ...others].join(" AND "),
  };
}

/** Joins the other side's winning row to each row, and returns the problems with choosing it. */
export function joinByRange(compiler: ExpressionCompiler, range: RangeJoin): Check[] {
  const { builder } = compiler;
  const { compilation } = builder;
  const { join, other, keys, bounds, rest, wanted, crowded, pick } = range;
  const { alias } = join;
  const right = other.last;
  const [ourRow, theirRow, problem] = ["row", "winner", "problem"].map((name) =>
    compilation.freshName(`${alias} ${name}`),
  ) as [string, string, string];
  const filled = (columns: string[]): string =>
    columns.map((sql) => `${sql} IS NOT NULL`).join(" AND ") || "true";
  let checks: Check[] = [];

  const winners = builder.branch(() => {
    const purpose = { name: `${alias}.where`, at: join.at, text: "", ...join.where };
    for (const term of wanted) compiler.filter(term, purpose);
    const theirKeys = [...keys.map(({ right }) => right), ...bounds.map(({ theirs }) => theirs.sql)];
    builder.keep(filled([...keys.map(({ left }) => left), ...bounds.map(({ ours }) => ours.sql)]));
    other.keep(filled(theirKeys));
    const nearest = crowded && wantsNearest(range);
    // Of the rows at one distance, only the winner takes part.
    if (nearest) checks = pick(other, theirKeys);
    const plain: Pairing = {
      type: nearest ? "asof" : "inner",
      keys,
      condition: bounds.map(printed).join(" AND ") || undefined,
    };
    const pairing =
      crowded && !nearest && keys.length > 0 && bounds.length > 0 ? asRanges(keys, bounds) : plain;
    const candidates = other.last;
    builder.append(`${alias} pairs`, (input) => ({ kind: "join", input, right: candidates, ...pairing }));
    for (const term of rest.filter((one) => !wanted.includes(one))) compiler.filter(term, purpose);
    if (!nearest) checks = pick(builder, [builder.order]);
    checks = [...builder.rowChecks, ...checks];
    return builder.select(`${alias} winners`, {
      [ourRow]: builder.order,
      [theirRow]: other.order,
      [problem]: firstProblem(checks),
    });
  });

  const lookUp = (from: string, key: JoinKey): void =>
    builder.append(`with ${alias}`, (input) => ({
      kind: "join",
      type: "left",
      unique: true,
      input,
      right: from,
      keys: [key],
    }));
  lookUp(winners, { left: builder.order, right: ourRow });
  lookUp(right, { left: theirRow, right: other.order });
  return checks.length > 0 ? [carried(problem)] : [];
}
