// Takes a join's `where` apart, so that DuckDB can search by its ranges rather than test every pair of rows.
import type { Expression } from "../../../shared/model/project.ts";
import { comparedAs } from "./compared-text.ts";
import { canonical, cast, nodesOf, type Operation, scalar, type Tree } from "./expression/tree.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { asTyped, textOrder, unlessEmpty } from "./ordering.ts";
import type { ColumnRef } from "./query-builder.ts";
import type { Purpose } from "./value.ts";

/** `ours` stands to the left of the operator. */
export type Bound = {
  ours: ColumnRef;
  operator: string;
  theirs: ColumnRef;
  /** A test of one side's row that waives the bound, as in `day < stay.ended or stay.ended is null`. */
  open?: { sql: string; isOurs: boolean };
};

type Sides = [ours: ExpressionCompiler, theirs: ExpressionCompiler];
type Comparison = { operands: [Tree, Tree]; operator: string; open?: Tree };

const MIRRORED: Record<string, string> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };

const termsOf = (tree: Tree): Tree[] =>
  tree.kind === "scalar" && tree.name === "AND" ? tree.operands.flatMap(termsOf) : [tree];

function sideOf(tree: Tree, alias: string): "ours" | "theirs" | "both" | "neither" {
  const paths = [...nodesOf(tree)].flatMap((node) => (node.kind === "column" ? [node.path] : []));
  const theirs = paths.filter(([first, second]) => first === alias && second !== undefined).length;
  if (paths.length === 0) return "neither";
  return theirs === 0 ? "ours" : theirs === paths.length ? "theirs" : "both";
}

/** Whether `test` is `is null` of a column in a value. */
const asksIfEmpty = (test: Tree, value: Tree): boolean =>
  [...nodesOf(value)].some(
    (node) =>
      node.kind === "column" && canonical(test) === canonical(scalar([node], ([sql]) => `(${sql} IS NULL)`)),
  );

/** Reads a term as one comparison that holds too where one of its values is empty, if it has that form. */
function openComparison({ operands }: Operation, alias: string): Comparison[] | null {
  if (operands.length !== 2) return null;
  for (const [compared, open] of [operands, operands.toReversed()] as [Tree, Tree][]) {
    const [only, another] = comparisonsIn(compared, alias) ?? [];
    if (only && !another && !only.open && only.operands.some((value) => asksIfEmpty(open, value)))
      return [{ ...only, open }];
  }
  return null;
}

/** Rewrites a term as comparisons between the left row's value and the joined row's, if it has that form. */
function comparisonsIn(term: Tree, alias: string): Comparison[] | null {
  if (term.kind === "scalar" && term.name === "OR") return openComparison(term, alias);
  if (term.kind !== "comparison") return null;
  const [first, second, third] = term.operands as [Tree, Tree, Tree];
  const name = term.name ?? "";
  const pairs: [Tree, string, Tree][] =
    name === "BETWEEN"
      ? [
          [first, ">=", second],
          [first, "<=", third],
        ]
      : name in MIRRORED
        ? [[first, name, second]]
        : [];
  const turned = pairs.flatMap(([left, operator, right]): Comparison[] => {
    const sides = `${sideOf(left, alias)} ${sideOf(right, alias)}`;
    if (sides === "ours theirs") return [{ operands: [left, right], operator }];
    return sides === "theirs ours"
      ? [{ operands: [right, left], operator: MIRRORED[operator] as string }]
      : [];
  });
  return pairs.length > 0 && turned.length === pairs.length ? turned : null;
}

/** The two operands as columns of one type, each on its own side. Null where only a pair of rows can settle the order. */
function comparable(sides: Sides, trees: [Tree, Tree], purpose: Purpose): ColumnRef[] | null {
  const each = <T>(make: (side: ExpressionCompiler, tree: Tree, position: number) => T): T[] =>
    sides.map((side, position) => make(side, trees[position] as Tree, position));
  const plain = each((side, tree) => side.tree(tree, purpose));
  const isText = plain.map(({ type }) => type === "VARCHAR");
  if (!isText.includes(true) || (!isText.includes(false) && plain.some(({ alphabetical }) => alphabetical)))
    return plain;
  if (isText.includes(false)) {
    const types = plain.map(({ type }) => type);
    const typed = comparedAs(trees, types);
    return (
      typed &&
      each((side, tree, position) =>
        isText[position] ? side.tree(typed(tree), purpose) : (plain[position] as ColumnRef),
      )
    );
  }
  const holds = each((side, _, position) => {
    const column = plain[position] as ColumnRef;
    return textOrder(side.builder, { sql: column.sql, reads: [column] }, purpose);
  });
  const numbers = asTyped(trees, holds);
  if (numbers)
    return holds.includes("text")
      ? null
      : each((side, _, position) => side.tree(numbers[position] as Tree, purpose));
  // As text, ISO dates are in the order of the calendar.
  return each((side, tree) => {
    const date = cast(tree, "TIMESTAMP", true);
    const key = scalar([date, tree], ([instant, text]) => `coalesce(${instant}::VARCHAR, ${text})`);
    return side.tree(holds.includes("dates") ? unlessEmpty([tree], key) : key, purpose);
  });
}

/**
 * Applies the terms about the other side alone to it. Returns the ranges and the other terms. `wanted` are those of
 * them that are about our row alone: a row that fails one is not looking for a match.
 */
export function splitCondition(
  sides: Sides,
  where: Expression,
  alias: string,
): { bounds: Bound[]; rest: Tree[]; wanted: Tree[] } {
  const [, other] = sides;
  const purpose = { name: `${alias}.where`, ...where };
  const terms = termsOf(other.builder.compilation.inputs.trees.treeOf(where));
  for (const term of terms.filter((one) => sideOf(one, alias) === "theirs")) other.filter(term, purpose);
  const bounds: Bound[] = [];
  const rest: Tree[] = [];
  for (const term of terms.filter((one) => sideOf(one, alias) !== "theirs")) {
    const found = comparisonsIn(term, alias)?.map(({ operands, operator, open }): Bound | undefined => {
      const [ours, theirs] = comparable(sides, operands, purpose) ?? [];
      if (!ours || !theirs) return undefined;
      if (!open) return { ours, operator, theirs };
      const isOurs = sideOf(open, alias) === "ours";
      return { ours, operator, theirs, open: { sql: sides[isOurs ? 0 : 1].tree(open, purpose).sql, isOurs } };
    });
    if (found?.every((bound) => bound !== undefined)) bounds.push(...found);
    else rest.push(term);
  }
  return { bounds, rest, wanted: rest.filter((term) => sideOf(term, alias) === "ours") };
}
