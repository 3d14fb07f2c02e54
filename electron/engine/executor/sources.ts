import type { Input, Project, Source } from "../../../shared/model/project.ts";
import type { InputResolver } from "../../inputs/input-resolver.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import { requireFiles } from "../../inputs/source-checks.ts";
import { readHeader } from "../../inputs/sources/header.ts";
import { type LoadedSource, loadSource, sampleSource } from "../../inputs/sources/load.ts";
import { declaredPatient, requirePatientColumn } from "../../inputs/sources/patient.ts";
import { limit, remember } from "../../platform/concurrency.ts";
import { fileSignature, sizeOf } from "../../platform/file-digests.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal } from "../../platform/sql.ts";
import type { ColumnShape, Relation } from "../compiler/relation.ts";
import { usageOf } from "../compiler/usage.ts";
import { type InputRows, malformedRejects, withoutRows } from "./input-rows.ts";
import type { Parser } from "./parser.ts";

const textColumns = (names: string[]): [string, ColumnShape][] =>
  names.map((name) => [name, { type: "VARCHAR" }]);

/** Parsing this much text is about as much work as mapping one row. */
const BYTES_IN_A_ROW = 500;

const readingKey = ({ name, settings }: Source): string => JSON.stringify([name, settings]);

/** One reading serves every mapping, so it demands no column. Each mapping checks for its own. */
const lenient = (source: Source, columns: string[]): Source => ({ ...source, optionalColumns: columns });

/** A source with these columns in its header, and no files as yet. */
export function sourceRelation(source: Source, header: string[]): Relation {
  const columns = header.map((column): [string, ColumnShape] => [
    column,
    {
      type: "VARCHAR",
      origin: { columns: [{ source, column, cuts: [] }], varies: false, partial: false, elsewhere: false },
    },
  ]);
  const flags = { absent: false, fansOut: false, grouped: false };
  return { label: source.name, columns: new Map(columns), faulty: [], files: [], ...flags };
}

/** `selected` is the SQL of each column, over the loaded rows. */
export function sourceRows(relation: Relation, loaded: LoadedSource, selected: string[]): InputRows {
  const { around } = loaded;
  // The comment makes the text of a query name its rows, so that it can serve as a cache key.
  const select = (rows: string): string =>
    `(/* ${loaded.key} */ SELECT ${["_n AS _k, _n, _file, _row", ...selected].join(", ")} FROM ${rows})`;
  const [file, ...others] = relation.files;
  const isOneWholeFile = file !== undefined && others.length === 0 && !loaded.delta;
  return {
    relation,
    implied: { _n: "_k", ...(isOneWholeFile && { _file: literal(file), _row: "_k" }) },
    sql: () => select(loaded.sql),
    around: around && ((from, to) => select(around(from, to))),
    end: loaded.rows + 1,
    partitionsBy(column, partitions) {
      const rowsOf = loaded.partitionsBy?.(column, partitions);
      return rowsOf && ((partition) => select(rowsOf(partition)));
    },
    records: loaded.rows,
    delta: loaded.delta?.counts,
    rejects: loaded.malformed.count > 0 ? [malformedRejects(loaded.malformed.sql)] : [],
  };
}

/** Source files as relations. Each is parsed once, with every column that any mapping asks of it. */
export class Sources {
  readonly #context: QueryContext;
  readonly #resolver: InputResolver;
  readonly #parser: Parser;
  readonly #project: Project;
  readonly #sampleRows: number | undefined;
  readonly #headers = new Map<string, Promise<string[]>>();
  readonly #checked = new Map<Input, Promise<void>>();
  readonly #loaded = new Map<string, Promise<LoadedSource>>();
  // Each parse holds buffers of its own, and two keep the cores busy.
  readonly #parsing = limit(2);
  #wanted: Promise<Map<string, Set<string>>> | undefined;

  constructor(
    context: QueryContext,
    resolver: InputResolver,
    parser: Parser,
    project: Project,
    sampleRows?: number,
  ) {
    this.#context = context;
    this.#resolver = resolver;
    this.#parser = parser;
    this.#project = project;
    this.#sampleRows = sampleRows;
  }

  /** The columns that the project's mappings ask of each source, by the source's name. */
  wanted(): Promise<Map<string, Set<string>>> {
    this.#wanted ??= (async () => {
      const selections = [
        ...this.#project.steps.flatMap(({ maps }) => maps),
        ...this.#project.views.flatMap(({ parts }) => parts),
      ];
      await this.#parser.prepare(expressionsIn(selections));
      const wanted = new Map<string, Set<string>>();
      for (const [input, columns] of selections.flatMap((selection) => [
        ...usageOf(this.#parser, selection),
      ])) {
        if (input.kind === "source")
          wanted.set(input.source.name, columns.union(wanted.get(input.source.name) ?? new Set()));
      }
      return wanted;
    })();
    return this.#wanted;
  }

  /** `source` has its environment's settings already. */
  header(source: Source): Promise<string[]> {
    return remember(this.#headers, readingKey(source), async () =>
      readHeader(
        this.#context,
        lenient(source, await this.#wantedOf(source)),
        await this.#resolver.filesOf(source),
        await this.#wantedOf(source),
      ),
    );
  }

  /** With the columns that the project's mappings use, and any `further` ones. */
  async load(source: Source, further: string[] = []): Promise<LoadedSource> {
    const columns = await this.#presentColumns(source, further);
    return remember(this.#loaded, `${readingKey(source)}${JSON.stringify(columns)}`, async () => {
      const files = await this.#resolver.filesOf(source);
      const rows = this.#sampleRows;
      const splitBy = declaredPatient(this.#project, files)?.column;
      const parse = (): Promise<LoadedSource> =>
        rows
          ? sampleSource(this.#context, lenient(source, columns), files, columns, rows)
          : loadSource({ ...this.#context, splitBy }, lenient(source, columns), files, columns);
      const signatures = await Promise.all(files.map(({ path }) => fileSignature(path)));
      const bytes = signatures.reduce((sum, signature) => sum + sizeOf(signature), 0);
      const isPlainText = files.every(({ name }) => /\.(csv|tsv|txt)$/i.test(name));
      const likelyRows = isPlainText ? bytes / BYTES_IN_A_ROW : Infinity;
      // The largest goes first, so that other work fills the cores while it is being hashed and unpacked.
      return this.#parsing(() => this.#context.db.job(likelyRows, parse), bytes);
    });
  }

  /** `used` are the columns that the caller needs. With `schemaOnly`, only the header is read. */
  async rowsOf(
    input: Input & { kind: "source" },
    used: Set<string>,
    schemaOnly: boolean,
  ): Promise<InputRows> {
    const source = this.#resolver.settled(input.source);
    const files = await this.#resolver.filesOf(source);
    await remember(this.#checked, input, () =>
      requireFiles(this.#context, this.#resolver, this.#project, input),
    );
    const header = await this.header(source);
    const asked = [...used].filter((name) => !/^_(file|row|key|n|k)$/.test(name));
    const shape = sourceRelation(source, header);
    if (header.length === 0) {
      return withoutRows({ ...shape, columns: new Map(textColumns(asked)), absent: true }, schemaOnly);
    }

    if (files.length > 1) await readHeader(this.#context, source, files, asked);
    const lacking = (source.optionalColumns ?? []).filter((name) => !header.includes(name));
    const patient = declaredPatient(this.#project, files);
    if (patient) requirePatientColumn(patient, source, header);
    const columns = new Map([...shape.columns, ...textColumns(lacking)]);
    const relation = { ...shape, columns, patient: patient && [patient.column] };
    if (schemaOnly) return withoutRows(relation, true);
    const loaded = await this.load(source, asked);
    const present = (await this.#presentColumns(source, asked)).filter((name) => name !== "_k");
    return sourceRows({ ...relation, files: files.map(({ name }) => name) }, loaded, [
      ...present.map(identifier),
      ...lacking.map((name) => `NULL::VARCHAR AS ${identifier(name)}`),
    ]);
  }

  async #wantedOf(source: Source): Promise<string[]> {
    const patient = declaredPatient(this.#project, await this.#resolver.filesOf(source));
    return [
      ...new Set([...((await this.wanted()).get(source.name) ?? []), ...(patient ? [patient.column] : [])]),
    ].sort();
  }

  async #presentColumns(source: Source, further: string[]): Promise<string[]> {
    const header = await this.header(source);
    return [...new Set([...(await this.#wantedOf(source)), ...further])]
      .filter((name) => header.includes(name))
      .sort();
  }
}
