import { expect, test } from "vitest";
import { listSourceTables } from "../../../../electron/inputs/sources/files.ts";
import { sampleSource } from "../../../../electron/inputs/sources/load.ts";
import { eventsProject, observations, runProject } from "../../../support/project.js";
import { problemOf, sourceFolder } from "../../../support/sources.js";
import { zipOf } from "../../../support/vocabulary.js";
import { STYLE, workbookOf } from "../../../support/workbook.js";

test("each kind of cell is read as the value that it holds", async () => {
  const cells = [
    [[43875, STYLE.date], "2020-02-14"],
    [[43875.5729166667, STYLE.dateTime], "2020-02-14 13:45:00"],
    [[43875.5, STYLE.date], "2020-02-14 12:00:00"],
    [[1, STYLE.date], "1900-01-01"],
    [[61, STYLE.date], "1900-03-01"],
    [[0, STYLE.date], "0"],
    [[0.75, STYLE.time], "18:00:00"],
    [[123, STYLE.padded], "000123"],
    [[120.5, STYLE.unit], "120.5"],
    [0.1 + 0.2, "0.3"],
    [123456789012, "123456789012"],
    [1234567890123450000, "1.23456789012345E+18"],
    ["a &amp; &quot;b&quot;_x000D_\nc", 'a & "b"\nc'],
    ["NULL", null],
    [{ xml: '<c t="inlineStr"><is><r><t>東</t></r><r><t>京</t></r><rPh><t>トウ</t></rPh></is></c>' }, "東京"],
    [{ xml: '<x:c t="b"><x:v>1</x:v></x:c>' }, "TRUE"],
    [{ xml: "<c><f>1+1</f><v>2</v></c>" }, "2"],
    [{ xml: '<c t="e"><f>NA()</f><v>#N/A</v></c>' }, "#N/A"],
  ];
  const { read } = await sourceFolder({
    "a.xlsx": workbookOf({ Data: [["value"], ...cells.map(([cell]) => [cell])] }),
    "mac.xlsx": workbookOf({ Data: [["day"], [[42413, STYLE.date]]] }, { date1904: true }),
  });
  expect((await read("a.xlsx")).rows.flat()).toEqual(cells.map(([, text]) => text));
  expect((await read("mac.xlsx")).rows).toEqual([["2020-02-14"]]);
});

test("a sheet is named after the workbook, and its rows keep their numbers below a title", async () => {
  const labs = [
    ["Lab report"],
    [],
    ["id", "result", "unit"],
    ["a", null, "mg"],
    [],
    ["b", 2],
    ["ID", "result", "unit"],
  ];
  const { folder, read, named } = await sourceFolder({
    "a.xlsx": workbookOf({ Notes: [["x"]], Labs: labs }),
  });
  expect(await read("a.xlsx#labs")).toMatchObject({
    header: ["id", "result", "unit"],
    rows: [
      ["a", null, "mg"],
      ["b", "2", null],
    ],
    lines: [4, 6],
  });
  expect((await sampleSource(...(await named("a.xlsx#Labs")), ["id"], 1)).rows).toBe(1);
  expect((await listSourceTables(folder)).map(({ name }) => name)).toEqual(["a.xlsx#Notes", "a.xlsx#Labs"]);
  expect((await problemOf(read("a.xlsx"))).remedy).toContain("a.xlsx#Notes, a.xlsx#Labs");
  expect((await problemOf(read("a.xlsx#Lab"))).message).toMatch(/has no sheet 'Lab'.*Labs/);
});

test("what cannot be read as a sheet is refused with its cause", async () => {
  const whole = workbookOf({ Data: [["a"], [{ xml: "<c><f>B1*2</f><v></v></c>" }]] });
  const { read } = await sourceFolder({
    "formula.xlsx": whole,
    "cut.xlsx": whole.subarray(0, 300),
    "files.zip": zipOf({ "a.csv": "a\n1\n" }),
  });
  expect((await problemOf(read("formula.xlsx"))).message).toMatch(/line 2, column a, has a formula/);
  expect((await problemOf(read("cut.xlsx"))).message).toMatch(/not a whole Excel file/);
  expect((await problemOf(read("files.zip"))).message).toMatch(/is a zip archive/);
});

test("a run reads number cells as they are, and text cells by the declared decimal mark", async () => {
  const sheet = [
    ["day", "result"],
    [[43875, STYLE.date], 1.234],
    ["15.2.2020", "1.234"],
  ];
  const map = observations({ observation_date: "day", value_as_number: "result" }, { from: "*.xlsx#Labs" });
  const files = { "source/a.xlsx": workbookOf({ Other: [["x"]], Labs: sheet }) };
  const run = await runProject(
    eventsProject("", map, files, { sources: { "a.xlsx": { decimal: "comma" } } }),
  );
  expect(run.rows("observation", "observation_date", "value_as_number")).toEqual([
    ["2020-02-14", "1.234"],
    ["2020-02-15", "1234.0"],
  ]);
});
