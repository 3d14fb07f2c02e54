import { appendFileSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { findSourceFiles, listSourceFolder } from "../../../../electron/inputs/sources/files.ts";
import { loadSource, sampleSource } from "../../../../electron/inputs/sources/load.ts";
import { profileSource } from "../../../../electron/inputs/sources/profile.ts";
import { literal } from "../../../../electron/platform/sql.ts";
import { tempFolder, writeFiles } from "../../../support/folders.js";
import { problemOf, sourceFolder } from "../../../support/sources.js";

const names = (files) => files.map((file) => file.name);

test("names and globs match without regard to case, and never outside the folder", async () => {
  const inside = [
    "Labs_2.CSV",
    "labs_1.csv",
    "~$labs_1.csv",
    ".labs.csv",
    "a[1].csv",
    "old/labs_0.csv.gz",
    "notes.pdf",
  ];
  const parent = tempFolder(
    Object.fromEntries([["secret.csv", ""], ...inside.map((name) => [`in/${name}`, ""])]),
  );
  const find = async (...patterns) => names(await findSourceFiles(join(parent, "in"), { patterns }));

  expect(await find("*labs*.csv", "LABS_1.csv")).toEqual(["Labs_2.CSV", "labs_1.csv"]);
  expect(await find("**/labs_[01].*")).toEqual(["labs_1.csv", "old/labs_0.csv.gz"]);
  expect(await find("./a[1].csv")).toEqual(["a[1].csv"]);
  expect(await find("../secret.csv", "../*.csv", join(parent, "secret.csv"), "old", "none.csv")).toEqual([]);
  expect(names(await listSourceFolder(join(parent, "in")))).toEqual([
    "Labs_2.CSV",
    "a[1].csv",
    "labs_1.csv",
    "old/labs_0.csv.gz",
  ]);
});

test.skipIf(process.platform === "win32")(
  "a link is followed within the folder, and refused beyond it",
  async () => {
    const parent = tempFolder({ "secret.csv": "", "in/a.csv": "" });
    symlinkSync("in", join(parent, "source"));
    symlinkSync("a.csv", join(parent, "in/b.csv"));
    symlinkSync("../secret.csv", join(parent, "in/c.csv"));
    const find = (pattern) => findSourceFiles(join(parent, "source"), { patterns: [pattern] });

    expect(names(await find("b.csv"))).toEqual(["b.csv"]);
    expect((await problemOf(find("*.csv"))).message).toBe(
      "c.csv is a link that leads outside the source folder.",
    );
    expect(names(await listSourceFolder(join(parent, "source")))).toEqual(["a.csv", "b.csv"]);
  },
);

test("the files of a glob each have their own dialect, and are numbered in order", async () => {
  const { read, values } = await sourceFolder({
    "x=[1]/1.csv": "a,b\n1,2\n3,4\n",
    "x=[1]/2.csv": "",
    "x=[1]/3.csv.gz": gzipSync("Title\nB;c;A\n6;x;5\n7\n"),
  });
  const { loaded } = await read("**", { columns: ["a", "b"] });
  expect(await values(`FROM ${loaded.sql} ORDER BY _n`)).toEqual([
    [1, "x=[1]/1.csv", 1, "1", "2"],
    [2, "x=[1]/1.csv", 2, "3", "4"],
    [3, "x=[1]/3.csv.gz", 1, "5", "6"],
  ]);
  expect(await values(`SELECT _file, _line FROM ${loaded.malformed.sql}`)).toEqual([["x=[1]/3.csv.gz", 4]]);
  expect((await problemOf(read("**", { columns: ["c"] }))).message).toMatch(
    /^x=\[1]\/1\.csv has no column 'c'/,
  );
});

test("a Parquet file is read as text", async () => {
  const { folder, context, read } = await sourceFolder({});
  await context.db.run(`COPY (SELECT 7 AS Id, ' x ' AS file_row_number, '' AS none, 1.5::DOUBLE AS dose,
    DATE '2020-02-14' AS day, TIMESTAMPTZ '2020-02-14 10:00:00+02' AS seen) TO ${literal(join(folder, "a.parquet"))}`);
  expect(await read("a.parquet")).toMatchObject({
    header: ["id", "file_row_number", "none", "dose", "day", "seen"],
    rows: [["7", "x", null, "1.5", "2020-02-14", "2020-02-14 08:00:00+00"]],
  });
});

test("typed Parquet numbers stay what they are, whatever decimal mark is declared", async () => {
  const { folder, context, read } = await sourceFolder({});
  await context.db.run(`COPY (SELECT 70::DOUBLE AS key, 1.5::DECIMAL(9, 3) AS dose, 100::DECIMAL(9, 0) AS n,
    1e20::DOUBLE AS big, 'NULL' AS note) TO ${literal(join(folder, "a.parquet"))}`);
  const { rows, loaded } = await read("a.parquet", { decimal: "comma" });
  expect(rows).toEqual([["70", "1.5", "100", "1e+20", "NULL"]]);
  expect(loaded.fileSettings["a.parquet"].columns.dose).toEqual({ decimal: "point" });
  expect(loaded.fileSettings["a.parquet"].columns.note).toBeUndefined();
});

test("a large clean file is parsed by DuckDB alone, and keeps its order", async () => {
  const rows = Array.from({ length: 300_000 }, (_, n) => `${n + 1},"é, ${"x".repeat(50)}"\r\n`);
  const { context, named, values } = await sourceFolder({ "a.csv": `\ufeff"n",text\r\n${rows.join("")}` });
  const run = vi.spyOn(context.db, "run");
  const { sql } = await loadSource(...(await named("a.csv")), ["n"]);
  expect(run).toHaveBeenCalledTimes(1);
  expect(await values(`SELECT count(*) FROM ${sql} WHERE n::BIGINT = _n AND _n = _row`)).toEqual([[300_000]]);
});

test("a parse is kept for the same content, and serves fewer columns too", async () => {
  const { folder, context, read } = await sourceFolder({ "a.csv": "a,b,c\n1,2,3\n" });
  const first = await read("a.csv", { columns: ["a", "b"] });
  const run = vi.spyOn(context.db, "run");
  writeFiles(folder, { "a.csv": "a,b,c\n1,2,3\n" });
  expect((await read("a.csv", { columns: ["b", "a"] })).loaded.key).toBe(first.loaded.key);
  expect((await read("a.csv", { columns: ["b"] })).rows).toEqual([["2"]]);
  expect(run).not.toHaveBeenCalled();

  expect((await read("a.csv", { columns: ["c"] })).rows).toEqual([["3"]]);
  writeFiles(folder, { "a.csv": "a,b,c\n1,9,3\n" });
  const edited = await read("a.csv", { columns: ["a", "b"] });
  expect(edited.rows).toEqual([["1", "9"]]);
  expect(edited.loaded.key).not.toBe(first.loaded.key);
});

test("a file that changes while it is read is refused, and leaves nothing in the cache", async () => {
  const { folder, context, read } = await sourceFolder({ "a.csv": "a,b\n1,2\n" });
  const run = context.db.run.bind(context.db);
  vi.spyOn(context.db, "run").mockImplementationOnce((sql) => {
    appendFileSync(join(folder, "a.csv"), "3,4\n");
    return run(sql);
  });
  expect((await problemOf(read("a.csv"))).message).toBe("a.csv changed while it was being read.");
  expect(readdirSync(context.cache.folder)).toEqual([]);
  expect((await read("a.csv")).rows).toHaveLength(2);
});

test("the lines of a source come from its load, without another parse", async () => {
  const { context, read, named, values } = await sourceFolder({ "a.csv": "Title\na,b\n1,2\n\n3,4\n" });
  await read("a.csv");
  const run = vi.spyOn(context.db, "run");
  expect(
    await values(
      `SELECT _line FROM ${(await loadSource(...(await named("a.csv")), [])).lines} ORDER BY _row`,
    ),
  ).toEqual([[3], [5]]);
  expect(run).not.toHaveBeenCalled();
});

test("a sample takes the first rows across files, and reads no further", async () => {
  const spoilt = Buffer.from(`a\n${"2\n".repeat(1_000_000)}\xff`, "latin1");
  const { named, values } = await sourceFolder({ "1.csv": "a\n1\n", "2.csv": spoilt, "3.csv": "other\n" });
  const sample = await sampleSource(...(await named("*.csv")), ["a"], 3);
  expect(await values(`SELECT _n, a FROM ${sample.sql} ORDER BY _n`)).toEqual([
    [1, "1"],
    [2, "2"],
    [3, "2"],
  ]);
});

test("a profile gives each column's fill rate, distinct count and frequent values", async () => {
  const { named } = await sourceFolder({ "a.csv": "sex,age,none\nM,1,\nF,,\nF,2,\nX,,\nstray\n" });
  expect(await profileSource(...(await named("a.csv")))).toMatchObject({
    rows: 4,
    malformed: 1,
    complete: true,
    columns: [
      {
        name: "sex",
        filled: 4,
        fillRate: 1,
        distinct: 3,
        frequent: [
          { value: "F", count: 2 },
          { value: "M", count: 1 },
          { value: "X", count: 1 },
        ],
      },
      {
        name: "age",
        filled: 2,
        fillRate: 0.5,
        distinct: 2,
        frequent: [
          { value: "1", count: 1 },
          { value: "2", count: 1 },
        ],
      },
      { name: "none", filled: 0, fillRate: 0, distinct: 0, frequent: [] },
    ],
  });
  expect(await profileSource(...(await named("a.csv")), 2)).toMatchObject({ rows: 2, complete: false });
});

test("a source of 500 columns is profiled", async () => {
  const line = (cell) => `${Array.from({ length: 500 }, (_, place) => cell(place))}\n`;
  const { named } = await sourceFolder({ "a.csv": line((place) => `c${place}`) + line(String).repeat(3) });
  const { columns } = await profileSource(...(await named("a.csv")));
  expect(columns.map((column) => column.frequent)).toEqual(
    Array.from({ length: 500 }, (_, place) => [{ value: `${place}`, count: 3 }]),
  );
});
