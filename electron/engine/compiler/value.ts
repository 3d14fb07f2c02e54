import { literal } from "../../platform/sql.ts";
import { probeColumn } from "../executor/types.ts";
import type { Tree } from "./expression/tree.ts";
import { type Check, check, type QueryBuilder, type Slot } from "./query-builder.ts";

/** An expression as SQL, before it is a column of a frame. */
export type Value = {
  sql: string;
  /** SQL of the same type, over typed stand-ins for the columns. */
  probe: string;
  type?: string;
  reads: Slot[];
  /** It is just this slot. */
  slot?: Slot;
  /** It converts one slot, and this does the same without failing. */
  gentle?: { sql: string; reason: string };
  /** Holds for rows on which it is certain to fail, so that they need not be tried: a caught error is slow. */
  doomed?: string;
};

export const ofSlot = (slot: Slot): Value => ({
  sql: slot.sql,
  probe: probeColumn(slot.type),
  type: slot.type,
  reads: [slot],
  slot,
});

export function nativeCast(value: Value, type: string, lenient = false): Value {
  const cast = (sql: string): string => `${lenient ? "TRY_CAST" : "CAST"}(${sql} AS ${type})`;
  return { sql: cast(value.sql), probe: cast(value.probe), reads: value.reads, doomed: value.doomed };
}

export function eitherDooms(conditions: (string | undefined)[]): string | undefined {
  const stated = conditions.filter((condition) => condition !== undefined);
  return stated.length > 0
    ? `CASE ${stated.map((condition) => `WHEN ${condition} THEN true`).join(" ")} END`
    : undefined;
}

/** When a node fails through its operands. Only those that a row is sure to reach count. */
export function doomOf(tree: Extract<Tree, { print: unknown }>, operands: Value[]): string | undefined {
  if (tree.kind !== "choice")
    return eitherDooms(operands.slice(0, tree.surelyTries).map(({ doomed }) => doomed));
  // The same conditions that pick a result pick its doom. In coalesce there are none, and only the first is sure.
  const picks = !tree.results.includes(0) && tree.results.some((position) => operands[position]?.doomed);
  const branches = operands.map(({ sql, doomed }, position) =>
    tree.results.includes(position) ? (doomed ?? "false") : sql,
  );
  return eitherDooms([operands[0]?.doomed, picks ? tree.print(branches) : undefined]);
}

/** Adds the value to the frame so that a row on which it fails gets null, and gives the check that finds those rows. */
export function addGuarded(
  frame: QueryBuilder,
  value: Value,
  column: string,
  { name, text }: { name: string; text: string },
): { sql: string; failure: Check } {
  const reads = [...new Set(value.reads)].map((slot) => slot.sql);
  const shown = reads.length > 0 ? `concat_ws(', ', ${reads})` : literal(text);
  if (value.gentle) {
    const sql = frame.add(name, value.gentle.sql);
    return {
      sql,
      failure: check(
        `(${reads[0]} IS NOT NULL AND ${sql} IS NULL)`,
        column,
        shown,
        `${value.gentle.reason}, as ${name} needs`,
      ),
    };
  }
  const doomed = value.doomed ? frame.add(`${name} fails`, `TRY(${value.doomed})`) : "false";
  const sql = frame.add(name, `CASE WHEN ${doomed} THEN NULL ELSE TRY(${value.sql}) END`);
  // Even null has a hash, and DuckDB cannot reason that test away as it can `IS NULL`.
  const failed = `CASE WHEN ${doomed} THEN true WHEN ${sql} IS NULL THEN TRY(hash(${value.sql})) IS NULL END`;
  return {
    sql,
    failure: check(
      failed,
      column,
      shown,
      `does not give a valid ${name} in ${text.replace(/\s+/g, " ").slice(0, 200)}`,
    ),
  };
}
