import { zipOf } from "./vocabulary.js";

/** The numbers of the cell styles that `workbookOf` defines. */
export const STYLE = { date: 1, dateTime: 2, time: 3, padded: 4, unit: 5 };

const STYLES = `<styleSheet><numFmts>
  <numFmt numFmtId="164" formatCode="dd\\.mm\\.yyyy\\ hh:mm"/><numFmt numFmtId="165" formatCode="000000"/>
  <numFmt numFmtId="166" formatCode="0.0 &quot;mmHg&quot;"/></numFmts>
  <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
  <cellXfs>${[0, 14, 164, 20, 165, 166].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`;

/**
 * An .xlsx file of `sheets`, each a list of rows. A cell is text, a number, [number, style], null for none,
 * or { xml } for its own markup.
 */
export function workbookOf(sheets, { date1904 = false } = {}) {
  const strings = [];
  const cell = (value, reference) => {
    if (value === null) return "";
    if (value.xml) return value.xml;
    if (typeof value === "string") return `<c r="${reference}" t="s"><v>${strings.push(value) - 1}</v></c>`;
    const [number, style = 0] = [value].flat();
    return `<c r="${reference}" s="${style}"><v>${number}</v></c>`;
  };
  const row = (cells, index) =>
    `<row r="${index + 1}">${cells.map((value, place) => cell(value, `${String.fromCharCode(65 + place)}${index + 1}`)).join("")}</row>`;
  const names = Object.keys(sheets);
  const link = (id, type, target) => `<Relationship Id="${id}" Type="x/${type}" Target="${target}"/>`;
  return zipOf({
    "xl/workbook.xml": `<workbook><workbookPr date1904="${date1904}"/><sheets>
      ${names.map((name, index) => `<sheet name="${name}" r:id="s${index}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>
      ${names.map((_, index) => link(`s${index}`, "worksheet", `worksheets/${index}.xml`)).join("")}
      ${link("a", "sharedStrings", "/xl/strings.xml")}${link("b", "styles", "styles.xml")}</Relationships>`,
    ...Object.fromEntries(
      names.map((name, index) => [
        `xl/worksheets/${index}.xml`,
        `<worksheet><sheetData>${sheets[name].map(row).join("")}</sheetData></worksheet>`,
      ]),
    ),
    "xl/strings.xml": `<sst>${strings.map((text) => `<si><t>${text}</t></si>`).join("")}</sst>`,
    "xl/styles.xml": STYLES,
  });
}
