import { tempFolder } from "./folders.js";

/** Neighbours past 2^53, which a JavaScript number cannot tell apart, and the largest 64-bit id. */
export const BIG_IDS = ["9007199254740992", "9007199254740993", "9223372036854775807"];

const PERSON = `id: person
maps:
  - from: patients.csv
    to: person
    store_index_map: key
    columns: { person_id: id, year_of_birth: born, care_site_id: 9007199254740995 }
`;

const VISITS = `id: visits
maps:
  - from: visits.csv
    to: visit_occurrence
    store_index_map: id
    index_carries: person_id
    columns:
      visit_occurrence_id: id
      person_id: { lookup: person, key: patient }
      visit_start_date: day
      visit_end_date: day
  - from: visits.csv
    to: condition_occurrence
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_occurrence, key: id, on: { person_id: person.id } }
    columns:
      person_id: visit.person_id
      visit_occurrence_id: visit.id
      condition_concept_id: 320128
      condition_start_date: day
`;

/** Three people and three visits, whose ids come from the source. Two of the visits are b's. */
export const bigIdProject = ([a, b, c] = BIG_IDS, setting = "bigint") =>
  tempFolder({
    "warren.yaml": `format: 1
name: big
cdm: "5.4"
ids: ${setting}
environments:
  dev: { source: source }
  pg: { source: source, backend: postgres, schema: cdm }
`,
    "steps/person.yaml": setting === "bigint" ? PERSON : PERSON.replace(/, care_site_id: \d+/, ""),
    "steps/visits.yaml": VISITS,
    "source/patients.csv": `id,key,born\n${a},a,1980\n${b},b,1981\n${c},c,1982\n`,
    "source/visits.csv": `id,patient,day\n${b},b,2020-01-01\n${c},b,2020-06-01\n${a},c,2020-02-01\n`,
  });
