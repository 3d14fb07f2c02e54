// Threads keep rows in order only through a query with no join, and DuckDB makes joins of subqueries and long IN lists.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { loadSource } from "../../../../electron/inputs/sources/load.ts";
import { cdmFiles } from "../../../support/cli.js";
import { eventsProject, observations, runProject } from "../../../support/project.js";
import { sourceFolder } from "../../../support/sources.js";

beforeEach(() => vi.stubEnv("WARREN_THREADS", "4"));
afterEach(() => vi.unstubAllEnvs());

const csvOf = (rows, rest = "") =>
  `id,note\n${Array.from({ length: rows }, (_, row) => `${row + 1},${rest}\n`).join("")}`;

async function expectIdsInOrder(project, rows) {
  expect((await runProject(project)).problem).toBe(null);
  const lines = cdmFiles(project)["observation.csv"].trimEnd().split("\n");
  expect(lines.length).toBe(rows + 1);
  expect(lines.findIndex((line, place) => place > 0 && !line.startsWith(`${place},`))).toBe(-1);
}

test("a large file with many marks for null keeps its order", async () => {
  const { named, values } = await sourceFolder({ "a.csv": csvOf(300_000, "x".repeat(90)) });
  const { sql } = await loadSource(...(await named("a.csv", { nulls: ["NULL", "NA", "-", "?", "n/a"] })), [
    "id",
  ]);
  expect(await values(`SELECT count(*) FILTER (id = _row::VARCHAR) FROM ${sql}`)).toEqual([[300_000]]);
});

test("a large table from many maps is published in order", async () => {
  const few = observations({ value_as_string: "note" }, { where: "id = '1'" });
  const maps = [observations({ observation_source_value: "id" }), ...Array(5).fill(few)];
  await expectIdsInOrder(eventsProject(csvOf(400_000), maps), 400_005);
});

test("a large table under a privacy policy is published in order", async () => {
  vi.stubEnv("WARREN_SECRET", "correct horse battery staple");
  const environment = { privacy: { secret_env: "WARREN_SECRET", shift_dates: 30 } };
  const map = observations({ person_id: { lookup: "person", key: "note" } });
  await expectIdsInOrder(eventsProject(csvOf(400_000, "a"), map, {}, { environment }), 400_000);
});
