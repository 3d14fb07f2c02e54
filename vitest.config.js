import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const TAKES_MINUTES = /(spark|cascade-property)\.test\.js$/;

/** Starts the longest files first, so that no core is left idle at the end. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => Number(!TAKES_MINUTES.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    globalSetup: "test/support/global-setup.js",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Tests spend some of their time waiting for servers and files, so three keep two cores busy.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
  },
});
