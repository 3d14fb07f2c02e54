import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { cdmDefinition } from "../../shared/model/cdm-definition.ts";
import { parseCsv, startWarren } from "./cli.js";
import { editFile, writeFiles } from "./folders.js";
import { postgresBin, startPostgres } from "./postgres-server.js";

/** Tests on PostgreSQL use `skipIf(!hasPostgres)`; CI must have it. */
export const hasPostgres = postgresBin !== undefined;
if (!hasPostgres && process.env.CI) throw new Error("PostgreSQL is not installed, and CI needs it.");

/** A server for the test file. `options` may be a function, to be called when it starts. */
export function usePostgres(options = {}) {
  const server = {};
  let databases = 0;
  beforeAll(async () => {
    if (!hasPostgres) return;
    const { settings, ...rest } = typeof options === "function" ? await options() : options;
    Object.assign(
      server,
      await startPostgres({ ...rest, settings: { fsync: "off", autovacuum: "off", ...settings } }),
    );
  });
  afterAll(() => server.stop?.());

  /** A new database, and the commands of `project`'s environment `pg` that lead to it. */
  server.site = async (project) => {
    const database = `test_${++databases}`;
    await server.query("postgres", `CREATE DATABASE ${database}`);
    return siteOf(server, database, project);
  };
  return server;
}

function siteOf(server, database, project, overrides = {}) {
  const env = { ...server.env(database), ...overrides };
  const start = (...args) => startWarren([...args, "--project", project, "--env", "pg", "--json"], { env });
  const warren = (...args) => start(...args).done;
  const sql = (text, values) => server.query(database, text, values);
  return {
    project,
    database,
    env,
    start,
    warren,
    sql,
    connect: (user) => server.connect(database, user),
    /** The same database, from another project or with other variables. */
    as: ({ project: other = project, ...variables }) =>
      siteOf(server, database, other, { ...overrides, ...variables }),
    async succeed(...args) {
      const { code, stderr, json } = await warren(...args);
      expect(code, stderr).toBe(0);
      return json;
    },
    /** Waits until some session of Warren's is waiting for a lock. */
    blocked: () =>
      vi.waitUntil(
        async () =>
          (
            await sql(
              "SELECT FROM pg_stat_activity WHERE application_name = 'warren' AND wait_event_type = 'Lock' AND datname = current_database()",
            )
          ).length > 0,
        { timeout: 60_000, interval: 25 },
      ),
  };
}

const fieldsOf = (version, table) => cdmDefinition(version).tables.find(({ name }) => name === table).fields;

/** Rows as lists of text, with numbers spelt one way. */
const canonical = (fields, rows) =>
  rows.map((row) =>
    fields.map(({ name, type }) =>
      type === "float" && row[name] ? String(Number(row[name])) : (row[name] ?? ""),
    ),
  );

/** A CSV environment's tables, in the form that `databaseTables` gives. */
export function csvTables(project, version = "5.4") {
  const folder = join(project, "data/csv_cdm/dev");
  return Object.fromEntries(
    readdirSync(folder).map((file) => {
      const table = file.replace(".csv", "");
      const rows = canonical(fieldsOf(version, table), parseCsv(readFileSync(join(folder, file), "utf8")));
      return [table, rows.sort()];
    }),
  );
}

/** Every CDM table's rows, as `select(sql)` reads them from the relation that `relationOf` names. */
export async function readAllTables(select, relationOf, version = "5.4") {
  const tables = {};
  for (const { name, fields } of cdmDefinition(version).tables) {
    const columns = fields.map((field) => `"${field.name}"::text AS "${field.name}"`);
    tables[name] = canonical(fields, await select(`SELECT ${columns} FROM ${relationOf(name)}`)).sort();
  }
  return tables;
}

export async function databaseTables(site, { version, schema = "cdm" } = {}) {
  const client = await site.connect();
  const select = async (sql) => (await client.query(sql)).rows;
  return readAllTables(select, (table) => `${client.escapeIdentifier(schema)}.${table}`, version).finally(
    () => client.end(),
  );
}

export const staleSteps = (status) =>
  Object.fromEntries(
    status.steps.filter(({ stale }) => stale.length > 0).map(({ id, stale }) => [id, stale]),
  );

/** Text that COPY, CSV or SQL could take for syntax. */
export const AWKWARD_TEXT = [
  'say "hi", it\'s',
  "back\\slash \\N \\t",
  "\\.",
  "one\n\\.\ntwo",
  "cr\r\nlf\ttab",
  "NULL",
  "患者 Пациент مريض 🐇",
  "'); DROP TABLE person; --",
];

/** Makes each of those a note in chain's billing.csv. Reading a source evens out line ends, so the mapping puts the CR in. */
export function addAwkwardText(project) {
  const quoted = AWKWARD_TEXT.map((text) => `"${text.replaceAll('"', '""').replace("\r", "^")}"`);
  const rows = quoted.map((note) => `p3,2021-06-26,E11,${note}\n`);
  writeFiles(project, { "source/billing.csv": `patient,day,code,note\n${rows.join("")}` });
  editFile(project, "steps/billing.yaml", "string: note", "string: replace(note, '^', chr(13))");
}
