import os from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { Database } from "../../../electron/platform/database.ts";
import { tempFolder } from "../../support/folders.js";

/** One list cannot be kept on disk, so this needs 40 MB of memory at once. */
const LARGE = "SELECT len(list(range)) AS items FROM range(5000000)";

async function open() {
  const db = await Database.open({ folders: [], spillFolder: tempFolder(), threads: 1, memoryMiB: 16 });
  onTestFinished(() => db.close());
  return db;
}

test("a low memory limit is raised for the queries that cannot do with it", async () => {
  const db = await open();
  const limit = async () => (await db.one("SELECT current_setting('memory_limit') AS size")).size;
  expect(await limit()).toBe("16.0 MiB");
  expect(await Promise.all([db.one(LARGE), db.one(LARGE)])).toEqual([{ items: 5e6 }, { items: 5e6 }]);
  expect(await limit()).toMatch(/^(64|128|256|512)\.0 MiB$/);
  await expect(db.run("SET enable_external_access = true")).rejects.toThrow();
});

test("the usual limit is raised for a large table, as far as a quarter of the machine's memory, and a low one is not", async () => {
  const [low, usual] = [
    await open(),
    await Database.open({ folders: [], spillFolder: tempFolder(), threads: 1 }),
  ];
  onTestFinished(() => usual.close());
  const gibAfter = async (db, rows) => {
    await db.makeRoomFor(rows);
    return (
      (await db.one("SELECT parse_formatted_bytes(current_setting('memory_limit'))::BIGINT AS size")).size /
      2 ** 30
    );
  };
  const machine = Math.min(process.constrainedMemory() || Infinity, os.totalmem()) / 2 ** 30;
  const before = await gibAfter(usual, 1e6);
  expect(before).toBeCloseTo(Math.min(2, machine / 2), 0);
  expect(await gibAfter(usual, 1e12)).toBeCloseTo(Math.max(before, machine / 4), 0);
  expect(await gibAfter(low, 1e12)).toBe(1 / 64);
});

test("WARREN_MEMORY is never raised", async () => {
  vi.stubEnv("WARREN_MEMORY", "16MiB");
  onTestFinished(() => vi.unstubAllEnvs());
  await expect((await open()).one(LARGE)).rejects.toThrow("Out of Memory");
});

test("a job runs on one thread only if the other jobs can fill the cores for about as long", async () => {
  vi.stubEnv("WARREN_THREADS", "2");
  const db = await Database.open({ folders: [], spillFolder: tempFolder() });
  onTestFinished(() => {
    vi.unstubAllEnvs();
    return db.close();
  });
  const threadsFor = (rows) =>
    db.job(rows, async () => (await db.one("SELECT current_setting('threads') AS threads")).threads);
  const beside = (other, rows) => db.job(other, () => threadsFor(rows));
  expect([await threadsFor(10), await beside(10, 10)]).toEqual([2, 1]);
  expect([await beside(10, 900_000), await beside(900_000, 900_000)]).toEqual([2, 1]);
  expect(await beside(Infinity, 5_000_000)).toBe(2);
});
