import { afterEach, expect, test, vi } from "vitest";
import { MapRows } from "../../../../electron/engine/executor/map-rows.ts";
import { withEngine } from "../../../../electron/orchestrator/with-engine.ts";
import { Database } from "../../../../electron/platform/database.ts";
import { partsOf } from "../../../../electron/state/store/output.ts";
import { eventsProject, inSnapshot, observations, rejectsOf, runProject } from "../../../support/project.js";
import { sourceFolder } from "../../../support/sources.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const IDS = Array.from({ length: 9000 }, (_, position) => position + 1);
const csvOf = (ids) => `id,n\n${ids.map((id) => `${id},${id === 8000 ? "x" : id % 100}\n`).join("")}`;

test("a large map is cut into a range for each thread, and its rows are numbered in source order", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "100");
  vi.stubEnv("WARREN_THREADS", "3");
  const inRanges = vi.spyOn(Database.prototype, "insertInOrder");
  const map = observations(
    { observation_source_value: "id", value_as_number: "n", value_as_string: "band.name" },
    {
      from: "events*.csv",
      with: {
        band: { from: "bands.csv", on: { one: "'1'" }, where: "n::int >= band.low::int", keep: "last" },
      },
      where: "id::int % 7 <> 0",
      stable_id: "id",
      tolerate: 1,
    },
  );
  const files = {
    "source/events2.csv": csvOf(IDS.slice(4000)),
    "source/bands.csv": "one,low,name\n1,10,low\n1,50,high\n",
  };
  const project = eventsProject(csvOf(IDS.slice(0, 4000)), map, files);
  const { rows } = await runProject(project);

  expect(inRanges.mock.lastCall[1]).toHaveLength(3);
  const kept = IDS.filter((id) => id % 7 !== 0 && id !== 8000);
  expect(rows("observation", "observation_source_value")).toEqual(kept.map(String));
  expect(rows("observation", "observation_id")).toEqual(kept.map((_, place) => String(place + 1)));
  expect(rows("observation", "value_as_string").map((name) => name || "none")).toEqual(
    kept.map((id) => (id % 100 >= 50 ? "high" : id % 100 >= 10 ? "low" : "none")),
  );
  expect(await rejectsOf(project, "events")).toMatchObject([{ file: "events2.csv", line: 4001, value: "x" }]);
});

test("a map that looks across its rows is not cut into ranges", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "100");
  vi.stubEnv("WARREN_THREADS", "3");
  const maps = [
    observations({ observation_source_value: "id" }, { unique: { key: "n", keep: "last" } }),
    observations({ observation_source_value: "count(*) over ()" }, { where: "n = '1'" }),
  ];
  const { rows } = await runProject(eventsProject(csvOf(IDS), maps));
  expect(rows("observation", "observation_source_value")).toEqual(
    [8000, ...IDS.slice(-100), ...Array(90).fill(90)].map(String),
  );
});

test.each([
  ["one range", [[3, 1, 2]]],
  ["several", [[2, 3], [1]]],
])("rows that came out of order in %s are sorted", async (_, ranges) => {
  const { context, values } = await sourceFolder({});
  await using rows = new MapRows(context.db);
  await rows.loadRanges(
    ranges.map((keys) => `SELECT unnest([${keys}]) AS _k, 1 AS _n, '' AS _file, 1 AS _row, NULL AS _problem`),
  );
  expect(await values(`SELECT _k FROM ${rows.table} ORDER BY rowid`)).toEqual([[1], [2], [3]]);
});

test("threads that store the rows of many files keep each row's file name", async () => {
  vi.stubEnv("WARREN_THREADS", "4");
  // A small file at the end of a row group is the one whose name DuckDB's writer of enums loses.
  const sizes = [122_860, 20, 122_860, 20, 122_860, 20, 122_860, 20];
  const files = sizes.map((rows, place) => [`source/part${place}.csv`, `id,n\n${"1,2\n".repeat(rows)}`]);
  const project = eventsProject(
    "id\n",
    observations({ value_as_number: "n" }, { from: "part*.csv" }),
    Object.fromEntries(files),
  );
  await runProject(project);
  const counts = await inSnapshot(project, (snapshot) =>
    withEngine(snapshot, ({ store, context }) => {
      const rows = store.rowsOf("observation", partsOf(snapshot.manifest.outputs, "observation"));
      return context.db.all(`SELECT _file, count(*) AS rows FROM ${rows} GROUP BY ALL ORDER BY ALL`);
    }),
  );
  expect(counts).toEqual(sizes.map((rows, place) => ({ _file: `part${place}.csv`, rows })));
});
