import { execFile } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parseDocument } from "yaml";
import { postgresBin, startPostgres } from "../support/postgres-server.js";

const ALLOWANCE = 1.2;
const seconds = (value) => `${value.toFixed(1)} s`;

/** Times psql's \copy of the CSV backend's files, in one transaction, into Warren's own schema with its indexes. */
async function bareCopy(server, csvFolder, folder) {
  const tool = (name, database, ...args) =>
    promisify(execFile)(join(postgresBin, name), args, { env: server.env(database) });
  const psql = (...args) =>
    tool("psql", "bare", "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", ...args);
  const [schema, script] = [join(folder, "schema.sql"), join(folder, "copy.sql")];
  await tool("pg_dump", "warren", "--schema-only", "--file", schema);
  await psql(
    "--file",
    schema,
    "--command",
    "DROP FUNCTION cdm.warren_note_edit CASCADE",
    "--command",
    "CHECKPOINT",
  );
  const copies = readdirSync(csvFolder).map(
    (file) =>
      `\\copy cdm.${file.replace(".csv", "")} FROM '${join(csvFolder, file).replaceAll("'", "''")}' CSV HEADER\n`,
  );
  writeFileSync(script, copies.join(""));
  const start = performance.now();
  await psql("--single-transaction", "--file", script);
  return (performance.now() - start) / 1000;
}

/** A cold run on each backend beside the bare copy, on a server of its own with PostgreSQL's default settings. */
export async function benchPostgres({ source, vocabulary, folder, warren }) {
  if (!postgresBin)
    return [
      { work: "Full run into PostgreSQL", measured: "skipped: PostgreSQL is not installed", target: "" },
    ];
  const [csv, pg] = [join(folder, "csv-backend"), join(folder, "postgres-backend")];
  for (const project of [csv, pg])
    await warren(
      ["init", project, "--template", "synthmas", "--source", source, "--vocabulary", vocabulary],
      {},
    );
  const settings = parseDocument(readFileSync(join(pg, "warren.yaml"), "utf8"));
  settings.setIn(["environments", "dev", "backend"], "postgres");
  settings.setIn(["environments", "dev", "schema"], "cdm");
  writeFileSync(join(pg, "warren.yaml"), String(settings));

  const server = await startPostgres();
  try {
    for (const database of ["warren", "bare"]) await server.query("postgres", `CREATE DATABASE ${database}`);
    const run = async (project) =>
      (await warren(["run", "--project", project], server.env("warren"))).seconds;
    const [csvRun, firstRun] = [await run(csv), await run(pg)];
    const copy = await bareCopy(server, join(csv, "data/csv_cdm/dev"), folder);
    // A project that adopts the schema trusts none of its rows, so it replaces every one under the indexes.
    rmSync(join(pg, "data"), { recursive: true });
    await warren(["adopt", "--yes", "--project", pg], server.env("warren"));
    await server.query("postgres", "CHECKPOINT");
    const replacingRun = await run(pg);
    const target = `≤ ${seconds(csvRun + ALLOWANCE * copy)} (CSV run + ${ALLOWANCE} × \\copy)`;
    return [
      { work: "Full run into CSV, for comparison", measured: seconds(csvRun), target: "" },
      { work: "Bare psql \\copy into the indexed schema", measured: seconds(copy), target: "" },
      { work: "Full run into PostgreSQL, new schema", measured: seconds(firstRun), target },
      { work: "Full run into PostgreSQL, replacing every row", measured: seconds(replacingRun), target },
    ];
  } finally {
    await server.stop();
    for (const project of [csv, pg]) rmSync(project, { recursive: true, force: true });
  }
}
