import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chainProject, startWarren, warren } from "../../../support/cli.js";
import { editFile, hasSharedData, tempFolder, writeFiles } from "../../../support/folders.js";
import {
  csvTables,
  databaseTables,
  hasPostgres,
  staleSteps,
  usePostgres,
} from "../../../support/postgres.js";
import { VOCABULARY, vocabularyWithout } from "../../../support/synthmas.js";

const server = usePostgres();

async function published(edit = () => {}) {
  const site = await server.site(chainProject());
  edit(site.project);
  await site.succeed("run");
  return site;
}

const addPatient = (project) => editFile(project, "source/patients.csv", "007,", "p0,1999-01-01,M\n007,");
const count = async (site, relation) => (await site.sql(`SELECT count(*)::int AS n FROM ${relation}`))[0].n;

async function refusal(site, ...args) {
  const { code, json } = await site.warren(...args);
  expect(code).toBe(1);
  return json.error ?? json.problem;
}

describe.skipIf(!hasPostgres)("the schema", () => {
  test("has the official tables, types, keys and indexes, under a name that needs quoting", async () => {
    const schema = `My "CDM"; $$ o'--患`;
    const site = await published((project) =>
      editFile(project, "warren.yaml", "schema: cdm", () => `schema: ${JSON.stringify(schema)}`),
    );
    const inSchema = async (sql) => (await site.sql(sql, [schema])).map(({ value }) => value);
    expect(
      await inSchema(
        "SELECT tablename AS value FROM pg_tables WHERE schemaname = $1 AND tablename NOT LIKE 'warren%'",
      ),
    ).toHaveLength(39);
    expect(
      await inSchema(`SELECT concat_ws(' ', column_name, data_type, character_maximum_length, is_nullable) AS value
        FROM information_schema.columns WHERE table_schema = $1 AND table_name = 'measurement'`),
    ).toEqual(
      expect.arrayContaining([
        "measurement_id integer NO",
        "measurement_date date NO",
        "measurement_datetime timestamp without time zone YES",
        "value_as_number numeric YES",
        "measurement_source_value character varying 50 YES",
      ]),
    );
    expect(
      await inSchema(
        "SELECT indexname AS value FROM pg_indexes WHERE schemaname = $1 AND tablename = 'measurement' ORDER BY 1",
      ),
    ).toEqual([
      "idx_measurement_concept_id_1",
      "idx_measurement_person_id_1",
      "idx_measurement_visit_id_1",
      "xpk_measurement",
    ]);
    addPatient(site.project);
    await site.succeed("rerun", "person", "--yes");
    await warren(site.project, "run");
    expect(await databaseTables(site, { schema })).toEqual(csvTables(site.project));
  });

  test("keeps users' views, grants, cohorts and foreign keys, through a change of CDM version too", async () => {
    const site = await published();
    await site.sql(`
      CREATE ROLE analyst LOGIN; GRANT USAGE ON SCHEMA cdm TO analyst; GRANT SELECT ON ALL TABLES IN SCHEMA cdm TO analyst;
      CREATE VIEW public.people AS SELECT * FROM cdm.person;
      CREATE VIEW public.results AS SELECT measurement_id, unit_source_concept_id FROM cdm.measurement;
      CREATE TABLE public.notes (person_id integer REFERENCES cdm.person ON DELETE CASCADE); INSERT INTO public.notes VALUES (1);
      ALTER TABLE cdm.drug_exposure ADD CONSTRAINT to_person FOREIGN KEY (person_id) REFERENCES cdm.person;
      INSERT INTO cdm.cohort VALUES (1, 1, '2020-01-01', '2020-01-02')`);
    expect(staleSteps(await site.succeed("status"))).toEqual({});

    addPatient(site.project);
    await site.succeed("run");
    editFile(site.project, "warren.yaml", '"5.4"', '"5.3"');
    await site.succeed("run");
    await warren(site.project, "run");
    expect(await databaseTables(site, { version: "5.3" })).toEqual(csvTables(site.project, "5.3"));
    expect(await site.sql("SELECT to_regclass('cdm.episode') AS episode")).toEqual([{ episode: null }]);

    const kept = [
      "public.people",
      "public.results",
      "public.notes",
      "cdm.cohort",
      "pg_constraint WHERE contype = 'f'",
    ];
    expect(await Promise.all(kept.map((relation) => count(site, relation)))).toEqual([4, 2, 1, 1, 2]);
    const analyst = await site.connect("analyst");
    expect((await analyst.query("SELECT FROM cdm.measurement")).rowCount).toBe(2);
    await analyst.end();
  });

  test("shows every kind of write as an edit, whoever makes it, and upkeep as none", async () => {
    const site = await published();
    await site.sql("VACUUM FULL");
    await site.sql(
      "CREATE ROLE clerk LOGIN; GRANT USAGE ON SCHEMA cdm TO clerk; GRANT ALL ON cdm.person TO clerk",
    );
    await site.sql("BEGIN; DELETE FROM cdm.observation_period; ROLLBACK");
    const clerk = await site.connect("clerk");
    await clerk.query("DELETE FROM cdm.person WHERE person_id = 1").finally(() => clerk.end());
    await site.sql(`
      TRUNCATE cdm.measurement;
      ALTER TABLE cdm.observation DISABLE TRIGGER ALL; DELETE FROM cdm.observation; ALTER TABLE cdm.observation ENABLE TRIGGER ALL;
      ALTER TABLE cdm.condition_occurrence DROP COLUMN condition_source_value;
      SET session_replication_role = replica; UPDATE cdm.drug_exposure SET quantity = 2`);
    expect([...new Set(Object.values(staleSteps(await site.succeed("status"))).flat())].sort()).toEqual(
      ["condition_occurrence", "drug_exposure", "measurement", "observation", "person"].map(
        (table) => `its output ${table} was edited`,
      ),
    );
    await site.succeed("run");
    await warren(site.project, "run");
    expect(await databaseTables(site)).toEqual(csvTables(site.project));
    expect(staleSteps(await site.succeed("status"))).toEqual({});
  });

  test.skipIf(!hasSharedData)(
    "gets the vocabulary on request, once, and never over somebody else's",
    async () => {
      const site = await published((project) =>
        editFile(
          project,
          "warren.yaml",
          "schema: cdm",
          `schema: cdm, vocabulary: ${JSON.stringify(VOCABULARY)}`,
        ),
      );
      await site.sql(
        "INSERT INTO cdm.domain VALUES ('Mine', 'Mine', 0); INSERT INTO cdm.source_to_concept_map VALUES ('x', 0, 'Mine', NULL, 0, 'None', '2020-01-01', '2099-12-31')",
      );
      editFile(site.project, "warren.yaml", "schema: cdm", "schema: cdm, load_vocabulary: true");
      expect(staleSteps(await site.succeed("status"))).toEqual({
        "pre-automation": ["its output concept was not loaded from this vocabulary"],
      });
      expect((await refusal(site, "run")).message).toContain("rows that Warren did not write, in domain");

      await site.succeed("adopt", "--yes");
      await site.succeed("rerun", "--stale", "--yes");
      const female = "SELECT concept_name, xmin::text FROM cdm.concept WHERE concept_id = 8532";
      const loaded = await site.sql(female);
      expect(loaded).toMatchObject([{ concept_name: "FEMALE" }]);
      expect(await count(site, "cdm.concept_ancestor")).toBeGreaterThan(100);
      expect(await count(site, "cdm.source_to_concept_map")).toBe(1);

      await site.sql(
        "INSERT INTO cdm.concept SELECT 2000000001, 'Ours', 'Gender', 'Ours', 'Gender', NULL, 'o', now(), now()",
      );
      await site.sql("TRUNCATE cdm.concept_ancestor");
      await site.succeed("run");
      expect(await site.sql(female)).toEqual(loaded);
      expect(await count(site, "cdm.concept_ancestor")).toBeGreaterThan(100);
      expect(staleSteps(await site.succeed("status"))).toEqual({});

      editFile(site.project, "warren.yaml", VOCABULARY, vocabularyWithout("CVX"));
      expect((await refusal(site, "connection")).message).toContain("did not write, in concept.");
      expect((await refusal(site, "run")).code).toBe("postgres_not_ours");
      expect(await count(site, "cdm.concept WHERE concept_name = 'Ours'")).toBe(1);
    },
  );
});

describe.skipIf(!hasPostgres)("ownership", () => {
  test("a copy without data/ is another project until it adopts the schema", async () => {
    const site = await published();
    const copy = site.as({ project: tempFolder() });
    cpSync(site.project, copy.project, { recursive: true });
    rmSync(join(copy.project, "data"), { recursive: true });
    addPatient(copy.project);

    expect(await refusal(copy, "run")).toMatchObject({
      code: "postgres_not_ours",
      message: expect.stringContaining("also named 'chain'"),
    });
    expect((await copy.warren("adopt")).json.error.code).toBe("needs_yes");
    await copy.succeed("adopt", "--yes");
    expect(await count(site, "cdm.person")).toBe(3);
    await copy.succeed("run");
    expect(await count(site, "cdm.person")).toBe(4);

    expect((await refusal(site, "rerun", "labs", "--yes")).code).toBe("postgres_not_ours");
    expect(staleSteps(await site.succeed("status")).person).toEqual([expect.stringContaining("taken over")]);
  });

  test("another environment of the same project is refused too", async () => {
    const site = await published();
    editFile(
      site.project,
      "warren.yaml",
      "dev: { source: source",
      "dev: { source: source, backend: postgres, schema: cdm",
    );
    const { json } = await startWarren(["run", "--project", site.project, "--json"], { env: site.env }).done;
    expect(json.error.message).toContain("the environment 'pg' of this project");
  });

  test("rows that Warren did not write stay until they are adopted", async () => {
    const site = await server.site(chainProject());
    await site.sql(`
      CREATE SCHEMA cdm; CREATE TABLE cdm.person (person_id bigint, year_of_birth integer, remark text);
      INSERT INTO cdm.person VALUES (99, 1950, 'theirs')`);
    expect((await refusal(site, "run")).message).toContain("rows that Warren did not write, in person");
    await site.succeed("adopt", "--yes");
    await site.succeed("run");
    await warren(site.project, "run");
    expect(await databaseTables(site)).toEqual(csvTables(site.project));

    await site.sql("INSERT INTO cdm.care_site (care_site_id) VALUES (1)");
    await site.succeed("rerun", "labs", "--yes");
    expect((await refusal(site, "run")).message).toContain("rows that Warren did not write, in care_site");
    expect(await count(site, "cdm.care_site")).toBe(1);
  });

  test("a cascade into a database that has lost the schema fills all of it", async () => {
    const site = await published();
    const before = await databaseTables(site);
    await site.sql("DROP SCHEMA cdm CASCADE");
    await site.succeed("rerun", "labs", "--yes");
    expect(await databaseTables(site)).toEqual(before);
  });

  test("a missing privilege is named, and a schema of its own is all that a role needs", async () => {
    const site = (await server.site(chainProject())).as({ PGUSER: "etl" });
    await site.sql("CREATE ROLE etl LOGIN");
    expect(await refusal(site, "run")).toMatchObject({
      code: "postgres_privilege",
      message: expect.stringContaining("CREATE on the database"),
    });
    await site.sql("CREATE SCHEMA cdm; GRANT USAGE, CREATE ON SCHEMA cdm TO etl");
    await site.succeed("run");
    await site.sql("REVOKE DELETE ON cdm.person FROM etl");
    expect((await refusal(site, "run")).message).toContain("DELETE in person");
  });

  test("text that PostgreSQL cannot hold fails the run, naming the table and no value", async () => {
    const site = await server.site(chainProject());
    await server.query("postgres", "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    writeFiles(site.project, {
      "source/billing.csv": "patient,day,code,note\np3,2021-06-26,E11,secret 患者\n",
    });
    const problem = await refusal(site.as({ PGDATABASE: "latin" }), "run");
    expect(problem).toMatchObject({
      code: "postgres_bad_text",
      message: expect.stringContaining("COPY observation, line 2"),
    });
    expect(problem.message).not.toContain("secret");
    expect(await server.query("latin", "SELECT FROM pg_namespace WHERE nspname = 'cdm'")).toEqual([]);
  });
});
