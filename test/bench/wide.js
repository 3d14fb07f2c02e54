import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import Sqlite from "better-sqlite3";
import { stringify } from "yaml";
import { literal } from "../../electron/platform/sql.ts";
import { root } from "../../electron/scripts/bundles.js";
import { fresh, inProject, input, inSeconds, shared, warren } from "./measure.js";

const row = (work, { seconds, gib }) => ({
  work,
  measured: `${inSeconds(seconds)}, ${gib.toFixed(2)} GiB`,
  target: "",
});

/** A source folder with events.csv, written by DuckDB. */
const generated = (name, select, options = "") =>
  input(name, async (out) => {
    mkdirSync(out);
    const connection = await (await DuckDBInstance.create()).connect();
    await connection.run(`COPY (${select}) TO ${literal(join(out, "events.csv"))} (FORMAT csv${options})`);
  });

function project(source, steps) {
  const folder = fresh("wide");
  const files = { "warren.yaml": { format: 1, name: "wide", cdm: "5.4", environments: { dev: { source } } } };
  for (const step of steps) files[`steps/${step.id}.yaml`] = step;
  for (const [name, value] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), stringify(value));
  }
  return folder;
}

const step = (id, columns, rest) => ({
  id,
  maps: [
    {
      from: "events.csv",
      to: "observation",
      columns: { person_id: "person", observation_date: "day", ...columns },
      ...rest,
    },
  ],
});

const EVENT = "n % 1000 AS person, DATE '2000-01-01' + (n % 9000)::INTEGER AS day";
const events = (columns, rows) => `SELECT ${columns} FROM range(${rows}) AS rows(n)`;

async function* demos() {
  for (const [patients, seed] of [
    [50, 3],
    [2000, 11],
    [30_000, 7],
  ]) {
    const demo = fresh("demo");
    yield row(
      `\`demo --patients ${patients}\``,
      await warren(["demo", demo, "--patients", `${patients}`, "--seed", `${seed}`]),
    );
    yield row("and its first run", await inProject(demo, "run"));
    if (patients < 30_000) continue;
    for (const command of ["validate", "check", "unmapped"])
      yield row(`and \`${command}\``, await inProject(demo, command));
    for (const format of ["parquet", "duckdb"]) {
      yield row(
        `and \`export --format ${format}\``,
        await inProject(demo, "export", "--format", format, "--out", fresh("export")),
      );
    }
  }
}

async function* awkwardSources() {
  const names = Array.from({ length: 500 }, (_, n) => `test_${n}`);
  const wide = await generated(
    "500-columns",
    events(`${EVENT}, ${names.map((name, n) => `(hash(n, ${n}) % 1000) / 10 AS ${name}`)}`, 10_000),
  );
  const unpivot = { columns: names, name: "test", value: "result" };
  const tests = step("tests", { observation_source_value: "test", value_as_number: "result" }, { unpivot });
  yield row("500 columns unpivoted into 5 million rows", await inProject(project(wide, [tests]), "run"));

  const spelt =
    "n % 1000 AS Person, strftime(DATE '2000-01-01' + (n % 9000)::INTEGER, '%d.%m.%Y') AS Day, n % 997 || ',5' AS Result";
  const untidy = await generated(
    "untidy",
    events(`${spelt}, repeat(md5(n::VARCHAR), 7) AS Note`, 4_200_000),
    ", DELIMITER ';', PREFIX 'Lab export\n\nPerson;Day;Result;Note\n', SUFFIX '\n;;;\n', HEADER false",
  );
  yield row(
    "An untidy 1 GB file (title, semicolons, dotted dates, decimal commas)",
    await inProject(project(untidy, [step("labs", { value_as_number: "result" })]), "run"),
  );

  const bad = await generated(
    "rejects",
    events(`${EVENT}, if(n % 2 = 0, 'n/a ' || n, n::VARCHAR) AS result`, 2_000_000),
  );
  for (const [how, value] of [
    ["a field's type", "result"],
    ["an expression", "result::double * 2"],
  ]) {
    const labs = step("labs", { value_as_number: value }, { tolerate: "50%" });
    yield row(`A million of 2 million rows rejected by ${how}`, await inProject(project(bad, [labs]), "run"));
  }
}

async function* manySteps() {
  const steps = Array.from({ length: 200 }, (_, n) => step(`step-${n}`, { observation_type_concept_id: n }));
  const folder = project(await generated("small", events(EVENT, 1000)), steps);
  yield row("200 steps that write one table: `run`", await inProject(folder, "run"));
  yield row("and `status`", await inProject(folder, "status"));
  yield row("and `plan`", await inProject(folder, "plan", "step-7"));
}

/** No two tests share a row, so each runs both maps. */
async function* manyTests() {
  const columns = { year_of_birth: "year(born::date)", person_source_value: "id" };
  const people = {
    id: "people",
    maps: [{ from: "people.csv", to: "person", store_index_map: "id", columns }],
  };
  const person_id = { lookup: "person", key: "person" };
  const folder = project("none", [people, step("events", { person_id, observation_source_value: "code" })]);
  const tests = Array.from({ length: 36 }, (_, n) => ({
    name: `Event ${n}`,
    given: {
      "people.csv": [{ id: `P${n}`, born: "1950-01-01" }],
      "events.csv": [{ person: `P${n}`, code: `C${n}`, day: "2020-01-01" }],
    },
    expect: { observation: [{ observation_source_value: `C${n}` }] },
  }));
  mkdirSync(join(folder, "tests"));
  writeFileSync(join(folder, "tests/events.yaml"), stringify({ tests }));
  yield row("`test`, with 36 tests of two maps each", await inProject(folder, "test"));
}

async function* manyRuns() {
  const folder = fresh("wide");
  cpSync(join(root, "test/fixtures/chain"), folder, { recursive: true });
  await inProject(folder, "run");
  new Sqlite(join(folder, "data/history.sqlite"))
    .exec(`
      WITH RECURSIVE later (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM later WHERE n < 10000)
      INSERT INTO pipeline_run (id, environment, trigger, status, started_at, finished_at)
        SELECT n, environment, trigger, status, started_at, finished_at FROM pipeline_run, later;
      INSERT INTO step_run (pipeline_run_id, step_id, status, ledgers_json, started_at, finished_at)
        SELECT run.id, step_id, step.status, ledgers_json, step.started_at, step.finished_at
        FROM pipeline_run AS run, step_run AS step WHERE run.id > 1 AND step.pipeline_run_id = 1`)
    .close();
  for (const args of [["status"], ["history", "--json"], ["run"]])
    yield row(`10,000 past runs: \`${args.join(" ")}\``, await inProject(folder, ...args));
}

/** Inputs of other shapes, one run each. */
export async function benchWide() {
  const rows = [];
  for (const group of [demos, awkwardSources, manySteps, manyTests, manyRuns])
    for await (const each of group()) rows.push(each);
  const spec = shared("data/riah/cms-synpuf-2015.json.gz");
  return [
    ...rows,
    row("`import-riah` of the 1,025-arrow spec", await inProject(fresh("wide"), "import-riah", spec)),
  ];
}
