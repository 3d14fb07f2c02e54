// Streams the rows of one sheet. Only the workbook's table of strings is held in memory.
import { didYouMean } from "../../../platform/near-match.ts";
import { LIMITS, refusal, tooManyColumns } from "../refusals.ts";
import { foldName, splitSheet } from "../settings.ts";
import type { SourceFile } from "../source-file.ts";
import { Archive, type Attributes } from "./archive.ts";
import { numberText } from "./cell-values.ts";
import { readContents, readStrings, readStyles, type Sheet, StringCollector } from "./contents.ts";

/** `lacksResult` marks a formula that was saved without being calculated. */
export type Cell = { text: string; isNumber?: boolean; lacksResult?: boolean };

/** `line` is the row's number in the sheet. Empty cells are holes. */
export type SheetRow = { line: number; cells: (Cell | undefined)[] };

export async function visibleSheets(file: SourceFile): Promise<string[]> {
  using archive = await Archive.open(file);
  return (await readContents(archive)).sheets.filter(({ hidden }) => !hidden).map(({ name }) => name);
}

function chooseSheet(file: SourceFile, sheets: Sheet[]): Sheet {
  const { file: workbook, sheet: wanted } = splitSheet(file.name);
  const fitting = sheets.filter(({ name, hidden }) =>
    wanted ? foldName(name) === foldName(wanted) : !hidden,
  );
  if (fitting[0] && fitting.length === 1) return fitting[0];
  const names = sheets.map(({ name }) => name);
  const what = wanted ? `has no sheet '${wanted}'.${didYouMean(wanted, names)}` : "has several sheets.";
  const remedy = `Name one in \`from\`: ${names.map((name) => `${workbook}#${name}`).join(", ")}.`;
  throw refusal({ ...file, name: workbook }, "source_sheet", what, remedy);
}

/** The column of a reference such as AB12, from 0. */
function columnOf(reference: string): number {
  const letters = [...reference.replace(/\d+$/, "")];
  return letters.reduce((column, letter) => column * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

/** The rows that hold anything, a batch at a time. */
export async function* sheetRows(file: SourceFile, signal?: AbortSignal): AsyncGenerator<SheetRow[]> {
  using archive = await Archive.open(file, signal);
  const contents = await readContents(archive);
  const sheet = chooseSheet(file, contents.sheets);
  const strings = await readStrings(archive, contents);
  const styles = await readStyles(archive, contents);

  function cellOf({ t: type = "n", s: style }: Attributes, stored: string, isFormula: boolean): Cell {
    if (stored === "") return { text: "", lacksResult: isFormula && type !== "str" };
    if (type === "b") return { text: stored === "0" ? "FALSE" : "TRUE" };
    if (type === "n") return numberText(Number(stored), styles[Number(style ?? 0)] ?? {}, contents.from1904);
    const text = type === "s" ? strings[Number(stored)] : stored;
    if (text === undefined) throw new Error(`a cell refers to string ${stored}, which is missing`);
    return { text: text.replace(/\r\n?/g, "\n").trim() };
  }

  const batch: SheetRow[] = [];
  const collector = new StringCollector();
  let row: SheetRow = { line: 0, cells: [] };
  let cell = { attributes: {} as Attributes, column: -1, isFormula: false };
  const chunks = archive.stream(sheet.part, {
    open(element, attributes) {
      collector.open(element);
      // Rows and cells that follow one another need not say where they are.
      const { r: place } = attributes;
      if (element === "row") {
        row = { line: place ? Number(place) : row.line + 1, cells: [] };
        cell.column = -1;
      } else if (element === "c") {
        cell = { attributes, column: place ? columnOf(place) : cell.column + 1, isFormula: false };
      } else if (element === "f") cell.isFormula = true;
    },
    text: (text) => collector.text(text),
    close(element) {
      collector.close(element);
      if (element === "row" && row.cells.length > 0) batch.push(row);
      if (element !== "c") return;
      const found = cellOf(cell.attributes, collector.take(), cell.isFormula);
      if (!found.text && !found.lacksResult) return;
      if (cell.column >= LIMITS.columns) throw tooManyColumns(file);
      row.cells[cell.column] = found;
    },
  });
  for await (const _ of chunks) yield batch.splice(0);
}
