import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { cdmRows, startWarren } from "../../../support/cli.js";
import { AT, startWithFaults } from "../../../support/faults.js";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import { hasPostgres, staleSteps, usePostgres } from "../../../support/postgres.js";
import { observations, problemsIn, projectOf } from "../../../support/project.js";

const server = usePostgres();

const hasOdbc = await import("odbc").then(Boolean, () => false);
if (!hasOdbc && process.env.WARREN_TEST_ODBC)
  throw new Error("The odbc package is not installed, and CI needs it.");

const NOTE = `say "hi", \\N 患者\n${"long ".repeat(4000)}end`;
const TABLES = `
  CREATE TABLE patients (id text, born date);
  INSERT INTO patients VALUES ('b', '1975-11-30'), ('a', '1980-03-15');
  CREATE TABLE labs (n integer, patient text, taken timestamp, result numeric(9, 3), note text);
  INSERT INTO labs VALUES (10, 'b', '2020-03-04 10:00:00', 1.234, 'NULL'), (9, 'a', '2020-01-02 00:00:00', 7, NULL),
    (11, 'a', '2020-01-03 00:00:00', NULL, '${NOTE}')`;
const LABS = [
  ["1", "2020-01-02", "7.0", "7", ""],
  ["2", "2020-03-04", "1.234", "1.234", "4"],
  ["1", "2020-01-03", "", "", `${NOTE.length}`],
];

const projectReading = (ehr, labs = {}) =>
  projectOf(
    {
      "steps/labs.yaml": {
        id: "labs",
        maps: [
          observations(
            {
              person_id: { lookup: "person", key: "patient" },
              observation_date: "taken",
              value_as_number: "result",
              value_source_value: "result",
              value_as_string: "length(note)",
            },
            { from: "labs" },
          ),
        ],
      },
    },
    {
      environment: { decimal: "comma", databases: { ehr } },
      sources: {
        "patients.csv": { database: "ehr", table: "patients", order_by: "id" },
        labs: { database: "ehr", query: "select * from labs -- all of them", order_by: "n", ...labs },
      },
    },
  );

const labsIn = (project) =>
  cdmRows(project, "observation").map((row) =>
    ["person_id", "observation_date", "value_as_number", "value_source_value", "value_as_string"].map(
      (name) => row[name],
    ),
  );

const starter =
  (project, env) =>
  (...args) =>
    startWarren([...args, "--project", project, "--json"], { env });

async function succeed(started) {
  const { code, stderr, json } = await started.done;
  expect(code, stderr).toBe(0);
  return json;
}

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  async function siteWithTables(labs) {
    const site = await server.site(projectReading({}, labs));
    await site.sql(`${TABLES}; ALTER DATABASE ${site.database} SET DateStyle = 'SQL, DMY'`);
    return { ...site, start: starter(site.project, site.env) };
  }

  test("tables are read in order, and a step is stale only when its rows have changed", async () => {
    const { project, start, sql } = await siteWithTables();
    await succeed(start("run"));
    expect(labsIn(project)).toEqual(LABS);
    await sql("UPDATE patients SET born = born WHERE id = 'a'; UPDATE labs SET result = 8 WHERE n = 9");
    expect(staleSteps(await succeed(start("status")))).toEqual({ labs: ["labs changed"] });
    await sql("UPDATE labs SET result = 9 WHERE n = 9");
    await succeed(start("rerun", "labs", "--yes"));
    expect(labsIn(project)[0][2]).toBe("9.0");
  });

  test("all tables come from one snapshot, and a resumed run keeps it", async () => {
    const site = await siteWithTables();
    const { project, start, sql, env } = site;
    const writer = await site.connect();
    onTestFinished(() => writer.end());
    await writer.query("BEGIN; LOCK labs");
    const run = startWithFaults(project, ["run"], { at: AT.stepStart("labs"), action: "kill" }, env);
    await site.blocked();
    await writer.query(`INSERT INTO patients VALUES ('c', '2000-01-01');
      INSERT INTO labs VALUES (12, 'c', '2021-01-01'); COMMIT`);
    expect((await run.done).signal).toBe("SIGKILL");
    await sql("DELETE FROM labs WHERE n = 9");
    await succeed(start("status"));
    await succeed(start("resume"));
    expect(labsIn(project)).toEqual(LABS);
    expect(Object.keys(staleSteps(await succeed(start("status"))))).toEqual(["person", "labs"]);
  });

  test("a query cannot write, and a database that cannot be read is named as the cause", async () => {
    const { project, start, sql, env } = await siteWithTables({
      query: "select *, nextval('counter') from labs",
    });
    await sql("CREATE SEQUENCE counter");
    expect((await start("run").done).stderr).toMatch(
      /labs, from the database 'ehr', cannot be read: .*read-only/,
    );
    editFile(
      project,
      "warren.yaml",
      /query: .*/,
      "query: select 1) a; COMMIT; DELETE FROM labs; select * from (select 1",
    );
    expect((await start("run").done).stderr).toContain("multiple commands");
    expect(await sql("SELECT FROM labs")).toHaveLength(3);
    const down = starter(project, { ...env, PGHOST: tempFolder() });
    expect((await down("run").done).stderr).toMatch(/^error: PostgreSQL at .* cannot be reached/);
  });

  test.skipIf(!hasOdbc)("its ODBC driver gives the same rows, and long numbers are not rounded", async () => {
    const site = await server.site(projectReading({ odbc: "Ehr", user: "admin" }));
    await site.sql(TABLES);
    const ini = `[Ehr]\nDriver=PostgreSQL Unicode\nServername=${server.folder}\nDatabase=${site.database}\nCommLog=0\n`;
    const start = starter(site.project, {
      ...site.env,
      ODBCINI: join(tempFolder({ "odbc.ini": ini }), "odbc.ini"),
    });
    await succeed(start("run"));
    expect(labsIn(site.project)).toEqual(LABS);
    await site.sql("ALTER TABLE labs ADD mrn numeric(20) DEFAULT 12345678901234567890");
    expect((await start("run").done).stderr).toContain("numbers in 'mrn' that are too long");
  });
});

test.skipIf(!hasOdbc)("SQLite is read through ODBC, unless rows tie in the declared order", async () => {
  const project = projectReading({ odbc: "Ehr" });
  const path = join(tempFolder(), "ehr.sqlite");
  const { default: Sqlite } = await import("better-sqlite3");
  new Sqlite(path).exec(TABLES.replace("numeric(9, 3)", "double")).close();
  writeFiles(project, { "odbc.ini": `[Ehr]\nDriver=SQLite3\nDatabase=${path}\n` });
  const start = starter(project, { ODBCINI: join(project, "odbc.ini") });
  const before = readFileSync(path);
  await succeed(start("run"));
  expect(labsIn(project)).toEqual(LABS);
  expect(readFileSync(path).equals(before)).toBe(true);
  editFile(project, "warren.yaml", /order_by: "?n"?/, "order_by: patient");
  expect((await start("run").done).stderr).toContain("rows that tie");
});

test.each([
  [{ odbc: "DSN=x;PWD=secret" }, {}, /not a connection string/],
  [{ password: "secret" }, {}, /password/],
  [{}, { order_by: undefined }, /needs an 'order_by'/],
  [{}, { database: "her" }, /No environment has 'her'/],
])("warren.yaml with %j and %j is refused, and no password is quoted", async (database, labs, message) => {
  const error = await problemsIn(projectReading(database, labs)).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("secret");
});
