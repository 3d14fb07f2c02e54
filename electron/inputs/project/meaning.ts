import type { Expression, Input, Join, Selection } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";

const SQL_PIECE = /('[^']*'|"[^"]*")|(?:\s|--[^\n]*|\/\*[^*]*\*\/)+/g;

function withoutComments(sql: string): string {
  // Escaped strings, dollar quotes and nested comments are beyond this pattern; such text counts as written.
  if (/\b[eE]'|\$\w*\$|\/\*[^*]*\/\*/.test(sql)) return sql;
  return sql.replace(SQL_PIECE, (_piece, quoted?: string) => quoted ?? " ").trim();
}

const isExpression = (value: unknown): value is Expression =>
  typeof value === "object" && value !== null && "text" in value && "at" in value && !("kind" in value);

/** A digest of what a piece of a mapping does, blind to its comments, notes, descriptions and layout. */
export function meaningOf(mapping: unknown): string {
  return digestOf(
    JSON.stringify(mapping, (key, value) => {
      if (["at", "description", "note", "settings"].includes(key)) return undefined;
      return isExpression(value) ? withoutComments(value.text) : value;
    }),
  );
}

/** The same for a join, whatever it is called. */
export function inputMeaning(join: Join): string {
  return meaningOf({ ...join, alias: undefined });
}

/** Every expression in a piece of a mapping. */
export function expressionsIn(mapping: unknown): Expression[] {
  if (isExpression(mapping)) return [mapping];
  return typeof mapping === "object" && mapping !== null ? Object.values(mapping).flatMap(expressionsIn) : [];
}

export function inputsOf(selection: Selection): Input[] {
  return [selection.input, ...selection.joins.flatMap((join) => (join.kind === "rows" ? [join.input] : []))];
}
