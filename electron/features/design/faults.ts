import { resultAlias } from "../../../shared/model/concept-joins.ts";
import type { Fault } from "../../../shared/model/design.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Place, Selection, TableMap } from "../../../shared/model/project.ts";

/** Separates a file's name from a key. No file name can contain it. */
const MARK = "\0";

const INDEX_KEY = "store_index_map";
const STABLE_KEY = "stable_id";

/** Whether a join stands in a column, and not under `with`. */
export const isInline = ({ alias }: { alias: string }): boolean => alias.startsWith("(");

function marked<T>(piece: T, key: string): T {
  const mark = (name: string, value: unknown): unknown =>
    name === "at" ? { ...(value as Place), file: `${(value as Place).file}${MARK}${key}` } : value;
  return piece && JSON.parse(JSON.stringify(piece), mark);
}

/** Tags each column and join with its key, so that a fault can be traced to one even where several share a line. */
export function withMarkedPlaces<Marked extends Selection & Partial<TableMap>>(selection: Marked): Marked {
  return {
    ...selection,
    columns: selection.columns.map((column) => marked(column, column.name)),
    joins: selection.joins.map((join) => {
      const alias = resultAlias(selection.joins, join);
      return marked(join, isInline({ alias }) ? alias.slice(1, -1) : `with.${alias}`);
    }),
    where: marked(selection.where, "where"),
    indexKey: marked(selection.indexKey, INDEX_KEY),
    stableKey: marked(selection.stableKey, STABLE_KEY),
  };
}

/** A problem as it is shown beside the field or key of `file` that caused it. */
export function faultOf(problem: Problem, file: string, otherwise: string | null = null): Fault {
  const [own, key = otherwise] = problem.file?.split(MARK) ?? [];
  if (own !== file) return { key, problem };
  const message = problem.message.replace(`${problem.file}:${problem.line}: `, "");
  return { key, problem: { ...problem, message, file } };
}

/** The selection without one field, or null if `key` is not something that a preview can leave out. */
export function without<Rest extends Selection & Partial<TableMap>>(
  selection: Rest,
  key: string | null,
): Rest | null {
  if (key === INDEX_KEY && selection.indexKey) return { ...selection, indexKey: undefined };
  if (key === STABLE_KEY && selection.stableKey) return { ...selection, stableKey: undefined };
  const gone = selection.columns.find(({ name }) => name === key);
  if (!gone) return null;
  // Columns with the same directive share one join, and so its faults.
  const alias = gone.kind === "joined" ? gone.alias : null;
  return {
    ...selection,
    columns: selection.columns.filter(
      (column) => column !== gone && !(column.kind === "joined" && column.alias === alias),
    ),
    joins: selection.joins.filter((join) => resultAlias(selection.joins, join) !== alias),
  };
}
