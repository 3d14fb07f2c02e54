import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { chromium } from "playwright";
import { root } from "../../electron/scripts/bundles.js";

const BUILD_PATIENCE_MS = 90_000;

/** In a process of its own, since a test runner's NODE_ENV would select React's development build. */
export async function buildRenderer(outDir) {
  const args = [join(root, "node_modules/vite/bin/vite.js"), "build", "--outDir", outDir];
  const options = { cwd: root, env: { ...process.env, NODE_ENV: "production" } };
  for (const deadline = Date.now() + BUILD_PATIENCE_MS; ; await sleep(500)) {
    try {
      return await promisify(execFile)(process.execPath, args, options);
    } catch (error) {
      // Vite allows one build of a project at a time, so this waits its turn.
      if (!error.stderr?.includes("another Vite build") || Date.now() > deadline) throw error;
    }
  }
}

/** The system's Chromium, or else Playwright's own. The headless shell comes first, since it takes less CPU time. */
export function launchChromium() {
  const executablePath = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  return chromium.launch({ executablePath });
}

/** The address that a `warren serve` process prints. Rejects if it ends first. */
export function serveUrl(child) {
  return new Promise((resolve, reject) => {
    let errors = "";
    child.stderr.on("data", (text) => {
      errors += text;
    });
    child.stdout.once("data", (text) => resolve(String(text).trim()));
    child.once("close", () => reject(new Error(`warren serve did not start: ${errors}`)));
  });
}
