import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { problemOf, readText } from "../../../support/sources.js";
import { allTogether, layouts, resave } from "../../../support/untidy.js";

const CLEAN =
  'id,born,note\n007,1980-03-15,"Smith, J; ""Jo"" | x"\n7,,é\n,1975-11-30,\np3,2001-07-04,5" nail\n';
const ROWS = [
  ["007", "1980-03-15", 'Smith, J; "Jo" | x'],
  ["7", null, "é"],
  [null, "1975-11-30", null],
  ["p3", "2001-07-04", '5" nail'],
];

describe("untidy files", () => {
  const together = allTogether.filter((way) => way in layouts);
  test.each([[[]], ...Object.keys(layouts).map((way) => [[way]]), [together]])(
    "a file saved with %j has the rows of the clean one",
    async (ways) => {
      const file = resave(CLEAN, ways);
      const { rows, malformed } = await readText(file, { columns: ["id", "born", "note"] });
      expect({ rows, malformed }).toEqual({ rows: ROWS, malformed: [] });
      expect((await readText(file)).header).toEqual(expect.arrayContaining(["id", "born", "note"]));
    },
  );

  test.each([
    [
      "padding around values",
      'a,b\n x ,"  y"\n\tx\u00a0,\u00a0y\t\n',
      [
        ["x", "y"],
        ["x", "y"],
      ],
    ],
    ["padding outside quotes", 'a,b\n1,  "y"\n', [["1", "y"]]],
    ["line breaks in quotes", 'a,b\r\n1,"x\r\ny, z\r\n"\r\n', [["1", "x\ny, z"]]],
    [
      "rows that end in a separator",
      "a,b\n1,2,\n3,,\n",
      [
        ["1", "2"],
        ["3", null],
      ],
    ],
    ["a header that ends in a separator", "a,b,\n1,2\n", [["1", "2"]]],
    ["a ruled table", "| a | b |\n|---|---|\n| 1 | 2 |\n", [["1", "2"]]],
    [
      "unquoted decimal commas",
      "a;b\n1,5;2,5\n3,5;4\n",
      [
        ["1,5", "2,5"],
        ["3,5", "4"],
      ],
    ],
    ["a title as wide as the header", "Made by,Ward 3\na,b\nx,y\n", [["x", "y"]]],
    ["a title with an open quote", '"Report\na,b\n"x",y\n', [["x", "y"]]],
    ["only a header", "a,b", []],
    ["nothing", "\ufeff\n\n", []],
  ])("a file with %s is understood", async (_, text, expected) => {
    const { rows, malformed } = await readText(text, { columns: ["a", "b"] });
    expect({ rows, malformed }).toEqual({ rows: expected, malformed: [] });
  });

  test("a file of one column keeps its decimal commas, and skips its empty lines", async () => {
    expect((await readText("dose\n1,5\n\n2,5\n3,5\n")).rows).toEqual([["1,5"], ["2,5"], ["3,5"]]);
    expect((await readText("id\nx\ny,z\nw\n")).malformed).toHaveLength(1);
  });

  test("a row that is empty only in the columns read is still a row", async () => {
    expect((await readText("a,b,c\n,,x\n,,\n1,2,3\n", { columns: ["b"] })).rows).toEqual([[null], ["2"]]);
  });

  test("each row knows the physical line where it starts", async () => {
    expect((await readText("a,b\n1,2\n3,4\n\n")).lines).toEqual([2, 3]);
    expect((await readText("a,b\n1,2\n\n3,4\n")).lines).toEqual([2, 4]);
    expect((await readText('Title\n\na,b\n1,"x\ny"\n,\n5\n3,4')).lines).toEqual([4, 8]);
  });

  test("settings name the header's line and the delimiter", async () => {
    const { header, rows } = await readText("x:y\n1:2\n3:4\n", { headerLine: 2, delimiter: ":" });
    expect({ header, rows }).toEqual({ header: ["1", "2"], rows: [["3", "4"]] });
    expect((await problemOf(readText("a\n", { delimiter: "ab" }))).remedy).toContain("delimiter");
    expect((await problemOf(readText("a\n", { headerLine: 5 }))).remedy).toContain("header_line");
  });
});

describe("headings", () => {
  test("repeated, missing and built-in names are numbered", async () => {
    const { header, rows } = await readText("Code,code,,_row,file_row_number,shift\n1,2,3,4,5,6\n");
    expect(header).toEqual(["code_1", "code_2", "column_3", "_row_1", "file_row_number", "shift"]);
    expect(rows).toEqual([["1", "2", "3", "4", "5", "6"]]);
  });

  test("using a name that two columns have is refused", async () => {
    const problem = await problemOf(readText("code,CODE\n1,2\n", { columns: ["code"] }));
    expect(problem.message).toBe("a.csv has more than one column named 'code'.");
  });

  test("a heading that looks like SQL stays a name", async () => {
    expect((await readText(`"x"" FROM t; --",it's\n1,2\n`)).rows).toEqual([["1", "2"]]);
  });
});

describe("malformed records", () => {
  test.each([
    ["a stray separator", "4,5,6,7", "has 4 fields where 3 are expected"],
    ["a stray separator before an empty last field", "4,5,6,", "has 4 fields where 3 are expected"],
    ["a missing separator", "4,5", "has 2 fields where 3 are expected"],
    ["an unclosed quote", '4,"5,6', "has a quote that is not closed where its value ends"],
    ["text after a closing quote", '4,5,"6"x', "has a quote that is not closed where its value ends"],
  ])("%s is set aside, even in a column that is not read", async (_, record, reason) => {
    const { rows, malformed } = await readText(`a,b,c\n1,2,3\n${record}\n7,8,9\n10,"11",12\n`, {
      columns: ["a"],
    });
    expect(rows).toEqual([["1"], ["7"], ["10"]]);
    expect(malformed).toEqual([[3, reason, record]]);
  });

  test("two stray quotes in different columns do not swallow the rows between them", async () => {
    const { rows, malformed } = await readText('a,b,c\n1,"x,3\n4,y,6\n7,z,9"\n', { columns: ["a"] });
    expect(rows).toEqual([["4"], ["7"]]);
    expect(malformed.map(([line]) => line)).toEqual([2]);
  });

  test("a comma in every row is not taken for a separator that ends each line", async () => {
    expect((await readText("id,dose,note\nx,1,5,\ny,2,5,\n")).malformed).toHaveLength(2);
    expect((await readText("id,name,note\nx,Lee, Jo,\ny,Roe, Al,\n")).malformed).toHaveLength(2);
  });

  test("rows above a second header are not taken for titles", async () => {
    const problem = await problemOf(readText("a,b,x\n1,2,3\n4,5,6\na,b,c\n7,8,9\n", { columns: ["a", "c"] }));
    expect(problem.message).toContain("rows of data above");
  });

  test("the only row of a file can be malformed", async () => {
    expect(await readText("a,b\n1,2,3\n")).toMatchObject({
      header: ["a", "b"],
      rows: [],
      loaded: { malformed: { count: 1 } },
    });
  });
});

describe("quoted values of several lines", () => {
  test.each([
    ['a,b,c\n1,2,"big\n4,5,6"\n', 2],
    ['a, b, c\n1, "x, 3\n4, y", 6\n', 2],
    [`a|b|c\n1|"x|3\n${"4|y|6\n".repeat(9)}4| y|6\n4|y|y|6\n7|z"|9\n`, 13],
    ['a\n"1\n2\n3"\n', 3],
  ])("%j is refused until a setting says what its quotes are", async (text, lines) => {
    const columns = ["a"];
    const problem = await problemOf(readText(text, { columns }));
    expect(problem).toMatchObject({
      line: 2,
      remedy: expect.stringMatching(/quotes: trust.*quotes: ignore/),
    });
    expect((await readText(text, { columns, quotes: "trust" })).rows).toHaveLength(1);
    const { rows, malformed } = await readText(text, { columns, quotes: "ignore" });
    expect(rows.length + malformed.length).toBe(lines);
  });

  test("ignored quotes stay in the text", async () => {
    expect((await readText('a,b\n"x,""\n', { quotes: "ignore" })).rows).toEqual([['"x', '""']]);
  });

  test("an address whose commas happen to match the width is one value", async () => {
    const { rows } = await readText('id,address,sex\n1,"12 Main St, Apt 4\nSalem, MA",F\n');
    expect(rows).toEqual([["1", "12 Main St, Apt 4\nSalem, MA", "F"]]);
  });
});

describe("marks for an empty value", () => {
  test.each([
    ["a,b,c,d\nNULL,\\N,\0,NA\n", {}, [null, null, null, "NA"]],
    ['a,b,c,d\nNULL,"NULL",null,.\n', {}, [null, "NULL", "null", "."]],
    ['a,b,c\n1, NULL ," NULL "\n', {}, ["1", null, "NULL"]],
    ['a,b,c\nNULL,n/a,"n/a"\n', { nulls: ["n/a"] }, ["NULL", null, "n/a"]],
    ["a,b,c,d\nNULL\u00a0,\u00a0 \\N,NULL\0\0,à\n", {}, [null, null, null, "à"]],
    ['a,b,c\n"999"," 9999 ","1999"\n', { nulls: ["999"] }, [null, "9999", "1999"]],
    ['a,b,c\n"999"," 999 ","-"\n', { nulls: ["999", "-"] }, [null, null, "-"]],
    ["a,b\nNULL,-\n", { nulls: ["-"] }, ["NULL", null]],
    ["a,b,c,d\n999,99,9999,12 \n", { nulls: ["n/a", "999"] }, [null, "99", "9999", "12"]],
  ])("%j with %j", async (text, settings, row) => {
    expect((await readText(text, settings)).rows).toEqual([row]);
  });

  test("a value loses the NUL bytes that pad it", async () => {
    expect((await readText("a,b\n1,E11\0\0\n2,\0\0\n")).rows).toEqual([
      ["1", "E11"],
      ["2", null],
    ]);
  });

  test("a header that is repeated, as where files were joined, is no row", async () => {
    for (const header of ["Id,V", '"Id","V"', "\ufeffId,V"]) {
      const { rows } = await readText(`Id,V\n1,v\n${header}\n2,b\n`);
      expect(rows.flat()).toEqual(["1", "v", "2", "b"]);
    }
  });

  test("a last field of NULL does not hide a stray separator", async () => {
    expect((await readText("a,b\n1,2\n3,4,NULL\n5,6\n")).malformed).toHaveLength(1);
  });
});

describe("what database consoles print", () => {
  test.each([
    "id,day\n--,---\n1,2\n3,4\n\n(2 rows affected)\n",
    "id,day\n--,---\n1,2\n3,4\nWarning: Null value is eliminated by an aggregate or other SET operation.\n",
    "id,no\n--,--\n1,2\n3,4\n(2 row(s) affected)\n\nCompletion time: 2024-01-02T10:00:00.1+01:00\n",
    "SQL> select id, day from t;\n\nID ,DAY\n---,---\n  1,  2\n\nID ,DAY\n---,---\n  3,  4\n\n2 rows selected.\n\nSQL> spool off\n",
    " id | day\n----+-----\n 1 | 2\n 3 | 4\n(2 rows)\n",
  ])("%j has its two rows and nothing else", async (text) => {
    const { rows, malformed } = await readText(text);
    expect({ rows: rows.flat(), malformed }).toEqual({ rows: ["1", "2", "3", "4"], malformed: [] });
  });

  test("a footer is no row of a single column, and a row of dashes is a row", async () => {
    expect((await readText("id\n1\n(1 rows affected)\n")).rows).toEqual([["1"]]);
    expect((await readText("a,b\n-,-\n")).rows).toEqual([["-", "-"]]);
  });
});

describe("encodings", () => {
  const western = Buffer.from("a,b\n1,Ren\xe9e \x80\n", "latin1");

  test.each([
    ["Windows-1252", western],
    [
      "a bad byte far down a column not read",
      Buffer.concat([Buffer.from(`a,b\n${"1,x\n".repeat(99_999)}`), western]),
    ],
    ["UTF-16", Buffer.from("\ufeffa,b\n1,2\n", "utf16le")],
    ["UTF-16 with no mark", Buffer.from("a,b\n1,2\n", "utf16le")],
  ])("%s is refused as an encoding", async (_, bytes) => {
    const problem = await problemOf(readText(bytes, { columns: ["a"] }));
    expect(problem.message).toMatch(/^a\.csv is not UTF-8.*encoding/);
    expect(problem.remedy).toContain("`encoding`");
  });

  test("a declared encoding is read", async () => {
    expect((await readText(western, { encoding: "windows-1252" })).rows).toEqual([["1", "Renée €"]]);
    const wide = gzipSync(Buffer.from("\ufeffa\tb\r\n1\t🐇\r\n", "utf16le"));
    expect((await readText(wide, { encoding: "utf-16le" })).rows).toEqual([["1", "🐇"]]);
    expect((await problemOf(readText(western, { encoding: "klingon" }))).message).toContain("'klingon'");
  });
});

describe("limits", () => {
  const long = "x".repeat(5 * 2 ** 20);

  test.each([
    ["an overlong header", () => long, /line 1 is longer than the limit/],
    ["an overlong row", () => `a,b\n${"1,2\n".repeat(200)}3,${long}\n`, /line 202 is longer than the limit/],
    [
      "too many columns",
      () => Array.from({ length: 6000 }, (_, n) => `c${n}`).join(),
      /more columns than the limit/,
    ],
    ["a cut gzip file", () => gzipSync("a,b\n1,2\n").subarray(0, 15), /not a whole gzip file/],
    ["a cut Parquet file", () => "PAR1\x15\x00\x15", /not a whole Parquet file/],
    ["a SQLite file", () => "SQLite format 3\0\x10\0", /is a SQLite database/],
    ["a JSON file", () => '[\n  {"a": 1, "b": 2}\n]', /is JSON/],
    ["JSON lines", () => '{"a": 1}\n{"a": 2}\n', /is JSON/],
    ["a report of fixed widths", () => "a    b\n---- ----\n1    2\n", /fixed width/],
    [
      "an unfinished merge",
      () => "a\n1\n<<<<<<< HEAD\n2\n=======\n3\n>>>>>>> main\n",
      /line 3 is a git conflict/,
    ],
    ["a cut workbook", () => "PK\x03\x04\x14\x00", /not a whole Excel file/],
    [
      "a gzip bomb",
      () =>
        Buffer.concat([
          gzipSync("a,b\n"),
          ...Array(300).fill(gzipSync(`1,${"x".repeat(1021)}\n`.repeat(1024), { level: 9 })),
        ]),
      /unpacks to more than the limit/,
    ],
  ])("%s is refused", async (_, contents, message) => {
    expect((await problemOf(readText(contents(), { columns: ["a"] }))).message).toMatch(message);
  });

  test("a line of 3 MiB is read", async () => {
    const { rows } = await readText(`a,b\n1,${long.slice(0, 3 * 2 ** 20)}\n`);
    expect(rows[0][1]).toHaveLength(3 * 2 ** 20);
  });
});
