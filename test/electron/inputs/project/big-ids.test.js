import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { BIG_IDS, bigIdProject } from "../../../support/big-ids.js";
import { cdmRows, warren } from "../../../support/cli.js";
import { editFile, tempFolder } from "../../../support/folders.js";
import { hasPostgres, usePostgres } from "../../../support/postgres.js";

const server = usePostgres();
const [A, B, C] = BIG_IDS;

test("an id past 32 bits names the setting, and with it is exact in every table, check, export and diff", async () => {
  const folder = bigIdProject();
  const column = (table, field) => cdmRows(folder, table).map((row) => row[field]);
  const refused = await warren(bigIdProject(["1", "2147483648", "3"], "integer"), "run");
  expect(refused.stderr).toMatch(/line 3.*2147483648.*2,147,483,647.*ids: bigint/s);

  const { code, stderr } = await warren(folder, "run");
  expect(code, stderr).toBe(0);
  expect(column("person", "care_site_id")[0]).toBe("9007199254740995");
  expect(column("observation_period", "person_id")).toEqual(BIG_IDS);
  expect(column("visit_occurrence", "preceding_visit_occurrence_id")).toEqual(["", "", B]);
  expect(column("condition_occurrence", "person_id")).toEqual([B, B, C]);
  expect(column("condition_occurrence", "visit_occurrence_id")).toEqual([B, C, A]);
  expect(column("condition_era", "person_id")).toEqual([B, B, C]);

  const { checks } = (await warren(folder, "check")).json;
  const keyChecks = checks.filter(({ id }) =>
    /^(isPrimaryKey|isForeignKey|cdmDatatype):.*(person|occurrence)_id$/.test(id),
  );
  expect(keyChecks.filter(({ denominator }) => denominator > 0).length).toBeGreaterThan(10);
  expect(keyChecks.filter(({ violations }) => violations > 0)).toEqual([]);

  const out = join(tempFolder(), "parquet");
  await warren(folder, "export", "--format", "parquet", "--out", out);
  const database = await DuckDBInstance.create();
  const exported = await (await database.connect()).runAndReadAll(
    `SELECT condition_occurrence_id, person_id, condition_concept_id FROM '${join(out, "condition_occurrence.parquet")}'`,
  );
  expect(exported.getRows()[0]).toEqual([1n, BigInt(B), 320128]);
  database.closeSync();

  editFile(folder, "source/patients.csv", "1981", "1971");
  await warren(folder, "rerun", "person", "--yes");
  const { tables } = (await warren(folder, "diff")).json;
  expect(tables.find(({ table }) => table === "person")).toMatchObject({ changed: 1, examples: [{ id: B }] });
});

test.skipIf(!hasPostgres)("PostgreSQL's ids widen and narrow with the setting, all or nothing", async () => {
  const site = await server.site(bigIdProject(["1", "2", "3"], "integer"));
  const types = async () =>
    (
      await site.sql(`SELECT data_type FROM information_schema.columns WHERE table_schema = 'cdm'
        AND (table_name, column_name) IN (('cohort', 'subject_id'), ('person', 'gender_concept_id'), ('person', 'person_id'))
        ORDER BY table_name, column_name`)
    ).map((row) => row.data_type);
  const PEOPLE = "SELECT person_id::text AS id FROM cdm.person ORDER BY person_id";
  await site.succeed("run");
  await site.sql("CREATE VIEW theirs AS SELECT person_id FROM cdm.person");
  editFile(site.project, "warren.yaml", "ids: integer", "ids: bigint");
  editFile(site.project, "source/patients.csv", "3,c", `${C},c`);
  const { steps } = await site.succeed("status");
  expect(steps.filter(({ id, stale }) => id !== "pre-automation" && stale.length === 0)).toEqual([]);
  expect((await site.warren("run")).stderr).toMatch(
    /person.person_id must change .* the view (public.)?theirs/,
  );
  expect(await types()).toEqual(["integer", "integer", "integer"]);

  await site.sql("DROP VIEW theirs");
  const reader = await site.connect();
  await reader.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  await site.succeed("run");
  expect((await reader.query(PEOPLE)).rows).toEqual([{ id: "1" }, { id: "2" }, { id: C }]);
  await reader.end();
  expect(await types()).toEqual(["bigint", "integer", "bigint"]);

  await site.succeed("restore", "--yes");
  expect(await types()).toEqual(["integer", "integer", "integer"]);
  expect((await site.sql(PEOPLE)).at(-1)).toEqual({ id: "3" });
});
