import { afterEach, test } from "vitest";
import { liveRandomly } from "../../../support/random-life.js";

// For a long run: PIPELINES=300 FIRST_SEED=1000 npx vitest run test/electron/orchestrator/cascade/cascade-property.test.js
const { PIPELINES, FIRST_SEED = 1 } = process.env;
const seeds = Array.from({ length: Number(PIPELINES ?? 4) }, (_, offset) => Number(FIRST_SEED) + offset);
const tally = {};

test.each(seeds)(
  "random pipeline %i keeps events on their patients, and equals a fresh run whenever nothing is stale",
  (seed) => liveRandomly(seed, 8, tally),
);

// The running tally shows what a long run has covered.
afterEach(() => {
  if (PIPELINES) process.stdout.write(`${JSON.stringify(tally)}\n`);
});
