// Source columns are text, but one that holds numbers is put in order as numbers.
import type { Place } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { inExactOrder } from "./compared-text.ts";
import { emptyMarksOf } from "./conversion.ts";
import { filled, inDateOrder, KEY_AS_VALUE, sameDate, sortKey, timeCast } from "./expression/on-text.ts";
import { cast, eachItem, nodesOf, type Operation, scalar, type Tree } from "./expression/tree.ts";
import type { QueryBuilder } from "./query-builder.ts";
import type { Answer } from "./questions.ts";
import type { Purpose, Value } from "./value.ts";

const tried = ({ compilation }: QueryBuilder, sql: string): string =>
  compilation.inputs.guarded ? `TRY(${sql})` : sql;

const labelOf = (reads: Value["reads"]): string => [...new Set(reads.map(({ name }) => name))].join(", ");

/** Asks whether a text column should be sorted as numbers, dates, times or text. */
export function textOrder(
  builder: QueryBuilder,
  { sql, reads, type, origin = reads[0]?.origin }: Pick<Value, "sql" | "reads" | "type" | "origin">,
  { at }: Purpose,
): Answer<"order"> {
  const { compilation } = builder;
  const value = type === "VARCHAR[]" ? `unnest(${tried(builder, sql)})` : tried(builder, sql);
  const rows = builder.select("ordered", { value });
  const marks = emptyMarksOf(compilation, origin, at);
  return compilation.ask("order", { rows, label: labelOf(reads), marks }, "text", at);
}

/** Columns that are partly numbers are compared by the alphabet only if that never puts 9 after 100. */
function refuseMisorderedNumbers(builder: QueryBuilder, columns: Value[], { at }: Purpose): void {
  const [first, ...others] = columns as [Value, ...Value[]];
  for (const other of others) {
    const rows = builder.select("compared", {
      one: tried(builder, first.sql),
      other: tried(builder, other.sql),
    });
    builder.compilation.ask(
      "comparison",
      { rows, label: labelOf([...first.reads, ...other.reads]) },
      null,
      at,
    );
  }
}

/** Dates that are not ISO: 15/03/2020, 2020-3-15, 2020.03.15 and 20200315. */
const LOCAL_DATE =
  /^(\d\d?[-/. ]\w{1,9}[-/. ]\d\d|\d{4}([-/]\d[-/]\d|[-/]\d\d[-/]\d\b|\.\d\d?\.\d)|(19|20)\d{6}\b)/;

/** A constant such as '15/03/2020' belongs to no file, so nothing says which is its day. */
function refuseLocalDates(
  { compilation }: QueryBuilder,
  tree: Operation,
  columns: Value[],
  { at }: Purpose,
): void {
  const texts = tree.operands.flatMap((operand) => (operand.kind === "literal" && operand.text) || []);
  const date = texts.find((text) => LOCAL_DATE.test(text));
  if (date && compilation.holds(columns, "dates", at).includes(true))
    throw faultAt(
      at,
      "ambiguous_order",
      `'${date}' would be compared by the alphabet.`,
      "Write a date as '2020-01-31'.",
    );
}

/** Some text operands as numbers or times of day, if a column among them holds those. `holds` is null for a constant. */
export function asTyped(trees: Tree[], holds: (Answer<"order"> | null)[]): Tree[] | null {
  if (holds.includes("times")) return trees.map((tree) => timeCast(tree, "TIME", true) as Tree);
  if (holds.includes("long numbers")) return trees.map(inExactOrder);
  if (!holds.includes("integers") && !holds.includes("numbers")) return null;
  const isWhole = (tree: Tree, position: number): boolean =>
    holds[position] === "integers" || (tree.kind === "literal" && /^-?\d+$/.test(tree.text ?? ""));
  // A double cannot tell long ids apart.
  if (trees.every(isWhole))
    return trees.map((tree) => scalar([filled(tree)], ([sql]) => `TRY_CAST(${sql} AS HUGEINT)`));
  return trees.map((tree) => cast(tree, "DOUBLE", true));
}

/** `result`, except where one of some texts is a mark such as NA. Among numbers or dates those are empty, and have no place in the order. */
export function unlessEmpty(texts: Tree[], result: Tree): Tree {
  return scalar([result, ...texts.map(filled)], ([value, ...sql]) => {
    const isEmpty = sql.map((text) => `${text} IS NULL`).join(" OR ");
    return `CASE WHEN ${isEmpty} THEN NULL ELSE ${value} END`;
  });
}

/** What to sort each of some texts by. */
function keysOf(trees: Tree[], holds: (Answer<"order"> | null)[]): Tree[] {
  const keyOf = (tree: Tree): Tree => {
    if (holds.includes("dates")) return unlessEmpty([tree], inDateOrder(tree));
    const sorted = sortKey(tree);
    return sorted.onText ?? sorted;
  };
  return asTyped(trees, holds) ?? trees.map(keyOf);
}

/** Whether all of some texts are read from columns of dates. One must show a whole year, since 01-02-03 may be an id. */
export function areDates({ compilation }: QueryBuilder, texts: Pick<Value, "origin">[], at: Place): boolean {
  // Each question reads a column, so none is asked once the answer is no.
  const isDate = (text: Pick<Value, "origin">): boolean => {
    const holds = text.origin?.numbersOnly ? [] : compilation.holds([text], "dates", at);
    return holds.includes(true) && !holds.includes(false);
  };
  return texts.every(isDate) && compilation.holds(texts, "years", at).includes(true);
}

/** Text that is equal for equal dates, however their files write them. */
export const dateKey = (text: Tree): Tree => sortKey(scalar([text], ([sql]) => `${sql}`)).onText as Tree;

/** What to group rows by in place of a `key`, if that is dates from several files. They may write one date in two ways, and two dates in one. */
export function groupingKey(
  builder: QueryBuilder,
  tree: Tree,
  key: Pick<Value, "type" | "origin" | "alphabetical">,
  at: Place,
): Tree | null {
  const isFromOneFile = !key.origin || /^'([^']|'')*'$/.test(key.origin.file);
  const isText = key.type === "VARCHAR" && !key.alphabetical;
  return isText && !isFromOneFile && areDates(builder, [key], at) ? sameDate(tree) : null;
}

export const SORTS_LIST = /^(list|array)_(sort|reverse_sort|min|max)$/;

/** Rewrites a call to one of `SORTS_LIST`, when the list is of text. */
export function orderedList(builder: QueryBuilder, tree: Operation, list: Value, purpose: Purpose): Tree {
  const holds = textOrder(builder, { ...list, type: "VARCHAR[]" }, purpose);
  const [items, ...options] = tree.operands as [Tree, ...Tree[]];
  const keys = eachItem(items, (item) => keysOf([item], [holds])[0] as Tree);
  const descending = /reverse|max/.test(tree.name ?? "") ? ["'DESC'"] : [];
  const pick = /min|max/.test(tree.name ?? "") ? "[1]" : "";
  return scalar(
    [items, keys, ...options],
    ([from, by, ...rest]) => `list_select(${from}, list_grade_up(${[by, ...descending, ...rest]}))${pick}`,
  );
}

/** Whether a call puts a list's items in order in a way that cannot be rewritten: in a lambda, or by an aggregate's name. */
export function ranksItems({ name = "", operands: [, second] }: Operation): boolean {
  if (name === "list_median") return true;
  if (!second || !/^((list|array)_|(apply|filter|reduce|aggregate)$)/.test(name)) return false;
  if (second.kind === "literal")
    return /aggr/.test(name) && /^(min|max|median|quantile)/i.test(second.text ?? "");
  const isItem = (tree: Tree): boolean =>
    tree.kind === "variable" && "variable" in second && tree.name === second.variable;
  const isNumber = (tree: Tree): boolean => tree.kind === "literal" && tree.type !== "text";
  return [...nodesOf(second)].some(
    (node) => "ranks" in node && node.ranks && node.operands.some(isItem) && !node.operands.some(isNumber),
  );
}

export function refuseListOfNumbers(
  builder: QueryBuilder,
  tree: Operation,
  list: Value,
  purpose: Purpose,
): void {
  if (!/integers|numbers/.test(textOrder(builder, { ...list, type: "VARCHAR[]" }, purpose))) return;
  throw faultAt(
    purpose.at,
    "ambiguous_order",
    `${tree.name} would order the numbers of '${labelOf(list.reads)}' by the alphabet.`,
    "Cast the list, as in list(dose)::double[], or the item in a lambda, as in x::double.",
  );
}

/** Rewrites an operation that orders its operands, when all of them are text. */
export function orderedText(
  builder: QueryBuilder,
  tree: Operation,
  operands: Value[],
  purpose: Purpose,
): Tree | undefined {
  const holds = operands.map((operand) =>
    operand.reads.length > 0 ? textOrder(builder, operand, purpose) : null,
  );
  const columns = operands.filter((_, position) => holds[position]);
  if (columns.length > 1 && holds.every((one) => !one || one === "text"))
    refuseMisorderedNumbers(builder, columns, purpose);
  const areNumbers =
    holds.includes("integers") &&
    tree.operands.every((one) => one.kind !== "literal" || /^\d+$/.test(one.text ?? ""));
  if (!areNumbers) refuseLocalDates(builder, tree, columns, purpose);
  if (tree.kind === "comparison") {
    const typed = asTyped(tree.operands, holds);
    if (!typed && !holds.includes("dates")) return tree.onText;
    // A number that is compared with other text is ordered as a date or as text.
    const texts = tree.operands.filter((_, position) => holds[position]);
    const otherwise = unlessEmpty(texts, tree.onText ?? scalar(tree.operands, tree.print));
    return typed ? scalar([scalar(typed, tree.print), otherwise], (sql) => `coalesce(${sql})`) : otherwise;
  }
  const isValue = tree.name === KEY_AS_VALUE && holds.includes("long numbers");
  const keys = keysOf(tree.operands, isValue ? ["numbers"] : holds);
  if (tree.kind === "scalar") return keys[0];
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
