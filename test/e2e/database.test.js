import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp, stepNode, waitForRun } from "../support/app.js";
import { publishedChain } from "../support/app-projects.js";
import { chainProject, warren } from "../support/cli.js";
import { editFile, tempFolder } from "../support/folders.js";
import { hasPostgres, usePostgres } from "../support/postgres.js";

const server = usePostgres({
  files: { "pg_hba.conf": "local all reader scram-sha-256\nlocal all all trust\n" },
});

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

test.skipIf(!hasPostgres)(
  "tests a connection, adopts a schema, and names the database before a cascade",
  async () => {
    const site = await server.site(chainProject());
    editFile(site.project, "warren.yaml", /^ {2}dev:.*\n/m, "");
    const { page } = await openApp(site.project, {
      env: { ...site.env, PGUSER: "etl" },
      colorScheme: "dark",
    });

    await press(page, "Connection");
    await page.getByText("refused the login of 'etl'").waitFor();
    await site.sql(`
    CREATE ROLE etl LOGIN; CREATE SCHEMA cdm AUTHORIZATION etl; SET ROLE etl;
    CREATE TABLE cdm.person AS SELECT 99 AS person_id`);
    await press(page, "Test again");
    await page.getByText("holds rows that Warren did not write, in person").waitFor();
    await expectAccessible(page);
    await press(page, "Adopt…");
    await page.getByRole("alertdialog").getByText("will replace the rows in person").waitFor();
    await press(page, "Adopt");
    await page.getByText("Connected, and ready to publish.").waitFor();
    await press(page, "Done");

    await page.getByRole("button", { name: "Run pipeline" }).click();
    await waitForRun(page, 1);
    expect(await site.sql("SELECT min(person_id), max(person_id) FROM cdm.person")).toEqual([
      { min: 1, max: 3 },
    ]);
    await stepNode(page, "labs", "succeeded").click({ button: "right" });
    await page.getByRole("menuitem", { name: /Rerun/ }).click();
    await page
      .getByText(`schema 'cdm' of the PostgreSQL database '${site.database}' at ${server.folder}`)
      .waitFor();
  },
);

test.skipIf(!hasPostgres)(
  "takes the connection from a form, keeps the password out of the project, and asks before another's server",
  async () => {
    const site = await server.site(chainProject());
    await site.sql("CREATE ROLE reader LOGIN SUPERUSER PASSWORD 'se:cret'");
    editFile(site.project, "warren.yaml", /^ {2}dev:.*\n/m, "");
    const home = tempFolder();
    const env = { ...site.env, PGHOST: home, PGDATABASE: "absent", PGPASSFILE: join(home, "pgpass") };
    const { page } = await openApp(site.project, { env });

    await press(page, "Connection");
    await page.getByText("cannot be reached").waitFor();
    await press(page, "Settings…");
    const typed = {
      Host: server.folder,
      Port: "99999",
      Database: site.database,
      User: "reader",
      Password: "se:cret",
    };
    for (const [label, text] of Object.entries(typed))
      await page.getByLabel(label, { exact: true }).fill(text);
    await press(page, "Save and connect");
    await page.getByText("must be a port number").waitFor();
    await expectAccessible(page);
    await page.getByLabel("Port", { exact: true }).fill("5432");
    await press(page, "Save and connect");
    await page.getByText("Connected, and ready to publish.").waitFor();
    const saved = readFileSync(join(site.project, "warren.yaml"), "utf8");
    expect([saved.includes("user: reader"), saved.includes("cret")]).toEqual([true, false]);

    await press(page, "Done");
    editFile(site.project, "warren.yaml", server.folder, `${server.folder}/.`);
    await press(page, "Connection");
    await page.getByText("which you have not approved").waitFor();
    await press(page, "Approve");
    await page.getByText("asks for the password of 'reader'").waitFor();
  },
);

test("exports, asking before it replaces a file or passes over an edit", async () => {
  const project = await publishedChain();
  const folder = tempFolder();
  const path = join(folder, "cdm.duckdb");
  await warren(project, "export", "--format", "duckdb", "--out", path);
  const earlier = statSync(path).ino;
  editFile(project, "data/csv_cdm/dev/person.csv", ",1980,", ",1800,");
  const { page } = await openApp(project);
  await stepNode(page, "person", "succeeded").waitFor();

  await press(page, "Export…");
  await page.getByLabel("File", { exact: true }).fill(path);
  await press(page, "Export");
  await page.getByText("already exists").waitFor();
  await expectAccessible(page);
  await press(page, "Replace it");
  await page.getByText("person was edited. An export holds").waitFor();
  expect(statSync(path).ino).toBe(earlier);
  await press(page, "Export without the edits");
  await page.getByRole("heading", { name: "The CDM is exported" }).waitFor();
  expect(statSync(path).ino).not.toBe(earlier);
  await press(page, "Done");

  await press(page, "Export…");
  await page.getByLabel("Format").selectOption("nested");
  await page.getByLabel("Folder", { exact: true }).fill(join(folder, "lake"));
  await press(page, "Export");
  await press(page, "Export without the edits");
  await page.getByRole("heading", { name: "The CDM is exported" }).waitFor();
  expect(readdirSync(join(folder, "lake/person"))).toEqual(["person.parquet"]);
});
