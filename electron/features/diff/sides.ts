import type { CdmField } from "../../../shared/model/cdm.ts";
import { SQL_TYPES } from "../../../shared/model/cdm-definition.ts";
import { identifier, parquet } from "../../platform/sql.ts";
import {
  contentOf,
  fillsOf,
  indexesOf,
  type Part,
  partsOf,
  type StepOutput,
} from "../../state/store/output.ts";
import { allOf, type ManifestReader } from "../lineage/manifest-reader.ts";
import { type Reference, referenceOf } from "./references.ts";

/** For each table in which any row has another id than before, or is gone: a relation of (old, new). */
export type Renumberings = Map<string, string>;

/** A table as two editions hold it. */
export class TableSides {
  readonly table: string;
  readonly primaryKey: string | null;
  /** The fields that either side fills, less a generated key. */
  readonly fields: CdmField[];
  readonly #editions: [before: ManifestReader, after: ManifestReader];
  readonly #references = new Map<Part, Map<string, Reference | null>>();

  constructor(before: ManifestReader, after: ManifestReader, table: string) {
    this.table = table;
    this.#editions = [before, after];
    const defined = this.#editions.flatMap(
      ({ cdm }) => cdm.tables.find(({ name }) => name === table)?.fields ?? [],
    );
    const parts = this.#editions.flatMap(({ outputs }) => partsOf(outputs, table));
    const filled = new Set([
      ...parts.flatMap(({ columns, constants }) => [...columns, ...Object.keys(constants)]),
      ...this.#editions.flatMap(({ outputs }) => fillsOf(outputs, table).map(({ column }) => column)),
    ]);
    this.primaryKey = defined.find(({ primaryKey }) => primaryKey)?.name ?? null;
    if (!parts.every(({ ownIds }) => ownIds)) filled.delete(this.primaryKey ?? "");
    this.fields = [...Map.groupBy(defined, ({ name }) => name).values()].flatMap(([field, other = field]) =>
      field && filled.has(field.name)
        ? { ...field, type: field.type === other?.type ? field.type : "text" }
        : [],
    );
    for (const output of before.outputs) {
      for (const part of partsOf([output], table)) {
        const found = this.fields.map(
          (field) => [field.name, referenceOf(after.engine, output, part, field)] as const,
        );
        this.#references.set(part, new Map(found));
      }
    }
  }

  /** The tables that a field pointed at before. */
  targetsOf(field: string): string[] {
    return [...new Set([...this.#references.values()].flatMap((found) => found.get(field)?.tables ?? []))];
  }

  /** Each side's parts, less those that need no look because both have them and their ids mean the same. */
  partsToCompare(mayBeRenumbered: (table: string) => boolean): [Part[], Part[]] {
    const { table } = this;
    const [before = [], after = []] = this.#editions.map(({ outputs }) => partsOf(outputs, table));
    const [then, now] = this.#editions.map(({ outputs }) =>
      contentOf([...fillsOf(outputs, table), ...indexesOf(outputs, table)]),
    );
    const alike = contentOf(before) === contentOf(after);
    const shifting = this.fields
      .flatMap(({ name }) => this.targetsOf(name))
      .some((target) => (target === table ? !alike : mayBeRenumbered(target)));
    if (then !== now || shifting) return [before, after];
    const [gone, come] = [[] as Part[], [...after]];
    for (const part of before) {
      const twin = come.findIndex(({ digest }) => digest === part.digest);
      if (twin < 0) gone.push(part);
      else come.splice(twin, 1);
    }
    return [gone, come];
  }

  /**
   * One side's rows: `fields`, `_place`, `_id`, `_file`, `_row`, and `_steady` if the row's sources are the same
   * on both sides. Given `renumberings`, foreign keys are turned into those of the later side.
   */
  rows(side: 0 | 1, parts: Part[], renumberings?: Renumberings): string {
    const reader = this.#editions[side];
    const moved = this.fields
      .map(({ name }) => ({ name, maps: this.targetsOf(name).filter((target) => renumberings?.has(target)) }))
      .filter(({ maps }) => maps.length > 0);
    const stored = parts.map((part, position) =>
      this.#partRows(reader, part, position, side === 0 ? moved : []),
    );
    const none = this.fields
      .map(({ name, type }) => `NULL::${SQL_TYPES[type]} AS ${identifier(name)}, `)
      .join("");
    const empty = `${none}0::BIGINT AS _place, 0 AS _id, '' AS _file, 0::BIGINT AS _row, false AS _steady`;
    let sql = allOf(stored, empty);
    if (parts.length === 0) return sql;
    for (const { file, column } of fillsOf(reader.outputs, this.table)) {
      sql = `(SELECT own.* REPLACE (fill.${identifier(column)} AS ${identifier(column)}) FROM ${sql} AS own
        LEFT JOIN ${parquet(reader.store.path(file))} AS fill ON fill.${identifier(this.primaryKey ?? "")} = own._id)`;
    }
    for (const { name, maps } of moved) {
      const pairs = maps.map(
        (target) => `SELECT '${target}' AS target, old, new FROM ${renumberings?.get(target)}`,
      );
      const column = identifier(name);
      const sameTable =
        this.targetsOf(name).length > 1 ? ` AND ids.target = own.${identifier(`_table ${name}`)}` : "";
      sql = `(SELECT own.* REPLACE (coalesce(ids.new, own.${column}) AS ${column})
        FROM ${sql} AS own LEFT JOIN ${allOf(pairs, "")} AS ids ON ids.old = own.${column}${sameTable})`;
    }
    return sql;
  }

  /** A relation of (_id, _key): the source key that each row was stored under. */
  keys(side: 0 | 1): string {
    const { store, outputs } = this.#editions[side];
    return `(SELECT id AS _id, min(key) AS _key FROM ${store.index(indexesOf(outputs, this.table))} GROUP BY id)`;
  }

  #partRows(
    { store, outputs }: ManifestReader,
    part: Part,
    position: number,
    moved: { name: string }[],
  ): string {
    const own = new Map(store.fieldsOf(part));
    const output = outputs.find(({ parts }) => parts.includes(part)) as StepOutput;
    const selected = [
      ...this.fields.map(
        ({ name, type }) => `(${own.get(name) ?? "NULL"})::${SQL_TYPES[type]} AS ${identifier(name)}`,
      ),
      `file_row_number + ${position * 2 ** 32} AS _place`,
      `${own.get(this.primaryKey ?? "") ?? "NULL::INTEGER"} AS _id`,
      `_file, _row, ${this.#hasSteadySources(output)} AS _steady`,
      ...moved.map(
        ({ name }) =>
          `${this.#references.get(part)?.get(name)?.sql ?? "''"} AS ${identifier(`_table ${name}`)}`,
      ),
    ];
    return `SELECT ${selected.join(", ")} FROM ${parquet(store.path(part.file))}`;
  }

  #hasSteadySources({ madeFrom }: StepOutput): boolean {
    const writers = this.#editions.flatMap(({ outputs }) =>
      outputs.filter(({ shape }) => shape.writes.includes(this.table)),
    );
    return Object.entries(madeFrom).every(
      ([key, digest]) =>
        !key.startsWith("source:") || writers.every((other) => (other.madeFrom[key] ?? digest) === digest),
    );
  }
}
