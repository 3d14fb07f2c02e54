import type { Tree } from "../../engine/compiler/expression/tree.ts";
import { HIDDEN, type Redactor } from "./redaction.ts";

/** Quoted text, a comment, a number, or a name. It only finds the pieces: the parsed tree decides which may be shown. */
const SQL_PIECE =
  /'((?:[^']|'')*)'|(--[^\n]*|\/\*[\s\S]*?\*\/)|(\.?\d[\w.]*)|("(?:[^"]|"")*"|[\p{L}_][\p{L}\p{N}_]*)/gu;
/** That pattern cannot find the end of an escaped string, a dollar quote or a nested comment. */
const UNUSUAL_SQL = /\be'|\$[\p{L}\p{N}_]*\$|\/\*(?:(?!\*\/)[\s\S])*\/\*/iu;

/** What a number is for: the concept that a field gets, a value that others are matched with, or neither. */
type Role = "concept" | "matched" | "other";

const operatorOf = (tree: Tree): string => ("print" in tree ? tree.print(tree.operands.map(() => "")) : "");

/** Equality, IN and lists are the ways to single out a patient by an id. A length is no id. */
function matchesValues(tree: Tree & { operands: Tree[] }): boolean {
  if (tree.kind !== "comparison") return /^(\[|"?(list|array)_)/.test(operatorOf(tree));
  return (
    !/ ([<>]=?|BETWEEN) /.test(operatorOf(tree)) &&
    !tree.operands.some((side) => /^"len(gth)?"/.test(operatorOf(side)))
  );
}

/** The numbers that cannot be an id wherever they stand: 0, a field's concept, and a tiny one that is matched with nothing. */
function harmlessNumbers(root: Tree, isConcept: boolean): Set<string> {
  const [harmless, doubtful] = [new Set<string>(), new Set<string>()];
  const visit = (tree: Tree, role: Role): void => {
    if (tree.kind === "literal" && tree.type !== "text" && tree.text) {
      const digits = tree.text.replace(/^-/, "");
      const isHarmless = digits === "0" || role === "concept" || (role === "other" && digits.length <= 2);
      (isHarmless ? harmless : doubtful).add(digits);
    }
    if (tree.kind === "cast") for (const size of tree.type.match(/\b\d\d?\b/g) ?? []) harmless.add(size);
    if (!("operands" in tree)) return;
    for (const [position, operand] of tree.operands.entries()) {
      const isResult = tree.kind === "cast" || (tree.kind === "choice" && tree.results.includes(position));
      visit(operand, isResult ? role : matchesValues(tree) ? "matched" : "other");
    }
  };
  visit(root, isConcept ? "concept" : "other");
  return harmless.difference(doubtful);
}

/** An expression as it was written, without its comments and whatever could be a patient's. `tree` is absent if it is faulty. */
export function redactSql(
  sql: string,
  tree: Tree | undefined,
  redactor: Redactor,
  isConcept: boolean,
): string {
  if (!tree || UNUSUAL_SQL.test(sql)) return HIDDEN;
  // A date or a code may stand alone without quotes.
  if (tree.kind === "literal" && tree.type === "text" && tree.text === sql) return redactor.value(sql);
  const harmless = harmlessNumbers(tree, isConcept);
  return sql.replace(SQL_PIECE, (_, text?: string, comment?: string, number?: string, name = "") => {
    if (text !== undefined) return `'${redactor.value(text)}'`;
    if (number !== undefined) return harmless.has(number) ? number : redactor.value(number);
    return comment ? " " : redactor.prose(name);
  });
}
