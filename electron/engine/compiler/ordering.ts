// Source columns are text, but one that holds numbers is put in order as numbers.
import { sortKey } from "./expression/on-text.ts";
import { type Operation, scalar, type Tree } from "./expression/tree.ts";
import type { QueryBuilder } from "./query-builder.ts";
import type { Purpose, Value } from "./value.ts";

/** The operands as numbers, if a column among them holds numbers. */
function asNumbers(builder: QueryBuilder, trees: Tree[], operands: Value[], purpose: Purpose): Tree[] | null {
  const holds = operands.map(({ sql, reads }, position) => {
    const tree = trees[position];
    if (reads.length === 0)
      return tree?.kind === "literal" && /^-?\d+$/.test(tree.text ?? "") ? "whole" : "constant";
    const value = builder.compilation.inputs.guarded ? `TRY(${sql})` : sql;
    const rows = builder.select("ordered", { value }, { from: builder.earliestWith(sql) });
    const label = [...new Set(reads.map(({ name }) => name))].join(", ");
    return builder.compilation.ask("order", { rows, label }, "text", purpose.at);
  });
  if (!holds.includes("integers") && !holds.includes("numbers")) return null;
  // A double cannot tell long ids apart.
  if (holds.every((kind) => kind === "integers" || kind === "whole"))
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
  const numbers = asNumbers(builder, tree.operands, operands, purpose);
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
