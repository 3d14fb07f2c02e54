import { failedToWrite, ranOutOfMemory } from "../../../platform/duckdb-errors.ts";
import { parquet } from "../../../platform/sql.ts";
import { columnName } from "../csv/header-row.ts";
import { damaged } from "../refusals.ts";
import type { SourceReader } from "./reader.ts";
import { storeRows, typedText } from "./stored-rows.ts";

type ParquetLayout = { container: "parquet"; headings: string[]; types: string[]; nulls: string[] };

export const parquetReader: SourceReader<ParquetLayout, { rows: string }> = {
  fileNames: /\.parquet$/i,
  // A CSV file's first heading may also begin with PAR1.
  recognizes: (start) => /^PAR1(?![\w ,;|\t\r\n])/.test(start),

  async readLayout({ db }, file, settings) {
    const columns = await db
      .all<{ column_name: string; column_type: string }>(`DESCRIBE FROM ${parquet(file.path)}`)
      .catch((error) => {
        db.signal?.throwIfAborted();
        throw damaged(file, "Parquet", error);
      });
    return {
      container: "parquet",
      headings: columns.map((column) => columnName(column.column_name)),
      types: columns.map((column) => column.column_type),
      // Parquet has real nulls, so no text stands for one unless the settings say so.
      nulls: settings.nulls ?? [],
    };
  },

  queries(job) {
    const { names, types, nulls } = job.layout;
    const isFraction = (place: number): boolean => /^(FLOAT|DOUBLE|DECIMAL\(.*\))$/.test(`${types[place]}`);
    return {
      rows: storeRows(job, {
        from: `${parquet(job.file.path)} AS file(${names.map((_, place) => `f${place}`)})`,
        shift: "0::BIGINT",
        value: (place) => typedText(`f${place}::VARCHAR`, isFraction(place), nulls),
      }),
    };
  },

  async parse({ db }, { file, layout }, queries) {
    const rows = await db.run(queries.rows).catch((error: Error) => {
      const isOurs = db.signal?.aborted || ranOutOfMemory(error) || failedToWrite(error);
      throw isOurs ? error : damaged(file, "Parquet", error);
    });
    const typed = layout.names.filter((_, place) => layout.types[place] !== "VARCHAR");
    return { rows, malformed: 0, typed };
  },
};
