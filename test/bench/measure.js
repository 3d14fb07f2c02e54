import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "../../electron/scripts/bundles.js";

export const shared = (...parts) => join(root, "../shared", ...parts);
export const VOCABULARY = shared("data/synthea-3.0-27/vocabulary");
export const ROUNDS = Number(process.env.BENCH_ROUNDS) || 5;

/** Generated inputs are kept here between runs, since they take minutes to make. */
export const folder = process.env.BENCH_DIR ?? join(tmpdir(), "warren-bench");
mkdirSync(folder, { recursive: true });

// The Node that a user's shell has, so that the launcher's relaunch is timed too.
const systemNode = process.env.npm_node_execpath ?? process.execPath;

function execute(command, args, env = {}, statuses = [0]) {
  const child = spawn(command, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let errors = "";
  child.stderr.on("data", (text) => {
    errors = (errors + text).slice(-4000);
  });
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status) =>
      statuses.includes(status)
        ? resolve()
        : reject(new Error(`${args.join(" ")} exited ${status}\n${errors}`)),
    );
  });
}

/** The wall time of a whole process, and the peak memory of it and its child together. */
async function timed(args, env, statuses) {
  const peaks = join(folder, "peaks");
  writeFileSync(peaks, "");
  const preload = {
    BENCH_PEAKS: peaks,
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "peak.cjs"))}`,
  };
  const start = performance.now();
  await execute(systemNode, args, { ...env, ...preload }, statuses);
  const seconds = (performance.now() - start) / 1000;
  return {
    seconds,
    gib:
      readFileSync(peaks, "utf8")
        .split("\n")
        .reduce((sum, kib) => sum + Number(kib), 0) /
      2 ** 20,
  };
}

export const warren = (args, env = {}, statuses = [0]) =>
  timed([join(root, "electron/hosts/cli/launcher.cjs"), ...args], env, statuses);

export const inProject = (project, ...args) => warren([...args, "--project", project]);

/** Its output goes at once: left unflushed, it would be written out during the next thing timed. */
export const floor = (source) =>
  timed([shared("tools/floor.mjs"), source, fresh("floor")]).finally(() => fresh("floor"));

/** SQL written for the synthmas pipeline alone, which also hashes its sources, caches them and stores its tables. */
export const bound = (source) =>
  timed([shared("tools/bound.mjs"), source, fresh("bound")], {
    UV_THREADPOOL_SIZE: "16",
    B_SHA: "1",
    B_PQ: "file",
    B_CACHE: "text",
  }).finally(() => fresh("bound"));

/** A path in the bench folder with nothing at it. */
export function fresh(name) {
  rmSync(join(folder, name), { recursive: true, force: true });
  return join(folder, name);
}

/** An input that is made once, and appears only when whole. */
export async function input(name, make) {
  const path = join(folder, name);
  if (existsSync(path)) return path;
  const draft = fresh(`${name}.draft`);
  await make(draft);
  renameSync(draft, path);
  return path;
}

export const scaledExport = (copies) =>
  input(`x${copies}`, (out) =>
    execute("python3", [
      shared("tools/scale_synthea.py"),
      shared("data/synthea-3.0-27/source"),
      out,
      String(copies),
    ]),
  );

export async function syntheaProject(name, source, vocabulary = VOCABULARY) {
  const project = fresh(name);
  await warren(["init", project, "--template", "synthmas", "--source", source, "--vocabulary", vocabulary]);
  return project;
}

/** Switches a type concept in a step's file between two standard ones. */
export function editTypeConcept(project, step) {
  const path = join(project, "steps", `${step}.yaml`);
  const other = (_, key, id) => `${key}${id === "32817" ? 32827 : 32817}`;
  writeFileSync(path, readFileSync(path, "utf8").replace(/(_type_concept_id: )(\d+)/, other));
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const inSeconds = (seconds) => `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
