import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { cdmGuide } from "../../electron/features/design/guide.ts";
import { loadProject } from "../../electron/inputs/project/load.ts";
import { cdmDefinition } from "../../shared/model/cdm-definition.ts";
import { suggestionsAt } from "../../shared/model/grammar/complete.ts";
import { jsonSchemas } from "../../shared/model/grammar/json-schema.ts";
import { STEP, VIEW } from "../../shared/model/grammar/step-file.ts";
import { repository, tempFolder } from "../support/folders.js";

const read = (...path) => readFileSync(join(repository, ...path), "utf8");
const SCHEMAS = Object.fromEntries(
  Object.keys(jsonSchemas()).map((file) => [file.split(".")[0], JSON.parse(read("resources/schema", file))]),
);
const ajv = new Ajv({ allowUnionTypes: true });
const VERSIONS = ["5.4", "5.3"].map(cdmDefinition);

function faultsOf(file, text) {
  const validate = ajv.compile(SCHEMAS[/^(step|view|macros|test|warren)/.exec(file)[1]]);
  return validate(parse(text, { merge: true }))
    ? []
    : validate.errors.map((error) => `${file} ${error.instancePath} ${error.message}`);
}

/** Every form that the loader reads. */
const EVERY_FORM = {
  "warren.yaml": `
format: 1
name: all
cdm: "5.4"
ids: bigint
extensions: { person: { a: date, b: { type: text, length: 3 } } }
environments: { dev: { source: source } }
sources: { a.csv: { columns: { day: { date_order: dmy } } } }
checks: { plausibleValueLow: { person: 3, default: 5% } }`,
  "steps/a.yaml": `
id: a
maps:
  - from: [a.csv, b.csv]
    to: location
    tolerate: 2%
    unpivot: { columns: [a, b], name: n, value: v }
    unique: { key: id }
    with: { other: { from: b.csv, on: { id: id }, exact_keys: true } }
    columns:
      city: { lookup: person, key: id }
      state: { concept: code, vocabulary: SNOMED }
      zip: { map: a, values: { 1: b } }
      county: { expr: a }
      location_source_value: { lookup: person, key: id, exact_keys: false }
      address_1: { value: a }
      address_2: { todo: ask }`,
  "views/one.yaml": "{ id: one, from: a.csv, group_by: [] }",
  "views/two.yaml": "{ id: two, union: [{ from: a.csv }] }",
};

test("resources/schema is what the grammar gives (if not, run 'npm run schemas')", () => {
  expect(Object.values(SCHEMAS)).toEqual(Object.values(jsonSchemas()));
});

test("the loader and the schemas both accept every form", async () => {
  const project = await loadProject(tempFolder(EVERY_FORM));
  expect(project.problems.map(({ code }) => code)).toEqual(["no_index", "todo"]);
  expect(project.steps[0].maps[0].joins.map((join) => join.exactKeys)).toEqual([true, undefined, undefined]);
  expect(Object.entries(EVERY_FORM).flatMap(([file, text]) => faultsOf(file, text))).toEqual([]);
});

test("the schema knows the tables that a step can write", () => {
  const tables = new Set(VERSIONS.flatMap(({ tables }) => tables.map(({ name }) => name)));
  expect(new Set(SCHEMAS.step.definitions.table.examples)).toEqual(tables);
});

test.each([
  "resources/templates/synthmas",
  "resources/templates/mimic-iv",
  "test/fixtures/chain",
  "test/fixtures/carrot",
])("%s is valid by the schemas", (folder) => {
  const files = readdirSync(join(repository, folder), { recursive: true }).filter((file) =>
    file.endsWith(".yaml"),
  );
  expect(files.length).toBeGreaterThan(4);
  expect(files.flatMap((file) => faultsOf(file, read(folder, file)))).toEqual([]);
});

test.each([
  ["steps/a.yaml", "tolerate: 2%", "tolerate: many"],
  ["steps/a.yaml", "key: id }\n      state", "kye: id }\n      state"],
  ["steps/a.yaml", ", vocabulary: SNOMED", ""],
  ["views/one.yaml", "group_by: []", "columns: { a: { lookup: person, key: id } }"],
  ["warren.yaml", "source: source", "source: source, backend: postgres"],
])("%s is invalid with '%s' made '%s'", (file, before, after) => {
  expect(faultsOf(file, EVERY_FORM[file].replace(before, after))).not.toEqual([]);
});

test.each([
  [
    "a map's other keys",
    STEP,
    "maps:\n  - from: a.csv\n    |\n    columns: {}",
    ["to", "tolerate"],
    ["from", "group_by"],
  ],
  [
    "a lookup's keys",
    STEP,
    "maps:\n  - columns:\n      a: { lookup: person, | }",
    ["key", "exact_keys"],
    ["vocabulary"],
  ],
  ["the directives", STEP, "maps:\n  - columns:\n      a:\n        |", ["lookup", "concept", "map"], ["key"]],
  ["no lookup in a view", VIEW, "union:\n  - with:\n      a: { | }", ["concept", "from"], ["lookup"]],
  [
    "a key's words",
    STEP,
    "maps:\n  - with:\n      a: { from: b.csv, missing: | }",
    ["reject", "skip"],
    ["first"],
  ],
  ["nothing in a comment", STEP, "maps:\n  - to: person # a, |", [], ["from"]],
])("completion offers %s", (_, grammar, text, offered, absent) => {
  const labels = suggestionsAt(grammar, ...text.split("|")).map(({ label }) => label);
  expect(labels.filter((label) => [...offered, ...absent].includes(label))).toEqual(offered);
});

test("every table and field of both CDM versions has a meaning", () => {
  const entries = VERSIONS.flatMap(cdmGuide).flatMap((table) => [table, ...table.fields]);
  expect(
    entries.filter(({ meaning }) => !/^[^{}]{8,}\.$/.test(meaning) || meaning.includes("project adds")),
  ).toEqual([]);
});
