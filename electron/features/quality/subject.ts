import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Vocabulary } from "../../inputs/vocabulary/vocabulary.ts";
import { remember } from "../../platform/concurrency.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import {
  digestOfTable,
  loadTable,
  type PublishedFile,
  type PublishedTable,
  type StoredTable,
} from "./published-table.ts";

/** A range of a table's rows that one step wrote. `ids` is null unless Warren numbered them. */
export type Writer = { step: string; rows: number; ids: [first: number, last: number] | null };

/** The CDM to check, on whichever backend. */
export type PublishedCdm = {
  cdm: CdmDefinition;
  /** The table as a CSV file, or null when it is not there. */
  file(table: string): Promise<string | null>;
  /** The tables to read from the store instead. Their `_row` need not be the row's place in the published file. */
  stored?: Map<string, StoredTable>;
  /** In the table's order. */
  writers(table: string): Writer[];
  vocabulary: { digest: string | null; open(): Promise<Vocabulary | null> } | null;
};

export function memoized<Value>(make: (key: string) => Promise<Value>): (key: string) => Promise<Value> {
  const made = new Map<string, Promise<Value>>();
  return (key) => remember(made, key, () => make(key));
}

/** The CDM during one run of the checks. Each table's file is found and read at most once. */
export class CdmUnderCheck {
  readonly context: QueryContext;
  readonly published: PublishedCdm;
  /** Dates after tomorrow are implausible. */
  readonly today: Date;

  readonly #file = memoized(async (table): Promise<PublishedFile | null> => {
    const path = await this.published.file(table);
    const digest = path && (await digestOfTable(this.context, path));
    return path && digest ? { path, digest } : null;
  });

  readonly table = memoized(async (name): Promise<PublishedTable | null> => {
    const stored = await this.published.stored?.get(name)?.load();
    if (stored) return stored;
    const file = await this.#file(name);
    return file && loadTable(this.context, cdmTable(this.published.cdm, name), file);
  });

  constructor(context: QueryContext, published: PublishedCdm, today = new Date()) {
    this.today = today;
    this.context = context;
    this.published = published;
  }

  /** A digest of the table's rows. It is undefined when there is no such table. */
  async digestOf(name: string): Promise<string | undefined> {
    return (this.published.stored?.get(name) ?? (await this.#file(name)))?.digest;
  }

  stepsOf(name: string): string[] {
    return [...new Set(this.published.writers(name).map(({ step }) => step))];
  }

  async rowsOf(name: string): Promise<string> {
    const table = await this.table(name);
    if (!table) throw new Error(`There is no ${name} table`);
    return table.sql;
  }

  /** SQL for the position, among the table's writers, of the one that wrote row `t`; null if that is unknown. */
  async writerOf(name: string): Promise<string> {
    const writers = this.published.writers(name);
    const key = cdmTable(this.published.cdm, name).primaryKey;
    const active = writers.filter(({ rows }) => rows > 0);
    if (new Set(active.map(({ step }) => step)).size === 1)
      return String(writers.indexOf(active[0] as Writer));

    const byId = writers.flatMap(({ ids }, index) =>
      key && ids ? [`WHEN t.${identifier(key)} BETWEEN ${ids[0]} AND ${ids[1]} THEN ${index}`] : [],
    );
    let end = 0;
    const byPlace = writers.map(({ rows }, index) => {
      end += rows;
      return `WHEN t._row <= ${end} THEN ${index}`;
    });
    // A row's position identifies its writer only while no row has been added or removed, and only in a table not
    // sorted by a key.
    const inPlace = (await this.table(name))?.rows === end && (!key || byId.length > 0);
    const cases = [...byId, ...(inPlace ? byPlace : [])];
    return cases.length > 0 ? `CASE ${cases.join(" ")} END` : "NULL::INTEGER";
  }
}
