// Which cell an operation's result is from, and so which format it is read in.
import type { Operation, Tree } from "./expression/tree.ts";
import { blendOrigins, chooseOrigin, type Origin } from "./origin.ts";
import { isTextOrList, probeColumn, type Value } from "./value.ts";

const JOINS_TEXT = /^(\|\||concat|concat_ws|format|printf|lpad|rpad)$/;
const REPLACES_TEXT = /^(replace|regexp_replace|translate)$/;

/** What `cuts` call the text that they are given. */
export const CUT_TEXT = probeColumn("VARCHAR");

const withCut = (origin: Origin, cut: string): Origin => ({
  ...origin,
  columns: origin.columns.map((column) => ({ ...column, cuts: [...column.cuts, cut] })),
});

/** The origin of text, or of a list of `type`, that gathers several cells. Each cell shows its format by itself. */
export function gatheredOrigin(
  origins: Origin[],
  type: string,
  { file, row }: Pick<Origin, "file" | "row">,
): Origin | undefined {
  if (origins.length === 0 || !isTextOrList(type)) return undefined;
  return withCut({ ...blendOrigins(origins), file, row }, type === "VARCHAR" ? CUT_TEXT : `[${CUT_TEXT}]`);
}

/**
 * The origin of any item of a list. An item that has a date separator or decimal mark says the most about the format.
 */
export const originOfItem = (list: Origin): Origin =>
  withCut(list, `list_filter(${CUT_TEXT}, lambda item: regexp_matches(item, '[-.,/]'))[1]`);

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
    // coalesce and greatest have no condition, so the chosen operand is found by comparing values.
    const branches = parts.map((part, position) => `WHEN ${operands[position]?.sql} THEN ${part}`);
    return `TRY(CASE ${result} ${branches.join(" ")} ELSE ${parts[0]} END)`;
  });
}

const writes = (tree: Tree | undefined, pattern: RegExp): boolean =>
  tree?.kind === "literal" && pattern.test(tree.text ?? "");

const piecesOf = (tree: Tree): Tree[] =>
  tree.kind === "scalar" && /^(\|\||concat)$/.test(tree.name ?? "")
    ? tree.operands.flatMap(piecesOf)
    : [tree];

/** Whether it has the form of `day || ' ' || clock`. A date keeps its order of day and month with a time after it. */
function appendsAfterSpace(tree: Operation): boolean {
  if (tree.name === "concat_ws") return writes(tree.operands[0], /^[ T]$/);
  return writes(piecesOf(tree)[1], /^[ T]($|\d\d?:)/);
}

/** Text cut from a column keeps that column's format. Text that the mapping has reformatted does not. */
export function originOfResult(tree: Operation, operands: Value[], result: string): Origin | undefined {
  if (tree.kind === "choice") return originOfChoice(tree, operands, result);
  const name = tree.name ?? "";
  const origins = operands.flatMap(({ origin, type = "VARCHAR" }) =>
    origin && isTextOrList(type) ? origin : [],
  );
  if (name === "list_value") return origins[0] && gatheredOrigin(origins, "VARCHAR[]", origins[0]);
  const leading = appendsAfterSpace(tree) ? operands[name === "concat_ws" ? 1 : 0] : undefined;
  if (leading?.origin && isTextOrList(leading.type ?? "VARCHAR")) return withCut(leading.origin, CUT_TEXT);
  const joins = JOINS_TEXT.test(name);
  const text = joins ? operands.findLast(({ origin }) => origin) : operands.find(({ origin }) => origin);
  if (!text?.origin || !isTextOrList(text.type ?? "VARCHAR")) return undefined;
  if (joins && tree.operands.some((operand) => writes(operand, /[.,]/))) return undefined;
  const replacement = REPLACES_TEXT.test(name) ? tree.operands[2] : undefined;
  if (replacement && !writes(replacement, /^([^.,\\\d]|\\\d)*$/)) return undefined;
  // Several groups of a pattern may be put back in another order.
  const rearranges = joins || writes(replacement, /\\\d.*\\\d/);
  return {
    ...withCut(text.origin, cutOf(tree, operands, text) ?? CUT_TEXT),
    numbersOnly: text.origin.numbersOnly || rearranges,
  };
}
