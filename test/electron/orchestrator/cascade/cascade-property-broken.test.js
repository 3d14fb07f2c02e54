// Puts faults into the engine, one at a time, to show that the pipelines which CI runs would find each.
import { expect, test, vi } from "vitest";
import { identifier, parquet } from "../../../../electron/platform/sql.ts";
import { CI_PIPELINES, liveRandomly } from "../../../support/random-life.js";

const injected = vi.hoisted(() => ({ fault: null }));

vi.mock("../../../../electron/state/store/consumed.ts", async (original) => {
  const real = await original();
  const isHidden = (key) =>
    injected.fault === "no follow-up to a changed index map" && key.startsWith("index:");
  return { ...real, outdatedKeys: (...args) => real.outdatedKeys(...args).filter((key) => !isHidden(key)) };
});

vi.mock("../../../../electron/engine/executor/store-rows.ts", async (original) => {
  const real = await original();
  async function identified(engine, file, ordered) {
    const stored = await real.identified(engine, file, ordered);
    if (injected.fault !== "a weak digest for stored rows") return stored;
    // The digest of 0.1.0, which tells any rows apart unless their hashes collide.
    const values = [ordered ? "file_row_number" : "0", ...file.columns.map(identifier)];
    const { sum } = await engine.context.db.one(
      `SELECT sum(hash(hash(${values}))) AS sum FROM ${parquet(engine.store.path(file.file))}`,
    );
    return { ...stored, digest: JSON.stringify([file.table, file.columns, file.constants, file.rows, sum]) };
  }
  return { ...real, identified };
});

// The zone reaches a query's key in two ways, directly and through the keys of the sources that it reads.
vi.mock("../../../../electron/inputs/sources/cache-key.ts", async (original) => {
  const real = await original();
  const cacheKey = (context, ...parts) =>
    real.cacheKey(
      injected.fault === "a cache key without the time zone" ? { ...context, timeZone: null } : context,
      ...parts,
    );
  return { ...real, cacheKey };
});

vi.mock("../../../../electron/engine/executor/query-cache.ts", async (original) => {
  const real = await original();
  function cachedQueries(context, queries, ...rest) {
    if (injected.fault !== "a cache key without the time zone")
      return real.cachedQueries(context, queries, ...rest);
    const withoutZone = JSON.stringify(queries).replaceAll(context.timeZone, "");
    return real.cachedQueries({ ...context, timeZone: null }, [withoutZone], ...rest);
  }
  return { ...real, cachedQueries };
});

// Each case begins with a seed that is known to show its fault, which saves time. If it no longer does, the others are tried.
test.each([
  ["no follow-up to a changed index map", 8, /on the wrong patient|differs from the oracle's/],
  ["a weak digest for stored rows", 8, /(on the wrong patient|differs from the oracle's).*swap colliding/s],
  ["a cache key without the time zone", 5, /(differs from the oracle's|ledger).*change the time zone/s],
])("the property test fails on %s", async (fault, firstSeed, failure) => {
  injected.fault = fault;
  const pipelines = async () => {
    for (let tried = 0; tried < CI_PIPELINES; tried++)
      await liveRandomly(1 + ((firstSeed - 1 + tried) % CI_PIPELINES));
  };
  await expect(pipelines()).rejects.toThrow(failure);
});
