import { expect, test, vi } from "vitest";
import { liveRandomly } from "../../../support/random-life.js";

// The spec to the letter: a step is not told that an index map which it read has changed.
vi.mock("../../../../electron/state/store/consumed.ts", async (original) => {
  const rules = await original();
  return {
    ...rules,
    outdatedKeys: (...args) => rules.outdatedKeys(...args).filter((key) => !key.startsWith("index:")),
  };
});

test("the property test fails when the follow-up rule is broken", async () => {
  const pipelines = async () => {
    for (let seed = 1; seed <= 20; seed++) await liveRandomly(seed, 8);
  };
  await expect(pipelines()).rejects.toThrow(/on the wrong patient|a fresh run differs/);
});
