import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab, stepNode, waitForRun } from "../support/app.js";
import { cdmRows } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { hasPostgres, usePostgres } from "../support/postgres.js";
import { observations, projectOf } from "../support/project.js";
import { workbookOf } from "../support/workbook.js";

const server = usePostgres({
  files: { "pg_hba.conf": "local all reader scram-sha-256\nlocal all all trust\n" },
});

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

test.skipIf(!hasPostgres)(
  "logs in to a source database, and runs from it and from a delta of workbooks",
  async () => {
    const { database, env, sql } = await server.site();
    await sql(`CREATE ROLE reader LOGIN PASSWORD 'se:cret'; CREATE TABLE people AS SELECT 'p' AS id, date '1961-04-09' AS born;
    GRANT SELECT ON people TO reader`);
    const delivery = (value) =>
      workbookOf({
        Labs: [
          ["id", "v"],
          ["a", value],
        ],
        Notes: [["x"]],
      });
    const map = observations({ value_as_number: "v" }, { from: "labs_*.xlsx#Labs" });
    const project = projectOf(
      {
        "source/labs_1.xlsx": delivery(1.5),
        "source/labs_2.xlsx": delivery(2.5),
        "steps/labs.yaml": { id: "labs", maps: [map] },
      },
      {
        environment: { databases: { ehr: { host: server.folder, database, user: "reader" } } },
        sources: {
          "patients.csv": { database: "ehr", table: "people", order_by: "id" },
          "labs_*.xlsx": { delta: { key: "id", order_by: "_file" } },
        },
      },
    );
    const home = tempFolder();
    const { page } = await openApp(project, {
      env: { ...env, PGHOST: home, PGPASSFILE: join(home, "pgpass") },
    });

    await press(page, "Source databases");
    await page.getByRole("dialog").getByText("which you have not approved").waitFor();
    await expectAccessible(page);
    await press(page, "Approve");
    await press(page, "Password…");
    await page.getByLabel("Password", { exact: true }).fill("se:cret");
    await press(page, "Save and connect");
    await page.getByText("ehr: connected to PostgreSQL").waitFor();
    await press(page, "Done");
    await page.getByText(/not approved|asks for the password/).waitFor({ state: "detached" });

    await page.getByRole("button", { name: "Run pipeline" }).click();
    await waitForRun(page, 1);
    expect(cdmRows(project, "person")).toMatchObject([{ person_source_value: "p" }]);
    expect(cdmRows(project, "observation")).toMatchObject([{ value_as_number: "2.5" }]);
    expect(readFileSync(join(project, "warren.yaml"), "utf8")).not.toContain("se:cret");
    await stepNode(page, "labs", "succeeded").click();
    await page.getByRole("columnheader", { name: "Superseded" }).waitFor();
    await page.keyboard.press("Escape");
    await showTab(page, "Quality");
    await showTab(page, "Where rows went");
    await page.getByRole("cell", { name: "labs_1.xlsx#Labs" }).click();
    await page.getByText("Superseded or deleted").first().waitFor({ state: "attached" });
  },
);
