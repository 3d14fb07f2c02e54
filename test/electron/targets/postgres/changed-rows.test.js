import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { warren } from "../../../support/cli.js";
import { editFile, tempFolder } from "../../../support/folders.js";
import { FEED_STEPS, stepFiles } from "../../../support/monthly-feed.js";
import { csvTables, databaseTables, hasPostgres, usePostgres } from "../../../support/postgres.js";
import { projectOf } from "../../../support/project.js";

const server = usePostgres();

const lines = (header, row) => `${header}\n${Array.from({ length: 20 }, (_, n) => `${row(n)}\n`).join("")}`;

test.skipIf(!hasPostgres)(
  "a refresh and a restore send only the rows that changed, unless the table or the store cannot be trusted",
  async () => {
    const project = tempFolder({
      "warren.yaml":
        "format: 1\nname: feed\ncdm: '5.4'\nenvironments:\n  dev: { source: source }\n  pg: { source: source, backend: postgres, schema: cdm }\n",
      ...stepFiles(FEED_STEPS),
      "source/patients.csv": lines("id,born", (n) => `p${n},1980`),
      "source/visits.csv": lines("id,patient,day", (n) => `v${n},p${n},2020-05-05`),
      "source/labs.csv": lines("id,patient,visit,day,result", (n) => `l${n},p${n},v${n},2020-05-05,1`),
    });
    const site = await server.site(project);
    /** Runs a command in both environments, and lists the source values of the rows that PostgreSQL was sent. */
    async function sentBy(...command) {
      await site.succeed(...command);
      expect((await warren(project, ...command)).code).toBe(0);
      expect(await databaseTables(site)).toEqual(csvTables(project));
      const rows = await site.sql(`
      SELECT value FROM (SELECT xmin, person_source_value FROM cdm.person UNION ALL SELECT xmin, visit_source_value FROM cdm.visit_occurrence
        UNION ALL SELECT xmin, measurement_source_value FROM cdm.measurement) AS rows (written, value)
      WHERE written = (SELECT xmin FROM cdm.warren_marker) ORDER BY value`);
      return rows.map(({ value }) => value);
    }
    expect(await sentBy("run")).toHaveLength(60);

    editFile(project, "source/patients.csv", "\n", "\nnew,1990\n");
    // An earlier visit changes the preceding visit of v3.
    editFile(project, "source/visits.csv", "\n", "\nearly,p3,2019-01-01\n");
    editFile(project, "source/labs.csv", "l4,p4,v4,2020-05-05,1\n", "");
    editFile(project, "source/labs.csv", "v7,2020-05-05,1", "v7,2020-05-05,");
    expect(await sentBy("run")).toEqual(["early", "l7", "new", "v3"]);
    expect(await sentBy("restore", "--yes")).toEqual(["l4", "l7", "v3"]);

    await site.sql("UPDATE cdm.measurement SET value_as_number = 99 WHERE measurement_source_value = 'l9'");
    expect(await sentBy("run")).toHaveLength(3 + 19);
    rmSync(join(project, "data/store"), { recursive: true });
    editFile(project, "source/patients.csv", "p5,1980", "p5,1981");
    expect(await sentBy("run")).toHaveLength(21);

    // The database remembers that its ids were stable, even when all else is lost.
    rmSync(join(project, "data"), { recursive: true });
    await site.succeed("adopt", "--yes");
    expect((await site.warren("run")).json.error.code).toBe("register_missing");
  },
);

test.skipIf(!hasPostgres)(
  "an old copy of data/ or of the register cannot give the schema's newer ids to other keys",
  async () => {
    const environments = { pg: { source: "source", backend: "postgres", schema: "cdm" } };
    const project = projectOf({}, { environments });
    editFile(project, "steps/person.yaml", "    columns:", "    stable_id: id\n    columns:");
    const site = await server.site(project);
    const [data, copy, backup] = [join(project, "data"), tempFolder(), tempFolder()];
    await site.succeed("run");
    await site.succeed("ids", "export", "--out", backup);
    cpSync(data, copy, { recursive: true });
    editFile(project, "source/patients.csv", "\nc,", "\nd,");
    await site.succeed("run");

    editFile(project, "source/patients.csv", "\nd,", "\ne,");
    rmSync(data, { recursive: true });
    cpSync(copy, data, { recursive: true });
    expect((await site.warren("run")).json.error.message).toMatch(/older than the CDM: person has ids/);
    rmSync(data, { recursive: true });
    await site.succeed("adopt", "--yes");
    expect((await site.warren("ids", "import", backup)).json.error.message).toMatch(/lacks ids/);
    await site.succeed("ids", "import", backup, "--replace");
    await site.succeed("run");
    const people = await site.sql(
      "SELECT person_source_value || person_id AS who FROM cdm.person ORDER BY 1",
    );
    expect(people.map(({ who }) => who)).toEqual(["a1", "b2", "e5"]);
  },
);
