import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { writeFiles } from "../../../support/folders.js";
import { eventsProject, observations, rejectsOf, runProject } from "../../../support/project.js";
import { problemOf, sourceFolder } from "../../../support/sources.js";

const deleted = { column: "op", values: ["D"] };
const BY_FILE = { key: ["id"], orderBy: ["_file"], deleted };

test("deliveries are read as their current state, and only a new one is parsed", async () => {
  const { folder, context, read, values } = await sourceFolder({
    "labs_1.csv": "id,v\na,1\nb,1\nc,1\n",
    "labs_2.csv": "Title\nop;id;v\nU;b;2\nd;c;\n;;9\n",
  });
  const settings = { columns: ["v"], delta: BY_FILE };
  await read("labs_*.csv", settings);
  writeFiles(folder, { "labs_10.csv": "id,v,op\nc,10,I\nb,10,U\nz,,D\n" });
  const run = vi.spyOn(context.db, "run");
  const { loaded, malformed } = await read("labs_*.csv", settings);
  expect(run.mock.calls.filter(([sql]) => sql.includes("read_csv"))).toHaveLength(1);
  expect(
    await values(
      `SELECT _n, _file, _line, v FROM ${loaded.sql} JOIN ${loaded.lines} USING (_file, _row) ORDER BY _n`,
    ),
  ).toEqual([
    [1, "labs_1.csv", 2, "1"],
    [2, "labs_10.csv", 2, "10"],
    [3, "labs_10.csv", 3, "10"],
  ]);
  expect(loaded.delta.counts).toEqual({ superseded: 4, deleted: 1 });
  expect(malformed).toEqual([[5, "has no value in 'id', which is the delta's key", null]]);
});

test("any history of changes gives what applying them one by one gives", async () => {
  const { folder, read } = await sourceFolder({});
  const change = fc.tuple(
    fc.constantFrom("1,23", "12,3", "1,023", "A,b", "a,b"),
    fc.constantFrom("U", "U", "D"),
  );
  const histories = fc.sample(fc.array(fc.array(change, { maxLength: 6 }), { minLength: 1, maxLength: 4 }), {
    seed: 3,
    numRuns: 8,
  });
  for (const [index, deliveries] of histories.entries()) {
    const state = new Map();
    let version = 0;
    for (const [month, changes] of deliveries.entries()) {
      const lines = changes.map(([key, op]) => {
        if (op === "D") state.delete(key);
        else state.set(key, `${version + 1}`);
        return `${key},${op},${++version}\n`;
      });
      writeFiles(folder, { [`${index}/${month}.csv`]: `site,id,op,v\n${lines.join("")}` });
    }
    for (const orderBy of [["_file", "_row"], ["v"]]) {
      const { rows, loaded } = await read(`${index}/*.csv`, {
        columns: ["v"],
        delta: { key: ["site", "id"], orderBy, deleted, exactKeys: true },
      });
      expect(rows.flat().sort()).toEqual([...state.values()].sort());
      expect(loaded.rows + loaded.delta.counts.superseded + loaded.delta.counts.deleted).toBe(version);
    }
  }
});

test("times order a delta as instants, each in its file's format, and a row sent twice is one", async () => {
  const { read } = await sourceFolder(
    {
      "x.csv": "id,at,v,gone\na,2024-10-27T03:10:00+02:00,new,\nb,2024-01-20,old,\nc,2024-01-01,same,\n",
      "y.csv":
        "id,at,v,gone\na,2024-10-27T03:50:00+03:00,old,\nb,13/02/2024,new,\nc,2024-01-01,same,\nd,2024-01-01,,2024-01-01\n",
    },
    { timeZone: null },
  );
  const delta = { key: ["id"], orderBy: ["at"], deleted: { column: "gone" } };
  expect((await read("*.csv", { columns: ["v"], delta })).rows.flat()).toEqual(["new", "new", "same"]);
});

test("the first delivery may come alone, without the delete column, and short dates may have the year first", async () => {
  const { folder, read } = await sourceFolder({ "241201.csv": "id,v\na,1\n" });
  const values = async () => (await read("*.csv", { columns: ["v"], delta: BY_FILE })).rows.flat();
  expect(await values()).toEqual(["1"]);
  writeFiles(folder, { "250101.csv": "id,v,op\na,2,U\n" });
  expect(await values()).toEqual(["2"]);
});

test("007 and 7 are two keys if one delivery has both, and a rounded key is a problem row", async () => {
  const { read } = await sourceFolder({
    "0129.csv": "id,v\n007,a\n7,b\n008,c\n",
    "0220.csv": "id,v,op\n8,d,I\n1.23457E+11,e,U\n",
  });
  const { rows, malformed } = await read("*.csv", { columns: ["v"], delta: BY_FILE });
  expect(rows.flat()).toEqual(["a", "b", "c", "d"]);
  expect(malformed).toEqual([[3, expect.stringContaining("rounded to scientific notation in 'id'"), null]]);
});

test("NA marks no delete, and 1.0 is the mark 1", async () => {
  const { read } = await sourceFolder({ "1.csv": "id,gone\na,NA\nb,1.0\nc,\n" });
  for (const mark of [{ column: "gone" }, { column: "gone", values: ["1"] }])
    expect(
      (await read("*.csv", { columns: ["id"], delta: { ...BY_FILE, deleted: mark } })).rows.flat(),
    ).toEqual(["a", "c"]);
});

test("a delta is ordered by 10.0 as a number, by 20240105 as a date, and then by its lines", async () => {
  const { read } = await sourceFolder({
    "1.csv": "id,n,at,v\na,10.0,20240105,tied\na,10.0,20240105,new\na,9.0,202401040930,old\n",
  });
  for (const column of ["n", "at"])
    expect(
      (await read("*.csv", { columns: ["v"], delta: { key: ["id"], orderBy: [column, "_row"] } })).rows,
    ).toEqual([["new"]]);
});

test("a run counts the rows that a delta leaves out, and a problem names its own delivery", async () => {
  const map = observations({ value_as_number: "v" }, { from: "labs/*.csv", tolerate: 1 });
  const files = {
    "source/labs/1.csv": "id,v\na,bad\nb,1\nc,1\n",
    "source/labs/2.csv": "id,v,op\na,2,U\nb,,D\nd,worse,I\n",
  };
  const sources = { "labs/*.csv": { delta: { key: "ID", order_by: "_file", deleted } } };
  const run = await runProject(eventsProject("", map, files, { sources }));
  expect(run.rows("observation", "value_as_number")).toEqual(["1.0", "2.0"]);
  expect(run.step("events").rows).toMatchObject({
    read: 3,
    written: 2,
    rejected: 1,
    superseded: 2,
    deleted: 1,
  });
  expect(await rejectsOf(run.folder, "events")).toMatchObject([
    { file: "labs/2.csv", line: 4, value: "worse" },
  ]);

  const view = { "views/current.yaml": { id: "current", from: "labs/*.csv", pass_through: true } };
  const viewed = observations({ value_as_number: "v" }, { from: "current", tolerate: 1 });
  const behind = await runProject(eventsProject("", viewed, { ...files, ...view }, { sources }));
  expect(behind.step("events").rows).toEqual(run.step("events").rows);
});

test.each([
  [{ "1.csv": "id,v,op\na,1,\na,2,\n" }, BY_FILE, /1\.csv line 2 and 1\.csv line 3 have the same key/],
  [{ "jan.csv": "id,v,op\n", "feb.csv": "id,v,op\n" }, BY_FILE, /do not show which was delivered first/],
  [{ "31-01-2024.csv": "id,v,op\n", "01-02-2024.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "l_31-01-24.csv": "id,v,op\n", "l_01-02-24.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "120124.csv": "id,v,op\n", "010125.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "l_1224.csv": "id,v,op\n", "l_0125.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "2025-02.csv": "id,v,op\n", "20250115.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "1.csv": "id,v\na,12312023\na,01152024\n" }, { key: ["id"], orderBy: ["v"] }, /cannot order the delta/],
  [
    { "1.csv": "id,v\nb,1\na,1\n", "2.csv": "id,v\na,2\n" },
    { key: ["id"], orderBy: ["_row"] },
    /have the same key/,
  ],
  [{ "l_31-Jan-2025.csv": "id,v,op\n", "l_28-Feb-2025.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "31OKT25.csv": "id,v,op\n", "01DEZ25.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "l_1012026.csv": "id,v,op\n", "l_9122025.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [
    { "l_2025-01-05_9AM.csv": "id,v,op\n", "l_2025-01-05_1PM.csv": "id,v,op\n" },
    BY_FILE,
    /do not show which/,
  ],
  [{ "20250131_11AM.csv": "id,v,op\n", "20250131_01PM.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "31 Oktober 25.csv": "id,v,op\n", "01 Dezember 25.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "l_w52_24.csv": "id,v,op\n", "l_w01_25.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "1.csv": "id,v\nAB-1,a\n", "2.csv": "id,v,op\nab-1,,D\n" }, BY_FILE, /letter case/],
  [{ "1.csv": "id,v\n14/01/2020,a\n", "2.csv": "id,v,op\n2020-01-14,,D\n" }, BY_FILE, /different formats/],
  [
    { "1.csv": "id,v\n2020-01-14T10:00,a\n", "2.csv": "id,v,op\n2020-01-14 10:00,,D\n" },
    BY_FILE,
    /different formats/,
  ],
  [
    { "1.csv": "id,v\n2020-01-14 00:00:00,a\n", "2.csv": "id,v,op\n20200114,,D\n" },
    BY_FILE,
    /different formats/,
  ],
  [
    { "1.csv": "id,v\n03/04/2020,a\n13/05/2020,a\n", "2.csv": "id,v,op\n03/04/2020,b,U\n04/13/2020,b,U\n" },
    BY_FILE,
    /different formats/,
  ],
  [{ "2024_28.01.csv": "id,v,op\n", "2024_04.02.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "q4_24.csv": "id,v,op\n", "q1_25.csv": "id,v,op\n" }, BY_FILE, /do not show which/],
  [{ "1.csv": "id,v\n007,a\n", "2.csv": "id,v,op\n7,,D\n" }, BY_FILE, /'007' in 1\.csv and '7' in 2\.csv/],
  [{ "1.csv": "id,v\n7,a\n", "2.csv": "id,v,op\n7.0,b,U\n" }, BY_FILE, /'7' in 1\.csv and '7\.0' in 2\.csv/],
  [{ "1.csv": "id,v,op\n", "2.csv": "id,v,operation\n" }, BY_FILE, /2\.csv has no column 'op'/],
  [{ "1.csv": "id,v,cdc_op\n" }, BY_FILE, /1\.csv has no column 'op'/],
  [{ "1.csv": "id,v,action\n", "2.csv": "id,v,action\n" }, BY_FILE, /2\.csv has no column 'op'/],
  [{ "1.csv": "id,v\na,2\na,ten\n" }, { key: ["id"], orderBy: ["v"] }, /line 3, .* cannot order the delta/],
])("%j is refused", async (files, delta, message) => {
  const { read } = await sourceFolder(files);
  expect((await problemOf(read("*.csv", { columns: ["v"], delta }))).message).toMatch(message);
});

test("where any filled mark deletes, a flag that says no is a problem row", async () => {
  const { read, values } = await sourceFolder({
    "labs.csv":
      "id,gone\na,\nb,0\nc,2020-01-01\nd,N\ne,9999-12-31\nf,NaT\ng,12/31/9999\nh,99991231\ni,31-DEC-4712 00:00\n",
  });
  const delta = { ...BY_FILE, deleted: { column: "gone" } };
  const { loaded } = await read("labs.csv", { columns: ["id"], delta });
  expect(await values(`SELECT id FROM ${loaded.sql}`)).toEqual([["a"]]);
  expect(await values(`SELECT _line FROM ${loaded.malformed.sql}`)).toEqual([
    [3],
    [5],
    [6],
    [7],
    [8],
    [9],
    [10],
  ]);
});

test.each([
  ["D", "U", "Delete"],
  ["1", "0", "TRUE"],
])("where %s deletes, another spelling of it is a problem row", async (listed, kept, respelled) => {
  const { read, values } = await sourceFolder({
    "labs.csv": `id,op\na,${kept}\nb,${listed}\nc,${respelled}\n`,
  });
  const delta = { ...BY_FILE, deleted: { column: "op", values: [listed] } };
  const { loaded } = await read("labs.csv", { columns: ["id"], delta });
  expect(await values(`SELECT id FROM ${loaded.sql}`)).toEqual([["a"]]);
  expect(await values(`SELECT _line FROM ${loaded.malformed.sql}`)).toEqual([[4]]);
});

test("a delta is ordered by instants in the hour that its time zone repeats", async () => {
  const files = { "1.csv": "id,at,v\na,2024-11-03T06:10:00Z,new\na,2024-11-03T05:40:00Z,old\n" };
  const { read } = await sourceFolder(files, { timeZone: "America/New_York" });
  const delta = { key: ["id"], orderBy: ["at"] };
  expect((await read("*.csv", { columns: ["v"], delta })).rows).toEqual([["new"]]);
});

test.each([
  ["01_full_2025.csv", "02_delta_2025.csv"],
  ["9-Jan-2025.csv", "10-Jan-2025.csv"],
  ["2025-01-30_seq01.csv", "2025-01-31_seq02.csv"],
  ["2025-01-30_Thu_0600.csv", "2025-01-31_Fri_0600.csv"],
  ["2025_01_Jan.csv", "2025_02_Feb.csv"],
  ["2025_w09_01.csv", "2025_w10_01.csv"],
])("%s is delivered before %s, with dates for keys", async (first, second) => {
  const { read } = await sourceFolder({
    [first]: "id,v\n1/2/2020,old\n13/12/2020,kept\n",
    [second]: "id,v,op\n1/2/2020,new,U\n",
  });
  const { rows } = await read("*.csv", { columns: ["v"], delta: BY_FILE });
  expect(rows.flat().sort()).toEqual(["kept", "new"]);
});

test("a listed null is no delete, even in quotes, and a key's offset may change with the season", async () => {
  const { read } = await sourceFolder({
    "1.csv": 'id,gone\n"2020-01-01T10:00:00Z","9999-12-31"\n',
    "2.csv": 'id,gone\n"2020-07-01T10:00:00.123+01:00","9999-12-31"\n',
  });
  const delta = { ...BY_FILE, deleted: { column: "gone" } };
  expect((await read("*.csv", { columns: ["id"], nulls: ["9999-12-31"], delta })).rows).toHaveLength(2);
});
