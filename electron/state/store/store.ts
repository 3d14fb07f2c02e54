import { join } from "node:path";
import type { CdmDefinition, CdmField } from "../../../shared/model/cdm.ts";
import { cdmTable, idTypeOf, sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import { copyAsCsv } from "../../platform/csv.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import { byFile, identifier, literal, parquet, parquetFiles } from "../../platform/sql.ts";
import { contentOf, fillsOf, type Part, partsOf, rowCount, type StepOutput, type Stored } from "./output.ts";

/** The rows in each group of a DuckDB table. */
export const GROUP_ROWS = 122_880;

/** How Warren writes its own Parquet: quick to write, and in the groups that its tables have, so that no rows are regrouped. */
export const PARQUET = `FORMAT parquet, COMPRESSION lz4_raw, ROW_GROUP_SIZE ${GROUP_ROWS}, WRITE_BLOOM_FILTER false`;

/** For a table's rows. Ids are stored as differences, and a column of few repeats soon gives up on a dictionary. */
export const PART_PARQUET = ", PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 8192";

/** The statement that writes a SELECT to a file of Warren's own Parquet. Each of `options` begins with a comma. */
export const copyAsParquet = (select: string, path: string, options = ""): string =>
  `COPY (${select}) TO ${literal(path)} (${PARQUET}${options})`;

const constantSql = (field: CdmField, value: Part["constants"][string] | undefined): string =>
  `(${value ?? "NULL"})::${sqlTypeOf(field)}`;

/** The folder of every step's stored output, and SQL for reading it back. */
export class Store {
  readonly folder: string;
  readonly #cdm: CdmDefinition;

  constructor(folder: string, cdm: CdmDefinition) {
    this.folder = folder;
    this.#cdm = cdm;
  }

  path(file: string): string {
    return join(this.folder, ...file.split("/"));
  }

  /** Each of a table's fields as an expression over a part's file, or over anything with its columns. */
  fieldsOf(part: Pick<Part, "table" | "columns" | "constants">): [name: string, sql: string][] {
    return cdmTable(this.#cdm, part.table).fields.map((field) => [
      field.name,
      part.columns.includes(field.name)
        ? identifier(field.name)
        : constantSql(field, part.constants[field.name]),
    ]);
  }

  /**
   * Some parts of a table, one after another, as a relation of all its fields, then `_file` and `_row`. It is one scan,
   * since DuckDB holds the later rows of a union in memory when it writes them in order.
   */
  rowsOf(table: string, parts: Part[]): string {
    const filled = parts.filter(({ rows }) => rows > 0);
    const fields = cdmTable(this.#cdm, table).fields.map((field) => {
      const { name } = field;
      // A file that lacks a column reads as null there, so only constants need to be told apart by file.
      const stored = filled.some(({ columns }) => columns.includes(name)) ? [identifier(name)] : [];
      const constants = filled.map(({ columns, constants }) =>
        constantSql(field, columns.includes(name) ? undefined : constants[name]),
      );
      const none = constantSql(field, undefined);
      const constant = byFile(constants.length > 0 ? constants : [none]);
      const forms = stored.length > 0 && constant === none ? stored : [...stored, constant];
      return `${forms.length > 1 ? `coalesce(${forms})` : forms[0]} AS ${identifier(name)}`;
    });
    const files = this.#files(filled);
    return files
      ? `(SELECT ${fields.join(", ")}, _file, _row FROM ${files})`
      : `(SELECT ${fields.join(", ")}, NULL::VARCHAR AS _file, NULL::BIGINT AS _row WHERE false)`;
  }

  /**
   * A table as the CDM holds it: a SELECT of its fields, filled in and in order.
   * `parts` narrows it to some writers' rows, and `origins` adds `_file` and `_row`.
   */
  tableQuery(
    outputs: StepOutput[],
    table: string,
    { parts = partsOf(outputs, table), origins = false } = {},
  ): string {
    const key = identifier(cdmTable(this.#cdm, table).primaryKey ?? "");
    const isSorted = fillsOf(outputs, table).length > 0 || parts.some(({ ownIds }) => ownIds);
    const select = this.#filledIn(
      outputs,
      table,
      this.rowsOf(table, parts),
      origins ? ["_file", "_row"] : [],
      parts.length === 1 ? parts[0] : undefined,
    );
    return isSorted ? `${select} ORDER BY ${key}` : select;
  }

  /** The same rows in any order, with `_place`: each one's number among its table's stored rows, from 1. */
  numberedRows(outputs: StepOutput[], table: string): string {
    const parts = partsOf(outputs, table);
    const selects = parts.map((part, position) => {
      const fields = this.fieldsOf(part).map(([name, sql]) => `${sql} AS ${identifier(name)}`);
      const place = `file_row_number + ${rowCount(parts.slice(0, position)) + 1} AS _place`;
      return `SELECT ${fields}, ${place} FROM ${parquet(this.path(part.file))}`;
    });
    return this.#filledIn(outputs, table, `(${selects.join(" UNION ALL ")})`, ["_place"]);
  }

  /** Each column that post-automation filled in a table, with a relation of the table's key and that column. */
  fills(outputs: StepOutput[], table: string): { column: string; rows: string }[] {
    return [...Map.groupBy(fillsOf(outputs, table), ({ column }) => column)].map(([column, files]) => ({
      column,
      rows: parquetFiles(files.map(({ file }) => this.path(file))),
    }));
  }

  /** A SELECT of the table's fields and some `further` columns from `rows`, with what post-automation filled in. */
  #filledIn(outputs: StepOutput[], table: string, rows: string, further: string[], only?: Part): string {
    const { fields, primaryKey } = cdmTable(this.#cdm, table);
    const fills = this.fills(outputs, table);
    const selected = fields.map(({ name }) => {
      const fill = fills.findIndex(({ column }) => column === name);
      return `${fill < 0 ? "stored" : `fill_${fill}`}.${identifier(name)}`;
    });
    const key = identifier(primaryKey ?? "");
    // A table that is written part by part would otherwise hash all that was filled in, once for each part.
    const inRange =
      typeof only?.firstId === "number" ? ` WHERE ${key} BETWEEN ${only.firstId} AND ${only.lastId}` : "";
    const joins = fills.map(
      ({ rows: filled }, position) =>
        ` LEFT JOIN (FROM ${filled}${inRange}) AS fill_${position} USING (${key})`,
    );
    return `SELECT ${[...selected, ...further].join(", ")} FROM ${rows} AS stored${joins.join("")}`;
  }

  /** Whether these files still have the bytes that were written. Those of 0.1.0 have no checksum, and so never do. */
  async areIntact(files: Stored[], digests: FileDigests, signal?: AbortSignal): Promise<boolean> {
    const found = await Promise.all(files.map(({ file }) => digests.of(this.path(file), signal)));
    return files.every(({ checksum }, position) => checksum === found[position]);
  }

  copyTable(outputs: StepOutput[], table: string, path: string, parts?: Part[]): string {
    const { fields } = cdmTable(this.#cdm, table);
    const shown = parts ?? partsOf(outputs, table);
    const filled = fillsOf(outputs, table).map(({ column }) => column);
    const constantOf = ({ name }: { name: string }): string | null => {
      const values = new Set(
        shown.map((part) => (part.columns.includes(name) ? null : String(part.constants[name] ?? ""))),
      );
      return values.size === 1 && !filled.includes(name) ? ([...values][0] ?? null) : null;
    };
    return copyAsCsv(this.tableQuery(outputs, table, { parts: shown }), fields, path, constantOf);
  }

  /** Index maps as one relation of (key, id) and the carried `fields`. Its text changes when its rows do. */
  index(indexes: Stored[], fields: string[] = []): string {
    const none = ["id", ...fields].map((name) => `NULL::${idTypeOf(this.#cdm)} AS ${identifier(name)}`);
    const rows = this.#files(indexes) ?? `(SELECT NULL::VARCHAR AS key, ${none} WHERE false)`;
    return `/* ${contentOf(indexes)} */ ${rows}`;
  }

  /** Rejects as one relation of (_file, _row, line, column, value, reason), or null if there are none. */
  rejects(rejects: Stored[]): string | null {
    return this.#files(rejects);
  }

  #files(stored: Stored[]): string | null {
    const paths = stored.filter(({ rows }) => rows > 0).map(({ file }) => this.path(file));
    return paths.length > 0 ? parquetFiles(paths, true) : null;
  }
}
