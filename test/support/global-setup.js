import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildCli, root } from "../../electron/scripts/bundles.js";

/** Builds into a folder of this test run's own, so that runs side by side never share a half-written bundle. */
export default async function setup(project) {
  mkdirSync(join(root, ".build"), { recursive: true });
  const out = mkdtempSync(join(root, ".build", "test-"));
  await buildCli(out);
  // As the launcher does, for the CLI that tests start without it.
  process.env.NODE_COMPILE_CACHE = join(out, "compiled");
  project.provide("dist", out);
  return () => rmSync(out, { recursive: true, force: true });
}
