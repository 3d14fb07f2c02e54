// Finds whose each row is. A file with no person column may hold the keys of one that has, as labs hold those of visits.
import type { ColumnProfile, SourceProfile } from "../../inputs/sources/profile.ts";
import type { Database } from "../../platform/database.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { type Identifier, recordKey } from "./identifiers.ts";

/** `sql` is a relation of the source's rows. */
export type Profiled = SourceProfile & { name: string; files: number; sql: string };

type IdentifierOf = (source: string, column: ColumnProfile) => Identifier | undefined;
type Key = { source: Profiled; key: string };

/** As from a lab to its ward stay, to its admission, to its patient. */
const MOST_LINKS = 3;

/** This many distinctive values in common make a link. */
const FEWEST_SHARED = 3;

const rowName = (links: number): string => `row_${links}`;

/** What the SQL of `peopleOf` calls the source's row. */
export const OWN_ROW = rowName(0);

const valuesOf = ({ frequent }: ColumnProfile): string[] => frequent.map(({ value }) => value);

/** Flags and small codes are among any keys that count from 1. */
const mayBeFlags = (values: string[]): boolean =>
  values.length < 10 && values.every(({ length }) => length <= 2);

/** Text and long numbers are not among another file's keys by chance, as hours and grades may be. */
const isDistinctive = (value: string): boolean => !/^-?\d{1,5}(\.0)?$/.test(value);

/** A key may be written in another case, without its leading zeros, or with a spreadsheet's `.0`. */
const looseKey = (text: string): string =>
  `ltrim(lower(if(suffix(${text}, '.0'), ${text}[:-3], ${text})), '0')`;

export class Links {
  readonly #identifierOf: IdentifierOf;
  /** The fewest rows whose value may be listed. */
  readonly #smallest: number;
  /** For a column, the keys of other files that its commonest values are among. */
  readonly #targets = new Map<ColumnProfile, Key[]>();

  private constructor(identifierOf: IdentifierOf, smallest: number) {
    this.#smallest = smallest;
    this.#identifierOf = identifierOf;
  }

  static async find(
    db: Database,
    sources: Profiled[],
    identifierOf: IdentifierOf,
    smallest: number,
  ): Promise<Links> {
    const links = new Links(identifierOf, smallest);
    const personNames = sources.flatMap((source) => links.#personColumns(source).map(({ name }) => name));
    for (const source of sources) {
      for (const key of links.#keysOf(source)) {
        const isPerson = links.#personColumns(source).some(({ name }) => name === key);
        const others = sources.flatMap((other) => (other === source ? [] : links.#mayLink(other, isPerson)));
        // Ids that count from 1 hold many numbers by chance, so a column that has a namesake there refers only to that.
        const columns = others.filter(
          ({ name }) => name === key || !source.columns.some((column) => column.name === name),
        );
        if (columns.length === 0) continue;
        const wanted = [...new Set(columns.flatMap(valuesOf))].map(literal);
        const found = await db.all<{ key: string }>(
          `SELECT value AS key FROM unnest([${wanted}]) AS wanted(value)
           WHERE ${looseKey("wanted.value")} IN (SELECT ${looseKey(`keys.${identifier(key)}`)} FROM ${source.sql} AS keys)`,
        );
        const keys = new Set(found.map(({ key }) => key));
        for (const column of columns) {
          const shared = valuesOf(column).filter((value) => keys.has(value));
          // A file of patients may hold only a few of those in other files.
          const isCohort = shared.filter(isDistinctive).length >= FEWEST_SHARED;
          if (isCohort || shared.length > column.frequent.length / 2)
            links.#targets.set(column, [...(links.#targets.get(column) ?? []), { source, key }]);
        }
      }
    }
    for (const source of sources) links.#unlinkFlags(source, personNames);
    return links;
  }

  isIdentifier(source: Profiled, column: ColumnProfile): boolean {
    const refers = this.#targets.has(column) && this.#isListable(column);
    return refers || this.#identifierOf(source.name, column) !== undefined;
  }

  /** SQL for each way to tell whose a row is. Where a record leads to no person, it may be one itself. */
  peopleOf(source: Profiled, trail: Profiled[] = []): string[] {
    const [row, next] = [rowName(trail.length), rowName(trail.length + 1)];
    const own = this.#personColumns(source).map(({ name }) => looseKey(`${row}.${identifier(name)}`));
    const linked = source.columns.flatMap((column) => {
      const value = `${row}.${identifier(column.name)}`;
      const targets = (this.#targets.get(column) ?? []).filter((target) => !trail.includes(target.source));
      return targets.flatMap(({ source: other, key }) => {
        const people = trail.length < MOST_LINKS ? this.peopleOf(other, [...trail, source]) : [];
        const rows = `${other.sql} AS ${next} WHERE ${looseKey(`${next}.${identifier(key)}`)} = ${looseKey(value)}`;
        return people.length > 0
          ? people.map((person) => `(SELECT min(person) FROM (SELECT ${person} AS person FROM ${rows}))`)
          : looseKey(value);
      });
    });
    return [...new Set([...own, ...linked])];
  }

  /** What may be flags is taken for keys, unless another column is sure to tell whose a row is. */
  #unlinkFlags(source: Profiled, personNames: string[]): void {
    const isSure = (column: ColumnProfile): boolean =>
      personNames.includes(column.name) ||
      this.#identifierOf(source.name, column) !== undefined ||
      valuesOf(column).some(isDistinctive);
    const linked = source.columns.filter((column) => this.#targets.has(column));
    if (!linked.some(isSure)) return;
    for (const column of linked)
      if (!isSure(column) && mayBeFlags(valuesOf(column))) this.#targets.delete(column);
  }

  #isListable({ frequent }: ColumnProfile): boolean {
    return frequent.some(({ count }) => count >= this.#smallest);
  }

  #personColumns({ name, columns }: Profiled): ColumnProfile[] {
    return columns.filter((column) => this.#identifierOf(name, column) === "person");
  }

  /** The columns that may hold a key. One that a mapping finds the person by may be a visit's key too. */
  #mayLink(source: Profiled, toPerson: boolean): ColumnProfile[] {
    const people = this.#personColumns(source);
    const columns = people.length === 0 ? source.columns : toPerson ? [] : people;
    // A few stray numbers, such as a dictionary's limits, prove nothing.
    const isUsed = (column: ColumnProfile): boolean =>
      column.fillRate > 0.5 ||
      this.#isListable(column) ||
      this.#identifierOf(source.name, column) !== undefined;
    return columns.filter(isUsed);
  }

  /** A file that names people needs no date to be one of records, and any column without repeats may be its key. */
  #keysOf(source: Profiled): string[] {
    const keys =
      this.#personColumns(source).length > 0
        ? source.columns.filter(
            ({ distinct, filled, type }) => distinct === filled && filled > 1 && type !== "date",
          )
        : [recordKey(source) ?? []].flat();
    return keys.map(({ name }) => name);
  }
}
