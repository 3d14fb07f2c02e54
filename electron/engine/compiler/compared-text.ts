// Text that is compared with a number or a date becomes one, in its own format. DuckDB would round it.
import { matches } from "../../inputs/sources/numbers.ts";
import { isTime, kindOf } from "./conversion.ts";
import { cast, scalar, type Tree } from "./expression/tree.ts";

const EXACT = "DECIMAL(38, 18)";

/** By way of its shortest text, so that 0.1 stays 0.1. */
const asDecimal = (float: string, type = EXACT): string => `TRY_CAST((${float})::VARCHAR AS ${type})`;

/** What a long number lost when it was read as the double `float`, as far as `type` can hold it. */
const lostDigits = (text: string, float: string, type = EXACT): string =>
  `coalesce(CASE WHEN strlen(${text}) > 15 AND ${matches(text, "-?\\d+([.,]\\d+)?")}
    THEN TRY_CAST(replace(${text}, ',', '.') AS ${type}) - ${asDecimal(float, type)} END, 0)`;

/** A key that puts numbers in order even where a double cannot tell them apart. */
export const inExactOrder = (text: Tree): Tree =>
  scalar([text, cast(text, "DOUBLE", true)], ([written = "", float = ""]) => {
    const whole = `if(abs(${float}) < 1e20, 0, ${lostDigits(written, float, "DECIMAL(38, 0)")})`;
    return `CASE WHEN ${float} IS NOT NULL THEN row(${float}, ${whole}, ${lostDigits(written, float)}) END`;
  });

/** A number keeps all its digits. One beyond the decimal's range is brought within it, which keeps its place among the rest. */
const exactNumber = (text: Tree): Tree =>
  scalar(
    [text, cast(text, "BIGINT", true), cast(text, "DOUBLE")],
    ([written, whole, float]) => `coalesce(${whole}::${EXACT},
      ${asDecimal(`sign(${float}) * least(greatest(abs(${float}), 1e-18), 9e19)`)} + ${lostDigits(`${written}`, `${float}`)})`,
  );

/** A double cannot tell such numbers apart once they have 16 digits. */
const isWide = (tree: Tree, type: string): boolean =>
  tree.kind === "literal"
    ? /^-?[\d.]{16,}$/.test(tree.sql)
    : /^(U?(BIG|HUGE)INT$|DECIMAL\((1[6-9]|[23]\d),)/.test(type);

/** Makes a text operand comparable with the others, which have these `types`. Null if none is a number or a date. */
export function comparedAs(operands: Tree[], types: string[]): ((text: Tree) => Tree) | null {
  const kind = types.map(kindOf).find(Boolean);
  if (!kind) return null;
  if (isTime(kind)) return (text) => cast(text, kind === "date" ? "DATE" : "TIMESTAMP");
  return operands.some((tree, position) => isWide(tree, `${types[position]}`))
    ? exactNumber
    : (text) => cast(text, "DOUBLE");
}
