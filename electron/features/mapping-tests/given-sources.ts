// An engine that reads a test's rows in place of the source folder.
import type { Input, Source } from "../../../shared/model/project.ts";
import { Engine } from "../../engine/executor/engine.ts";
import type { InputRows } from "../../engine/executor/input-rows.ts";
import { Sources, sourceRelation, sourceRows } from "../../engine/executor/sources.ts";
import { type Fingerprint, InputResolver } from "../../inputs/input-resolver.ts";
import { currentState, deltaColumns } from "../../inputs/sources/delta.ts";
import type { LoadedSource } from "../../inputs/sources/load.ts";
import { isOneOf, NULL_MARKS, trimmed } from "../../inputs/sources/readers/stored-rows.ts";
import { covers, deltaOf, settingsOf } from "../../inputs/sources/settings.ts";
import type { SourceFile } from "../../inputs/sources/source-file.ts";
import { digestOf } from "../../platform/digest.ts";
import { identifier, literal } from "../../platform/sql.ts";
import type { GivenFile } from "./read-tests.ts";

export const filesGivenFor = ({ patterns }: Source, given: GivenFile[]): GivenFile[] =>
  given.filter(({ name, rows }) => rows.length > 0 && patterns.some((pattern) => covers(pattern, name)));

const asFile = ({ name }: GivenFile): SourceFile => ({ name, path: "" });

class GivenResolver extends InputResolver {
  given: GivenFile[] = [];

  override async filesOf(source: Source): Promise<SourceFile[]> {
    return filesGivenFor(source, this.given).map(asFile);
  }

  /** A test's outputs are thrown away, so nothing asks what they were made from. */
  override async fingerprintOf(): Promise<Fingerprint> {
    return {};
  }
}

/** The rows as a reader would leave them: trimmed text, which is null where it is empty. */
function rowsAsLoaded(source: Source, files: GivenFile[], columns: string[]): LoadedSource {
  const fileSettings = Object.fromEntries(files.map(({ name }) => [name, settingsOf(source, name)]));
  let count = 0;
  const rows = files.flatMap((file) => {
    const nulls = fileSettings[file.name]?.nulls ?? NULL_MARKS;
    const cell = (text: string | null | undefined): string => {
      if (!text || nulls.includes(text)) return "NULL";
      const value = trimmed(literal(text));
      return text === text.trim() ? literal(text) : `if(${isOneOf(value, nulls)}, NULL, ${value})`;
    };
    return file.rows.map(
      (row, index) =>
        `(${[++count, literal(file.name), index + 1, ...columns.map((name) => cell(row.get(name)))]})`,
    );
  });
  const names = ["_n", "_file", "_row", ...columns.map(identifier)];
  const typed = names.map(
    (name) => `${name}::${name === "_n" || name === "_row" ? "BIGINT" : "VARCHAR"} AS ${name}`,
  );
  const values = rows.length > 0 ? rows : [`(${names.map(() => "NULL")})`];
  const sql = `(SELECT ${typed} FROM (VALUES ${values}) AS given(${names})${count > 0 ? "" : " WHERE false"})`;
  return {
    key: digestOf([sql, fileSettings]),
    sql,
    rows: count,
    malformed: {
      count: 0,
      sql: "(SELECT '' AS _file, 0::BIGINT AS _line, '' AS reason, '' AS text WHERE false)",
    },
    lines: `(SELECT _file, _row, _row AS _line FROM ${sql})`,
    fileSettings,
  };
}

class GivenSources extends Sources {
  readonly #shared: Engine;
  readonly #given: GivenFile[];

  constructor(shared: Engine, given: GivenFile[]) {
    super(shared.context, shared.resolver, shared.parser, shared.project);
    this.#shared = shared;
    this.#given = given;
  }

  override wanted(): Promise<Map<string, Set<string>>> {
    return this.#shared.sources.wanted();
  }

  /** Every column that a mapping reads is there, whether the test gives it or not. */
  override async header(source: Source, further: string[] = []): Promise<string[]> {
    const given = this.#columnsGiven(source);
    const names = new Set([...((await this.wanted()).get(source.name) ?? []), ...further, ...given]);
    return [...names].filter((name) => !/^_(file|row|key|n|k|line)$/.test(name)).sort();
  }

  override async load(source: Source, further: string[] = []): Promise<LoadedSource> {
    const files = filesGivenFor(source, this.#given);
    const columns = await this.header(source, further);
    const delta = deltaOf(source, files.map(asFile));
    if (!delta) return rowsAsLoaded(source, files, columns);
    const all = rowsAsLoaded(source, files, [...new Set([...columns, ...deltaColumns(delta)])]);
    return currentState(this.#shared.context, source.name, all, delta, columns);
  }

  override async rowsOf(input: Input & { kind: "source" }, used: Set<string>): Promise<InputRows> {
    const source = this.#shared.resolver.settled(input.source);
    const columns = await this.header(source, [...used]);
    const files = filesGivenFor(source, this.#given).map(({ name }) => name);
    const relation = {
      ...sourceRelation(source, columns),
      absent: true,
      given: this.#columnsGiven(source),
      files,
    };
    return sourceRows(relation, await this.load(source, columns), columns.map(identifier));
  }

  #columnsGiven(source: Source): string[] {
    return filesGivenFor(source, this.#given).flatMap(({ rows }) => rows.flatMap((row) => [...row.keys()]));
  }
}

/** It shares with the other tests all that does not depend on rows: DuckDB, parsed expressions, types and the vocabulary. */
export class TestEngine extends Engine {
  override readonly resolver: InputResolver;
  override readonly sources: Sources;
  override readonly parser: Engine["parser"];
  override readonly types: Engine["types"];
  override readonly vocabulary: Engine["vocabulary"];

  constructor(shared: Engine, given: GivenFile[]) {
    super(shared.options);
    const resolver = new GivenResolver(shared.project, shared.environment, shared.context.digests);
    this.resolver = Object.assign(resolver, { given });
    this.sources = new GivenSources(shared, given);
    this.parser = shared.parser;
    this.types = shared.types;
    this.vocabulary = () => shared.vocabulary();
  }
}
