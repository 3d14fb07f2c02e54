// Installs Warren outside the checkout, as a user would, and tries it. It needs the npm registry.
// Usage: node test/install/check.js [pack] [git] [no-scripts], with the system's Node. The git way installs HEAD.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const root = join(import.meta.dirname, "../..");
const scratch = mkdtempSync(join(tmpdir(), "warren-install-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));

// The user has none of this checkout's programs, its Node among them.
const path = process.env.PATH.split(delimiter).filter((folder) => !/node_modules/.test(folder));
const env = { ...process.env, PATH: path.join(delimiter), WARREN_SETTINGS: join(scratch, "settings") };

function run(cwd, command, ...args) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd, env, encoding: "utf8" });
  assert.equal(status, 0, `${command} ${args.join(" ")} failed:\n${error ?? stdout + stderr}`);
  return stdout.trim();
}

let tarball;
function packed() {
  tarball ??= run(root, "npm", "pack", "--silent", "--pack-destination", scratch).split("\n").at(-1);
  return join(scratch, tarball);
}

const WAYS = {
  pack: () => [packed()],
  git: () => [`git+${pathToFileURL(root)}`],
  // As under a policy that blocks dependencies' install scripts.
  "no-scripts": () => [packed(), "--ignore-scripts"],
};

async function checkServe(cwd) {
  // In a process group of its own, so that Ctrl-C can be sent as a terminal sends it.
  const options = { cwd, env, detached: true, stdio: ["ignore", "pipe", "ignore"] };
  const server = spawn("npx", ["--no", "warren", "serve", "--project", "d"], options);
  const closed = once(server, "close");
  const printed = once(createInterface(server.stdout), "line");
  const [url] = await Promise.race([printed, closed.then(() => [null])]);
  assert.ok(url, "warren serve ended without printing its address");
  try {
    const [, script] = /src="([^"]+)"/.exec(await (await fetch(url)).text());
    assert.equal((await fetch(new URL(script, url))).status, 200);
    const call = new URL(`/api/getStatus${new URL(url).search}`, url);
    const { value } = await (await fetch(call, { method: "POST", body: "{}" })).json();
    assert.equal(value.latestRun.status, "succeeded");
  } finally {
    process.kill(-server.pid, "SIGINT");
    await closed;
  }
}

async function check(way) {
  assert.ok(Object.hasOwn(WAYS, way), `The ways are: ${Object.keys(WAYS).join(", ")}`);
  const began = Date.now();
  const folder = join(scratch, way);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  run(folder, "npm", "install", "--no-audit", "--no-fund", ...WAYS[way]());
  // With --no, npx fails rather than fetch another package of this name.
  run(folder, "npx", "--no", "warren", "demo", "d");
  run(folder, "npx", "--no", "warren", "run", "--project", "d");
  const people = readFileSync(join(folder, "d/data/csv_cdm/dev/person.csv"), "utf8").trim().split("\n");
  assert.ok(people.length > 100, "The demo's CDM has too few people");
  // A global install starts this on the system's Node, where npx puts Warren's own first on the PATH.
  const status = run(folder, "node", "node_modules/.bin/warren", "status", "--project", "d", "--json");
  assert.equal(JSON.parse(status).latestRun.status, "succeeded");
  await checkServe(folder);
  const seconds = Math.round((Date.now() - began) / 1000);
  console.log(
    `${way}: demo, run, status and serve work under Node ${run(folder, "node", "-v")} (${seconds} s)`,
  );
  rmSync(folder, { recursive: true });
}

const asked = process.argv.slice(2);
for (const way of asked.length > 0 ? asked : Object.keys(WAYS)) await check(way);
