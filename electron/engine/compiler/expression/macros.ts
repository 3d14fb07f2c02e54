// Named expressions and the parameters of blocks expand on the parsed tree, so no text is ever pasted into another.
import type { Expression, NamedExpression } from "../../../../shared/model/project.ts";
import { LIMITS } from "../../../inputs/project/limits.ts";
import { InvalidSqlError, type Syntax } from "./syntax.ts";
import type { Tree } from "./tree.ts";

/** The names that an expression can use besides columns. */
export type Names = {
  /** The parameters of the lambdas, named expression or block around it. */
  bound: Map<string, Tree>;
  /** The value of a call, if it is to a named expression. */
  expand(name: string, read: () => Tree[], depth: number): Tree | undefined;
};

type Read = (syntax: Syntax, names: Names, depth: number) => Tree;

/** The tree of an expression, with every named expression and parameter in it expanded. */
export function expandedTree(expression: Expression, syntaxOf: (text: string) => Syntax, read: Read): Tree {
  let calls = 0;
  const namesIn = (
    macros: Record<string, NamedExpression> = {},
    bound: Names["bound"],
    callers: string[],
  ): Names => ({
    bound,
    expand(name, readArguments, depth) {
      const macro = Object.hasOwn(macros, name) && macros[name];
      if (!macro) return undefined;
      const { params, body } = macro;
      const given = readArguments();
      if (callers.includes(name))
        throw new InvalidSqlError(
          `Named expressions call each other in a cycle: ${[...callers, name].join(" → ")}.`,
        );
      if (given.length !== params.length)
        throw new InvalidSqlError(
          `${name} takes (${params.join(", ")}), and is given ${given.length} value(s).`,
        );
      if (++calls > LIMITS.expressionParts)
        throw new InvalidSqlError("The expression is too intricate. Split it over the columns of a view.");
      const own = new Map(params.map((param, position) => [param, given[position] as Tree]));
      return read(syntaxOf(body), namesIn(macros, own, [...callers, name]), depth + 1);
    },
  });
  const treeOf = ({ text, macros, args = {} }: Expression): Tree => {
    const bound = new Map(Object.entries(args).map(([param, value]) => [param, treeOf(value)]));
    return read(syntaxOf(text), namesIn(macros, bound, []), 0);
  };
  return treeOf(expression);
}
