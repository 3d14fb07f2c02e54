import type { Place } from "../../../shared/model/project.ts";
import type { ValueKind } from "../../inputs/sources/format.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { type Check, check } from "./checks.ts";
import type { Operation } from "./expression/tree.ts";
import type { Origin } from "./origin.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";
import { UNKNOWN } from "./questions.ts";

/** The part of the mapping that is being compiled, for error messages. Only `columns` may use windows. */
export type Purpose = {
  name: string;
  at: Place;
  text: string;
  windows?: boolean;
  /** The parameters of the lambdas around it that are known to be text. */
  variables?: Map<string, Value>;
  /** A time with an offset is wanted as an instant, and not as the date and time that are written. */
  instants?: boolean;
};

export const isTextOrList = (type: string): boolean => /^VARCHAR(\[\])*$/.test(type);

/** An expression as SQL, before it is a column of a query. */
export type Value = {
  sql: string;
  /** The same SQL over placeholder columns. DuckDB is asked for its type. */
  probe: string;
  type?: string;
  reads: ColumnRef[];
  /** Set if the value is just this column. */
  column?: ColumnRef;
  origin?: Origin;
  alphabetical?: boolean;
  offsetLost?: boolean;
  /** It is a DOUBLE that was read from text, so it is never infinite or NaN. */
  finite?: boolean;
  /** Set if it converts one column. `sql` does the same, but gives null rather than failing. */
  tryCast?: { sql: string; expected: string };
  /** Holds for rows on which it is certain to fail, so that they need not be tried: a caught error is slow. */
  failsWhen?: string;
  /** The text that it converts to dates or numbers, for naming the cell that made it fail. */
  conversions?: Conversion[];
};

/** `hasValue` and `unreadable` are conditions on the text. */
export type Conversion = { text: ColumnRef; hasValue: string; unreadable: string; kind: ValueKind };

/** Stands in for any column of a type. */
export const probeColumn = (type: string): string => identifier(`a ${type}`);

/** A placeholder for an expression that contains a type which is not known yet. */
export const PENDING: Value = { sql: "NULL", probe: probeColumn(UNKNOWN), type: UNKNOWN, reads: [] };

export const ofColumn = (column: ColumnRef): Value => ({
  sql: column.sql,
  probe: probeColumn(column.type),
  type: column.type,
  reads: [column],
  column,
  origin: column.origin,
  alphabetical: column.alphabetical,
  offsetLost: column.offsetLost,
});

/** The value that `print` makes of some others. */
export const combine = (operands: Value[], print: (operands: string[]) => string): Value => ({
  sql: print(operands.map(({ sql }) => sql)),
  probe: print(operands.map(({ probe }) => probe)),
  reads: operands.flatMap(({ reads }) => reads),
  conversions: operands.flatMap(({ conversions }) => conversions ?? []),
});

export function nativeCast(value: Value, type: string, lenient = false): Value {
  const cast = combine([value], ([sql]) => `${lenient ? "TRY_CAST" : "CAST"}(${sql} AS ${type})`);
  return { ...cast, failsWhen: value.failsWhen };
}

export function anyHolds(conditions: (string | undefined)[]): string | undefined {
  const stated = conditions.filter((condition) => condition !== undefined);
  return stated.length > 0
    ? `CASE ${stated.map((condition) => `WHEN ${condition} THEN true`).join(" ")} END`
    : undefined;
}

/**
 * The condition under which an operation fails because an operand does. Only operands that are always evaluated count.
 */
export function failsThrough(tree: Operation, operands: Value[]): string | undefined {
  if (tree.kind !== "choice")
    return anyHolds(operands.slice(0, tree.surelyTries).map(({ failsWhen }) => failsWhen));
  // A CASE fails if its chosen branch does. In coalesce, only the first operand is always evaluated.
  const picks = !tree.results.includes(0) && tree.results.some((position) => operands[position]?.failsWhen);
  const branches = operands.map(({ sql, failsWhen }, position) =>
    tree.results.includes(position) ? (failsWhen ?? "false") : sql,
  );
  return anyHolds([operands[0]?.failsWhen, picks ? tree.print(branches) : undefined]);
}

/** Adds the value as a column that is null where it fails, and gives the checks that find those rows. */
export function computeGuarded(
  builder: QueryBuilder,
  value: Value,
  { name, text }: { name: string; text: string },
): { sql: string; failures: Check[] } {
  const { tryCast, conversions = [] } = value;
  const [only] = conversions;
  if (tryCast && only) {
    const sql = builder.compute(name, tryCast.sql);
    const reason = `is not ${tryCast.expected}, as ${name} needs`;
    return {
      sql,
      failures: [builder.check(`(${only.hasValue} AND ${sql} IS NULL)`, [only.text], reason, only.kind)],
    };
  }
  const certain = value.failsWhen ? builder.compute(`${name} fails`, `TRY(${value.failsWhen})`) : "false";
  const sql = builder.compute(name, `CASE WHEN ${certain} THEN NULL ELSE TRY(${value.sql}) END`);
  // hash() is never null, so a null here means an error. DuckDB would optimize a plain `IS NULL` test away.
  const failed = builder.compute(
    `${name} failed`,
    `CASE WHEN ${certain} THEN true WHEN ${sql} IS NULL THEN TRY(hash(${value.sql})) IS NULL END`,
  );
  const reason = `does not give a valid ${name} in ${text.replace(/\s+/g, " ").slice(0, 200)}`;
  const reads = [...new Set(value.reads)];
  const cells =
    reads.length > 1 ? [...new Map(conversions.map((one) => [one.unreadable, one])).values()] : [];
  return {
    sql,
    failures: [
      ...cells.map((one) =>
        builder.check(`CASE WHEN ${failed} THEN ${one.unreadable} END`, [one.text], reason, one.kind),
      ),
      reads.length > 0
        ? builder.check(failed, reads, reason, reads.length === 1 ? only?.kind : undefined)
        : check(failed, builder.cellOf([{ name }]), literal(text), literal(reason)),
    ],
  };
}
