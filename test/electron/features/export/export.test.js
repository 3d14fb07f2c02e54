import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { chainProject, warren } from "../../../support/cli.js";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import {
  AWKWARD_TEXT,
  addAwkwardText,
  csvTables,
  hasPostgres,
  readAllTables,
  usePostgres,
} from "../../../support/postgres.js";
import { succeed } from "../../../support/synthmas.js";

const server = usePostgres();

const VOCABULARY = {
  "vocabulary/CONCEPT.csv":
    "concept_id\tconcept_name\tdomain_id\tvocabulary_id\tconcept_class_id\tstandard_concept\tconcept_code\tvalid_start_date\tvalid_end_date\tinvalid_reason\n" +
    '8532\t5" \\. 女性\tGender\tGender\tGender\tS\tF\t19700101\t20991231\t\n',
  "vocabulary/CONCEPT_RELATIONSHIP.csv":
    "concept_id_1\tconcept_id_2\trelationship_id\tvalid_start_date\tvalid_end_date\tinvalid_reason\n8532\t8532\tMaps to\t19700101\t20991231\t\n",
};

async function reader(path = ":memory:") {
  const instance = await DuckDBInstance.create(path, path === ":memory:" ? {} : { access_mode: "READ_ONLY" });
  const connection = await instance.connect();
  onTestFinished(() => {
    connection.closeSync();
    instance.closeSync();
  });
  return async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJson();
}

const exporting = (project, format, out, ...flags) =>
  warren(project, "export", "--format", format, "--out", out, ...flags);
const modeOf = (path) => statSync(path).mode & 0o777;

async function publishedProject() {
  const project = chainProject();
  addAwkwardText(project);
  writeFiles(project, VOCABULARY);
  editFile(project, "warren.yaml", "dev: { source: source", "dev: { source: source, vocabulary: vocabulary");
  await succeed(project, "run");
  return project;
}

describe("warren export", () => {
  let project;
  beforeAll(async () => {
    project = await publishedProject();
  });

  async function expectTheCdm(select, relationOf) {
    expect(await readAllTables(select, relationOf)).toEqual(csvTables(project));
    const notes = await select(`SELECT value_as_string FROM ${relationOf("observation")}`);
    expect(notes.map((row) => row.value_as_string)).toEqual([...AWKWARD_TEXT, "fasting"]);
    expect(
      await select(`SELECT concept_name, valid_end_date, invalid_reason FROM ${relationOf("concept")}`),
    ).toEqual([{ concept_name: '5" \\. 女性', valid_end_date: "2099-12-31", invalid_reason: null }]);
  }

  test("writes a private DuckDB file, in the storage format that DuckDB 1.0 reads", async () => {
    const path = join(tempFolder(), "it's [a] cdm.duckdb");
    const { json } = await exporting(project, "duckdb", path);
    expect(json).toMatchObject({ runId: 1, cdm: "5.4", warnings: [] });
    expect(json.tables).toHaveLength(39);
    expect(readdirSync(join(path, ".."))).toEqual(["it's [a] cdm.duckdb"]);
    expect(modeOf(path)).toBe(0o600);
    expect(readFileSync(path).readUInt32LE(12)).toBe(64);
    await expectTheCdm(await reader(path), (table) => `main.${table}`);
  });

  test("writes private Parquet with plain types, even for a table without rows", async () => {
    const folder = join(tempFolder(), "new", "cdm");
    await exporting(project, "parquet", folder);
    expect([modeOf(folder), modeOf(join(folder, "person.parquet"))]).toEqual([0o700, 0o600]);
    const select = await reader();
    await expectTheCdm(select, (table) => `'${folder}/${table}.parquet'`);
    const types = await select(`
      SELECT DISTINCT concat_ws(' ', type, converted_type, regexp_extract(logical_type, 'isAdjustedToUTC=.')) AS type
      FROM parquet_schema('${folder}/specimen.parquet') WHERE type IS NOT NULL ORDER BY 1`);
    expect(types.map(({ type }) => type.trim())).toEqual([
      "BYTE_ARRAY UTF8",
      "DOUBLE",
      "INT32 DATE",
      "INT32 INT_32",
      "INT64 TIMESTAMP_MICROS isAdjustedToUTC=0",
    ]);
    expect(await select(`SELECT DISTINCT compression FROM parquet_metadata('${folder}/*.parquet')`)).toEqual([
      { compression: "SNAPPY" },
    ]);

    expect((await exporting(project, "parquet", folder, "--nested")).json.error.code).toBe("export_exists");
    await exporting(project, "parquet", folder, "--nested", "--force");
    expect(readdirSync(folder).filter((name) => name.includes("."))).toEqual([".gitignore", "_export.json"]);
    expect(readdirSync(join(folder, "person"))).toEqual(["person.parquet"]);
  });

  test("replaces a file only when told to, and only if it is an earlier export", async () => {
    const dead = spawnSync(process.execPath, ["--version"]).pid;
    const folder = tempFolder({
      "cdm.duckdb": "mine",
      "cdm.duckdb.wal": "old",
      [`.cdm.duckdb.draft-${dead}-abc123/export`]: "half",
    });
    const path = join(folder, "cdm.duckdb");
    const refused = await exporting(project, "duckdb", path);
    expect([refused.code, refused.json.error.code, readFileSync(path, "utf8")]).toEqual([
      2,
      "export_exists",
      "mine",
    ]);
    for (const [format, out, code] of [
      ["parquet", folder, "bad_export_path"],
      ["parquet", tempFolder({ "person.parquet": "mine" }), "bad_export_path"],
      ["duckdb", path, "bad_export_path"],
      ["duckdb", join(tempFolder(), "why?", "cdm.duckdb"), "bad_export_path"],
      ["duckdb", join(project, "data/history.sqlite"), "bad_destination"],
      ["duckdb", join(project, "source/labs.csv"), "bad_destination"],
    ]) {
      expect((await exporting(project, format, out, "--force")).json.error.code).toBe(code);
    }
    expect(readFileSync(path, "utf8")).toBe("mine");
    rmSync(path);
    for (const _ of ["new", "replaced"])
      expect((await exporting(project, "duckdb", path, "--force")).code).toBe(0);
    expect(readdirSync(folder)).toEqual(["cdm.duckdb"]);

    const analyst = await DuckDBInstance.create(path);
    const connection = await analyst.connect();
    await connection.run("CREATE TABLE my_cohort AS SELECT 1 AS id");
    connection.closeSync();
    analyst.closeSync();
    expect((await exporting(project, "duckdb", path, "--force")).json.error.message).toContain("my_cohort");
  });

  test("reads ~ as the home folder, and keeps exports from 'git add'", async () => {
    const home = tempFolder({ ".gitignore": "*.log", "notes.txt": "mine" });
    const git = (...args) => spawnSync("git", args, { cwd: home, encoding: "utf8" }).stdout;
    git("init");
    vi.stubEnv("HOME", home).stubEnv("USERPROFILE", home);
    onTestFinished(() => vi.unstubAllEnvs());
    for (const [format, out] of [
      ["duckdb", "~/cdm [1].duckdb"],
      ["parquet", "~/out/cdm"],
    ])
      expect((await exporting(project, format, out)).json.path).toBe(join(home, out.slice(2)));
    expect(git("add", "--dry-run", ".")).toBe("add '.gitignore'\nadd 'notes.txt'\n");
  });

  test("refuses a CDM that was edited by hand, and leaves the old export when a new one fails", async () => {
    const edited = await publishedProject();
    const folder = tempFolder();
    const path = join(folder, "cdm.duckdb");
    editFile(edited, "data/csv_cdm/dev/person.csv", ",1980,", ",1800,");
    expect((await exporting(edited, "duckdb", path)).json.error).toMatchObject({
      code: "cdm_edited",
      message: expect.stringContaining("person was edited"),
    });
    expect((await exporting(edited, "duckdb", path, "--ignore-edits")).json.warnings).toMatchObject([
      { code: "cdm_edited" },
    ]);

    const before = readFileSync(path);
    writeFiles(edited, { "vocabulary/DOMAIN.csv": "not\ta domain table\n" });
    expect((await exporting(edited, "duckdb", path, "--ignore-edits", "--force")).json.error.code).toBe(
      "bad_vocabulary",
    );
    expect([readdirSync(folder), readFileSync(path).equals(before)]).toEqual([["cdm.duckdb"], true]);
  });

  test.skipIf(!hasPostgres)(
    "exports a PostgreSQL environment, and says what is stale or missing",
    async () => {
      const site = await server.site(chainProject());
      const args = ["export", "--format", "parquet", "--out", tempFolder(), "--force"];
      expect((await site.warren(...args)).json.error.code).toBe("run_pipeline_first");
      await site.succeed("run");
      editFile(site.project, "source/labs.csv", "139.5", "140");
      const { warnings, tables } = await site.succeed(...args);
      expect(warnings.map(({ code }) => code)).toEqual(["stale_export", "no_vocabulary"]);
      expect(tables).toContainEqual({ name: "person", rows: 3 });
      const offline = await site.as({ PGHOST: tempFolder() }).succeed(...args);
      expect(offline.warnings[0].code).toBe("postgres_unreachable");
      const unchecked = await site.as({ PGHOST: tempFolder() }).warren("check");
      expect([unchecked.code, unchecked.json.error.code]).toEqual([1, "postgres_unreachable"]);
      await site.sql("DELETE FROM cdm.person");
      expect((await site.warren(...args)).json.error.code).toBe("cdm_edited");
    },
  );
});
