// Installs what package-lock.json names and node_modules lacks. It runs first, on the system's Node, with no libraries.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "../..");
const readJson = (...parts) => JSON.parse(readFileSync(join(root, ...parts), "utf8"));

/** Of optional packages, only those made for this very platform are expected. Two C libraries may each have one. */
function isWanted(path, { optional, os, cpu }) {
  if (!optional) return path !== "";
  return os?.includes(process.platform) && cpu?.includes(process.arch) && !path.includes("musl");
}

const isInstalled = (path, { version }) =>
  existsSync(join(root, path, "package.json")) && readJson(path, "package.json").version === version;

const missing = Object.entries(readJson("package-lock.json").packages).filter(
  ([path, locked]) => isWanted(path, locked) && !isInstalled(path, locked),
);

if (missing.length > 0) {
  console.error(`Installing ${missing.length} missing package(s)…`);
  // No dependency needs its install script, and whatever runs next builds for itself.
  const flags =
    "--include=dev --include=optional --no-save --ignore-scripts --no-audit --no-fund --loglevel=error";
  // The Node that runs npm, since the one that runs this script may be among the packages to replace.
  const { npm_node_execpath: node = process.execPath, npm_execpath: npm } = process.env;
  const { status } = spawnSync(node, [npm, "install", ...flags.split(" ")], { cwd: root, stdio: "inherit" });
  if (status !== 0) {
    console.error(
      "The packages could not be installed. Check that npm can reach its registry, then try again.",
    );
    process.exit(1);
  }
}

// Scripts run on the Node in node_modules/.bin, which exists for the platforms in optionalDependencies.
const bundledNode = join(root, "node_modules/.bin", process.platform === "win32" ? "node.cmd" : "node");
if (!existsSync(bundledNode) && Number.parseInt(process.versions.node, 10) < 24) {
  console.error(`Warren brings no Node for ${process.platform}-${process.arch}. Install Node 24 or later.`);
  process.exit(1);
}
