import type { Expression, Missing, Winner } from "../../../shared/model/project.ts";
import type { Check } from "./checks.ts";
import { nodesOf } from "./expression/tree.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { hashedKey, isHashed } from "./hashed.ts";
import { roundedIdChecks } from "./key-forms.ts";
import { groupingKey } from "./ordering.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";

/** A column that rows are matched or told apart by. */
export function keyColumn(compiler: ExpressionCompiler, expression: Expression, name: string): ColumnRef {
  const purpose = { name, ...expression };
  const tree = compiler.builder.compilation.inputs.trees.treeOf(expression);
  const value = compiler.lower(tree, purpose);
  const key = compiler.toColumn(value, purpose);
  compiler.builder.writtenAs(key.sql, expression.text);
  // Of a choice such as coalesce, only the chosen cell counts.
  const chooses =
    [...nodesOf(tree)].some(({ kind }) => kind === "choice") &&
    key.type === "VARCHAR" &&
    key.origin &&
    !key.origin.numbersOnly;
  const cells = chooses ? [key] : [...new Set(value.reads)];
  return { ...key, checks: [...roundedIdChecks(compiler.builder, cells, expression.at), ...key.checks] };
}

/** The keys of `unique` or `group_by`, and for each the SQL that is equal for the rows that share it. */
export function partitionKeys(
  compiler: ExpressionCompiler,
  expressions: Expression[],
  name: string,
): { keys: ColumnRef[]; partitionBy: string[] } {
  const { builder } = compiler;
  const keys = expressions.map((expression) => keyColumn(compiler, expression, name));
  const partitionBy = expressions.map((expression, position) => {
    const key = keys[position] as ColumnRef;
    const dates = groupingKey(
      builder,
      builder.compilation.inputs.trees.treeOf(expression),
      key,
      expression.at,
    );
    return dates ? compiler.tree(dates, { name: `${key.name} date`, ...expression }).sql : key.sql;
  });
  return { keys, partitionBy };
}

/** A key as text, which is how index maps and the vocabulary hold their keys. */
export function textKey(compiler: ExpressionCompiler, expression: Expression, name: string): ColumnRef {
  const key = keyColumn(compiler, expression, name);
  return compiler.asText(isHashed(key) ? { ...key, sql: hashedKey(key.sql), type: "VARCHAR" } : key);
}

/** An ORDER BY list that puts the winner first. */
export function winnerOrder(winner: Winner, by: ColumnRef | undefined, row: string): string[] {
  const direction = winner.keep === "first" ? "ASC" : "DESC";
  return [...(by ? [`${by.sql} ${direction} NULLS LAST`] : []), `${row} ${direction}`];
}

export const keyList = (keys: string[]): string => `[${keys.map((key) => `${key}::VARCHAR`)}]::VARCHAR[]`;

export type Match = {
  join: { alias: string; missing: Missing; expectMisses?: boolean };
  label: string;
  reason: string;
  keys: ColumnRef[];
  /** A column that is null where no row was found. */
  found: string;
  /** The node that lists the other side's keys, as `keyList` gives them. */
  known: string;
  checksForm: boolean;
  undecided?: Check[];
  /** Conditions on our row alone. A row that fails one was not looking for a match, so the ledger counts no miss. */
  wanted?: ColumnRef[];
};

/** Applies a join's `missing`, and adds the outputs that count its misses. */
export function handleMisses(
  builder: QueryBuilder,
  { join, keys, found, reason, undecided = [], wanted = [], ...rest }: Match,
): void {
  const { alias, missing, expectMisses: expected = false } = join;
  const missed = `(${keys.map(({ sql }) => `${sql} IS NOT NULL AND `).join("")}${found} IS NULL)`;
  builder.compilation.misses.push({
    ...rest,
    alias,
    missed: builder.select(
      `${alias} missed`,
      { key: keyList(keys.map(({ sql }) => sql)) },
      { where: missed },
    ),
    dropsRows: missing === "skip",
    expected,
  });
  // A row with an unreadable key found nothing for that reason, and its problem must be reported.
  if (missing === "skip")
    builder.keep(`NOT ${missed}`, undecided, `skip rows with no match in ${rest.label}`);
  if (missing === "empty" && !expected) {
    const counted = [missed, ...wanted.map(({ sql }) => `${sql} IS TRUE`)].join(" AND ");
    builder.missed.push(counted);
    if (rest.checksForm) builder.doubtfulMisses.push(counted);
  }
  if (missing === "reject") builder.rowChecks.push(builder.check(missed, keys, reason));
}
