import type { Expression } from "../../../../shared/model/project.ts";
import { remember } from "../../../platform/concurrency.ts";
import { identifier, literal } from "../../../platform/sql.ts";

type Operands = {
  operands: Tree[];
  /** The tree to use instead when all its operands are text. */
  onText?: Tree;
};

type Printable = Operands & {
  print(operands: string[]): string;
  /** The function or operator, if it is one. */
  name?: string;
  /** It compares its operands by order, as `<` and greatest do. */
  ranks?: boolean;
  /** For a lambda: its first parameter. */
  variable?: string;
  /** How many operands, from the first, are evaluated for every row and fail it if they fail. The default is all. */
  surelyTries?: number;
};

/** For min or max: its argument, and the call to use instead when that is text. */
export type Extreme = () => { of: Tree; onText: Tree };

/** A user's expression, reduced to what compiling must know. The SQL that runs is printed from this, never copied. */
export type Tree =
  | { kind: "column"; path: string[] }
  | { kind: "literal"; sql: string; type: "text" | "integer" | "other" | "null"; text?: string }
  /** A lambda's parameter. */
  | { kind: "variable"; name: string }
  /** param('name'), vocabulary_version() or cdm_version(). */
  | { kind: "setting"; name: string; argument?: string }
  | ({ kind: "cast"; operands: [Tree]; type: string; lenient: boolean } & Pick<Operands, "onText">)
  /** Its value is one of the operands at `results`, so converting it means converting those. */
  | ({ kind: "choice"; results: number[] } & Printable)
  | ({
      kind: "comparison" | "scalar" | "aggregate" | "window";
      extreme?: Extreme;
      /** The operands that its value is taken from, unchanged, in some row. */
      picks?: number[];
      /** For a sum: its SQL without an order, which is faster, and matters only to floating-point numbers. */
      printIfExact?: Printable["print"];
      /** For an aggregate or window: the operand that is its first argument. */
      firstArgument?: number;
      /**
       * The operands that it only tests for equality, such as a window's partition keys or what it counts distinctly.
       */
      distinguishes?: number[];
      /** For a window: the operands that it partitions by, and those that it orders by. */
      keys?: { partitionBy: number[]; orderBy: number[] };
    } & Printable);

export type Operation = Extract<Tree, { print: unknown }>;

/** The trees of expressions that have been parsed. */
export type Trees = {
  /** Undefined for a faulty expression. */
  known(expression: Expression): Tree | undefined;
  /** Throws the fault of a faulty expression. */
  treeOf(expression: Expression): Tree;
};

export const scalar = (operands: Tree[], print: Printable["print"]): Operation => ({
  kind: "scalar",
  operands,
  print,
});

export const cast = (value: Tree, type: string, lenient = false): Tree => ({
  kind: "cast",
  operands: [value],
  type,
  lenient,
});

/** A list with `change` applied to each of its items. */
export function eachItem(list: Tree, change: (item: Tree) => Tree): Tree {
  const variable = identifier("lambda item");
  const lambda = scalar(
    [change({ kind: "variable", name: variable })],
    ([sql]) => `lambda ${variable}: ${sql}`,
  );
  return {
    ...scalar([list, { ...lambda, variable, surelyTries: 0 }], (sql) => `list_transform(${sql})`),
    name: "list_transform",
  };
}

export const textLiteral = (text: string): Tree => ({
  kind: "literal",
  sql: literal(text),
  type: "text",
  text,
});

export const NULL: Tree = { kind: "literal", sql: "NULL", type: "null" };

export function* nodesOf(tree: Tree, within: (node: Tree) => boolean = () => true): Generator<Tree> {
  const seen = new Set([tree]);
  for (const node of seen) {
    yield node;
    if ("operands" in node && within(node)) for (const operand of node.operands) seen.add(operand);
  }
}

/** Counts a tree's nodes, repeats included. nullif repeats an operand, so a short text can have very many. */
export function sizeOf(tree: Tree, known = new Map<Tree, number>()): number {
  const operands = "operands" in tree ? tree.operands : [];
  return remember(known, tree, () => operands.reduce((sum, operand) => sum + sizeOf(operand, known), 1));
}

/** A text that is equal for any two expressions with the same tree. */
export function canonical(tree: Tree): string {
  switch (tree.kind) {
    case "column":
      return tree.path.map(identifier).join(".");
    case "literal":
      return tree.sql;
    case "variable":
      return `:${tree.name}`;
    case "setting":
      return `${tree.name}(${tree.argument})`;
    case "cast":
      return `CAST(${canonical(tree.operands[0])} AS ${tree.type} ${tree.lenient})`;
    default:
      return `${tree.print(tree.operands.map((_, position) => `$${position}`))}[${[...new Set(tree.operands)].map(canonical)}]`;
  }
}
