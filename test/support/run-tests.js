// `npm test`: makes sure of a Chromium, then runs Vitest with the arguments given.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../../electron/scripts/bundles.js";
import { launchChromium } from "./browser.js";

const run = (script, ...args) =>
  spawnSync(process.execPath, [join(root, "node_modules", script), ...args], { cwd: root, stdio: "inherit" });

/** Null if Chromium starts. */
const whyNoChromium = () =>
  launchChromium().then(
    (browser) => browser.close().then(() => null),
    (error) => error.message.split("\n")[0],
  );

let reason = await whyNoChromium();
if (reason) {
  console.error("No Chromium was found, so Playwright is installing its own…");
  run("playwright/cli.js", "install", "--only-shell", "chromium");
  reason = await whyNoChromium();
}
if (reason && process.env.CI) throw new Error(`Chromium cannot be started, and CI needs it. ${reason}`);

const skipping = reason ? ["--exclude", "test/e2e/**"] : [];
process.exitCode = run("vitest/vitest.mjs", "run", ...skipping, ...process.argv.slice(2)).status ?? 1;
if (reason) {
  console.error(`SKIPPED: all of test/e2e, which needs Chromium. Put \`chromium\` on the PATH.\n${reason}`);
}
