// Which cell an operation's result is from, and so which format it is read in.
import type { Operation, Tree } from "./expression/tree.ts";
import { chooseOrigin, type Origin } from "./origin.ts";
import { probeColumn, type Value } from "./value.ts";

const JOINS_TEXT = /^(\|\||concat|concat_ws|format|printf|lpad|rpad)$/;
const REPLACES_TEXT = /^(replace|regexp_replace|translate)$/;

/** What `cuts` call the text that they are given. */
export const CUT_TEXT = probeColumn("VARCHAR");

/** The operation as SQL over one operand alone, unless it reads other columns too. */
function cutOf(tree: Operation, operands: Value[], text: Value): string | undefined {
  const onlyText = ({ reads, conversions }: Value): boolean =>
    reads.every((column) => column === text.column) && !conversions?.length;
  if (!operands.every((operand) => operand === text || onlyText(operand))) return undefined;
  return tree.print(
    operands.map((one) => (one === text ? CUT_TEXT : one.reads.length > 0 ? one.probe : one.sql)),
  );
}

function originOfChoice(
  tree: Operation & { kind: "choice" },
  operands: Value[],
  result: string,
): Origin | undefined {
  const { results } = tree;
  const origins = results.map((position) => {
    const operand = tree.operands[position];
    return operand?.kind === "literal" && operand.type === "null" ? null : operands[position]?.origin;
  });
  return chooseOrigin(origins, (parts) => {
    if (!results.includes(0))
      return `TRY(${tree.print(operands.map(({ sql }, position) => parts[results.indexOf(position)] ?? sql))})`;
    // No condition picks the result of coalesce or greatest, so it is known by its value.
    const branches = parts.map((part, position) => `WHEN ${operands[position]?.sql} THEN ${part}`);
    return `TRY(CASE ${result} ${branches.join(" ")} ELSE ${parts[0]} END)`;
  });
}

const writes = (tree: Tree | undefined, pattern: RegExp): boolean =>
  tree?.kind === "literal" && pattern.test(tree.text ?? "");

/** Text cut from a column keeps that column's format. Text that the mapping has reformatted does not. */
export function originOfResult(tree: Operation, operands: Value[], result: string): Origin | undefined {
  if (tree.kind === "choice") return originOfChoice(tree, operands, result);
  const name = tree.name ?? "";
  const joins = JOINS_TEXT.test(name);
  const text = joins ? operands.findLast(({ origin }) => origin) : operands.find(({ origin }) => origin);
  if (!text?.origin || (text.type ?? "VARCHAR") !== "VARCHAR") return undefined;
  if (joins && tree.operands.some((operand) => writes(operand, /[.,]/))) return undefined;
  if (REPLACES_TEXT.test(name) && !writes(tree.operands[2], /^[^.,\\\d]*$/)) return undefined;
  const cut = cutOf(tree, operands, text) ?? CUT_TEXT;
  return {
    ...text.origin,
    columns: text.origin.columns.map((column) => ({ ...column, cuts: [...column.cuts, cut] })),
    numbersOnly: text.origin.numbersOnly || joins,
  };
}
