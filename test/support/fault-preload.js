// Loaded with `node --import`, this makes things go wrong at chosen moments, so that the product needs no test hooks.
//
// Each file operation, history statement and DuckDB query is an event, written as a line such as `rename FROM TO`,
// `history UPDATE step_run ... ["person"]` or `query COPY ...`. FAULTS is a JSON list of { at, nth, action }: from the
// nth event that matches the pattern `at`, the action is "kill", "tell" (say so on stderr), "hold" (say so, and wait
// for SIGUSR2), or an error code to fail with. `once` limits it to that one event. EVENT_LOG names a file for the lines.
import fs from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import Sqlite from "better-sqlite3";

const faults = JSON.parse(process.env.FAULTS ?? "[]").map((fault) => ({ nth: 1, seen: 0, ...fault }));
const MESSAGES = { ENOSPC: "no space left on device", SQLITE_FULL: "database or disk is full" };

function happen(event, path) {
  const line = event.replace(/\s+/g, " ").replaceAll("\\", "/");
  if (process.env.EVENT_LOG) fs.appendFileSync(process.env.EVENT_LOG, `${line}\n`);
  for (const fault of faults) {
    if (!new RegExp(fault.at).test(line) || ++fault.seen < fault.nth) continue;
    const { action } = fault;
    if (fault.seen > fault.nth && (fault.once || action === "tell" || action === "hold")) continue;
    if (action === "kill") process.kill(process.pid, "SIGKILL");
    if (action !== "tell" && action !== "hold") {
      throw Object.assign(new Error(`${action}: ${MESSAGES[action] ?? "refused"}`), { code: action, path });
    }
    const released = action === "hold" ? untilSignalled() : undefined;
    fs.writeSync(2, "[fault]\n");
    return released;
  }
}

function untilSignalled() {
  const keepAlive = setInterval(() => {}, 1000);
  return new Promise((resolve) => process.once("SIGUSR2", resolve)).then(() => clearInterval(keepAlive));
}

function watch(owner, name, describe) {
  const original = owner[name];
  owner[name] = async function (...args) {
    await happen(describe(...args), args[0]);
    return original.apply(this, args);
  };
}

for (const name of ["rename", "copyFile"]) watch(fs.promises, name, (from, to) => `${name} ${from} ${to}`);
for (const name of ["writeFile", "mkdir", "rm"]) watch(fs.promises, name, (path) => `${name} ${path}`);
const { renameSync } = fs;
fs.renameSync = (from, to) => {
  happen(`rename ${from} ${to}`, from);
  renameSync(from, to);
};
syncBuiltinESMExports();

const statement = Object.getPrototypeOf(new Sqlite(":memory:").prepare("SELECT 1"));
const { run } = statement;
statement.run = function (...values) {
  const short = values.map((value) => (typeof value === "string" ? value.slice(0, 40) : value));
  happen(`history ${this.source} ${JSON.stringify(short)}`);
  return run.apply(this, values);
};

if (process.env.EVENT_LOG || faults.some(({ at }) => at.includes("query"))) {
  // The addon's own properties cannot be replaced, so later importers get an object in front of it.
  const require = createRequire(import.meta.url);
  const addon = require("@duckdb/node-bindings");
  const watched = Object.create(addon, { query: { value: addon.query, writable: true } });
  watch(watched, "query", (_connection, sql) => `query ${sql}`);
  require.cache[require.resolve("@duckdb/node-bindings")].exports = watched;
}
