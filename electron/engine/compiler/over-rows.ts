import { checksOf } from "./checks.ts";
import type { Operation, Tree } from "./expression/tree.ts";
import { isHashed, plainHash } from "./hashed.ts";
import { roundedIdChecks } from "./key-forms.ts";
import { groupingKey } from "./ordering.ts";
import { chooseOrigin, movedOrigin, type Origin } from "./origin.ts";
import { ORDER, type PlanColumn } from "./plan.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";
import { UNKNOWN } from "./questions.ts";
import { gatheredOrigin } from "./text-origin.ts";
import { combine, isTextOrList, ofColumn, type Purpose, type Value } from "./value.ts";

type OperandCompiler = {
  builder: QueryBuilder;
  lower(tree: Tree, purpose: Purpose): Value;
  toColumn(value: Value, purpose: Purpose): ColumnRef;
  typeOf(value: Value, purpose: Purpose): string;
};

/** Makes a column of an aggregate's or window's SQL, and returns its name. */
type AddColumn = (label: string, sql: string, window?: PlanColumn["window"]) => string;

/**
 * A code with several targets has made several rows of one. Those that give a window the same `operands` count once in
 * it, and share its result.
 */
function overCountedRows(
  builder: QueryBuilder,
  countedRow: string,
  operands: Value[],
  add: AddColumn,
): AddColumn {
  const { compilation } = builder;
  const first = builder.firstEqualIn([countedRow, ...operands.flatMap(({ column }) => column?.sql ?? [])]);
  return (label, sql, window) => {
    const [row, place, result] = [`${label} row`, `${label} place`, label].map((name) =>
      compilation.freshName(name),
    ) as [string, string, string];
    const right = builder.branch(() => {
      builder.keep(`${ORDER} = ${first}`);
      return builder.select(label, { [row]: countedRow, [place]: ORDER, [result]: add(label, sql, window) });
    });
    const keys = [
      { left: countedRow, right: row },
      { left: first, right: place },
    ];
    builder.lookUp(label, right, keys);
    return result;
  };
}

/** Compiles an aggregate or window. Its operands become columns first, where their problems are caught row by row. */
export function overRows(
  compiler: OperandCompiler,
  tree: Operation,
  purpose: Purpose,
  addColumn: AddColumn,
): ColumnRef {
  if (tree.kind === "choice") throw new Error("A choice is no aggregate");
  const within = { ...purpose, windows: tree.kind === "window" };
  const { name } = purpose;
  const extreme = tree.extreme?.();
  const type = extreme && compiler.typeOf(compiler.lower(extreme.of, within), purpose);
  if (type === UNKNOWN) return { name, sql: "NULL", type, checks: [] };
  if (extreme && type === "VARCHAR")
    return overRows(compiler, extreme.onText as Operation, purpose, addColumn);

  const { picks = [], distinguishes = [], keys } = tree;
  const operands = tree.operands.map((operand, position) => {
    const plain = compiler.lower(operand, within);
    const dates =
      keys?.partitionBy.includes(position) && groupingKey(compiler.builder, operand, plain, purpose.at);
    const lowered = dates ? compiler.lower(dates, within) : plain;
    const value = picks.includes(position) || distinguishes.includes(position) ? lowered : plainHash(lowered);
    return value.reads.length > 0 ? ofColumn(compiler.toColumn(value, purpose)) : value;
  });
  const { builder } = compiler;
  // row_number() numbers the rows that are written, so that it can make their keys.
  const countedRow = keys && tree.name !== "row_number" && builder.countedRow;
  const add = countedRow ? overCountedRows(builder, countedRow, operands, addColumn) : addColumn;
  const sqlAt = (position: number): string => (operands[position] as Value).sql;
  const window = keys && { partitionBy: keys.partitionBy.map(sqlAt), orderBy: keys.orderBy.map(sqlAt) };
  const isExact = /^(DECIMAL|INTEGER|BIGINT)\b/.test(operands[tree.firstArgument ?? -1]?.type ?? "");
  const value = combine(operands, (isExact && tree.printIfExact) || tree.print);
  const picked = picks.map((position) => operands[position] as Value);

  /**
   * Repeats the call to fetch the origin columns from the same row. They are nulled where the text is null, since the
   * call may skip nulls.
   */
  const pick = (parts: string[]): string => {
    const replaced = operands.map(({ sql }, position) =>
      picks.includes(position)
        ? `CASE WHEN ${sql} IS NOT NULL THEN ${parts[picks.indexOf(position)] ?? parts[0]} END`
        : sql,
    );
    return add(`${name} origin`, tree.print(replaced), window);
  };
  const resultType = picked.find(isHashed)?.type ?? compiler.typeOf(value, purpose);
  const originOfText = (): Origin | undefined => {
    const [from] = picked;
    const gathered = operands[tree.firstArgument ?? -1];
    if (!from && gathered?.origin && gathered.type === "VARCHAR") {
      const { file, row } = compiler.builder;
      return gatheredOrigin([gathered.origin], resultType, { file, row });
    }
    if (!from?.origin || from.type !== "VARCHAR") return undefined;
    const moved = movedOrigin(from.origin, (part) => pick([part]));
    if (picked.length === 1) return moved;
    const chosen = chooseOrigin(
      picked.map(({ origin, sql }) => (sql === "NULL" ? null : origin)),
      pick,
    );
    return chosen && { ...chosen, file: moved.file, row: moved.row };
  };
  const partitionKeys = keys?.partitionBy.flatMap((position) => operands[position]?.column ?? []) ?? [];
  return {
    name,
    sql: add(name, value.sql, window),
    type: resultType,
    checks: [...roundedIdChecks(compiler.builder, partitionKeys, purpose.at), ...checksOf(value.reads)],
    origin: originOfText(),
    offsetLost: picked[0]?.offsetLost,
    alphabetical: operands[tree.firstArgument ?? -1]?.alphabetical && isTextOrList(resultType),
  };
}
