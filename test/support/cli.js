import { spawn } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { repository, tempFolder } from "./folders.js";

/** Starts the built CLI. `done` gives its exit code and output, with stdout parsed under --json. */
export function startWarren(args, { env = {}, cwd } = {}) {
  const child = spawn(process.execPath, [join(inject("dist"), "cli/main.js"), ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  const done = new Promise((resolve) => child.on("close", (code, signal) => resolve({ code, signal }))).then(
    (end) => ({
      ...end,
      ...output,
      json: args.includes("--json") && !end.signal && output.stdout ? JSON.parse(output.stdout) : undefined,
    }),
  );
  return { child, output, done };
}

/** Runs `warren ...args --project project --json` to its end. */
export const warren = (project, ...args) => startWarren([...args, "--project", project, "--json"]).done;

export function chainProject() {
  const folder = tempFolder();
  cpSync(join(repository, "test/fixtures/chain"), folder, { recursive: true });
  return folder;
}

/** Every published CDM file's text, by file name. */
export function cdmFiles(project, environment = "dev") {
  const folder = join(project, "data/csv_cdm", environment);
  return Object.fromEntries(
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]),
  );
}

/** Parses RFC 4180 text without the engine's help. */
export function parseCsv(text, separator = ",") {
  const field = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r?\\n|$)`, "y");
  const records = [[]];
  while (field.lastIndex < text.length) {
    const [, quoted, plain, end] = field.exec(text);
    records.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (end !== separator && field.lastIndex < text.length) records.push([]);
  }
  const [header, ...rows] = records;
  return rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index] ?? ""])));
}

export const cdmRows = (project, table, environment = "dev") =>
  parseCsv(readFileSync(join(project, "data/csv_cdm", environment, `${table}.csv`), "utf8"));
