import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSyntheaProject } from "../../../electron/features/templates/create.ts";
import { cdmRows, chainProject, parseCsv, warren } from "../../support/cli.js";
import { editFile, hasSharedData, tempFolder, writeFiles } from "../../support/folders.js";
import { duckdb, parquetFolder, parquetTables } from "../../support/parquet-cdm.js";
import {
  AWKWARD_TEXT,
  addAwkwardText,
  csvTables,
  databaseTables,
  hasPostgres,
  staleSteps,
  usePostgres,
} from "../../support/postgres.js";
import { EXPORT_32, succeed, VOCABULARY } from "../../support/synthmas.js";

const server = usePostgres();

const NEW_PATIENT = ["source/patients.csv", "007,", "p0,1999-01-01,M\n007,"];

/** Each gives the same handle on a project's CDM, wherever that is kept. */
const BACKENDS = {
  csv: async (project) => ({
    warren: (...args) => warren(project, ...args),
    succeed: (...args) => succeed(project, ...args),
    tables: async () => csvTables(project),
    column: async (table, name) => cdmRows(project, table).map((row) => row[name]),
    editPerson: async () => editFile(project, "data/csv_cdm/dev/person.csv", ",1980,", ",1800,"),
    deleteDrugs: async () => rmSync(join(project, "data/csv_cdm/dev/drug_exposure.csv")),
  }),
  async parquet(project) {
    editFile(project, "warren.yaml", "source: source", "backend: parquet, source: source");
    const person = join(parquetFolder(project, "person"), "part-00000.parquet");
    return {
      ...(await BACKENDS.csv(project)),
      tables: () => parquetTables(project),
      column: async (table, name) =>
        (
          await duckdb(
            `SELECT ${name}::text AS value FROM '${parquetFolder(project, table)}/*.parquet' ORDER BY ${table}_id`,
          )
        ).map(({ value }) => value),
      editPerson: () =>
        duckdb(`COPY (SELECT * REPLACE (1800 AS year_of_birth) FROM '${person}') TO '${person}'`),
      deleteDrugs: async () => rmSync(parquetFolder(project, "drug_exposure"), { recursive: true }),
    };
  },
  async postgres(project) {
    const site = await server.site(project);
    return {
      ...site,
      tables: () => databaseTables(site),
      column: async (table, name) =>
        (await site.sql(`SELECT ${name}::text AS value FROM cdm.${table} ORDER BY ${table}_id`)).map(
          ({ value }) => value,
        ),
      editPerson: () => site.sql("UPDATE cdm.person SET year_of_birth = 1800 WHERE year_of_birth = 1980"),
      deleteDrugs: () => site.sql("DROP TABLE cdm.drug_exposure"),
    };
  },
};

describe.for(Object.keys(BACKENDS))("the %s backend", (name) => {
  const each = test.skipIf(name === "postgres" && !hasPostgres);

  each("follows a renumbering through, and restores what it replaced", async () => {
    const project = chainProject();
    const cdm = await BACKENDS[name](project);
    await cdm.succeed("run");
    const before = await cdm.tables();
    expect(await cdm.column("drug_exposure", "person_id")).toEqual(["1"]);

    editFile(project, ...NEW_PATIENT);
    const run = await cdm.succeed("rerun", "person", "--yes");
    expect(run.steps.find(({ id }) => id === "prescriptions").followUp).toBe(true);
    expect(await cdm.column("drug_exposure", "person_id")).toEqual(["2"]);
    expect(await cdm.column("observation_period", "person_id")).toEqual(["1", "2", "3", "4"]);
    expect(JSON.stringify(await cdm.succeed("diff"))).toContain("drug_exposure");

    await cdm.succeed("restore", "--yes");
    expect(await cdm.tables()).toEqual(before);
    expect(staleSteps(await cdm.succeed("status"))).toEqual({
      person: [expect.stringContaining("patients.csv")],
    });
  });

  each("shows what changed and what is unmapped, and writes the report", async () => {
    const project = chainProject();
    const cdm = await BACKENDS[name](project);
    await cdm.succeed("run");
    const { tables, altered } = await cdm.succeed("diff");
    expect([tables.find(({ table }) => table === "person").added, altered]).toEqual([3, []]);

    const [codes, report] = [join(project, "unmapped.csv"), join(project, "report.html")];
    const unmapped = await cdm.succeed("unmapped", "--out", codes);
    expect(parseCsv(readFileSync(codes, "utf8"))).toHaveLength(unmapped.codes.length);
    expect(unmapped.coverage).not.toEqual([]);
    await cdm.succeed("report", "--out", report);
    expect(readFileSync(report, "utf8")).toContain("Every fatal check that applies passed");
  });

  each("keeps awkward text as it is, and the CDM as it was when a run fails", async () => {
    const project = chainProject();
    addAwkwardText(project);
    const cdm = await BACKENDS[name](project);
    await cdm.succeed("run");
    const notes = [...AWKWARD_TEXT, "fasting"];
    expect(await cdm.column("observation", "value_as_string")).toEqual(notes);

    editFile(project, "source/labs.csv", "139.5", "high");
    editFile(project, "source/billing.csv", "NULL", "changed");
    expect((await cdm.warren("run")).code).toBe(1);
    expect(await cdm.column("observation", "value_as_string")).toEqual(notes);
  });

  each("notices edits by hand, checks them as they are, and mends only what is re-run", async () => {
    const cdm = await BACKENDS[name](chainProject());
    await cdm.succeed("run");
    const before = await cdm.tables();
    await cdm.editPerson();
    await cdm.deleteDrugs();

    const { checks } = (await cdm.warren("check")).json;
    const failed = checks
      .filter(({ status }) => status === "failed")
      .map((check) => `${check.name} ${check.table}.${check.field}`);
    expect(failed).toEqual(
      expect.arrayContaining(["plausibleValueLow person.year_of_birth", "cdmTable drug_exposure.null"]),
    );

    await cdm.succeed("rerun", "labs", "--yes");
    expect(staleSteps(await cdm.succeed("status"))).toEqual({
      person: ["its output person was edited"],
      prescriptions: ["its output drug_exposure was deleted"],
    });
    await cdm.succeed("rerun", "--stale", "--yes");
    expect(await cdm.tables()).toEqual(before);
    expect(staleSteps(await cdm.succeed("status"))).toEqual({});
  });
});

test("Parquet holds the CSV backend's rows, and no file outlives its part or its backend", async () => {
  const project = chainProject();
  const locums =
    "id: locums\nmaps:\n  - &map { from: patients.csv, to: provider, columns: { provider_name: _row::varchar } }\n  - *map\n";
  writeFiles(project, { "steps/locums.yaml": locums });
  await succeed(project, "run");
  const both = csvTables(project);
  const cdm = await BACKENDS.parquet(project);
  await cdm.succeed("run");
  expect(await cdm.tables()).toEqual(both);
  expect(existsSync(join(project, "data/csv_cdm/dev"))).toBe(false);

  const providers = parquetFolder(project, "provider");
  cpSync(join(providers, "part-00000.parquet"), join(providers, "copy.parquet"));
  expect(staleSteps(await cdm.succeed("status"))).toEqual({ locums: ["its output provider was edited"] });
  editFile(project, "steps/locums.yaml", "  - *map\n", "");
  await cdm.succeed("rerun", "locums", "--yes");
  expect(readdirSync(providers)).toEqual(["part-00000.parquet"]);
  await cdm.succeed("restore", "--yes");
  expect(await cdm.tables()).toEqual(both);

  editFile(project, "warren.yaml", "backend: parquet, ", "");
  await succeed(project, "restore", "--yes");
  expect(existsSync(providers)).toBe(false);
  expect(cdmRows(project, "provider")).toHaveLength(3);
});

describe.skipIf(!hasPostgres)("PostgreSQL holds the CSV backend's rows and ids", () => {
  async function onBoth(site, ...args) {
    await succeed(site.project, ...args);
    const run = await site.succeed(...args);
    expect(await databaseTables(site)).toEqual(csvTables(site.project));
    return run;
  }

  test("for chain, where a follow-up leaves the earlier writer's rows untouched", async () => {
    const project = chainProject();
    writeFiles(project, {
      "source/sites.csv": "name\nnorth\nsouth\n",
      "steps/a-sites.yaml":
        "id: a-sites\nmaps:\n  - { from: sites.csv, to: care_site, store_index_map: name, columns: { care_site_name: name } }\n",
      "source/staff.csv": "name,site\nAda,\nBo,south\n",
      "steps/b-locums.yaml":
        "id: b-locums\nmaps:\n  - { from: staff.csv, to: provider, where: site is null, columns: { provider_name: name } }\n",
      "steps/c-staff.yaml":
        "id: c-staff\nmaps:\n  - { from: staff.csv, to: provider, where: site is not null, columns: { provider_name: name, care_site_id: { lookup: care_site, key: site } } }\n",
    });
    const site = await server.site(project);
    await onBoth(site, "run");
    const versions = () =>
      site.sql(
        `SELECT xmin::text FROM (SELECT xmin, provider_id FROM cdm.provider UNION ALL SELECT xmin, 3 FROM cdm.person LIMIT 3) AS all_rows ORDER BY provider_id`,
      );
    const [ada, bo, person] = await versions();

    editFile(project, "source/sites.csv", "north", "east\nnorth");
    const run = await onBoth(site, "rerun", "a-sites", "--yes");
    expect(run.steps.filter(({ followUp }) => followUp).map(({ id }) => id)).toEqual(["c-staff"]);
    expect(await versions()).toEqual([ada, expect.not.objectContaining(bo), person]);

    editFile(project, ...NEW_PATIENT);
    rmSync(join(project, "steps/c-staff.yaml"));
    await onBoth(site, "rerun", "person", "--yes");
  });

  test.skipIf(!hasSharedData)("for synthmas, and its checks come out the same", async () => {
    const source = tempFolder();
    cpSync(EXPORT_32, source, { recursive: true });
    const project = await createSyntheaProject({ folder: tempFolder(), source, vocabulary: VOCABULARY });
    const pg = JSON.stringify({ source, vocabulary: VOCABULARY, backend: "postgres", schema: "cdm" });
    editFile(project, "warren.yaml", /^( {2}dev:.*\n(?: {4}.*\n)*)/m, `$1  pg: ${pg}\n`);
    const site = await server.site(project);
    await onBoth(site, "run");

    const [header, ...patients] = readFileSync(join(source, "patients.csv"), "utf8").trimEnd().split("\n");
    writeFiles(source, { "patients.csv": `${[header, ...patients.toReversed()].join("\n")}\n` });
    const run = await onBoth(site, "rerun", "synthmas-person", "--yes");
    expect(run.steps.filter(({ followUp }) => followUp).length).toBeGreaterThan(5);
    expect((await site.warren("check")).json).toEqual((await warren(project, "check")).json);
  });
});
