// One sheet of an Excel workbook. Its rows are streamed into strict CSV, which DuckDB then stores.
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { ReadSettings } from "../../../../shared/model/project.ts";
import { fileSignature } from "../../../platform/file-digests.ts";
import { remove } from "../../../platform/files.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { cacheKey } from "../cache-key.ts";
import {
  chooseHeader,
  columnName,
  HEAD_ROWS,
  type HeadRow,
  headerRefusal,
  refuseDataAbove,
} from "../csv/header-row.ts";
import { refusal } from "../refusals.ts";
import { splitSheet } from "../settings.ts";
import type { SourceFile } from "../source-file.ts";
import { type SheetRow, sheetRows, visibleSheets } from "../workbook/sheet-rows.ts";
import type { ParseJob, SourceReader } from "./reader.ts";
import { csvLine, NULL_MARKS, OWN_CSV, readCsv, storeRows, typedText } from "./stored-rows.ts";

type WorkbookLayout = {
  container: "workbook";
  sheet: string | undefined;
  headings: string[];
  headerLine: number;
  nulls: string[];
  /** Whether each column is declared to have a decimal comma. Its numbers then get one too, to match its text. */
  decimalCommas: boolean[];
};

type Job = ParseJob<WorkbookLayout>;

const rowsPath = ({ folder }: Job): string => join(folder, "rows.csv");

/** The first rows, all made as wide as the widest. They are cached, since finding them reads the table of strings. */
async function firstRows(
  context: QueryContext,
  file: SourceFile,
  settings: ReadSettings,
): Promise<HeadRow[]> {
  const { headerLine = 1 } = settings;
  const key = await cacheKey(context, "first rows", file, await fileSignature(file.path), headerLine);
  const entry = await context.cache.entry(key, async () => {
    const rows: SheetRow[] = [];
    for await (const batch of sheetRows(file, context.db.signal)) {
      rows.push(...batch.filter(({ line }) => line >= headerLine));
      if (rows.length >= HEAD_ROWS) break;
    }
    const head = rows.slice(0, HEAD_ROWS);
    const length = Math.max(0, ...head.map(({ cells }) => cells.length));
    return head.map(({ line, cells }) => {
      const texts = Array.from({ length }, (_, place) => cells[place]?.text ?? "");
      return { line, cells: texts, filled: texts.filter(Boolean).length };
    });
  });
  return entry.facts;
}

const repeatsHeader = ({ cells }: SheetRow, { headings }: WorkbookLayout): boolean =>
  headings.length > 1 && headings.every((heading, place) => columnName(cells[place]?.text ?? "") === heading);

/** Returns the columns in which a number was written with a decimal point. */
async function writeRows(job: Job, signal: AbortSignal | undefined): Promise<string[]> {
  const { file, layout, columns, places, limit } = job;
  const withPoint = new Set<string>();
  const textOf = ({ line, cells }: SheetRow, place: number, column: string): string => {
    const { text = "", isNumber, lacksResult } = cells[place] ?? {};
    if (lacksResult) {
      const what = `line ${line}, column ${column}, has a formula that was saved without its result.`;
      throw refusal(file, "source_formula", what, "Open the workbook in Excel and save it.", {
        line,
        column,
      });
    }
    if (!isNumber || !text.includes(".")) return text;
    if (layout.decimalCommas[place]) return text.replace(".", ",");
    withPoint.add(column);
    return text;
  };
  let rows = 0;
  await using output = await open(rowsPath(job), "w", 0o600);
  for await (const batch of sheetRows(file, signal)) {
    const lines = batch
      .filter((row) => row.line > layout.headerLine && !repeatsHeader(row, layout))
      .map((row) => {
        const texts = columns.map((column, index) => textOf(row, places[index] as number, column));
        return csvLine([String(row.line - ++rows), ...texts]);
      });
    await output.appendFile(lines.join(""));
    if (rows >= limit) break;
  }
  return [...withPoint].sort();
}

export const workbookReader: SourceReader<WorkbookLayout, { rows: string }> = {
  fileNames: /\.xls[xm]$/i,
  recognizes: (start) => start.startsWith("PK\x03\x04"),
  sheets: visibleSheets,

  async readLayout(context, file, settings, wanted) {
    const rows = await firstRows(context, file, settings);
    const choice = chooseHeader(rows, wanted, settings.headerLine !== undefined);
    if (!choice && settings.headerLine) throw headerRefusal(file, "has no header.");
    if (choice) refuseDataAbove(file, choice);
    const headings = choice?.header.cells.map(columnName) ?? [];
    return {
      container: "workbook",
      sheet: splitSheet(file.name).sheet,
      headings,
      headerLine: choice?.header.line ?? 0,
      nulls: settings.nulls ?? NULL_MARKS,
      decimalCommas: headings.map(
        (name) => (settings.columns?.[name]?.decimal ?? settings.decimal) === "comma",
      ),
    };
  },

  queries: (job) => ({
    rows: storeRows(job, {
      from: readCsv(rowsPath(job), ",", job.places.length + 1, `${OWN_CSV}, parallel = false`),
      shift: "f0::BIGINT",
      value: (_, index) => typedText(`f${index + 1}`, false, job.layout.nulls),
    }),
  }),

  async parse({ db }, job, queries) {
    const typed = await writeRows(job, db.signal);
    const rows = await db.run(queries.rows);
    await remove(rowsPath(job));
    return { rows, malformed: 0, typed };
  },
};
