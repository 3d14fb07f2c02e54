// A join with a `where` first finds each row's best match (its winner) from the key columns alone, and then fetches the
// other columns.
import type { Join, RowJoin } from "../../../shared/model/project.ts";
import { type Check, carried, firstProblem } from "./checks.ts";
import type { Tree } from "./expression/tree.ts";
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
  /** An ORDER BY list over the other side that puts the winner first. */
  ranking: string[];
  /** Keeps the winner among a builder's rows that share `keys`, and returns the problems with that choice. */
  pick(builder: QueryBuilder, keys: string[]): Check[];
};

type Pairing = Omit<Operator & { kind: "join" }, "kind" | "input" | "right">;

const isLower = ({ operator }: Bound): boolean => operator.startsWith(">");

function printed({ ours, operator, theirs, open }: Bound): string {
  const comparison = `${ours.sql} ${operator} ${theirs.sql}`;
  return open ? `(${open.sql} OR ${comparison})` : comparison;
}

/** What each side sorts by. An open end sorts beyond every value of the other side. */
function endsOf(bound: Bound): [ours: string[], theirs: string[]] {
  const { ours, theirs, open } = bound;
  if (!open) return [[ours.sql], [theirs.sql]];
  const [own, facing] = isLower(bound) === open.isOurs ? [open.sql, "false"] : [`NOT ${open.sql}`, "true"];
  return [
    [open.isOurs ? own : facing, ours.sql],
    [open.isOurs ? facing : own, theirs.sql],
  ];
}

/**
 * With one bound, as in "the latest weight before this time", a row that a further row beats can never win, since the
 * further one matches whenever it does. Once such rows are gone, the winner is the nearest, which an ASOF join finds.
 */
function keepUnbeaten({ other, keys, bounds, ranking }: RangeJoin): void {
  const [bound] = bounds as [Bound];
  const partitionBy = keys.map(({ right }) => right);
  const within = partitionBy.length > 0 ? `PARTITION BY ${partitionBy} ` : "";
  const over = (name: string, call: string, orderBy: string[]): string =>
    other.compute(name, `${call} OVER (${within}ORDER BY ${orderBy})`, { partitionBy, orderBy });
  const rank = over("rank", "row_number()", ranking);
  const best = over("best rank", `min(${rank})`, [`${bound.theirs.sql} ${isLower(bound) ? "ASC" : "DESC"}`]);
  other.keep(`${rank} = ${best}`);
}

/**
 * DuckDB searches by ranges only in a join with no equality. A range from (key, start) to (key, end) holds only rows
 * with that key, so the keys go into the ranges.
 */
function asRanges(keys: JoinKey[], bounds: Bound[]): Pairing {
  const [lower, upper] = [bounds.find(isLower), bounds.find((bound) => !isLower(bound))];
  const range = (bound: Bound | undefined, operator: string): string[] => {
    if (keys.length === 0 && !bound?.open) return bound ? [printed(bound)] : [];
    const [ourEnd, theirEnd] = bound ? endsOf(bound) : [[], []];
    const ours = [...keys.map(({ left }) => left), ...ourEnd];
    const theirs = [...keys.map(({ right }) => right), ...theirEnd];
    return [`row(${ours}) ${bound?.operator ?? operator} row(${theirs})`];
  };
  // An open bound may have an empty value, which sorts like any other, so each pair is tested as well.
  const others = bounds.filter((bound) => bound.open || (bound !== lower && bound !== upper)).map(printed);
  return {
    type: "inner",
    keys: [],
    condition: [...range(lower, ">="), ...range(upper, "<="), ...others].join(" AND "),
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
    const closed = bounds.filter(({ open }) => !open);
    const theirKeys = [...keys.map(({ right }) => right), ...closed.map(({ theirs }) => theirs.sql)];
    // A plain join drops these rows itself, and DuckDB would convert each bound once more to filter by it.
    if (crowded)
      builder.keep(filled([...keys.map(({ left }) => left), ...closed.map(({ ours }) => ours.sql)]));
    other.keep(filled(theirKeys));
    const isOnlyBound = bounds.length === 1 && closed.length === 1 && rest.length === wanted.length;
    const nearest = crowded && !!join.winner && isOnlyBound;
    if (nearest) {
      // Of the rows at one distance, only the winner takes part.
      checks = pick(other, theirKeys);
      keepUnbeaten(range);
    }
    const plain: Pairing = {
      type: nearest ? "asof" : "inner",
      keys,
      condition: bounds.map(printed).join(" AND ") || undefined,
    };
    const pairing = crowded && !nearest && bounds.length > 0 ? asRanges(keys, bounds) : plain;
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

  builder.lookUp(alias, winners, [{ left: builder.order, right: ourRow }]);
  builder.lookUp(alias, right, [{ left: theirRow, right: other.order }]);
  return checks.length > 0 ? [carried(problem)] : [];
}
