import type { Join, RowJoin } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { anyFails, type Check, checksOf, firstProblem } from "./checks.ts";
import { kindOf } from "./conversion.ts";
import { ExpressionCompiler } from "./expression-compiler.ts";
import { isHashed, plainHash } from "./hashed.ts";
import { handleMisses, keyColumn, keyList, roundedIdChecks, winnerOrder } from "./keys.ts";
import { type ColumnRef, QueryBuilder } from "./query-builder.ts";
import { UNKNOWN } from "./questions.ts";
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
    const found = right.tree({ kind: "column", path: [column] }, purpose);
    const their = {
      ...found,
      checks: [...roundedIdChecks(right.builder, [found], value.at), ...found.checks],
    };
    const our = keyColumn(left, value, purpose.name);
    return [like(left, our, their), like(right, their, our)] as const;
  });
  return { ours: pairs.map(([our]) => our), theirs: pairs.map(([, their]) => their) };
}

/** Joins at most one row of another source or view to each row. `used` are the columns that are asked of it. */
export function joinRows(compiler: ExpressionCompiler, join: Join & RowJoin, used: Set<string>): void {
  const { builder } = compiler;
  const { compilation } = builder;
  const { alias, winner } = join;
  const other = new QueryBuilder(compilation, join.input, used, alias);
  const { label } = other.relation;
  const otherCompiler = new ExpressionCompiler(other);
  const { ours, theirs } = pairKeys(compiler, otherCompiler, join);
  const theirKeys = theirs.map(({ sql }) => sql);

  // A row whose key is unreadable matches nothing, so no row of ours would carry its problem.
  const keyChecks = checksOf(theirs);
  if (keyChecks.length > 0) {
    const columns = { _file: other.file, _row: other.row, _problem: firstProblem(keyChecks) };
    compilation.unjoinable.push(other.select("unjoinable", columns, { where: anyFails(keyChecks) }));
  }

  const filled = theirKeys.map((key) => `${key} IS NOT NULL`).join(" AND ") || undefined;
  const rows = other.select(
    `${alias} keys`,
    Object.fromEntries([["_one", "true"], ...theirKeys.map((key) => [key, key])]),
    {
      where: filled,
    },
  );
  const known = other.select(`${alias} known`, { key: keyList(theirKeys) });
  // Mostly no two rows share a key, and the join is then spared a sort.
  const facts = compilation.ask(
    "keys",
    { rows, label, keys: theirKeys },
    { repeat: false, numeric: false },
    join.at,
  );
  const by = winner?.orderBy && otherCompiler.sortKey(winner.orderBy);
  const ownChecks: Check[] = [];
  if (facts.repeat) {
    if (!winner) {
      const count = `count(*) OVER (${theirKeys.length > 0 ? `PARTITION BY ${theirKeys}` : ""})`;
      const matches = other.compute("matches", count, { partitionBy: theirKeys, orderBy: [] });
      ownChecks.push(
        builder.check(`${matches} > 1`, ours, `matches several rows of ${label}; 'keep' would pick one`),
      );
    }
    // A row whose order is unreadable wins, so that its problem is reported.
    const undecided = by?.checks.length ? [`${anyFails(by.checks)} DESC`] : [];
    const orderBy = [...undecided, ...winnerOrder(winner ?? { keep: "first" }, by, other.order)];
    other.append("winning", (input) => ({ kind: "first", input, keys: theirKeys, orderBy }));
    ownChecks.push(...(by?.checks ?? []));
  }

  const found = other.compute(`${alias} found`, "true");
  const right = other.last;
  const keys = ours.map(({ sql }, position) => ({ left: sql, right: theirKeys[position] as string }));
  builder.append(`with ${alias}`, (input) => ({ kind: "join", type: "left", input, right, keys }));
  const reason = `matches no row of ${label}`;
  handleMisses(builder, {
    join,
    label,
    reason,
    keys: ours,
    found,
    known,
    checksForm: facts.numeric && !join.exactKeys,
  });
  builder.rowChecks.push(...ownChecks);

  const checks = [...checksOf(ours), ...other.rowChecks, ...ownChecks];
  const columns = [...other.columns]
    .filter(([name]) => other.relation.columns.has(name))
    .map(([name, column]): [string, ColumnRef] => [
      name,
      { ...column, name: `${alias}.${name}`, checks: [...checks, ...column.checks] },
    ]);
  builder.aliases.set(alias, new Map(columns));
  builder.joined.set(alias, other.relation);
}
