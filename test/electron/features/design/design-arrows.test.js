import { expect, test } from "vitest";
import { cdmGuide } from "../../../../electron/features/design/guide.ts";
import { arrowsOf } from "../../../../renderer/design/mapping/mapping.ts";
import { suggest } from "../../../../renderer/design/mapping/suggest.ts";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import { CLINIC_PROJECT, designApi } from "../../../support/design.js";
import { tempFolder } from "../../../support/folders.js";
import { relationshipFile } from "../../../support/vocabulary.js";

const fieldsOf = (table) => cdmGuide(cdmDefinition("5.4")).find(({ name }) => name === table).fields;

/** The keys of a map after an arrow from a column with these values. */
function drawn(keys, name, values, target, system) {
  const column = { name, sql: name, profile: { frequent: values.map((value) => ({ value })) } };
  const fields = fieldsOf(keys.to);
  const field = fields.find((candidate) => candidate.name === target);
  const { columns, joins } = suggest({ mapping: { keys }, fields, column, field, system });
  return { ...keys, with: { ...keys.with, ...joins }, columns: { ...keys.columns, ...columns } };
}

test.each([
  ["measurement", "visit_occurrence_id", "c", ["7"], { lookup: "visit_occurrence", key: "c" }],
  ["death", "person_id", "c", ["7"], { lookup: "person", key: "c" }],
  ["person", "gender_concept_id", "c", ["Male", "f", "1"], { map: "c", values: { Male: "8507", f: "8532" } }],
  ["person", "race_concept_id", "c", ["1", "2"], { map: "c", values: {} }],
  ["person", "race_concept_id", "race_concept_id", ["8527"], "race_concept_id"],
  ["person", "year_of_birth", "c", ["1980"], "c"],
  ["person", "month_of_birth", "c", ["19800214"], "month(c::date)"],
  ["cost", "cost_domain_id", "c", ["Drug"], "c"],
])("an arrow to %s.%s from %s holding %j", (to, field, name, values, expected) => {
  expect(drawn({ to }, name, values, field).columns[field]).toEqual(expected);
});

test("an arrow onto a directive changes only what it reads", () => {
  const keys = {
    to: "measurement",
    columns: { provider_id: { lookup: "provider", key: "old", missing: "empty" } },
  };
  expect(drawn(keys, "doctor", [], "provider_id").columns.provider_id).toEqual({
    lookup: "provider",
    key: "doctor",
    missing: "empty",
  });
});

test.each([
  ["condition_concept_id", "condition_source_concept_id"],
  ["condition_source_concept_id", "condition_concept_id"],
])("arrows to %s and then %s give one row for each target of a code", async (...targets) => {
  const start = { from: "diagnoses.csv", to: "condition_occurrence" };
  const map = targets.reduce((keys, target) => drawn(keys, "code", [], target, "ICD10CM"), start);
  const folder = tempFolder({
    ...CLINIC_PROJECT,
    "source/diagnoses.csv": "id,code\n1,E11.9\n2,\n",
    "vocabulary/CONCEPT_RELATIONSHIP.csv": relationshipFile([
      [201, 101],
      [201, 102],
    ]),
  });
  const file = "steps/a.yaml";
  const drafts = { [file]: JSON.stringify({ id: "a", maps: [map] }) };
  const { output } = await designApi(folder)("previewDraft", { file, position: 0, drafts, sampleRows: 10 });
  expect(output.rows.map(({ cells }) => `${cells[0]} ${cells.at(-1)}`)).toEqual([
    "101 201",
    "102 201",
    "0 null",
  ]);
  expect(output.counts).toMatchObject({ written: 2, added: 1 });
});

test("arrows come from the columns that an expression reads, also through 'with' and from a to-do's words", () => {
  const keys = {
    store_index_map: "id",
    with: { home: { from: "towns.csv", on: { id: "town" } } },
    columns: {
      Year_Of_Birth: `year("Born On"::date) + length('sex')`,
      person_source_value: "home.name",
      race_concept_id: { todo: "From RACE, origin: ask.\nFrom skin." },
    },
  };
  expect(arrowsOf({ keys }, fieldsOf("person")).map(({ column, field }) => `${column} > ${field}`)).toEqual([
    "id > person_id",
    "born on > year_of_birth",
    "race > race_concept_id",
    "origin > race_concept_id",
    "skin > race_concept_id",
    "home.name > person_source_value",
  ]);
});
