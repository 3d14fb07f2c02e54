import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readerByFile, readerOf, strictFormat } from "../../../../electron/inputs/sources/format.ts";
import { inferFormats } from "../../../../electron/inputs/sources/format-inference.ts";
import { digestOf } from "../../../../electron/platform/digest.ts";
import { literal } from "../../../../electron/platform/sql.ts";
import { testQueryContext } from "../../../support/query-context.js";
import { problemOf, sourceFolder } from "../../../support/sources.js";

const relationOf = (values) => `(SELECT unnest([${values.map(literal)}]) AS v, 'labs.csv' AS _file)`;

async function apply(context, reader, values) {
  const rows = await context.db.all(`SELECT ${reader("v")} AS value FROM ${relationOf(values)}`);
  return rows.map((row) => row.value);
}

async function read(kind, values, { timeZone, ...settings } = {}) {
  const context = await testQueryContext([], { timeZone });
  const column = { key: digestOf(values), sql: relationOf(values), label: "labs.csv", name: "v" };
  const formats = await inferFormats(context, { ...column, settings: { "labs.csv": settings } }, kind);
  return apply(context, readerByFile(formats, kind), values);
}

const all = (values, value) => values.map(() => value);

describe("dates", () => {
  test("every usual format of a day is read", async () => {
    const values = [
      "2020-02-14",
      "2020/2/14",
      "14.02.2020",
      "14/2/2020",
      "14-02-2020",
      "14. 2. 2020",
      "20200214",
    ];
    values.push(
      "14-Feb-2020",
      "14FEB2020",
      "14th February 2020",
      "Feb 14, 2020",
      "Friday, February 14, 2020",
    );
    values.push("2020-02-14 23:59:59.9999999", "14FEB2020:10:00:00");
    expect(await read("date", values)).toEqual(all(values, "2020-02-14"));
  });

  test("times of day are kept, with their fractions", async () => {
    const times = {
      "2/14/2020 1:05 PM": "13:05:00",
      "2/14/2020 12:05:01 am": "00:05:01",
      "2/14/2020 12:00 p.m.": "12:00:00",
      "2020-02-14T01:02:03.25": "01:02:03.25",
      "2020-02-14 01:02:03,025": "01:02:03.025",
      "2020-02-14 9.30": "09:30:00",
      20200214010203: "01:02:03",
      "20200214T010203Z": "01:02:03",
    };
    expect(await read("datetime", Object.keys(times))).toEqual(
      Object.values(times).map((time) => `2020-02-14 ${time}`),
    );
  });

  test("instants go to the time zone, and local times stay as written", async () => {
    const values = [
      "2020-06-30T23:30:00Z",
      "2020-06-30 18:30:00-05",
      "1.7.2020 05:00 +05:30",
      "2020-07-01 02:30:00",
    ];
    const timeZone = "Europe/Helsinki";
    expect(await read("datetime", values, { timeZone })).toEqual(all(values, "2020-07-01 02:30:00"));
    expect(await read("date", values.slice(0, 1), { timeZone })).toEqual(["2020-07-01"]);
    expect(await read("datetime", values.slice(1, 2))).toEqual(["2020-06-30 23:30:00"]);
  });

  test("dates that a spreadsheet converted only up to the 12th are refused, and other mixtures are read", async () => {
    const half = [1, 2, 3, 4].flatMap((day) => [`2020-0${day}-05 00:00:00`, `2${day}/05/2020`]);
    expect((await problemOf(read("date", half, { dateOrder: "dmy" }))).message).toContain("swapped the day");
    expect((await read("date", [...half, "2020-05-13"]))[0]).toBe("2020-01-05");
    expect((await read("date", [...half, "03/05/2020"])).at(-1)).toBe("2020-05-03");
  });

  test("one value in a hundred shows which is the day, and fewer do not", async () => {
    const open = Array(99).fill("03/04/2020");
    expect((await problemOf(read("date", [...open, open[0], "13/04/2020"]))).message).toContain("a hundred");
    expect((await read("date", [...open, "13/04/2020"]))[0]).toBe("2020-04-03");
    expect((await read("date", [...open, "04/13/2020"]))[0]).toBe("2020-03-04");
    expect(await read("date", ["03.04.2020", "05/05/2020"])).toEqual(["2020-04-03", "2020-05-05"]);
  });

  test.each([[["03/04/2020", "31/02/2020"]], [["13/04/2020", "04/13/2020"]], [["13.04.2020", "03/04/2020"]]])(
    "%j is refused, naming the file, the column and the setting",
    async (values) => {
      const problem = await problemOf(read("date", values));
      expect(problem.message).toMatch(/^labs\.csv, column 'v': .*ambiguous/);
      expect(problem.remedy).toContain("date_order");
    },
  );

  test("a declared order stands, the column's over the file's", async () => {
    const settings = { dateOrder: "dmy", columns: { v: { dateOrder: "mdy" } } };
    expect(await read("date", ["03/04/2020", "13/04/2020"], settings)).toEqual(["2020-03-04", null]);
  });

  test("years of two digits are refused", async () => {
    expect((await problemOf(read("date", ["2/14/20", "14-Feb-55"]))).message).toContain("century");
  });

  test("the century setting places years of two digits", async () => {
    const values = ["14-FEB-45", "14FEB29:10:00:00", "14/02/30", "13/02/99", "14/02/1920"];
    const years = (await read("date", values, { firstYear: 1930 })).map((day) => day.slice(0, 4));
    expect(years).toEqual(["1945", "2029", "1930", "1999", "1920"]);
    // These could have their year first.
    const problem = await problemOf(read("date", ["20/01/15", "21/03/28"], { firstYear: 1930 }));
    expect(problem.remedy).toContain("date_order");
  });

  test("with no time zone, an offset changes neither the date nor the time", async () => {
    const values = ["1980-01-01T00:00:00+02:00", "1980-01-01T00:00:00Z", "1.1.1980 00:00 -05"];
    expect(await read("datetime", values, { timeZone: null })).toEqual(all(values, "1980-01-01 00:00:00"));
  });

  test("what only looks like a date is unreadable", async () => {
    const junk = [
      "epoch",
      "infinity",
      "20-01-02",
      "2020-02-30",
      "0000-00-00",
      "2020-02-14 x",
      "43875",
      "2020-02",
    ];
    junk.push("2020-02-14 25:00", "2020-02-14 10:61:00", "2020-02-14 13:00 pm", "2020-02-14 10:00 EST");
    expect(await read("date", junk)).toEqual(all(junk, null));
    expect(await read("datetime", ["2020-02-30", "2020-13-01"])).toEqual([null, null]);
  });
});

describe("numbers", () => {
  test.each([
    [
      ["139.5", "1,234", "1,234,567.5", "12,34,567", "1'234.5", ".5", "+1e3", "−2"],
      [139.5, 1234, 1234567.5, 1234567, 1234.5, 0.5, 1000, -2],
    ],
    [
      ["139,5", "1,234", "1.234", "1.234,5", "1\u00a0234,5", "1,5E-3"],
      [139.5, 1.234, 1234, 1234.5, 1234.5, 0.0015],
    ],
    [
      ["0,123", "1,234"],
      [0.123, 1.234],
    ],
    [
      ["1.015", "007"],
      [1.015, 7],
    ],
  ])("%j is read as the whole column shows", async (values, numbers) => {
    expect(await read("float", values)).toEqual(numbers);
  });

  test.each([
    [["1,234", "5"], {}],
    [["1.234", "5"], { delimiter: ";" }],
    [["1.5", "2,5"], {}],
    [[...Array(200).fill("1,200"), "1,20"], {}],
  ])("%j with %j is refused, naming the file, the column and the setting", async (values, settings) => {
    const problem = await problemOf(read("float", values, settings));
    expect(problem.message).toMatch(/^labs\.csv, column 'v': .*ambiguous/);
    expect(problem.remedy).toContain("decimal: comma");
  });

  test("a rare value that agrees with the custom does not put it in doubt", async () => {
    expect((await read("float", [...Array(200).fill("1.015"), "1.02"]))[0]).toBe(1.015);
  });

  test("a declared mark stands", async () => {
    expect(await read("float", ["1,234", "1,5"], { decimal: "point" })).toEqual([1234, null]);
    expect(await read("float", ["1.234", "1.5"], { decimal: "comma" })).toEqual([1234, null]);
  });

  test("a single slip is unreadable, and does not decide the column", async () => {
    expect(await read("float", ["2,5", ...Array(5).fill("1.5")])).toEqual([null, ...Array(5).fill(1.5)]);
  });

  test("what only looks like a number is unreadable", async () => {
    const junk = ["1_000", "nan", "inf", "0x10", "1e999", "1 2", "1,23,4", "<5", "5%", "-", ".", "true"];
    expect(await read("float", junk)).toEqual(all(junk, null));
    expect(await read("integer", junk)).toEqual(all(junk, null));
  });

  test("an integer is never rounded", async () => {
    const values = ["3.0", "3.", "1.5e1", "3.5", "3.00000000000000000000001", "1e-30", "9223372036854775808"];
    expect(await read("integer", values)).toEqual([3, 3, 15, null, null, null, null]);
  });
});

describe("several files", () => {
  async function readFiles(contents) {
    const { context, read, values } = await sourceFolder(contents);
    const { loaded } = await read("*.csv");
    const column = { key: loaded.key, sql: loaded.sql, label: "*.csv", settings: loaded.fileSettings };
    const typed = async (name, kind) =>
      readerByFile(await inferFormats(context, { ...column, name }, kind), kind)(name);
    const [day, dose] = [await typed("day", "date"), await typed("dose", "float")];
    return values(`SELECT ${day} AS a, ${dose} AS b FROM ${loaded.sql} ORDER BY _n`);
  }
  const finnish = "day;dose\n13/4/2020;1,5\n";
  const american = "day,dose\n4/13/2020,1.5\n";
  const open = "day,dose\n3/4/2020,2\n";

  test("one shows what another leaves open", async () => {
    expect(await readFiles({ "1.csv": american, "2.csv": open })).toEqual([
      ["2020-04-13", 1.5],
      ["2020-03-04", 2],
    ]);
  });

  test("when they differ, each is decided by itself", async () => {
    const differing = { "1.csv": finnish, "2.csv": american };
    expect(await readFiles(differing)).toEqual([
      ["2020-04-13", 1.5],
      ["2020-04-13", 1.5],
    ]);
    expect((await problemOf(readFiles({ ...differing, "3.csv": open }))).message).toMatch(
      /^3\.csv, column 'day'/,
    );
  });
});

test("computed text is read as ISO dates and point decimals only", async () => {
  const context = await testQueryContext();
  const plain = (kind, values) => apply(context, readerOf(strictFormat("UTC"), kind), values);
  expect(await plain("datetime", ["2020-02-14T10:00+02:00", "14.02.2020", "epoch"])).toEqual([
    "2020-02-14 08:00:00",
    null,
    null,
  ]);
  expect(await plain("float", [" 1.5", "1,5", "nan"])).toEqual([1.5, null, null]);
  expect(await plain("integer", ["3.0", "3.5"])).toEqual([3, null]);
});

test("no reader fails on any text, and each number read is the one written", async () => {
  const pieces = [
    "0",
    "1",
    "12",
    "31",
    "2020",
    "9999",
    "234",
    "-",
    "/",
    ".",
    ",",
    ":",
    " ",
    "T",
    "Z",
    "+",
    "e",
    "feb",
    "pm",
  ];
  const text = fc
    .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 12 })
    .map((parts) => parts.join(""));
  const values = fc.sample(
    fc.oneof(
      text,
      text.map((end) => `2020-02-14 ${end}`),
    ),
    { seed: 5, numRuns: 6000 },
  );
  const settings = { dateOrder: "dmy", decimal: "point", timeZone: "Asia/Kolkata" };
  for (const kind of ["date", "datetime", "integer", "float"]) {
    const found = (await read(kind, values, settings))
      .map((value, index) => [value, values[index]])
      .filter(([value]) => value !== null);
    expect(found.length).toBeGreaterThan(0);
    if (kind.startsWith("date")) continue;
    expect(
      found.filter(([value, written]) => Number(value) !== Number(written.replace(/[, ]/g, ""))),
    ).toEqual([]);
  }
});
