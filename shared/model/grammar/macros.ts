// The grammar of the files in macros/. electron/inputs/project/macros.ts puts its values in the model.
import { entriesOf, form, listOf, named, optional, required, scalarOr } from "./rule.ts";
import { BLOCK_KEYS } from "./step-file.ts";
import { expression, matching, text } from "./values.ts";

const macroName = matching(/^[A-Za-z]\w*$/, "a name of letters, digits and '_'");

const COMMON = {
  description: optional(text, "What it is for."),
  params: optional(listOf(macroName), "Names that stand for the expressions that each use gives."),
};

const namedExpression = named(
  "expression",
  form({ ...COMMON, expr: required(expression, "A DuckDB SQL expression.") }),
);

export const BLOCK = named("block", form({ ...COMMON, ...BLOCK_KEYS }));

export const MACROS = form({
  expressions: optional(
    entriesOf(scalarOr(expression, namedExpression), { ignoreCase: true }),
    "Expressions that any other can call by name, like a function.",
  ),
  blocks: optional(
    entriesOf(BLOCK, { ignoreCase: true }),
    "Sets of 'with' and 'columns' that a map or view takes in with 'use'.",
  ),
});
