// Text that is compared with a number or a date becomes one, in its own format. DuckDB would round it.
import { isTime, kindOf } from "./conversion.ts";
import { scalar, type Tree } from "./expression/tree.ts";

const cast = (text: Tree, type: string, lenient = false): Tree => ({
  kind: "cast",
  operands: [text],
  type,
  lenient,
});

/** A whole number keeps all its digits. Any other is brought within the decimal's range, which keeps its place among those. */
const exactNumber = (text: Tree): Tree =>
  scalar(
    [cast(text, "BIGINT", true), cast(text, "DOUBLE")],
    ([whole, float]) => `coalesce(${whole}::DECIMAL(38, 18),
      (sign(${float}) * least(greatest(abs(${float}), 1e-18), 9e19))::DECIMAL(38, 18))`,
  );

/** A double cannot tell such integers apart once they have 16 digits. */
const isWide = (tree: Tree, type: string): boolean =>
  tree.kind === "literal" ? tree.type === "integer" && tree.sql.length > 15 : /^U?(BIG|HUGE)INT$/.test(type);

/** Makes a text operand comparable with the others, which have these `types`. Null if none is a number or a date. */
export function comparedAs(operands: Tree[], types: string[]): ((text: Tree) => Tree) | null {
  const kind = types.map(kindOf).find(Boolean);
  if (!kind) return null;
  if (isTime(kind)) return (text) => cast(text, kind === "date" ? "DATE" : "TIMESTAMP");
  return operands.some((tree, position) => isWide(tree, `${types[position]}`))
    ? exactNumber
    : (text) => cast(text, "DOUBLE");
}
