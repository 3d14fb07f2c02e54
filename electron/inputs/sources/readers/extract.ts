// The local copy of a database's table: one line that describes the columns, then strict CSV. Each row begins with an
// extra field, so that a row of one null is not an empty line.

import { columnName } from "../csv/header-row.ts";
import { textChunks } from "../csv/text.ts";
import { LIMITS, refusal } from "../refusals.ts";
import type { SourceReader } from "./reader.ts";
import { OWN_CSV, readCsv, storeRows, typedText } from "./stored-rows.ts";

/** A column's name, and whether it holds numbers that can have a fraction. */
type Column = [name: string, isFraction: boolean];

type ExtractLayout = { container: "extract"; headings: string[]; fractions: boolean[]; nulls: string[] };

const MARK = "WARREN-EXTRACT-1 ";

export const extractHeader = (columns: Column[]): string =>
  `${MARK}${encodeURIComponent(JSON.stringify(columns))}\n`;

export const extractReader: SourceReader<ExtractLayout, { rows: string }> = {
  fileNames: /\.extract$/,
  recognizes: (start) => start.startsWith(MARK),

  async readLayout(_, file, settings) {
    let head = "";
    for await (const chunk of textChunks(file, "text", undefined, 2 ** 16)) {
      head += chunk;
      if (head.includes("\n")) break;
    }
    const columns: Column[] = JSON.parse(decodeURIComponent(head.slice(MARK.length, head.indexOf("\n"))));
    return {
      container: "extract",
      headings: columns.map(([name]) => columnName(name)),
      fractions: columns.map(([, isFraction]) => isFraction),
      nulls: settings.nulls ?? [],
    };
  },

  queries(job) {
    const { names, fractions, nulls } = job.layout;
    return {
      rows: storeRows(job, {
        from: readCsv(job.file.path, ",", names.length + 1, `${OWN_CSV}, skip = 1, parallel = false`),
        shift: "0::BIGINT",
        value: (place) => typedText(`f${place + 1}`, Boolean(fractions[place]), nulls),
      }),
    };
  },

  async parse({ db }, { file, layout }, queries) {
    const rows = await db.run(queries.rows).catch((error: Error) => {
      // DuckDB's message would quote the row.
      if (!/maximum line size/i.test(error.message)) throw error;
      const what = `has a row longer than the limit of ${LIMITS.recordBytes / 2 ** 20} MiB.`;
      throw refusal(
        file,
        "source_limit",
        what,
        "Give it a `query` that leaves out or shortens the long column.",
      );
    });
    return { rows, malformed: 0, typed: layout.names.filter((_, place) => layout.fractions[place]) };
  },
};
