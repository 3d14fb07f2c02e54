import type { Join, RowJoin, Winner } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { anyFails, type Check, checksOf, firstProblem } from "./checks.ts";
import { kindOf } from "./conversion.ts";
import type { Tree } from "./expression/tree.ts";
import { ExpressionCompiler } from "./expression-compiler.ts";
import { isHashed, plainHash } from "./hashed.ts";
import { splitCondition } from "./join-condition.ts";
import { mayBePadded, roundedIdChecks } from "./key-forms.ts";
import { handleMisses, keyColumn, keyList, winnerOrder } from "./keys.ts";
import { areDates, dateKey } from "./ordering.ts";
import { type ColumnRef, QueryBuilder } from "./query-builder.ts";
import { UNKNOWN } from "./questions.ts";
import { joinByRange } from "./range-join.ts";
import { ofColumn } from "./value.ts";

/** The two sides of each condition, with text converted where the other side is a date or number. */
function pairKeys(
  left: ExpressionCompiler,
  right: ExpressionCompiler,
  join: Join & RowJoin,
): { ours: ColumnRef[]; theirs: ColumnRef[] } {
  const pairs = join.on.map(({ column, value }) => {
    const purpose = { name: `${join.alias}.${column}`, at: value.at, text: column };
    const like = (compiler: ExpressionCompiler, key: ColumnRef, other: ColumnRef): ColumnRef => {
      if (isHashed(key) && !isHashed(other)) return compiler.toColumn(plainHash(ofColumn(key)), purpose);
      const { type = "" } = plainHash(ofColumn(other));
      if (key.type !== "VARCHAR" || type === "VARCHAR" || type === UNKNOWN) return key;
      const kind = kindOf(type);
      if (kind) return compiler.converted(key, purpose, { kind, type });
      throw faultAt(value.at, "invalid_expression", `Text cannot be matched with ${type}. Cast one side.`);
    };
    const named: Tree = { kind: "column", path: [column] };
    const found = right.tree(named, purpose);
    const their = {
      ...found,
      checks: [...roundedIdChecks(right.builder, [found], value.at), ...found.checks],
    };
    const our = keyColumn(left, value, purpose.name);
    const isText = [our, their].every(({ type, alphabetical }) => type === "VARCHAR" && !alphabetical);
    if (isText && !join.exactKeys && areDates(left.builder, [their, our], value.at)) {
      const tree = left.builder.compilation.inputs.trees.treeOf(value);
      return [left.tree(dateKey(tree), purpose), right.tree(dateKey(named), purpose)] as const;
    }
    return [like(left, our, their), like(right, their, our)] as const;
  });
  return { ours: pairs.map(([our]) => our), theirs: pairs.map(([, their]) => their) };
}

/** Keeps one of the rows that share `keys`, and returns the problems with that choice. */
function keepWinner(
  rows: QueryBuilder,
  keys: string[],
  { winner, by, orderBy }: { winner?: Winner; by?: ColumnRef; orderBy: string[] },
  several: (when: string) => Check,
): Check[] {
  const count = `count(*) OVER (${keys.length > 0 ? `PARTITION BY ${keys}` : ""})`;
  const checks = winner
    ? (by?.checks ?? [])
    : [several(`${rows.compute("matches", count, { partitionBy: keys, orderBy: [] })} > 1`)];
  rows.append("winning", (input) => ({ kind: "first", input, keys, orderBy }));
  return checks;
}

/** Joins at most one row of another source or view to each row. `used` are the columns that are asked of it. */
export function joinRows(compiler: ExpressionCompiler, join: Join & RowJoin, used: Set<string>): void {
  const { builder } = compiler;
  const { compilation } = builder;
  const { alias, winner, where } = join;
  const other = new QueryBuilder(compilation, join.input, used, alias);
  const { label } = other.relation;
  const otherCompiler = new ExpressionCompiler(other);
  const expose = (to: QueryBuilder, checks: Check[]): void => {
    const columns = [...other.columns].map(([name, column]): [string, ColumnRef] => [
      name,
      { ...column, name: `${alias}.${name}`, checks: [...checks, ...column.checks] },
    ]);
    to.aliases.set(alias, new Map(columns));
    to.joined.set(alias, other.relation);
  };
  expose(other, []);
  const condition = where && splitCondition([compiler, otherCompiler], where, alias);
  const bounds = condition?.bounds ?? [];
  const { ours, theirs } = pairKeys(compiler, otherCompiler, join);
  const theirKeys = theirs.map(({ sql }) => sql);
  const keys = ours.map(({ sql }, position) => ({ left: sql, right: theirKeys[position] as string }));

  // A row whose key is unreadable matches nothing, so no row of ours would carry its problem.
  const keyChecks = checksOf([...theirs, ...bounds.map((bound) => bound.theirs)]);
  if (keyChecks.length > 0) {
    const columns = { _file: other.file, _row: other.row, _problem: firstProblem(keyChecks) };
    compilation.unjoinable.push(other.select("unjoinable", columns, { where: anyFails(keyChecks) }));
  }

  const filled = theirKeys.map((key) => `${key} IS NOT NULL`).join(" AND ") || undefined;
  const columns = Object.fromEntries(theirKeys.map((key, position) => [`_key${position}`, key]));
  const rows = other.select(`${alias} keys`, { _one: "true", ...columns }, { where: filled });
  const known = other.select(`${alias} known`, { key: keyList(theirKeys) });
  // Keys are usually unique, and the join then needs no sort.
  const sharing = compilation.ask(
    "keys",
    { rows, label, keys: Object.keys(columns), tellsMany: bounds.length > 0 },
    "none",
    join.at,
  );
  const by = winner?.orderBy && otherCompiler.sortKey(winner.orderBy);
  // A row whose order is unreadable wins, so that its problem is reported.
  const unreadable = by?.checks.length ? [`${anyFails(by.checks)} DESC`] : [];
  const ranking = [...unreadable, ...winnerOrder(winner ?? { keep: "first" }, by, other.order)];
  const several = (when: string): Check =>
    builder.check(when, ours, `matches several rows of ${label}; 'keep' would pick one`);
  const pick = (among: QueryBuilder, sharedKeys: string[]): Check[] =>
    sharing === "none" ? [] : keepWinner(among, sharedKeys, { winner, by, orderBy: ranking }, several);

  const found = other.compute(`${alias} found`, "true");
  let ownChecks: Check[];
  if (condition && bounds.length + condition.rest.length > 0) {
    expose(builder, []);
    ownChecks = joinByRange(compiler, {
      join,
      other,
      keys,
      ...condition,
      crowded: sharing === "many",
      ranking,
      pick,
    });
  } else {
    ownChecks = pick(other, theirKeys);
    builder.lookUp(alias, other.last, keys);
  }
  const undecided = checksOf(bounds.map((bound) => bound.ours));
  const reason = `matches no row of ${label}`;
  handleMisses(builder, {
    join,
    label,
    reason,
    keys: ours,
    found,
    known,
    checksForm: !join.exactKeys && [...ours, ...theirs].some((key) => mayBePadded(builder, key, join.at)),
    undecided,
    wanted:
      where && condition?.wanted.map((term) => compiler.tree(term, { name: `${alias}.where`, ...where })),
  });
  builder.rowChecks.push(...ownChecks);
  expose(builder, [...checksOf(ours), ...undecided, ...other.rowChecks, ...ownChecks]);
}
