import type { Database } from "./database.ts";

/** A query in two stages. `partial` may be given any share of the rows, and `final` gets the rows of all its results. */
export type Aggregation = { partial(rows: string): string; final(partials: string): string };

/** Runs an aggregation over the rows that it was made for. */
export type Aggregator = <Row>(aggregation: Aggregation) => Promise<Row[]>;

/** An aggregation of a relation as one query. */
export const aggregationSql = ({ partial, final }: Aggregation, rows: string): string =>
  final(`(${partial(rows)})`);

export const aggregatorOver =
  (db: Database, rows: string): Aggregator =>
  (aggregation) =>
    db.all(aggregationSql(aggregation, rows));
