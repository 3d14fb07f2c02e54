// Tracks the source cell that each value was read from, through joins, groups, choices and views. It is then read in
// its own file's format, and a problem with it names that cell.
import { literal } from "../../platform/sql.ts";
import type { SourceColumn } from "./questions.ts";

/** `which`, `file` and `row` are SQL. */
export type Origin = {
  columns: SourceColumn[];
  /** The position in `columns` of the one that this row's value is from. */
  which: string;
  /** `which` is null on some rows, whose values come from no column. */
  partial: boolean;
  file: string;
  row: string;
  /** The text was joined from pieces, so it keeps the column's decimal mark but not its order of day and month. */
  numbersOnly?: boolean;
};

/** Whether text is always a source's cell as it was read: trimmed, and null rather than empty. */
export const isWholeCell = (origin: Origin | undefined): boolean =>
  origin !== undefined && !origin.partial && origin.columns.every(({ cuts }) => cuts.length === 0);

/** The source columns of some origins, each once, and for each origin its `which` as a position in that list. */
export function uniteColumns(origins: (Pick<Origin, "columns" | "which"> | undefined)[]): {
  columns: SourceColumn[];
  whiches: string[];
} {
  const positions = new Map<string, number>();
  const columns: SourceColumn[] = [];
  const positionOf = (column: SourceColumn): number => {
    const key = JSON.stringify(column);
    if (!positions.has(key)) positions.set(key, columns.push(column) - 1);
    return positions.get(key) as number;
  };
  const whiches = origins.map((origin) => {
    if (!origin) return "NULL::INTEGER";
    const own = origin.columns.map(positionOf);
    if (origin.which === "0") return String(own[0]);
    return own.every((position, index) => position === index)
      ? origin.which
      : `[${own}][${origin.which} + 1]`;
  });
  return { columns, whiches };
}

/**
 * The origin of a value that is one of several. `pick` prints the same choice among other SQL. An alternative is
 * undefined if it comes from no column, and null if it is always null.
 */
export function chooseOrigin(
  alternatives: (Origin | undefined | null)[],
  pick: (alternatives: string[]) => string,
): Origin | undefined {
  const known = alternatives.filter((origin) => !!origin);
  const [first] = known;
  if (!first) return undefined;
  const origins = alternatives.map((origin) => (origin === null ? first : origin));
  const choose = (sql: string[]): string => (new Set(sql).size === 1 ? (sql[0] as string) : pick(sql));
  const { columns, whiches } = uniteColumns(origins);
  return {
    columns,
    which: choose(whiches),
    partial: origins.some((origin) => !origin || origin.partial),
    file: choose(origins.map((origin) => (origin ?? first).file)),
    row: choose(origins.map((origin) => (origin ?? first).row)),
    numbersOnly: known.some(({ numbersOnly }) => numbersOnly),
  };
}

/** The origin of text that gathers the cells of several rows or columns. */
export function blendOrigins(origins: Origin[]): Omit<Origin, "file" | "row"> {
  return {
    columns: uniteColumns(origins).columns.map((column) => ({ ...column, blended: true })),
    which: "0",
    partial: false,
    numbersOnly: origins.some(({ numbersOnly }) => numbersOnly),
  };
}

/** The one value that some alternatives give, or null where they disagree. */
function agreed(alternatives: string[]): string {
  const [only, ...others] = new Set(alternatives);
  if (others.length === 0) return `${only}`;
  return `CASE WHEN list_unique([${only}, ${others}]) = 1 THEN coalesce(${only}, ${others}) END`;
}

/** The origin of a value that was taken from another row. `take` makes a column of some SQL in that row. */
export function movedOrigin(origin: Origin, take: (sql: string) => string): Origin {
  const move = (sql: string): string => (/^(\d+|'[^']*')$/.test(sql) ? sql : take(sql));
  return { ...origin, which: move(origin.which), file: move(origin.file), row: move(origin.row) };
}

/** SQL that picks one of `values`, which has an entry for each of the origin's columns and files. */
export function byCell(
  { columns, which, file, partial }: Origin,
  values: Record<string, string>[],
  otherwise: string,
): string {
  const blended = values.filter((_, position) => columns[position]?.blended).flatMap(Object.values);
  const own = values.map((byFile, position) =>
    columns[position]?.blended ? { "": agreed(blended) } : byFile,
  );
  const cases = own.flatMap((byFile, position) =>
    [...Map.groupBy(Object.keys(byFile), (name) => byFile[name] as string)].map(
      ([sql, files], _, groups) => ({
        sql,
        when: `${which} = ${position}${groups.length > 1 ? ` AND ${file} IN (${files.map(literal)})` : ""}`,
      }),
    ),
  );
  const groups = [...Map.groupBy(cases, ({ sql }) => sql)];
  const last = (partial ? undefined : groups.pop()?.[0]) ?? otherwise;
  const branches = groups.map(
    ([sql, some]) => `WHEN ${some.map(({ when }) => when).join(" OR ")} THEN ${sql}`,
  );
  return branches.length > 0 ? `CASE ${branches.join(" ")} ELSE ${last} END` : last;
}
