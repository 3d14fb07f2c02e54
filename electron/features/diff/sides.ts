import type { CdmField } from "../../../shared/model/cdm.ts";
import { sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { StoredRow } from "../../../shared/model/lineage.ts";
import { identifier, literal, parquet } from "../../platform/sql.ts";
import {
  fillsOf,
  indexesOf,
  type Part,
  partsOf,
  type StepOutput,
  type Stored,
} from "../../state/store/output.ts";
import { allOf, type ManifestReader } from "../lineage/manifest-reader.ts";
import { type Reference, referenceOf } from "./references.ts";

export type Side = "before" | "after";

/** For each table in which a row has another id than before, or is gone: a scratch table of (old, new). */
export type Renumberings = Map<string, string>;

/** A row's `_place` is its part's position times this, plus its position in the part. */
const PART_STRIDE = 2 ** 36;

/** One table as two publishes hold it. */
export class TableSides {
  readonly table: string;
  /** The fields that either side fills, less a generated key. */
  readonly fields: CdmField[];
  /** The parts to compare. */
  readonly parts: Record<Side, Part[]>;
  readonly #primaryKey: string | null;
  readonly #readers: Record<Side, ManifestReader>;
  readonly #references = new Map<Part, Map<string, Reference | null>>();

  constructor(before: ManifestReader, after: ManifestReader, table: string) {
    this.table = table;
    this.#readers = { before, after };
    this.parts = { before: partsOf(before.outputs, table), after: partsOf(after.outputs, table) };
    const defined = [before, after].flatMap(
      ({ cdm }) => cdm.tables.find(({ name }) => name === table)?.fields ?? [],
    );
    const parts = Object.values(this.parts).flat();
    const filled = new Set([
      ...parts.flatMap(({ columns, constants }) => [...columns, ...Object.keys(constants)]),
      ...fillsOf([...before.outputs, ...after.outputs], table).map(({ column }) => column),
    ]);
    this.#primaryKey = defined.find(({ primaryKey }) => primaryKey)?.name ?? null;
    if (!parts.every(({ ownIds }) => ownIds)) filled.delete(this.#primaryKey ?? "");
    // A field whose type differs between two CDM versions is compared as text.
    this.fields = [...Map.groupBy(defined, ({ name }) => name).values()].flatMap(([field, other = field]) =>
      field && filled.has(field.name)
        ? {
            ...field,
            type: field.type === other?.type ? field.type : "text",
            bigint: field.bigint || other?.bigint,
          }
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

  /** What each earlier part's foreign keys point at. Some of that is read from today's step files. */
  get references(): (Reference | null)[][] {
    return [...this.#references.values()].map((found) => [...found.values()]);
  }

  /** The tables that a field pointed at before. */
  targetsOf(field: string): string[] {
    return [...new Set([...this.#references.values()].flatMap((found) => found.get(field)?.tables ?? []))];
  }

  /** Leaves out the parts that both sides have, unless the ids in them may now mean other rows. */
  async skipUnchangedParts(mayBeRenumbered: (table: string) => boolean): Promise<void> {
    const targets = this.fields.flatMap(({ name }) => this.targetsOf(name));
    if (targets.some((target) => target !== this.table && mayBeRenumbered(target))) return;
    const extras = ({ outputs }: ManifestReader): Stored[] => [
      ...fillsOf(outputs, this.table),
      ...indexesOf(outputs, this.table),
    ];
    const { before, after } = this.#readers;
    const otherExtras = await this.#withoutIdentical({ before: extras(before), after: extras(after) });
    if (otherExtras.before.length + otherExtras.after.length > 0) return;
    const differing = await this.#withoutIdentical(this.parts);
    // In a table that points at itself, a change to one part can alter what the others mean.
    if (targets.includes(this.table) && differing.before.length + differing.after.length > 0) return;
    Object.assign(this.parts, differing);
  }

  /**
   * One side's rows: `fields`, `_place`, `_id`, `_file`, `_row`, and `_sources_unchanged`.
   * Given `renumberings`, the earlier side's foreign keys are translated to the later side's ids.
   */
  rows(side: Side, renumberings?: Renumberings): string {
    const reader = this.#readers[side];
    const translated = this.fields
      .map(({ name }) => ({ name, targets: this.targetsOf(name).filter((to) => renumberings?.has(to)) }))
      .filter(({ targets }) => side === "before" && targets.length > 0);
    const stored = this.parts[side].map((part, position) =>
      this.#partRows(reader, part, position, translated),
    );
    const nulls = this.fields.map((field) => `NULL::${sqlTypeOf(field)} AS ${identifier(field.name)}, `);
    let sql = allOf(
      stored,
      `${nulls.join("")}0::BIGINT AS _place, 0 AS _id, '' AS _file, 0::BIGINT AS _row, false AS _sources_unchanged`,
    );
    if (stored.length === 0) return sql;
    for (const { column, rows } of reader.store.fills(reader.outputs, this.table)) {
      sql = `(SELECT own.* REPLACE (fill.${identifier(column)} AS ${identifier(column)}) FROM ${sql} AS own
        LEFT JOIN ${rows} AS fill ON fill.${identifier(this.#primaryKey ?? "")} = own._id)`;
    }
    for (const { name, targets } of translated) {
      const ids = targets.map(
        (target) => `SELECT ${literal(target)} AS target, old, new FROM ${renumberings?.get(target)}`,
      );
      const column = identifier(name);
      const sameTable =
        this.targetsOf(name).length > 1 ? ` AND ids.target = own.${identifier(`_table ${name}`)}` : "";
      sql = `(SELECT own.* REPLACE (coalesce(ids.new, own.${column}) AS ${column})
        FROM ${sql} AS own LEFT JOIN ${allOf(ids, "")} AS ids ON ids.old = own.${column}${sameTable})`;
    }
    return sql;
  }

  /** A relation of (_id, _key): the source key that each row was stored under. */
  sourceKeys(side: Side): string {
    const { store, outputs } = this.#readers[side];
    return `(SELECT id AS _id, min(key) AS _key FROM ${store.index(indexesOf(outputs, this.table))} GROUP BY id)`;
  }

  storedRow(side: Side, place: number): StoredRow {
    const { file } = this.parts[side][Math.floor(place / PART_STRIDE)] as Part;
    return { part: file, index: place % PART_STRIDE };
  }

  /** Compares the files' own SHA-256, because the row digests that release 0.1.0 stored can collide. */
  async #withoutIdentical<File extends Stored>(files: Record<Side, File[]>): Promise<Record<Side, File[]>> {
    const { engine, store } = this.#readers.after;
    const identify = async (stored: File, others: File[]): Promise<string> =>
      others.some(({ file }) => file === stored.file)
        ? stored.file
        : JSON.stringify([
            (await engine.context.digests.of(store.path(stored.file))) ?? stored.file,
            "constants" in stored && stored.constants,
          ]);
    const [olds, news] = await Promise.all([
      Promise.all(files.before.map((stored) => identify(stored, files.after))),
      Promise.all(files.after.map((stored) => identify(stored, files.before))),
    ]);
    const matched = new Set<number>();
    const before = files.before.filter((_, position) => {
      const identical = news.findIndex((digest, nth) => digest === olds[position] && !matched.has(nth));
      matched.add(identical);
      return identical < 0;
    });
    return { before, after: files.after.filter((_, position) => !matched.has(position)) };
  }

  #partRows(
    { store, outputs }: ManifestReader,
    part: Part,
    position: number,
    translated: { name: string }[],
  ): string {
    const own = new Map(store.fieldsOf(part));
    const output = outputs.find(({ parts }) => parts.includes(part)) as StepOutput;
    const selected = [
      ...this.fields.map(
        (field) => `(${own.get(field.name) ?? "NULL"})::${sqlTypeOf(field)} AS ${identifier(field.name)}`,
      ),
      `file_row_number + ${position * PART_STRIDE} AS _place`,
      `${own.get(this.#primaryKey ?? "") ?? "NULL::INTEGER"} AS _id`,
      `_file, _row, ${this.#hasUnchangedSources(output)} AS _sources_unchanged`,
      ...translated.map(
        ({ name }) =>
          `${this.#references.get(part)?.get(name)?.sql ?? "''"} AS ${identifier(`_table ${name}`)}`,
      ),
    ];
    return `SELECT ${selected.join(", ")} FROM ${parquet(store.path(part.file))}`;
  }

  /** Whether every writer of the table, on both sides, read the same bytes of this step's sources. */
  #hasUnchangedSources({ madeFrom }: StepOutput): boolean {
    const writers = Object.values(this.#readers).flatMap(({ outputs }) =>
      outputs.filter(({ shape }) => shape.writes.includes(this.table)),
    );
    return Object.entries(madeFrom).every(
      ([key, digest]) =>
        !key.startsWith("source:") || writers.every((other) => (other.madeFrom[key] ?? digest) === digest),
    );
  }
}
