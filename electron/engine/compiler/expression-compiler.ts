import type { Expression } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import { checksOf } from "./checks.ts";
import { pastEmptyMarks } from "./coalesce.ts";
import { comparedAs } from "./compared-text.ts";
import { convert, isTime, kindOf, type Target, withoutEmptyMarks } from "./conversion.ts";
import { sortKey, WITHOUT_EMPTY_MARKS } from "./expression/on-text.ts";
import { canonical, eachItem, NULL, nodesOf, type Operation, scalar, type Tree } from "./expression/tree.ts";
import { isHashed, plainHash, stillHashed, withHashes } from "./hashed.ts";
import { asId } from "./key-forms.ts";
import {
  areDates,
  dateKey,
  orderedList,
  orderedText,
  ranksItems,
  refuseListOfNumbers,
  SORTS_LIST,
} from "./ordering.ts";
import { isWholeCell } from "./origin.ts";
import { overRows } from "./over-rows.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";
import { UNKNOWN } from "./questions.ts";
import { resolveColumn } from "./scope.ts";
import { needsInstants, parsesTime, parseTime, refuseLostOffsets } from "./strptime.ts";
import { originOfItem, originOfResult } from "./text-origin.ts";
import {
  combine,
  computeGuarded,
  failsThrough,
  isTextOrList,
  nativeCast,
  ofColumn,
  PENDING,
  type Purpose,
  type Value,
} from "./value.ts";

// Some forms repeat their operands, so a short expression can grow without bound.
const MAX_NODES = 200_000;
const MAX_SQL_LENGTH = 2 ** 21;

/** Whether it reads the parameter of a lambda around it, other than one of `known`. */
function usesVariable(tree: Tree, known?: Purpose["variables"]): boolean {
  const nodes = [...nodesOf(tree)];
  const own = new Set(nodes.map((node) => "variable" in node && node.variable));
  return nodes.some((node) => node.kind === "variable" && !own.has(node.name) && !known?.has(node.name));
}

const DIGESTS = /^(hash|md5.*|sha1|sha256)$/;
const TAKES_ITEMS = /^((list|array)_)?(transform|apply|filter)$/;

/** Compiles expressions into columns of one query. */
export class ExpressionCompiler {
  readonly builder: QueryBuilder;
  #budget = MAX_NODES;

  constructor(builder: QueryBuilder) {
    this.builder = builder;
  }

  expression(expression: Expression, name: string, target?: Target, windows = false): ColumnRef {
    const tree = this.builder.compilation.inputs.trees.treeOf(expression);
    return this.tree(tree, { name, ...expression, windows }, target);
  }

  /** Keeps the rows for which a condition is true. */
  filter(tree: Tree, purpose: Purpose): void {
    const { sql, type, checks } = this.tree(tree, purpose);
    if (type !== "BOOLEAN" && type !== UNKNOWN) {
      const message = `'where' must be true or false, as in code = 'x', but this gives ${type}.`;
      throw faultAt(purpose.at, "invalid_expression", message);
    }
    // A join's `where` is applied term by term, and its text is that of all the terms.
    if (purpose.name === "where") this.builder.writtenAs(sql, purpose.text);
    this.builder.keep(sql, checks);
  }

  /** A column to sort by. */
  sortKey(expression: Expression): ColumnRef {
    const tree = sortKey(this.builder.compilation.inputs.trees.treeOf(expression));
    const key = this.tree(tree, { name: "order_by", ...expression });
    this.builder.writtenAs(key.sql, expression.text);
    return key;
  }

  text(expression: Expression, name: string): ColumnRef {
    return this.asText(this.expression(expression, name));
  }

  /** As in a source, empty text is null. */
  asText(column: ColumnRef): ColumnRef {
    const { type, origin } = column;
    if (type === "VARCHAR" && isWholeCell(origin)) return column;
    const sql = this.builder.compute(column.name, `nullif(${plainHash(ofColumn(column)).sql}::VARCHAR, '')`);
    return { ...column, sql, type: "VARCHAR", origin: type === "VARCHAR" ? origin : undefined };
  }

  tree(tree: Tree, purpose: Purpose, target?: Target): ColumnRef {
    return this.toColumn(this.lower(tree, purpose, target), purpose);
  }

  converted(column: ColumnRef, purpose: Purpose, target: Target): ColumnRef {
    return this.toColumn(this.#convert(ofColumn(column), purpose, target), purpose);
  }

  toColumn(value: Value, purpose: Purpose): ColumnRef {
    if (value.column) return value.column;
    const type = this.typeOf(value, purpose);
    const reads = [...new Set(value.reads)];
    const { sql, failures } = this.builder.compilation.inputs.guarded
      ? computeGuarded(this.builder, value, purpose)
      : { sql: this.builder.compute(purpose.name, value.sql), failures: [] };
    if (value.tryCast && reads.length === 1)
      this.builder.writtenAs(sql, `${reads[0]?.sql}::${type.toLowerCase()}`);
    // A date or number has no format left to keep, but a problem with it can still name its cell.
    const cell = reads.length === 1 ? reads[0]?.origin : undefined;
    return {
      name: [...new Set(reads.map(({ name }) => name))].join(", ") || purpose.name,
      sql,
      type,
      checks: [...checksOf(reads), ...failures],
      origin: isTextOrList(type) ? value.origin : cell,
      alphabetical: value.alphabetical,
      offsetLost: value.offsetLost || undefined,
    };
  }

  typeOf({ type, probe, reads }: Value, { at }: Purpose): string {
    if (type) return type;
    if (probe.includes(PENDING.probe)) return UNKNOWN;
    const columnTypes = [...new Set(reads.map((column) => column.type))].filter((one) => one !== UNKNOWN);
    return this.builder.compilation.ask("type", { probe, columnTypes }, UNKNOWN, at);
  }

  lower(tree: Tree, purpose: Purpose, target?: Target): Value {
    const grouped = this.builder.grouped?.get(canonical(tree));
    const value = grouped ? ofColumn(grouped) : this.#lowerNode(tree, purpose, target);
    if (--this.#budget < 0 || value.sql.length > MAX_SQL_LENGTH)
      throw faultAt(
        purpose.at,
        "limit",
        "The expression is too intricate.",
        "Split it over the columns of a view.",
      );
    // A choice, such as CASE or coalesce, has converted each of its results already.
    return target && (grouped || tree.kind !== "choice")
      ? this.#convert(value, purpose, target, tree)
      : value;
  }

  #lowerNode(tree: Tree, purpose: Purpose, target?: Target): Value {
    const refusal = (message: string): Error => faultAt(purpose.at, "invalid_expression", message);
    switch (tree.kind) {
      case "column":
        return ofColumn(resolveColumn(this.builder, tree.path, purpose.at));
      case "literal":
        return {
          sql: tree.sql,
          probe: tree.sql,
          type: tree.type === "text" ? "VARCHAR" : undefined,
          reads: [],
        };
      case "variable":
        return purpose.variables?.get(tree.name) ?? { sql: tree.name, probe: tree.name, reads: [] };
      case "setting": {
        const text = this.#setting(tree.name, tree.argument ?? "", purpose);
        const sql = `${text === null ? "NULL" : literal(text)}::VARCHAR`;
        return { sql, probe: sql, type: "VARCHAR", reads: [] };
      }
      case "cast":
        return this.#cast(tree, purpose);
      case "aggregate":
        throw refusal("An aggregate needs the columns of a view with 'group_by', or an OVER clause.");
      case "window":
        if (!purpose.windows)
          throw refusal("A window function works only in 'columns'. Compute it in a view.");
        return ofColumn(overRows(this, tree, purpose, (...column) => this.builder.compute(...column)));
      default:
        return this.#operation(tree, purpose, target);
    }
  }

  #setting(name: string, argument: string, { at }: Purpose): string | null {
    const { compilation } = this.builder;
    const { params, cdm } = compilation.inputs;
    if (name === "param") return Object.hasOwn(params, argument) ? (params[argument] ?? null) : null;
    return name === "cdm_version" ? cdm.version : compilation.ask("vocabularyVersion", {}, null, at);
  }

  #cast(tree: Tree & { kind: "cast" }, purpose: Purpose): Value {
    const { type, lenient, operands, onText } = tree;
    const inLambda = usesVariable(tree, purpose.variables);
    const kind = inLambda ? undefined : kindOf(type);
    if (kind)
      return this.lower(
        operands[0],
        { ...purpose, instants: false },
        { kind, type, lenient, explicit: true },
      );
    const operand = this.lower(operands[0], purpose);
    const toText = /^(VARCHAR|TEXT|STRING|CHAR|BPCHAR)\b(?!.*\])/.test(type);
    const cast = nativeCast(plainHash(operand), type, lenient);
    if (toText && isHashed(operand)) return stillHashed(cast, "VARCHAR", [operand]);
    const itemType = type.replace(/\[\]$/, "");
    if (!inLambda && kindOf(itemType) && this.typeOf(operand, purpose) === "VARCHAR[]")
      return this.lower(
        eachItem(operands[0], (item) => ({ ...tree, type: itemType, operands: [item] })),
        purpose,
      );
    if (inLambda || !(toText || onText)) return cast;
    const from = this.typeOf(operand, purpose);
    if (from === UNKNOWN) return PENDING;
    if (toText)
      return { ...cast, alphabetical: true, origin: from === "VARCHAR" ? operand.origin : undefined };
    if (!onText || from !== "VARCHAR") return cast;
    const asWritten =
      type !== "TIME" && this.builder.compilation.inputs.timeZone === null && !purpose.instants;
    if (!asWritten) return this.lower(onText, purpose);
    const offsetLost = this.builder.compilation.holds([operand], "offsets", purpose.at).includes(true);
    return { ...nativeCast(this.lower({ ...tree, type: "TIMESTAMP" }, purpose), type), offsetLost };
  }

  /** The items of a list of text keep its format inside a lambda. */
  #lambdaPurpose(lambda: Tree | undefined, list: Value, purpose: Purpose): Purpose {
    const variable = lambda && "variable" in lambda && lambda.variable;
    if (!variable || this.typeOf(list, purpose) !== "VARCHAR[]") return purpose;
    const origin = list.origin && originOfItem(list.origin);
    const item = { sql: variable, probe: "NULL::VARCHAR", type: "VARCHAR", reads: [], origin };
    return { ...purpose, variables: new Map(purpose.variables).set(variable, item) };
  }

  #operands(tree: Operation, purpose: Purpose, target?: Target): Value[] {
    const within = { ...purpose, instants: tree.kind === "choice" ? purpose.instants : needsInstants(tree) };
    const [list, lambda, more] = tree.operands;
    if (
      list &&
      lambda &&
      !more &&
      TAKES_ITEMS.test(tree.name ?? "") &&
      !usesVariable(list, purpose.variables)
    ) {
      const items = this.lower(list, within);
      return [items, this.lower(lambda, this.#lambdaPurpose(lambda, items, within))];
    }
    const isResult = (position: number): boolean => tree.kind === "choice" && tree.results.includes(position);
    return tree.operands.map((operand, position) =>
      this.lower(operand, within, isResult(position) ? target : undefined),
    );
  }

  #operation(tree: Operation, purpose: Purpose, target?: Target): Value {
    let operands = this.#operands(tree, purpose, target);
    if (DIGESTS.test(tree.name ?? ""))
      operands = operands.map((operand) => asId(this.builder, operand, purpose.at));
    const hashed = usesVariable(tree)
      ? undefined
      : withHashes(tree, operands, (value) => this.typeOf(value, purpose));
    if (hashed) return hashed;
    operands = operands.map(plainHash);
    const alphabetical = operands.some((operand) => operand.alphabetical);

    refuseLostOffsets(tree, operands, purpose);
    const [first] = operands;
    if (first && tree.name === WITHOUT_EMPTY_MARKS)
      return withoutEmptyMarks(this.builder.compilation, first, purpose.at);
    if (tree.name === "coalesce" && !target && !alphabetical && !usesVariable(tree)) {
      const instead = pastEmptyMarks(this.builder.compilation, tree, operands, purpose.at);
      if (instead) return this.lower(instead, purpose);
    }
    const sorts = SORTS_LIST.test(tree.name ?? "");
    const ordersItems = sorts
      ? !usesVariable(tree)
      : ranksItems(tree) && !usesVariable(tree.operands[0] as Tree);
    if (ordersItems && first?.reads.length && !alphabetical) {
      const type = this.typeOf(first, purpose);
      if (type === UNKNOWN) return PENDING;
      if (type === "VARCHAR[]" && sorts)
        return this.lower(orderedList(this.builder, tree, first, purpose), purpose);
      if (type === "VARCHAR[]") refuseListOfNumbers(this.builder, tree, first, purpose);
    }
    if ((tree.onText || tree.ranks || tree.kind === "comparison") && !usesVariable(tree)) {
      const types = operands.map((operand, position) =>
        this.#operandType(tree.operands[position], operand, purpose),
      );
      if (types.includes(UNKNOWN)) return PENDING;
      if (!alphabetical && types.every((type) => type === "VARCHAR")) {
        const instead = tree.ranks ? orderedText(this.builder, tree, operands, purpose) : tree.onText;
        if (instead) return this.lower(instead, purpose);
        const areColumns = !tree.ranks && operands.every(({ origin }) => origin);
        if (areColumns && areDates(this.builder, operands, purpose.at))
          return this.lower(scalar(tree.operands.map(dateKey), tree.print), purpose);
      }
      if (tree.kind === "comparison") operands = this.#comparable(tree.operands, operands, types, purpose);
    }
    const value = parsesTime(tree)
      ? parseTime(this.builder.compilation, tree, operands, purpose)
      : combine(operands, tree.print);
    if (value.sql === operands[0]?.sql) return operands[0];
    return {
      ...value,
      alphabetical,
      origin:
        tree.kind === "comparison" || parsesTime(tree)
          ? undefined
          : originOfResult(tree, operands, value.sql),
      offsetLost: tree.kind === "choice" && tree.results.some((position) => operands[position]?.offsetLost),
      failsWhen: this.builder.compilation.inputs.guarded ? failsThrough(tree, operands) : undefined,
    };
  }

  /** The type of most literals is known without asking DuckDB. */
  #operandType(tree: Tree | undefined, value: Value, purpose: Purpose): string {
    const shown = tree?.kind === "literal" && { null: "VARCHAR", integer: "BIGINT" }[tree.type as string];
    return shown || this.typeOf(value, purpose);
  }

  #comparable(trees: Tree[], operands: Value[], types: string[], purpose: Purpose): Value[] {
    const typed = comparedAs(trees, types);
    return trees.map((tree, position) =>
      typed && types[position] === "VARCHAR" && tree.kind !== "literal"
        ? this.lower(typed(tree), purpose)
        : (operands[position] as Value),
    );
  }

  #convert(value: Value, purpose: Purpose, target: Target, tree?: Tree): Value {
    const small =
      tree?.kind === "literal" && tree.type === "integer" && tree.sql.length < 10 && !isTime(target.kind);
    if (tree === NULL || small)
      return { ...nativeCast(value, target.type), type: target.explicit ? undefined : target.type };
    const plain = plainHash(value);
    const type = this.typeOf(plain, purpose);
    // The result's type does not depend on the operand's, so the expression around it can be asked about at once.
    if (type === UNKNOWN) return { ...PENDING, type: undefined, probe: `CAST(NULL AS ${target.type})` };
    const converted = convert(this.builder.compilation, plain, type, target, purpose);
    if (!target.explicit || !isHashed(value)) return converted;
    return stillHashed(converted, this.typeOf(converted, purpose), [value]);
  }
}
