import type { CdmField } from "../../../shared/model/cdm.ts";
import { authorsWords, type ColumnDraft, dateColumns, draftColumn, joinWords } from "./column.ts";
import type { TableKey } from "./keys.ts";
import { sourceOf } from "./names.ts";
import type { TableArrow } from "./spec.ts";
import { meansEmpty, meansNumbered } from "./wording.ts";

/** One table arrow, as a map of a step or a part of a view. */
export type SelectionDraft = {
  from: string;
  to?: string;
  where?: string;
  indexKey?: string;
  stableKey?: string | string[];
  todos: string[];
  notes: string[];
  columns: Map<string, ColumnDraft>;
};

function tableTodos(map: TableArrow, from: string): string[] {
  return [
    map.logic,
    map.comment,
    map.target.comment,
    map.arrows.length === 0 ? "The spec has no field arrows for this table map." : "",
    /[*?[{]/.test(from) ? `Check 'from': ${from} would be read as a pattern of file names.` : "",
  ].filter(Boolean);
}

/** As a column, a to-do for the primary key would read as a map that numbers its own rows. */
function keyTodos(fields: CdmField[], columns: Map<string, ColumnDraft>): string[] {
  const name = fields.find((field) => field.primaryKey)?.name ?? "";
  const value = columns.get(name)?.value;
  if (typeof value !== "object" || !("todo" in value)) return [];
  columns.delete(name);
  return [`${name}: ${value.todo}`];
}

/** Drafts a column for each of `fields`. What the spec says of any other field becomes a to-do of the map. */
export function draftSelection(
  map: TableArrow,
  fields: CdmField[],
  keys: Map<string, TableKey>,
  describeUnknown = (field: string): string => `There is no field ${field}.`,
): SelectionDraft {
  const context = { map, keys, dates: dateColumns(map, fields) };
  const arrows = Map.groupBy(map.arrows, (arrow) => arrow.to);
  const columns = new Map(
    fields.map((field) => [field.name, draftColumn(field, arrows.get(field.name) ?? [], context)]),
  );
  const unknown = mentionedFields(map)
    .filter((name) => !columns.has(name))
    .map((name) =>
      joinWords(
        name ? describeUnknown(name) : "The spec has lost the field that this points at.",
        authorsWords(arrows.get(name) ?? [], map.target.fields.get(name)?.comment ?? ""),
      ),
    );
  const from = sourceOf(map.source);
  const todos = [...new Set([...tableTodos(map, from), ...unknown, ...keyTodos(fields, columns)])];
  return { from, todos, notes: map.source.comment ? [map.source.comment] : [], columns };
}

/** The target's fields that have an arrow, or a comment that asks for something. */
export function mentionedFields(map: TableArrow): string[] {
  const commented = [...map.target.fields]
    .filter(([, { comment }]) => comment && !meansEmpty(comment) && !meansNumbered(comment))
    .map(([name]) => name);
  return [...new Set([...map.arrows.map(({ to }) => to), ...commented])];
}
