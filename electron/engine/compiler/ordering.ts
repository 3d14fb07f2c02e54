// Source columns are text, but one that holds numbers is put in order as numbers.
import { sortKey } from "./expression/on-text.ts";
import { type Operation, scalar, type Tree } from "./expression/tree.ts";
import type { QueryBuilder } from "./query-builder.ts";
import type { Answer } from "./questions.ts";
import type { Purpose, Value } from "./value.ts";

/** What the text of some rows is when it is put in order. */
export function textOrder(
  builder: QueryBuilder,
  { sql, reads }: Pick<Value, "sql" | "reads">,
  { at }: Purpose,
): Answer<"order"> {
  const value = builder.compilation.inputs.guarded ? `TRY(${sql})` : sql;
  const rows = builder.select("ordered", { value });
  const label = [...new Set(reads.map(({ name }) => name))].join(", ");
  return builder.compilation.ask("order", { rows, label }, "text", at);
}

/** Some text operands as numbers, if a column among them holds numbers. `holds` is null for a constant. */
export function asNumbers(trees: Tree[], holds: (Answer<"order"> | null)[]): Tree[] | null {
  if (!holds.includes("integers") && !holds.includes("numbers")) return null;
  const isWhole = (tree: Tree, position: number): boolean =>
    holds[position] === "integers" || (tree.kind === "literal" && /^-?\d+$/.test(tree.text ?? ""));
  // A double cannot tell long ids apart.
  if (trees.every(isWhole))
    return trees.map((tree) => scalar([tree], ([sql]) => `TRY_CAST(${sql} AS HUGEINT)`));
  return trees.map((tree) => ({ kind: "cast", operands: [tree], type: "DOUBLE", lenient: true }));
}

/** What stands in for an operation that puts its operands in order, when all of them are text. */
export function orderedText(
  builder: QueryBuilder,
  tree: Operation,
  operands: Value[],
  purpose: Purpose,
): Tree | undefined {
  const holds = operands.map((operand) =>
    operand.reads.length > 0 ? textOrder(builder, operand, purpose) : null,
  );
  const numbers = asNumbers(tree.operands, holds);
  if (tree.kind === "scalar") return numbers?.[0] ?? tree.onText;
  if (tree.kind === "comparison") {
    // Against text that is no number, a number still has its place in the calendar or the alphabet.
    const otherwise = tree.onText ?? scalar(tree.operands, tree.print);
    return numbers
      ? scalar([scalar(numbers, tree.print), otherwise], (sql) => `coalesce(${sql})`)
      : tree.onText;
  }
  const keys = numbers ?? tree.operands.map((operand) => sortKey(operand).onText as Tree);
  const count = keys.length;
  // greatest and least give the operand whose key wins, as it is written.
  return {
    kind: "choice",
    operands: [...keys, ...tree.operands],
    results: keys.map((_, position) => count + position),
    print(sql) {
      const branches = keys.map((_, position) => `WHEN ${sql[position]} THEN ${sql[count + position]}`);
      return `CASE ${tree.print(sql.slice(0, count))} ${branches.join(" ")} END`;
    },
  };
}
