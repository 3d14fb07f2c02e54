import { alternativesOf } from "../../../shared/model/concept-joins.ts";
import type { Input, Join, Selection } from "../../../shared/model/project.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";

import { nodesOf, type Trees } from "./expression/tree.ts";

/** The column names, as [name] or [alias, name], in the prepared expressions of a piece of a mapping. */
export function pathsIn(trees: Trees, mapping: unknown): string[][] {
  return expressionsIn(mapping).flatMap((expression) => {
    const tree = trees.known(expression);
    return tree ? [...nodesOf(tree)].flatMap((node) => (node.kind === "column" ? [node.path] : [])) : [];
  });
}

export const namesUnder = (paths: string[][], alias?: string): string[] =>
  paths.flatMap(([first = "", second]) =>
    second === undefined ? (alias ? [] : [first]) : first === alias ? [second] : [],
  );

/** The joins that some pieces of a mapping are or read, and those that they read in turn, in their own order. */
export function joinsRead(trees: Trees, joins: Join[], pieces: (object | undefined)[]): Join[] {
  const aliasesIn = (piece: unknown): string[] => pathsIn(trees, piece).flatMap((path) => path.slice(0, -1));
  // A join has an alias, and so has a column that is an inline `lookup` or `concept`.
  const own = pieces.flatMap((piece) => (piece && "alias" in piece ? [piece.alias] : []));
  const aliases = [...own, ...aliasesIn(pieces)];
  for (const join of joins.toReversed()) {
    if (!aliases.includes(join.alias)) continue;
    aliases.push(...aliasesIn(join));
    if (join.kind === "concept") aliases.push(...alternativesOf(joins, join).map(({ alias }) => alias));
  }
  return joins.filter(({ alias }) => aliases.includes(alias));
}

/** The columns that a selection asks of each of its inputs. Only the list of unmapped codes needs those that `describes` adds. */
export function usageOf(trees: Trees, selection: Selection, describes = false): Map<Input, Set<string>> {
  const omitted = { winner: null, ...(!describes && { description: null }) };
  // A join's order_by names columns of the joined input.
  const paths = pathsIn(trees, {
    ...selection,
    joins: selection.joins.map((join) => ({ ...join, ...omitted })),
  });
  const unpivoted = selection.unpivot?.columns.map((name) => name.toLowerCase()) ?? [];
  const passed = selection.passThrough?.asked ?? [];
  const usage = new Map([[selection.input, new Set([...namesUnder(paths), ...unpivoted, ...passed])]]);
  for (const join of selection.joins) {
    if (join.kind !== "rows") continue;
    const keys = join.on.map(({ column }) => column);
    const order = pathsIn(trees, join.winner);
    usage.set(
      join.input,
      new Set([...keys, ...namesUnder([...paths, ...order], join.alias), ...namesUnder(order)]),
    );
  }
  return usage;
}
