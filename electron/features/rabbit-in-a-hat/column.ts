import { type CdmField, isConceptField, isRowIdField } from "../../../shared/model/cdm.ts";
import type { Written } from "../../../shared/model/grammar/rule.ts";
import type { DIRECTIVES } from "../../../shared/model/grammar/step-file.ts";
import { columnExpression } from "../../../shared/model/sql-names.ts";
import type { TableKey } from "./keys.ts";
import type { Arrow, TableArrow } from "./spec.ts";
import {
  meansDate,
  meansEmpty,
  meansLookup,
  meansMidnight,
  meansNumbered,
  meansPartOf,
  numberIn,
  quotedText,
} from "./wording.ts";

type Directive<Kind extends keyof typeof DIRECTIVES> = Written<(typeof DIRECTIVES)[Kind]["keys"], string>;

export type ColumnValue = string | Directive<"value"> | Directive<"lookup"> | Directive<"todo">;

/** With no value the field is left to the engine. The note becomes a comment. */
export type ColumnDraft = { value?: ColumnValue; note?: string };

export type ColumnContext = {
  map: TableArrow;
  keys: Map<string, TableKey>;
  /** Source columns that the scan, or another arrow, shows to hold dates. */
  dates: Set<string>;
};

const KEY_HINT = "(Warren numbers the rows unless this field is mapped; store_index_map remembers a key.)";

const isDate = (field: CdmField): boolean => field.type === "date" || field.type === "datetime";

/** Whether a field refers to a row of some table, so that a source's value cannot simply be copied into it. */
export const isRowId = (field: CdmField): boolean => isRowIdField(field) || field.references === "domain";

export const joinWords = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join("\n");

/** All that the author wrote and drew for one field, in their own words. */
export function authorsWords(arrows: Arrow[], fieldComment: string): string {
  const byWords = Map.groupBy(arrows, (arrow) => joinWords(arrow.logic, arrow.comment));
  const drawn = [...byWords].map(([words, group]) => {
    const from = `From ${group.map((arrow) => arrow.from || "a field that the spec has lost").join(", ")}`;
    return words ? `${from}:${words.includes("\n") ? "\n" : " "}${words}` : `${from}.`;
  });
  return joinWords(...drawn, fieldComment);
}

function withoutArrow(field: CdmField, comment: string): ColumnDraft {
  if (field.primaryKey && (!comment || meansNumbered(comment) || meansEmpty(comment))) return {};
  if (field.primaryKey) return { value: { todo: joinWords(comment, KEY_HINT) } };
  if (!comment || meansEmpty(comment)) {
    const says = comment ? `the spec says "${comment}"` : "the spec has no arrow into it";
    return field.required ? { value: { todo: `Required, but ${says}.` } } : {};
  }
  const number = numberIn(comment, isConceptField(field));
  if (isRowId(field)) {
    const none = number === "0" && !field.required;
    return none ? { note: "0 in the spec; left empty, as no row has that id" } : { value: { todo: comment } };
  }
  const text = field.type === "text" ? (number ?? quotedText(comment)) : undefined;
  if (text !== undefined) return { value: { value: text } };
  const fits = field.type === "float" || (field.type === "integer" && !number?.includes("."));
  if (number === undefined || !fits) return { value: { todo: comment } };
  return { value: number, note: number === comment ? undefined : comment };
}

const NAMES_A_PART: Record<string, RegExp> = {
  year: /^(year_?of_?birth|birth_?year|yob|year)$/,
  month: /^(month_?of_?birth|birth_?month|month)$/,
  day: /^(day_?of_?birth|day)$/,
};

function birthPart(part: string, from: string, words: string[], context: ColumnContext): string | undefined {
  if (!words.every((text) => meansDate(text) || meansPartOf(text, part, from))) return undefined;
  const column = columnExpression(from);
  if (words.length > 0 || context.dates.has(from)) return `${part}(${column}::date)`;
  return NAMES_A_PART[part]?.test(from) ? column : undefined;
}

function lookup(
  field: CdmField,
  from: string,
  words: string[],
  context: ColumnContext,
): ColumnValue | undefined {
  const table = field.references ?? "";
  const key = context.keys.get(table);
  const names = [table, field.name, ...(key?.fields ?? [])];
  if (!words.every((text) => meansLookup(text, from, names))) return undefined;
  // A view cannot look up, so the stem carries the source's key to the steps that read it.
  if (context.map.target.stem) return table ? columnExpression(from) : undefined;
  return key && table !== field.table ? { lookup: table, key: columnExpression(from) } : undefined;
}

/** The mapping for a lone arrow, if there is only one thing that it can mean. */
function certainValue(
  field: CdmField,
  from: string,
  words: string[],
  context: ColumnContext,
): ColumnValue | undefined {
  const column = columnExpression(from);
  if (isRowId(field)) return lookup(field, from, words, context);
  const part = /^(year|month|day)_of_birth$/.exec(field.name)?.[1];
  if (part) return birthPart(part, from, words, context);
  if (isDate(field)) {
    if (!words.every((text) => meansDate(text) || meansMidnight(text) || meansPartOf(text, "date", from))) {
      return undefined;
    }
    return field.type === "datetime" && words.length > 0 ? `${column}::date` : column;
  }
  if (words.length > 0) return undefined;
  if (isConceptField(field)) {
    const isSourceConcept = (name: string): boolean => name.includes("source_concept");
    return isConceptField({ name: from }) && isSourceConcept(from) === isSourceConcept(field.name)
      ? column
      : undefined;
  }
  return context.dates.has(from) && !field.name.endsWith("_source_value") ? undefined : column;
}

/** Advice on finishing a to-do, for cases where the author's words give none. */
function hint(field: CdmField, arrows: Arrow[], context: ColumnContext): string | undefined {
  if (field.primaryKey) return KEY_HINT;
  if (isRowId(field) && field.references && !context.keys.has(field.references)) {
    return `(The spec shows no key for ${field.references}. A lookup needs a store_index_map on its map.)`;
  }
  if (arrows.some((arrow) => arrow.logic || arrow.comment)) return undefined;
  if (arrows.length > 1) return "(Combine these, or unpivot them into a row each.)";
  return isConceptField(field)
    ? "(Name the vocabulary, code map or values that give the concept.)"
    : undefined;
}

export function draftColumn(field: CdmField, arrows: Arrow[], context: ColumnContext): ColumnDraft {
  const comment = context.map.target.fields.get(field.name)?.comment ?? "";
  const [arrow] = arrows;
  if (!arrow) return withoutArrow(field, comment);

  const words = [arrow.logic, arrow.comment, comment].filter(Boolean);
  if (arrows.length === 1 && arrow.from) {
    if (field.primaryKey && words.every(meansNumbered)) {
      return { note: `drawn from ${arrow.from}; Warren numbers the rows itself` };
    }
    const value = field.primaryKey ? undefined : certainValue(field, arrow.from, words, context);
    const aboutColumn = context.map.source.fields.get(arrow.from)?.comment;
    if (value) return { value, note: joinWords(...words, aboutColumn) };
  }
  return { value: { todo: joinWords(authorsWords(arrows, comment), hint(field, arrows, context)) } };
}

export function dateColumns(map: TableArrow, fields: CdmField[]): Set<string> {
  const dateFields = new Set(fields.filter(isDate).map((field) => field.name));
  const scanned = [...map.source.fields].filter(([, field]) => /^(date|timestamp)/.test(field.type));
  // A month or day is taken from the same column as a year only if that column is a date.
  const years = map.arrows.filter(({ to }) => to === "year_of_birth").map(({ from }) => from);
  const drawn = map.arrows.filter(
    (arrow) =>
      !arrow.logic &&
      (dateFields.has(arrow.to) || (/^(month|day)_of_birth$/.test(arrow.to) && years.includes(arrow.from))),
  );
  return new Set([...scanned.map(([name]) => name), ...drawn.map(({ from }) => from)]);
}
