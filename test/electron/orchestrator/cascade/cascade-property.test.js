import { afterAll, expect, test } from "vitest";
import { testQueryContext } from "../../../support/query-context.js";
import { CI_PIPELINES, liveRandomly } from "../../../support/random-life.js";
import { COLLIDING_KEYS } from "../../../support/random-pipeline.js";

// For a long run: PIPELINES=300 FIRST_SEED=1000 npx vitest run test/electron/orchestrator/cascade/cascade-property.test.js
const { PIPELINES, FIRST_SEED = 1 } = process.env;
const seeds = Array.from(
  { length: Number(PIPELINES ?? CI_PIPELINES) },
  (_, offset) => Number(FIRST_SEED) + offset,
);
const tally = {};

test("DuckDB's hash() still collides on the keys that were chosen for that", async () => {
  const { db } = await testQueryContext();
  for (const [one, other] of COLLIDING_KEYS) {
    expect(await db.one(`SELECT hash('${one}') = hash('${other}') AS collide`)).toEqual({ collide: true });
  }
});

test.concurrent.each(seeds)(
  "random pipeline %i keeps events on their patients, and has the oracle's rows whenever nothing is stale",
  (seed) => liveRandomly(seed, tally),
);

// The tally shows what a long run has covered.
afterAll(() => {
  if (PIPELINES) process.stdout.write(`${JSON.stringify(tally)}\n`);
});
