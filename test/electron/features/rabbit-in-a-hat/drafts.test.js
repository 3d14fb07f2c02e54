import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { importSpec } from "../../../../electron/features/rabbit-in-a-hat/import.ts";
import { readSpec } from "../../../../electron/features/rabbit-in-a-hat/spec.ts";
import { loadProject } from "../../../../electron/inputs/project/load.ts";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import { columnExpression } from "../../../../shared/model/sql-names.ts";
import { hasSharedData, sharedData, tempFolder } from "../../../support/folders.js";
import { clinic, readYaml, SCANNED, writeSpec } from "../../../support/riah.js";

async function drafted(design) {
  const folder = tempFolder();
  const result = await importSpec({ folder, spec: writeSpec(tempFolder(), design) });
  return { ...result, map: (id, nth = 0) => readYaml(folder, `steps/${id}.yaml`).maps[nth] };
}

const faultsIn = async (folder) => (await loadProject(folder)).problems.filter(({ code }) => code !== "todo");

const allText = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
    .join("\n");

test("copies, dates, lookups and constants become working mappings", async () => {
  const { map, folder, ...result } = await drafted(clinic());
  expect(result).toMatchObject({ tableMaps: 3, arrows: 12, todos: 0, cdm: "5.4", warnings: [] });
  expect(map("person")).toMatchObject({
    from: "patients.csv",
    stable_id: "id",
    store_index_map: "id",
    columns: { year_of_birth: "year(born::date)", birth_datetime: "born", person_source_value: "id" },
  });
  expect(map("visit-occurrence").stable_id).toBe(map("visit-occurrence").store_index_map);
  expect(map("condition-occurrence").stable_id).toBeUndefined();
  expect(map("visit-occurrence").columns).toEqual({
    person_id: { lookup: "person", key: "patient" },
    visit_concept_id: "9202",
    visit_start_date: "start",
    visit_end_date: '"end"',
    visit_type_concept_id: "32817",
  });
  expect(map("condition-occurrence").columns.visit_occurrence_id).toEqual({
    lookup: "visit_occurrence",
    key: "visit",
  });
  expect(allText(folder)).not.toContain(SCANNED);
});

test.each([
  [["code > measurement_concept_id"], "", /^From code\./],
  [["a > value_as_number", "b > value_as_number"], "", /^From a, b\./],
  [["v > value_as_number: Divide by ‘10’"], "", /^From v: Divide by ‘10’$/],
  [["v > value_as_number"], "0", /^From v\.\n0/],
  [["d > measurement_date: convert to date unless empty"], "", /unless empty/],
  [["d > measurement_time", "d > measurement_date"], "", /^From d\./],
  [["other > person_id: Look up in the person table using patient"], "", /using patient/],
  [["doctor > provider_id"], "", /no key for provider/],
  [["event > measurement_event_id"], "", /^From event\./],
  [[], "32817 - if from the lab", /if from the lab/, "measurement_type_concept_id"],
  [[], "32817 or 32856", /or 32856/, "measurement_type_concept_id"],
  [[], "Ask the lab", /^Ask the lab$/, "unit_source_value"],
  [[], "NULL", /Required, but the spec says "NULL"/, "measurement_date"],
  [[], "", /Required, but the spec has no arrow/, "measurement_concept_id"],
])(
  "%j with the comment %j is a to-do",
  async (arrows, comment, words, field = /> (\w+)/.exec(arrows[0])[1]) => {
    const design = clinic();
    design.maps["labs > measurement"] = arrows;
    design.comments[`measurement.${field}`] = comment;
    expect((await drafted(design)).map("measurement").columns[field].todo).toMatch(words);
  },
);

test("a year of birth is cut from a date, copied from a year, and otherwise asked about", async () => {
  const year = async (column, type) => {
    const design = {
      maps: { "p > person": [`${column} > year_of_birth`] },
      types: { [`p.${column}`]: type },
    };
    return (await drafted(design)).map("person").columns.year_of_birth;
  };
  expect(await year("born", "date")).toBe("year(born::date)");
  expect(await year("birth_year", "int")).toBe("birth_year");
  expect(await year("born", "int")).toHaveProperty("todo");
});

test("table logic, and fields and tables that the CDM lacks, are kept as to-dos", async () => {
  const design = clinic();
  design.logic["patients > person"] = "Adults only";
  design.maps["patients > person"].push("hour > time_of_birth: local time");
  design.maps["visits > visit_cost"] = ["paid > total_paid: in cents"];
  const { map, folder, todos, warnings } = await drafted(design);
  expect(map("person").todo).toEqual([
    "Adults only",
    expect.stringMatching(/^CDM 5.4 has no field person.time_of_birth\..*\nFrom hour: local time$/),
  ]);
  expect(readYaml(folder, "views/visit-cost.yaml").union[0].columns).toEqual({
    total_paid: { todo: "From paid: in cents" },
  });
  expect([todos, warnings]).toEqual([4, [expect.stringContaining("no table visit_cost")]]);
  expect(await faultsIn(folder)).toEqual([]);
});

test("the project takes the spec's CDM version, or the one that fits it best", async () => {
  expect((await loadProject((await drafted({ ...clinic(), cdm: "CDMV5.3.1" })).folder)).cdm).toBe("5.3");
  const old = await drafted({
    cdm: null,
    maps: { "v > visit_occurrence": ["to > discharge_to_source_value"] },
  });
  expect([old.cdm, old.warnings]).toEqual(["5.3", [expect.stringContaining("names no CDM version")]]);
});

test("a stem table that nothing maps into is counted, and gives no steps", async () => {
  const result = await drafted({ maps: { "stem_table > measurement": ["person_id > person_id"] } });
  expect(result).toMatchObject({
    tableMaps: 1,
    arrows: 1,
    files: [],
    warnings: [expect.stringContaining("Nothing maps")],
  });
});

test("source columns are quoted where SQL needs it", () => {
  expect(["code", "order", "31-0.0", 'a"b'].map(columnExpression)).toEqual([
    "code",
    '"order"',
    '"31-0.0"',
    '"a""b"',
  ]);
});

test("whatever is drawn and written, the drafts load with nothing but to-dos, and keep the words", async () => {
  const { tables } = cdmDefinition("5.4");
  const odd = fc.stringMatching(/^[a-z#'"{}&*!|%@`,?_ -]{0,5}[a-zé]$/);
  const words = fc.oneof(
    fc.constant(""),
    fc.stringMatching(/^[ -~\n\t]{0,30}$/).map((text) => `why ${text}?`),
  );
  const tableMap = fc
    .constantFrom(...tables, { name: "stem_table", fields: tables[0].fields }, { name: "odd", fields: [] })
    .chain((table) => {
      const field = fc.oneof(fc.constantFrom("id", ...table.fields.map(({ name }) => name)), odd);
      return fc.tuple(
        fc.oneof(odd, fc.constant("stem_table")),
        fc.constant(table.name),
        fc.array(fc.tuple(odd, field, words), { maxLength: 6 }),
      );
    });
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(tableMap, { maxLength: 6, selector: (map) => map[1] }), async (drawn) => {
      const maps = drawn.map(([from, to, arrows]) => [
        `${from} > ${to}`,
        arrows.map(([a, b, text]) => `${a} > ${b}: ${text}`),
      ]);
      const { folder } = await drafted({ maps: Object.fromEntries(maps) });
      const { problems } = await loadProject(folder);
      expect(problems.filter(({ code }) => code !== "todo")).toEqual([]);
      const todos = problems.map(({ message }) => message).join("\n");
      for (const [, , arrows] of drawn.filter(([from]) => from !== "stem_table")) {
        for (const [, , text] of arrows) expect(todos).toContain(text.replace(/[ \t]+$/gm, ""));
      }
    }),
    { seed: 3, numRuns: Number(process.env.FUZZ_RUNS ?? 40) },
  );
});

describe.skipIf(!hasSharedData).each([
  ["synthea-cdm531-2019", { tableMaps: 12, arrows: 107, leftOverArrows: 7, cdm: "5.3" }],
  ["cms-synpuf-2015", { tableMaps: 47, arrows: 1025 }],
  ["whiterabbit-example-0.10.0", { tableMaps: 2, arrows: 3, cdm: "5.3" }],
])("the published spec %s", (name, counts) => {
  test("imports with its counts, every arrow accounted for and no scanned value", async () => {
    const [folder, path] = [tempFolder(), sharedData("riah", `${name}.json.gz`)];
    expect(await importSpec({ folder, spec: path })).toMatchObject(counts);
    expect(await faultsIn(folder)).toEqual([]);

    const { tableArrows } = await readSpec(path);
    const flat = (text) => text.replace(/\s+/g, " ");
    for (const { source, target, arrows, logic } of tableArrows) {
      const id = target.name.replaceAll("_", "-");
      const file = readFileSync(join(folder, id.endsWith("-cost") ? "views" : "steps", `${id}.yaml`), "utf8");
      const map = flat(file.split("  - from: ").find((part) => part.startsWith(source.name)));
      const wanted = [logic, ...arrows.flatMap((arrow) => Object.values(arrow))];
      expect(wanted.filter((text) => !map.includes(flat(text)))).toEqual([]);
    }

    const raw = gunzipSync(readFileSync(path)).toString();
    const scanned = new Set(
      [...raw.matchAll(/\[\s*"([^"\\]{12,})",\s*"[\d.]+"\s*\]/g)].map(([, value]) => value),
    );
    const authors = JSON.stringify(tableArrows, (_, value) => (value instanceof Map ? [...value] : value));
    const text = allText(folder);
    expect(
      [...scanned].slice(0, 5000).filter((value) => text.includes(value) && !authors.includes(value)),
    ).toEqual([]);
  });
});
