// coalesce(a, b) may be read as a number only later, as after a view. An NA in `a` would by then have hidden `b`.
import type { Place } from "../../../shared/model/project.ts";
import type { Compilation } from "./compilation.ts";
import { filled } from "./expression/on-text.ts";
import type { Operation, Tree } from "./expression/tree.ts";
import type { Value } from "./value.ts";

const isWord = (tree: Tree): boolean => tree.kind === "literal" && !/^(NULL|'[-+]?\d.*)$/.test(tree.sql);

/** A coalesce of text that passes over marks such as NA, if its columns hold numbers or dates and have any. */
export function pastEmptyMarks(
  compilation: Compilation,
  tree: Operation,
  operands: Value[],
  at: Place,
): Tree | undefined {
  if (operands.some(({ type = "VARCHAR" }) => type !== "VARCHAR") || tree.operands.some(isWord))
    return undefined;
  if (!compilation.holds(operands.slice(0, -1), "marks", at).includes(true)) return undefined;
  const holds = compilation.holds(operands, "values", at);
  if (holds.includes(false) || !holds.includes(true)) return undefined;
  // Where nothing else is filled, the mark stays.
  const alternatives = [...tree.operands.map(filled), ...tree.operands];
  return { kind: "choice", operands: alternatives, results: [...alternatives.keys()], print: tree.print };
}
