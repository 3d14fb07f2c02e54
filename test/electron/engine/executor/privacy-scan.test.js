// Runs the Synthea template twice: under a policy, and without one on a source from which the opt-outs were deleted.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import { startWarren, warren } from "../../../support/cli.js";
import { filesHolding, hasSharedData, tempFolder, writeFiles } from "../../../support/folders.js";
import {
  csvTables,
  databaseTables,
  hasPostgres,
  readAllTables,
  usePostgres,
} from "../../../support/postgres.js";
import { readTables, writeTables } from "../../../support/synthea-export.js";
import { EXPORT_32, readCdm, succeed, VOCABULARY } from "../../../support/synthmas.js";

const SECRET = "a secret that no file may hold";
const UUID = /[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}/;
const server = usePostgres();
const day = (text) => Date.parse(text.slice(0, 10)) / 86_400_000;

describe.skipIf(!hasSharedData)("under a privacy policy", () => {
  let project;
  let source;
  let truth;
  let cdm;

  beforeAll(async () => {
    vi.stubEnv("WARREN_SECRET", SECRET);
    source = readTables(EXPORT_32);
    const optOuts = [source.patients[0].Id, source.patients[4].Id];
    const stays = (row) => !Object.values(row).some((value) => optOuts.includes(value));
    const rest = Object.entries(source).map(([name, rows]) => [name, rows.filter(stays)]);
    const without = writeTables(Object.fromEntries(rest.filter(([, rows]) => rows.length > 0)));
    const plain = await createSyntheaProject({
      folder: tempFolder(),
      source: without,
      vocabulary: VOCABULARY,
    });
    project = await createSyntheaProject({ folder: tempFolder(), source: EXPORT_32, vocabulary: VOCABULARY });

    const settings = parse(readFileSync(join(project, "warren.yaml"), "utf8"));
    const privacy = {
      secret_env: "WARREN_SECRET",
      pseudonymize: true,
      shift_dates: 180,
      exclude: "optouts.csv",
    };
    const dev = { ...settings.environments.dev, privacy };
    settings.environments = { dev, pg: { ...dev, backend: "postgres", schema: "cdm" } };
    writeFiles(project, {
      "warren.yaml": stringify(settings, { aliasDuplicateObjects: false }),
      "optouts.csv": `patient\n${optOuts.join("\n")}\n`,
    });
    await Promise.all([succeed(plain, "run"), succeed(project, "run")]);
    [truth, cdm] = [readCdm(plain), readCdm(project)];
  }, 240_000);

  test("every date of a person is moved by one offset, no text identifies anyone, and all else is as mapped", () => {
    const born = ({ year_of_birth: year, month_of_birth: month, day_of_birth: date }) =>
      Date.UTC(year, month - 1, date) / 86_400_000;
    const offsets = new Map(
      cdm.person.map((row, place) => [row.person_id, born(row) - born(truth.person[place])]),
    );
    expect(offsets.size).toBe(source.patients.length - 2);
    expect([...offsets.values()].filter((days) => days === 0 || !(Math.abs(days) <= 180))).toEqual([]);
    expect(new Set(offsets.values()).size).toBeGreaterThan(offsets.size / 2);

    const personal = source.patients.flatMap((one) => [one.SSN, one.LAST, one.ADDRESS, one.LAT, one.LON]);
    const faults = new Set();
    let dates = 0;
    for (const { name: table, fields } of cdmDefinition("5.4").tables.filter(
      ({ name }) => name !== "cdm_source",
    )) {
      expect(cdm[table].length, table).toBe(truth[table].length);
      for (const [place, row] of cdm[table].entries()) {
        for (const { name, type } of fields) {
          const [value, real] = [row[name], truth[table][place][name]];
          let sound = value === real || /_of_birth$|^l(at|ong)itude$/.test(name);
          if (type.startsWith("date") && real) {
            sound =
              day(value) - day(real) === offsets.get(row.person_id) && value.slice(10) === real.slice(10);
            dates++;
          }
          if (type === "text") sound = !UUID.test(value) && !/\b(19|20)\d\d-\d\d-\d\d/.test(value);
          if (!sound || personal.includes(value || null)) faults.add(`${table}.${name}`);
        }
      }
    }
    expect([...faults]).toEqual([]);
    expect(dates).toBeGreaterThan(1000);
    expect(cdm.cost.length).toBeGreaterThan(0);
  });

  test("exports hold the same rows, and nothing that Warren writes or prints holds the secret", async () => {
    const out = tempFolder();
    const printed = [];
    for (const args of [
      ["export", "--format", "parquet", "--out", join(out, "parquet")],
      ["export", "--format", "duckdb", "--out", join(out, "cdm.duckdb")],
      ["report", "--unmasked", "--out", join(out, "report.html")],
      ["unmapped", "--out", join(out, "unmapped.csv")],
      ["check", "--samples", "3", "--json"],
      ["explain", "synthmas-person"],
    ]) {
      const { code, stdout, stderr } = await startWarren([...args, "--project", project]).done;
      expect(code, stderr).toBe(0);
      printed.push(stdout, stderr);
    }
    expect((await warren(project, "unmapped", "--out", join(project, "optouts.csv"))).stderr).toMatch(
      /used by the project/,
    );
    expect(printed.join()).toContain("The privacy policy pseudonymizes person_source_value.");
    expect(printed.join()).not.toContain(SECRET);
    expect(printed.join()).not.toMatch(UUID);
    expect([...filesHolding(project, SECRET), ...filesHolding(out, SECRET)]).toEqual([]);
    for (const file of ["report.html", "unmapped.csv"])
      expect(readFileSync(join(out, file), "utf8")).not.toMatch(UUID);
    expect(readFileSync(join(out, "report.html"), "utf8")).toContain("Excluded by the privacy policy");

    const database = await DuckDBInstance.create(join(out, "cdm.duckdb"));
    const connection = await database.connect();
    const select = async (sql) => (await connection.runAndReadAll(sql)).getRowObjects();
    for (const relationOf of [(table) => table, (table) => `'${join(out, "parquet", table)}.parquet'`])
      expect(await readAllTables(select, relationOf)).toEqual(csvTables(project));
    connection.closeSync();
    database.closeSync();
  }, 240_000);

  test.skipIf(!hasPostgres)(
    "PostgreSQL gets the same rows",
    async () => {
      const site = await server.site(project);
      await site.succeed("run");
      expect(await databaseTables(site)).toEqual(csvTables(project));
    },
    240_000,
  );
});
