// What a kind of source database must provide. To add one, write a driver in this folder and list it in drivers.ts.
import { ProblemError } from "../../../../shared/model/problem.ts";
import type { DatabaseTable } from "../../../../shared/model/project.ts";
import { didYouMean } from "../../../platform/near-match.ts";
import { columnName } from "../csv/header-row.ts";

/** A table or query, under the name that mappings know it by. */
export type NamedTable = DatabaseTable & { name: string };

/** An open, read-only view of a database in which all tables are as they were at one moment. */
export type DatabaseSnapshot = AsyncDisposable & {
  /** Writes each table to its path, in its declared order, in the format of readers/extract.ts. */
  extract(tables: (NamedTable & { path: string })[]): Promise<void>;
};

export type DriverOptions = { timeZone: string | null; signal: AbortSignal };

/** The line breaks keep a comment at the end of a query from hiding the bracket. */
export const relationOf = ({ table, query }: DatabaseTable): string => `${table ?? `(\n${query}\n)`} q`;

export function tableProblem({ name, database }: NamedTable, what: string, remedy: string): ProblemError {
  const message = `${name}, from the database '${database}', ${what}`;
  return new ProblemError({ code: "source_database", message, remedy, file: name });
}

/** Where the columns of `order_by` lie among those of the table. */
export function orderPlaces(table: NamedTable, headings: string[]): number[] {
  const names = headings.map(columnName);
  return table.orderBy.map((column) => {
    if (names.includes(column)) return names.indexOf(column);
    const what = `has no column '${column}'.${didYouMean(column, names)}`;
    throw tableProblem(table, what, "Correct its `order_by` in warren.yaml.");
  });
}
