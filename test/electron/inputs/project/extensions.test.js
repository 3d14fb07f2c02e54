import { existsSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { loadProject } from "../../../../electron/inputs/project/load.ts";
import { cdmFiles, cdmRows, warren } from "../../../support/cli.js";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import { hasPostgres, usePostgres } from "../../../support/postgres.js";
import { PEOPLE } from "../../../support/project.js";

const server = usePostgres();

const STANDARD = `format: 1
name: imaging
cdm: "5.4"
environments:
  dev: { source: source }
  pg: { source: source, backend: postgres, schema: cdm }
`;
const EXTENSIONS = `extensions:
  measurement:
    abnormal_flag: { type: text, length: 10 }
    image_occurrence_id: integer
    checked_date: date
  image_occurrence:
    image_occurrence_id: integer
    person_id: { type: integer, required: true }
    modality_concept_id: { type: integer, required: true }
    image_occurrence_date: date
    order: text
    id: text
`;
const STEPS = {
  "steps/images.yaml": `id: images
maps:
  - from: images.csv
    to: image_occurrence
    store_index_map: id
    columns: { person_id: { lookup: person, key: patient }, image_occurrence_date: day, order: accession }
`,
  "steps/labs.yaml": `id: labs
maps:
  - from: images.csv
    to: measurement
    columns:
      person_id: { lookup: person, key: patient }
      measurement_date: day
      abnormal_flag: flag
      checked_date: day::date + 90
      image_occurrence_id: { lookup: image_occurrence, key: id }
`,
};

const imagingProject = () =>
  tempFolder({
    ...PEOPLE,
    ...STEPS,
    "warren.yaml": STANDARD + EXTENSIONS,
    "source/images.csv": "id,patient,day,accession,flag\nx,b,2020-01-02,007,H\ny,c,1999-05-06,8,\n",
  });

function removeExtensions(folder) {
  writeFiles(folder, { "warren.yaml": STANDARD, "steps/images.yaml": "id: images\nmaps: []\n" });
  editFile(folder, "steps/labs.yaml", / +abnormal_flag.*/s, "");
}

test("extra tables and fields are mapped, checked, exported, compared and restored", async () => {
  const folder = imagingProject();
  const succeed = async (...args) => {
    const { code, stderr, json } = await warren(folder, ...args);
    expect(code, stderr).toBe(0);
    return json;
  };
  await succeed("run");
  const first = cdmFiles(folder);
  expect(first["image_occurrence.csv"]).toBe(
    "image_occurrence_id,person_id,modality_concept_id,image_occurrence_date,order,id\n1,2,0,2020-01-02,007,\n2,3,0,1999-05-06,8,\n",
  );
  expect(cdmRows(folder, "measurement")).toMatchObject([
    { abnormal_flag: "H", image_occurrence_id: "1" },
    { abnormal_flag: "", image_occurrence_id: "2" },
  ]);

  // An added date is not taken for the end of the event.
  expect(cdmRows(folder, "observation_period")[2].observation_period_end_date).toBe("1999-05-06");

  // Until the next run, checks and exports go by the declaration that was published.
  editFile(folder, "warren.yaml", "order: text", "order: integer");
  expect((await succeed("status")).steps.find(({ id }) => id === "images").stale).toHaveLength(1);
  expect((await warren(folder, "rerun", "labs", "--yes")).stderr).toMatch(/ids or extensions have changed/);
  const out = join(tempFolder(), "cdm.duckdb");
  await succeed("export", "--format", "duckdb", "--out", out);
  const database = await DuckDBInstance.create(out);
  const exported = await (await database.connect()).runAndReadAll('SELECT "order" FROM image_occurrence');
  expect(exported.getRows()).toEqual([["007"], ["8"]]);
  database.closeSync();
  editFile(folder, "data/csv_cdm/dev/image_occurrence.csv", "1,2,0", "7,2,0");
  const { checks } = (await warren(folder, "check")).json;
  const violations = (id) => checks.find((check) => check.id === id).violations;
  expect(violations("isForeignKey:measurement:image_occurrence_id")).toBe(1);
  expect(violations("isForeignKey:image_occurrence:person_id")).toBe(0);
  expect(violations("plausibleAfterBirth:image_occurrence:image_occurrence_date")).toBe(1);
  editFile(folder, "data/csv_cdm/dev/image_occurrence.csv", "7,2,0", "1,2,0");

  await succeed("run");
  expect(cdmRows(folder, "image_occurrence")[0].order).toBe("7");
  expect((await succeed("diff")).tables.find(({ table }) => table === "image_occurrence")).toMatchObject({
    changed: 1,
  });

  const second = cdmFiles(folder);
  removeExtensions(folder);
  await succeed("run");
  expect(existsSync(join(folder, "data/csv_cdm/dev/image_occurrence.csv"))).toBe(false);
  expect(cdmRows(folder, "measurement")[0]).not.toHaveProperty("abnormal_flag");
  expect((await succeed("diff")).tables.find(({ table }) => table === "image_occurrence")).toMatchObject({
    removed: 2,
  });
  await succeed("restore", "--yes");
  expect(cdmFiles(folder)).toEqual(second);
});

test.skipIf(!hasPostgres)(
  "PostgreSQL follows the declaration, and keeps the users' own columns",
  async () => {
    const site = await server.site(imagingProject());
    const orders = async () =>
      (await site.sql('SELECT "order" FROM cdm.image_occurrence ORDER BY 1')).map(({ order }) => order);
    await site.succeed("run");
    expect(await orders()).toEqual(["007", "8"]);
    await site.sql("ALTER TABLE cdm.measurement ADD COLUMN theirs text");

    editFile(site.project, "warren.yaml", "order: text", "order: integer");
    await site.succeed("run");
    expect(await orders()).toEqual([7, 8]);

    removeExtensions(site.project);
    await site.succeed("run");
    const lastColumns = async () =>
      Object.keys((await site.sql("SELECT * FROM cdm.measurement"))[0]).slice(23);
    expect(await lastColumns()).toEqual(["theirs"]);
    await expect(orders()).rejects.toThrow(/does not exist/);

    await site.succeed("restore", "--yes");
    expect(await orders()).toEqual([7, 8]);
    expect(await lastColumns()).toEqual(["theirs", "abnormal_flag", "image_occurrence_id", "checked_date"]);
    const { checks } = (await site.warren("check")).json;
    expect(
      checks.find(({ id }) => id === "isPrimaryKey:image_occurrence:image_occurrence_id").denominator,
    ).toBe(2);
  },
);

test.each([
  ["measurement: { value_as_number: float }", "already has the field measurement.value_as_number"],
  ["concept: { note: text }", "table of the vocabulary"],
  ["../x: { a: text }", "cannot name a table"],
  ["warren_marker: { a: text }", "is reserved"],
  ["person: { file_index: integer }", "is reserved"],
  ["measurment: { flag: text }", "needs at least two fields.*'measurement'"],
  ["scan: { scan_id: text, a: text }", "its type must be integer"],
  ["scan: { by: { type: integer, references: provder }, a: text }", "no table 'provder' .*'provider'"],
  ["scan: { a: varchar }", "must be integer or float or date or datetime or text"],
  ["drug_era: { a: { type: text, required: true } }", "cannot be required"],
])("the extension %s is refused at its line", async (declaration, message) => {
  const folder = tempFolder({ "warren.yaml": `${STANDARD}extensions:\n  ${declaration}\n` });
  await expect(loadProject(folder)).rejects.toThrow(new RegExp(`^warren.yaml:8: .*${message}`));
});
