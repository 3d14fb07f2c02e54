// Named expressions and blocks, which the files in macros/ share among steps and views.
import { fieldsOfColumn, NEUTRAL_FIELDS } from "../../../shared/model/by-domain.ts";
import type { CdmTable } from "../../../shared/model/cdm.ts";
import { type BLOCK, MACROS } from "../../../shared/model/grammar/macros.ts";
import type { Fields, ValueOf } from "../../../shared/model/grammar/rule.ts";
import type { SelectionKeys } from "../../../shared/model/grammar/step-file.ts";
import type { Expression, NamedExpression, Place } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import { expressionsIn, isExpression, wordsIn } from "./meaning.ts";
import type { YamlNode } from "./yaml-node.ts";

export const MACRO_FOLDER = "macros";

type SelectionFields = Fields<SelectionKeys>;
type Use = NonNullable<SelectionFields["use"]>[number];
type Placed<Value> = Value & { at: Place };

export type Macros = {
  expressions: Map<string, Placed<NamedExpression>>;
  blocks: Map<string, ValueOf<typeof BLOCK>>;
};

const invalid = (at: Place, message: string): Error => faultAt(at, "invalid_macro", message);
const placeText = ({ file, line }: Place): string => `${file}:${line}`;
const paramsOf = ({ params = [] }: { params?: string[] }): string[] =>
  params.map((param) => param.toLowerCase());

/** Adds one file's definitions to `macros`. */
export function readMacros(root: YamlNode, macros: Macros): void {
  const { expressions = [], blocks = [] } = MACROS.read(root);
  const define = <Value>(known: Map<string, Placed<Value>>, name: string, value: Placed<Value>): void => {
    const other = known.get(name);
    if (other) throw invalid(value.at, `'${name}' is defined at ${placeText(other.at)} too.`);
    if (!/^[a-z]\w*$/.test(name))
      throw invalid(value.at, `'${name}' cannot be a name. Use letters, digits and '_'.`);
    known.set(name, value);
  };
  for (const { name, at, value } of expressions) {
    const defined =
      "expr" in value ? { params: paramsOf(value), body: value.expr.text } : { params: [], body: value.text };
    define(macros.expressions, name, { ...defined, at });
  }
  for (const { name, value } of blocks) define(macros.blocks, name, value);
}

/** Gives each expression in a mapping the named expressions that it may call, so that it means the same wherever it goes. */
export function attachExpressions(mapping: unknown, macros: Macros): void {
  if (macros.expressions.size === 0) return;
  const calledIn = (text: string): string[] =>
    wordsIn(text, "called").filter((word) => macros.expressions.has(word));
  for (const expression of expressionsIn(mapping)) {
    attachExpressions(expression.args, macros);
    const called = new Set(calledIn(expression.text));
    if (called.size === 0) continue;
    const definitionOf = (name: string): Placed<NamedExpression> =>
      macros.expressions.get(name) as Placed<NamedExpression>;
    for (const name of called) for (const inner of calledIn(definitionOf(name).body)) called.add(inner);
    expression.macros = Object.fromEntries([...called].map((name) => [name, definitionOf(name)]));
    const places = [...called].map((name) => `the expression ${name}, ${placeText(definitionOf(name).at)}`);
    expression.at = { ...expression.at, via: [expression.at.via ?? [], places].flat().join("; ") };
  }
}

/** A copy of part of a block, placed at its use, with the parameters that each of its expressions names. */
function placed<Piece>(piece: Piece, use: Use, args: Record<string, Expression>): Piece {
  const copy = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(copy);
    if (typeof value !== "object" || value === null) return value;
    if ("file" in value && "line" in value)
      return { ...use.at, via: `the block ${use.name}, ${placeText(value as Place)}` };
    const copied = Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copy(inner)]));
    if (!isExpression(value) && copied.kind !== "bare") return copied;
    const words = wordsIn(copied.text as string);
    const named = Object.entries(args).filter(([param]) => words.includes(param));
    return named.length > 0 ? { ...copied, args: Object.fromEntries(named) } : copied;
  };
  return copy(piece) as Piece;
}

/** A join's `order_by` reads the joined file, so a parameter that describes the caller's row could mean either. */
function refuseParamsOnBothSides(joins: NonNullable<SelectionFields["with"]>, columns: unknown): void {
  const paramsIn = ({ text, args = {} }: Pick<Expression, "text" | "args">): string[] =>
    wordsIn(text, "alone").filter((word) => Object.hasOwn(args, word));
  const orders = joins.flatMap(({ name, value }) =>
    "order_by" in value && value.order_by ? { alias: name, order: value.order_by } : [],
  );
  const others = expressionsIn([joins, columns]).filter((one) => !orders.some(({ order }) => order === one));
  for (const { alias, order } of orders) {
    const param = paramsIn(order).find((name) => others.flatMap(paramsIn).includes(name));
    if (param)
      throw invalid(
        order.at,
        `'${param}' in 'order_by' could be the parameter or the joined file's column. Write ${alias}.${param} for the column, or give the order a parameter of its own.`,
      );
  }
}

/** The keys of a map or a view's part, with the `with` and `columns` of the blocks that it uses. Its own columns win. */
export function withBlocks<Keys extends SelectionFields>(keys: Keys, macros: Macros): Keys {
  const joins = [...(keys.with ?? [])];
  const columns = new Map<string, NonNullable<Keys["columns"]>[number]>();
  let next = 0;
  for (const use of keys.use ?? []) {
    const block = macros.blocks.get(use.name);
    if (!block)
      throw invalid(
        use.at,
        `No file in ${MACRO_FOLDER}/ has a block '${use.name}'.${didYouMean(use.name, macros.blocks.keys())}`,
      );
    const params = paramsOf(block);
    const unknown = use.args.find(({ name }) => !params.includes(name));
    if (unknown)
      throw invalid(
        unknown.at,
        `The block ${use.name} (${placeText(block.at)}) has no parameter '${unknown.name}'.${didYouMean(unknown.name, params)}`,
      );
    // A parameter that is not given stands for the column of its name.
    const args = Object.fromEntries(use.args.map(({ name, value }) => [name, value]));
    const added = placed(block.with ?? [], use, args);
    const filled = placed(block.columns ?? [], use, args);
    refuseParamsOnBothSides(
      added,
      filled.map(({ at, value }) =>
        value.kind === "bare" ? { text: value.text, args: value.args, at } : value,
      ),
    );
    const taken = added.find(({ name }) => joins.some((join) => join.name === name));
    if (taken) throw invalid(taken.at, `'${taken.name}' is under 'with' twice.`);
    // A block's joins come first, unless they read one of the selection's own.
    const read = expressionsIn(added)
      .flatMap(({ text, args }) => [text, ...Object.values(args ?? {}).map((arg) => arg.text)])
      .flatMap((text) => wordsIn(text, "qualifiers"));
    next = Math.max(next, joins.findLastIndex(({ name }) => read.includes(name)) + 1);
    joins.splice(next, 0, ...added);
    next += added.length;
    for (const column of filled) columns.set(column.name, column);
  }
  for (const column of keys.columns ?? []) columns.set(column.name, column);
  return { ...keys, with: joins, columns: [...columns.values()] };
}

/** The same for a map that writes `tables`. A block serves many tables, so a neutral field that these lack is left out. */
export function mapWithBlocks<Keys extends SelectionFields>(
  own: Keys,
  macros: Macros,
  tables: CdmTable[],
): Keys {
  const keys = withBlocks(own, macros);
  const fieldsOf = (column: string): string[] =>
    tables.flatMap((table) => fieldsOfColumn(column, table)).map(({ name }) => name);
  const ofBlocks = (keys.columns ?? []).filter((column) => !own.columns?.includes(column));
  // A field's own name wins over a neutral one, but a map's column wins over a block's.
  for (const { name, at } of own.columns ?? []) {
    const other = ofBlocks.find((column) => fieldsOf(name).includes(column.name));
    if (other)
      throw invalid(
        at,
        `'${name}' fills ${other.name}, and so does ${other.at.via}. To replace the block's, write ${other.name} here.`,
      );
  }
  const spare = ofBlocks.filter(
    ({ name }) =>
      Object.hasOwn(NEUTRAL_FIELDS, name) && fieldsOf(name).length === 0 && fieldsOf("concept").length > 0,
  );
  return { ...keys, columns: keys.columns?.filter((column) => !spare.includes(column)) };
}
