import type { Expression, Place } from "../../../shared/model/project.ts";
import { plainReader } from "../../inputs/sources/format-inference.ts";
import { faultAt } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import type { Engine } from "../executor/engine.ts";
import { canBecome, exactly, isTime, KIND_NAMES, kindOf, orFail, type Target } from "./conversion.ts";
import { sortKey } from "./expression/on-text.ts";
import { canonical, NULL, nodesOf, type Tree } from "./expression/tree.ts";
import { checksOf, type QueryBuilder, type Slot } from "./query-builder.ts";
import { resolveColumn } from "./resolve-column.ts";
import { addGuarded, doomOf, eitherDooms, nativeCast, ofSlot, type Value } from "./value.ts";

/** What is being compiled, for messages. Only `columns` may look at other rows. */
export type Purpose = { name: string; at: Place; text: string; windows?: boolean };

// Some forms repeat their operands, so a short expression can grow without bound.
const MAX_NODES = 200_000;
const MAX_SQL_LENGTH = 2 ** 21;

/**
 * Compiles expressions into columns of a frame. Unguarded, a bad value fails the query, and clean data pays
 * for no checks; guarded, it gives null and a check that says why.
 */
export class Values {
  readonly frame: QueryBuilder;
  readonly #engine: Engine;
  readonly #guarded: boolean;
  #budget = MAX_NODES;

  constructor(engine: Engine, frame: QueryBuilder, guarded: boolean) {
    this.frame = frame;
    this.#engine = engine;
    this.#guarded = guarded;
  }

  /** The same, for a frame that will be joined to this one. */
  over(frame: QueryBuilder): Values {
    return new Values(this.#engine, frame, this.#guarded);
  }

  async expression(expression: Expression, name: string, target?: Target, windows = false): Promise<Slot> {
    const tree = await this.#engine.parser.parse(expression);
    return this.tree(name === "order_by" ? sortKey(tree) : tree, { name, ...expression, windows }, target);
  }

  async text(expression: Expression, name: string): Promise<Slot> {
    return this.asText(await this.expression(expression, name));
  }

  /** As in a source, empty text is null. */
  asText(slot: Slot): Slot {
    if (slot.type === "VARCHAR" && slot.origin) return slot;
    return {
      ...slot,
      origin: undefined,
      type: "VARCHAR",
      sql: this.frame.add(slot.name, `nullif(${slot.sql}::VARCHAR, '')`),
    };
  }

  async tree(tree: Tree, purpose: Purpose, target?: Target): Promise<Slot> {
    return this.#keep(await this.#lower(tree, purpose, target), purpose);
  }

  async converted(slot: Slot, purpose: Purpose, target: Target): Promise<Slot> {
    return this.#keep(await this.#convert(ofSlot(slot), purpose, target), purpose);
  }

  /** Computes the operands of an aggregate or window first, where their problems can be caught row by row. */
  async overRows(tree: Extract<Tree, { print: unknown }>, purpose: Purpose): Promise<Slot> {
    const within = { ...purpose, windows: tree.kind === "window" };
    const extreme = tree.kind === "choice" ? undefined : tree.extreme?.();
    if (extreme && (await this.#typeOf(await this.#lower(extreme.of, within), purpose)) === "VARCHAR")
      return this.overRows(extreme.onText as typeof tree, purpose);
    const operands: Value[] = [];
    for (const operand of tree.operands) {
      const value = await this.#lower(operand, within);
      operands.push(value.reads.length > 0 ? ofSlot(await this.#keep(value, purpose)) : value);
    }
    const reads = operands.flatMap((operand) => operand.reads);
    const value = {
      sql: tree.print(operands.map(({ sql }) => sql)),
      probe: tree.print(operands.map(({ probe }) => probe)),
      reads,
    };
    const type = await this.#typeOf(value, purpose);
    const picked =
      tree.kind !== "choice" && type === "VARCHAR" ? operands[tree.picks ?? -1]?.slot?.origin : undefined;
    return {
      name: purpose.name,
      sql: value.sql,
      type,
      // Text taken from another row keeps its column's spelling, though not that row's file.
      origin: picked && { ...picked, byFile: false },
      checks: checksOf(reads),
    };
  }

  async #keep(value: Value, purpose: Purpose): Promise<Slot> {
    if (value.slot) return value.slot;
    const { name } = purpose;
    const type = await this.#typeOf(value, purpose);
    const reads = [...new Set(value.reads)];
    const checks = checksOf(reads);
    const column = [...new Set(reads.map((slot) => slot.name))].join(", ") || name;
    if (!this.#guarded) return { name: column, type, checks, sql: this.frame.add(name, value.sql) };

    const { sql, failure } = addGuarded(this.frame, value, column, purpose);
    return { name: column, type, sql, checks: [...checks, failure] };
  }

  async #lower(tree: Tree, purpose: Purpose, target?: Target): Promise<Value> {
    const grouped = this.frame.grouped?.get(canonical(tree));
    if (target && !grouped && tree.kind === "scalar" && tree.trims) {
      // Sources come trimmed, and have a spelling. A view's text may still need the trimming.
      const spelt = await this.#lower(tree.operands[0] as Tree, purpose, { ...target, lenient: true });
      const plain = await this.#lower({ ...tree, trims: false }, purpose, target);
      return {
        ...plain,
        sql: `coalesce(${spelt.sql}, ${plain.sql})`,
        doomed: plain.doomed && `${spelt.sql} IS NULL AND ${plain.doomed}`,
      };
    }
    const value = grouped ? ofSlot(grouped) : await this.#lowerNode(tree, purpose, target);
    if (--this.#budget < 0 || value.sql.length > MAX_SQL_LENGTH) {
      throw faultAt(
        purpose.at,
        "limit",
        "The expression is too intricate.",
        "Split it over the columns of a view.",
      );
    }
    return target && (grouped || tree.kind !== "choice")
      ? this.#convert(value, purpose, target, tree)
      : value;
  }

  async #lowerNode(tree: Tree, purpose: Purpose, target?: Target): Promise<Value> {
    switch (tree.kind) {
      case "column":
        return ofSlot(resolveColumn(this.frame, tree.path, purpose.at));
      case "literal":
        return {
          sql: tree.sql,
          probe: tree.sql,
          type: tree.type === "text" ? "VARCHAR" : undefined,
          reads: [],
        };
      case "variable":
        return { sql: tree.name, probe: tree.name, reads: [] };
      case "setting": {
        const text = await this.#engine.setting(tree.name, tree.argument);
        const sql = `${text === null ? "NULL" : literal(text)}::VARCHAR`;
        return { sql, probe: sql, type: "VARCHAR", reads: [] };
      }
      case "cast": {
        const { type, lenient, operands } = tree;
        const kind = usesVariable(tree) ? undefined : kindOf(type);
        if (kind) return this.#lower(operands[0], purpose, { kind, type, lenient, explicit: true });
        const operand = await this.#lower(operands[0], purpose);
        return (await this.#onText(tree, [operand], purpose)) ?? nativeCast(operand, type, lenient);
      }
      case "aggregate":
        throw faultAt(
          purpose.at,
          "invalid_expression",
          "An aggregate needs the columns of a view with 'group_by', or an OVER clause.",
        );
      case "window": {
        if (!purpose.windows) {
          throw faultAt(
            purpose.at,
            "invalid_expression",
            "A window function works only in 'columns'. Compute it in a view.",
          );
        }
        const window = await this.overRows(tree, purpose);
        return ofSlot({ ...window, sql: this.frame.add(purpose.name, window.sql) });
      }
      default: {
        let operands: Value[] = [];
        for (const [position, operand] of tree.operands.entries()) {
          const isResult = tree.kind === "choice" && tree.results.includes(position);
          operands.push(await this.#lower(operand, purpose, isResult ? target : undefined));
        }
        const instead = await this.#onText(tree, operands, purpose);
        if (instead) return instead;
        if (tree.kind === "comparison" && !usesVariable(tree))
          operands = await this.#comparable(tree.operands, operands, purpose);
        const sql = tree.print(operands.map(({ sql }) => sql));
        if (sql === operands[0]?.sql) return operands[0];
        return {
          sql,
          probe: tree.print(operands.map(({ probe }) => probe)),
          reads: operands.flatMap(({ reads }) => reads),
          doomed: this.#guarded ? doomOf(tree, operands) : undefined,
        };
      }
    }
  }

  async #onText(
    tree: Tree & { onText?: Tree },
    operands: Value[],
    purpose: Purpose,
  ): Promise<Value | undefined> {
    if (!tree.onText || usesVariable(tree)) return undefined;
    for (const operand of operands)
      if ((await this.#typeOf(operand, purpose)) !== "VARCHAR") return undefined;
    return this.#lower(tree.onText, purpose);
  }

  /** Text that is compared with a number or a date becomes one, in its own spelling. DuckDB would round it. */
  async #comparable(trees: Tree[], operands: Value[], purpose: Purpose): Promise<Value[]> {
    const types: (string | undefined)[] = [];
    for (const [position, tree] of trees.entries()) {
      const written =
        tree.kind === "literal"
          ? { text: "", null: "", integer: "BIGINT", other: undefined }[tree.type]
          : undefined;
      types.push(written ?? (await this.#typeOf(operands[position] as Value, purpose)));
    }
    const other = types.map((type) => kindOf(type ?? "")).find(Boolean);
    if (!other || !types.includes("VARCHAR")) return operands;
    // A double cannot tell long codes apart.
    const long = trees.some(
      (tree) => tree.kind === "literal" && tree.type === "integer" && tree.sql.length > 15,
    );
    const number: Target = long ? { kind: "integer", type: "BIGINT" } : { kind: "float", type: "DOUBLE" };
    const target: Target = isTime(other)
      ? { kind: other, type: other === "date" ? "DATE" : "TIMESTAMP" }
      : number;
    const converted: Value[] = [];
    for (const [position, tree] of trees.entries()) {
      converted.push(
        types[position] === "VARCHAR"
          ? await this.#lower(tree, purpose, target)
          : (operands[position] as Value),
      );
    }
    return converted;
  }

  async #convert(value: Value, purpose: Purpose, target: Target, tree?: Tree): Promise<Value> {
    const small =
      tree?.kind === "literal" && tree.type === "integer" && tree.sql.length < 10 && !isTime(target.kind);
    if (tree === NULL || small)
      return { ...nativeCast(value, target.type, false), type: target.explicit ? undefined : target.type };
    const type = await this.#typeOf(value, purpose);
    const isText = type === "VARCHAR";
    if (!isText && target.explicit) return nativeCast(value, target.type, target.lenient);
    if (!isText && !canBecome(type, target.kind)) {
      throw faultAt(
        purpose.at,
        "invalid_expression",
        `This gives ${type}, but ${purpose.name} needs ${KIND_NAMES[target.kind]}.`,
      );
    }
    const origin = value.slot?.origin;
    const original = isText && !origin ? `nullif(${value.sql}, '')` : value.sql;
    const read =
      isText &&
      (origin
        ? await this.#engine.reader(origin, target.kind)
        : plainReader(target.kind, this.#engine.context.timeZone));
    const sql = read ? `TRY_CAST(${read(original)} AS ${target.type})` : exactly(original, type, target);
    if (sql === value.sql) return value;
    const certain = target.lenient || (!isText && isTime(target.kind));
    return {
      sql: certain ? sql : orFail(sql, original, target.type),
      probe: `CAST(NULL AS ${target.type})`,
      type: /^(DATE|TIMESTAMP|DOUBLE|INTEGER|BIGINT)$/.test(target.type) ? target.type : undefined,
      reads: value.reads,
      doomed: eitherDooms([
        value.doomed,
        certain || !this.#guarded ? undefined : `${original} IS NOT NULL AND ${sql} IS NULL`,
      ]),
      gentle:
        !certain && original === value.slot?.sql
          ? { sql, reason: `is not ${KIND_NAMES[target.kind]}` }
          : undefined,
    };
  }

  async #typeOf(value: Value, purpose: Purpose): Promise<string> {
    return (
      value.type ??
      this.#engine.types.of(
        value.probe,
        value.reads.map(({ type }) => type),
        purpose.at,
      )
    );
  }
}

function usesVariable(tree: Tree): boolean {
  return [...nodesOf(tree)].some(({ kind }) => kind === "variable");
}
