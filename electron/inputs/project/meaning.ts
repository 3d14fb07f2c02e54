import type { Expression, Input, Join, Selection } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";

const SQL_PIECE = /('[^']*'|"[^"]*")|(?:\s|--[^\n]*|\/\*.*?\*\/)+/gs;

function withoutComments(sql: string): string {
  // Escaped strings, dollar quotes and nested comments are beyond this pattern; such text counts as written.
  if (/\b[eE]'|\$\w*\$|\/\*(?:(?!\*\/).)*\/\*/s.test(sql)) return sql;
  return sql.replace(SQL_PIECE, (_piece, quoted?: string) => quoted ?? " ").trim();
}

export const isExpression = (value: unknown): value is Expression =>
  typeof value === "object" && value !== null && "text" in value && "at" in value && !("kind" in value);

/** A digest of what a piece of a mapping does. It ignores comments, notes, descriptions and layout. */
export function meaningOf(mapping: unknown): string {
  return digestOf(
    JSON.stringify(mapping, (key, value) => {
      if (["at", "description", "note", "settings", "asked"].includes(key)) return undefined;
      if (!isExpression(value)) return value;
      const macros = Object.entries(value.macros ?? {}).map(([name, { params, body }]) => [
        name,
        params,
        withoutComments(body),
      ]);
      return [withoutComments(value.text), macros, Object.entries(value.args ?? {})];
    }),
  );
}

/** The same for a join, whatever it is called. */
export function inputMeaning(join: Join): string {
  return meaningOf({ ...join, alias: undefined });
}

/** Every expression in a piece of a mapping. */
export function expressionsIn(mapping: unknown): Expression[] {
  const found: Expression[] = [];
  const visit = (piece: unknown): void => {
    if (isExpression(piece)) found.push(piece);
    else if (typeof piece === "object" && piece !== null) Object.values(piece).forEach(visit);
  };
  visit(mapping);
  return found;
}

/** The text of an expression, and of the named expressions and parameters that it uses. */
export const textsOf = ({ text, macros = {}, args = {} }: Expression): string[] => [
  text,
  ...Object.values(macros).map(({ body }) => body),
  ...Object.values(args).flatMap(textsOf),
];

const WORD = /(?:"((?:[^"]|"")*)"|([\p{L}_][\p{L}\p{N}_$]*))\s*([.(])?|'[^']*'/gu;

/** The names in some SQL, in lower case, without parsing it: all, those before a bracket or a dot, or those that stand alone. */
export function wordsIn(sql: string, only?: "called" | "qualifiers" | "alone"): string[] {
  const matches = [...withoutComments(sql).matchAll(WORD)];
  return matches.flatMap(([, quoted, bare, after], position) => {
    const word = quoted?.replaceAll('""', '"') ?? bare;
    const alone = !after && matches[position - 1]?.[3] !== ".";
    const fits = { called: after === "(", qualifiers: after === ".", alone };
    return word && (!only || fits[only]) ? word.toLowerCase() : [];
  });
}

export function inputsOf(selection: Selection): Input[] {
  return [selection.input, ...selection.joins.flatMap((join) => (join.kind === "rows" ? [join.input] : []))];
}
