// Reads what all sheets of a workbook share: their list, the table of strings, and the number formats.
import { posix } from "node:path";
import { refusal } from "../refusals.ts";
import type { Archive } from "./archive.ts";
import { type NumberStyle, numberStyle } from "./cell-values.ts";

export type Sheet = { name: string; part: string; hidden: boolean };

export type Contents = {
  sheets: Sheet[];
  /** Day numbers count from 1904, as in older workbooks from a Mac. */
  from1904: boolean;
  stringsPart: string | undefined;
  stylesPart: string | undefined;
};

const WORKBOOK = "xl/workbook.xml";

export async function readContents(archive: Archive): Promise<Contents> {
  if (!archive.has(WORKBOOK)) {
    const what = "is a zip archive, or a workbook in another format than .xlsx.";
    throw refusal(archive.file, "source_format", what, "Unpack the archive, or save the workbook as .xlsx.");
  }
  const links: { id?: string; kind: string; part: string }[] = [];
  await archive.read("xl/_rels/workbook.xml.rels", {
    open(_, { Id: id, Type: type = "", Target: target }) {
      if (target) links.push({ id, kind: posix.basename(type), part: posix.resolve("/xl", target).slice(1) });
    },
  });
  const sheets: Sheet[] = [];
  let from1904 = false;
  await archive.read(WORKBOOK, {
    open(element, attributes) {
      if (element === "workbookPr") from1904 ||= /^(1|true)$/.test(attributes.date1904 ?? "");
      if (element !== "sheet") return;
      const id = Object.entries(attributes).find(([name]) => name.endsWith(":id"))?.[1];
      const part = links.find((link) => link.id === id && link.kind === "worksheet")?.part;
      const { name = "", state = "visible" } = attributes;
      if (part) sheets.push({ name, part, hidden: state !== "visible" });
    },
  });
  const partOf = (kind: string): string | undefined => links.find((link) => link.kind === kind)?.part;
  return { sheets, from1904, stringsPart: partOf("sharedStrings"), stylesPart: partOf("styles") };
}

/** Collects the text of a string, which may come in runs, without the phonetic guides of Japanese text. */
export class StringCollector {
  #text = "";
  #inText = false;
  #inGuide = false;

  open(element: string): void {
    if (element === "rPh") this.#inGuide = true;
    this.#inText = (element === "t" || element === "v") && !this.#inGuide;
  }

  text(text: string): void {
    if (this.#inText) this.#text += text;
  }

  close(element: string): void {
    if (element === "rPh") this.#inGuide = false;
    this.#inText = false;
  }

  /** Excel writes a character that XML cannot hold as _x000D_. */
  take(): string {
    const text = this.#text;
    this.#text = "";
    return text.replace(/_x([\dA-F]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  }
}

export async function readStrings(archive: Archive, { stringsPart }: Contents): Promise<string[]> {
  const strings: string[] = [];
  if (!stringsPart) return strings;
  const collector = new StringCollector();
  await archive.read(stringsPart, {
    open: (element) => collector.open(element),
    text: (text) => collector.text(text),
    close(element) {
      collector.close(element);
      if (element === "si") strings.push(collector.take());
    },
  });
  return strings;
}

/** What each cell style, by its number, says that a number means. */
export async function readStyles(archive: Archive, { stylesPart }: Contents): Promise<NumberStyle[]> {
  if (!stylesPart) return [];
  const patterns = new Map<number, string | undefined>();
  const formatIds: number[] = [];
  let section = "";
  await archive.read(stylesPart, {
    open(element, { numFmtId = "0", formatCode }) {
      if (element === "numFmts" || element === "cellXfs") section = element;
      if (element === "numFmt" && section === "numFmts") patterns.set(Number(numFmtId), formatCode);
      if (element === "xf" && section === "cellXfs") formatIds.push(Number(numFmtId));
    },
    close(element) {
      if (element === section) section = "";
    },
  });
  const { getFormatDateInfo } = await import("numfmt");
  return formatIds.map((id) => numberStyle(id, patterns.get(id), getFormatDateInfo));
}
