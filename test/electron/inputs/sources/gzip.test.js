import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { problemOf, sourceFolder } from "../../../support/sources.js";

beforeEach(() => vi.stubEnv("WARREN_FILE_ROWS", "100"));
afterEach(() => vi.unstubAllEnvs());

/** Twenty megabytes, which is several pieces. */
const LINES = Array.from({ length: 20_000 }, (_, row) => `${row + 1},é${row % 7} ,${"x".repeat(1000)}`);
const textOf = (lines, end = "\n") => `\ufeffid,name,note${end}${lines.join(end)}${end}${end}`;

async function readBoth(text) {
  const { read } = await sourceFolder({ "a.csv": text, "a.csv.gz": gzipSync(text) });
  const columns = ["id", "name"];
  const [{ loaded, ...packed }, { loaded: _, ...plain }] = [
    await read("a.csv.gz", { columns }),
    await read("a.csv", { columns }),
  ];
  expect(packed).toEqual(plain);
  return { ...packed, pieces: loaded.sql.match(/rows-\d+\.parquet/g)?.length ?? 0 };
}

test("a gzip file is parsed in pieces, with the rows and lines of the plain file", async () => {
  const { rows, lines, pieces } = await readBoth(textOf(LINES, "\r\n"));
  expect(pieces).toBeGreaterThan(3);
  expect([rows.length, rows.at(-1), lines.at(-1)]).toEqual([20_000, ["20000", "é0"], 20_001]);
});

test("an untidy row in a late piece has the whole file normalized", async () => {
  const untidy = LINES.with(15_000, '15001,"two\nlines",').with(18_000, "18001,short");
  const { rows, lines, malformed, pieces } = await readBoth(textOf(untidy));
  expect([pieces, rows[15_000], lines.at(-1)]).toEqual([0, ["15001", "two\nlines"], 20_002]);
  expect(malformed.map(([line]) => line)).toEqual([18_003]);
});

test("a gzip file that is cut short is refused, though its first pieces parse", async () => {
  const { read } = await sourceFolder({ "a.csv.gz": gzipSync(textOf(LINES)).subarray(0, -2000) });
  expect((await problemOf(read("a.csv.gz"))).message).toMatch(/^a\.csv\.gz .*gzip/);
});
