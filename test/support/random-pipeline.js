import { rmSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { writeFiles } from "./folders.js";

/** For each event table: its dates, and the field in which a row carries its patient's number from the source. */
export const EVENTS = {
  visit_occurrence: { dates: ["visit_start_date", "visit_end_date"], witness: "visit_source_value" },
  condition_occurrence: { dates: ["condition_start_date"], witness: "condition_source_value", visit: true },
  observation: { dates: ["observation_date"], witness: "observation_source_value", visit: true },
  measurement: { dates: ["measurement_date"], witness: "measurement_source_value", visit: true },
  death: { dates: ["death_date"], witness: "cause_source_value", keyless: true },
  observation_period: {
    dates: ["observation_period_start_date", "observation_period_end_date"],
    witness: "period_type_concept_id",
    derived: true,
  },
  condition_era: {
    dates: ["condition_era_start_date", "condition_era_end_date"],
    witness: "condition_occurrence_count",
    derived: true,
  },
};

/** No derived row has such a number in a witness field. */
export const PATIENTS = [9001, 9002, 9003, 9004, 9005, 9006];

const FILES = ["people.csv", "visits.csv", "a.csv", "b.csv"];
/** Mostly each has its own, so that an edit renumbers people or visits and leaves their events' sources alone. */
const USUAL_FILES = { person: ["people.csv"], visit_occurrence: ["visits.csv"] };
const TABLES = [...Object.keys(EVENTS), "person", "visit_occurrence", "condition_occurrence", "observation"];
const NUMBERINGS = ["default", "default", "default", "default", "left", "left", "right", "own"];

const randomRow = (random) => ({ patient: random.pick(PATIENTS), day: `2020-0${1 + random.below(9)}-15` });

const randomMap = (random, table = random.pick(TABLES)) => ({
  table,
  file: random.pick(random.chance(0.2) ? FILES : (USUAL_FILES[table] ?? FILES.slice(2))),
  without: random.pick([0, 0, ...PATIENTS]),
  missing: random.pick(["skip", "reject"]),
  stores: random.chance(0.8),
  findsVisit: random.chance(0.5),
  mapsPreceding: random.chance(0.15),
  offset: 10 * random.below(4),
  strict: false,
});

const randomId = (random) => `${random.pick([..."acegikmoqsuw"])}${random.below(1000)}`;
const randomStep = (random) => ({
  id: randomId(random),
  maps: Array.from({ length: 1 + random.below(2) }, () => randomMap(random)),
});

export function randomPipeline(random) {
  const rows = () => Array.from({ length: 3 + random.below(4) }, () => randomRow(random));
  const storing = (table) => ({
    id: randomId(random),
    maps: [{ ...randomMap(random, table), stores: true }],
  });
  return {
    sources: Object.fromEntries(FILES.map((file) => [file, rows()])),
    numbering: Object.fromEntries(TABLES.map((table) => [table, random.pick(NUMBERINGS)])),
    steps: [storing("person"), storing("visit_occurrence"), ...[1, 2, 3].map(() => randomStep(random))],
  };
}

const anyRows = ({ sources }, random) => sources[random.pick(FILES)];
const anyMap = ({ steps }, random) => random.pick(random.pick(steps).maps);
const dropOne = (list, random) => list.length > 1 && list.splice(random.below(list.length), 1);
const toggle = (flag) => (pipeline, random) => {
  const map = anyMap(pipeline, random);
  map[flag] = !map[flag];
};
const redraw = (key) => (pipeline, random) => {
  anyMap(pipeline, random)[key] = randomMap(random)[key];
};

export const EDITS = {
  "add a person on top": ({ sources }, random) => sources["people.csv"].unshift(randomRow(random)),
  "reverse the people": ({ sources }) => sources["people.csv"].reverse(),
  "reverse the visits": ({ sources }) => sources["visits.csv"].reverse(),
  "add a row on top": (pipeline, random) => anyRows(pipeline, random).unshift(randomRow(random)),
  "add a row at the end": (pipeline, random) => anyRows(pipeline, random).push(randomRow(random)),
  "change a row": (pipeline, random) =>
    Object.assign(random.pick(anyRows(pipeline, random)), randomRow(random)),
  "delete a row": (pipeline, random) => dropOne(anyRows(pipeline, random), random),
  "reverse a source": (pipeline, random) => anyRows(pipeline, random).reverse(),
  "change a filter": redraw("without"),
  "change a source": redraw("file"),
  "change a target": redraw("table"),
  "change own ids": redraw("offset"),
  "toggle a lookup": toggle("findsVisit"),
  "toggle an index map": toggle("stores"),
  "toggle the preceding visit": toggle("mapsPreceding"),
  "change a numbering": ({ numbering }, random) => {
    numbering[random.pick(TABLES)] = random.pick(NUMBERINGS);
  },
  "add a map": ({ steps }, random) => random.pick(steps).maps.unshift(randomMap(random)),
  "delete a map": ({ steps }, random) => dropOne(random.pick(steps).maps, random),
  "add a step": ({ steps }, random) => steps.push(randomStep(random)),
  "delete a step": ({ steps }, random) => dropOne(steps, random),
  "rename a step": ({ steps }, random) => {
    random.pick(steps).id = randomId(random);
  },
  "make a map fail": (pipeline, random) => {
    const map = anyMap(pipeline, random);
    map.strict = true;
    pipeline.sources[map.file].push({ patient: random.pick(PATIENTS), day: "never" });
  },
};

function lookupsOf(map) {
  const person = { lookup: "person", key: "patient", missing: map.missing };
  if (!map.findsVisit || !EVENTS[map.table].visit) return { person };
  const visit = { lookup: "visit_occurrence", key: "patient", missing: "empty" };
  return { person, visit: map.offset < 20 ? visit : { ...visit, on: { person_id: "person.id" } } };
}

function columnsOf(map) {
  if (map.table === "person") return { year_of_birth: "year(day::date)", person_source_value: "patient" };
  const { dates, witness } = EVENTS[map.table];
  return {
    person_id: "person.id",
    ...Object.fromEntries(dates.map((field) => [field, "day"])),
    [witness]: "patient",
    ...(map.table === "condition_occurrence" && { condition_concept_id: 1 + map.offset }),
    ...(map.table === "visit_occurrence" && map.mapsPreceding && { preceding_visit_occurrence_id: "_row" }),
    ...(lookupsOf(map).visit && { visit_occurrence_id: "visit.id" }),
  };
}

const INDEXES = {
  person: { store_index_map: "patient" },
  visit_occurrence: { store_index_map: "patient", index_carries: ["person_id"] },
};

function yamlOf(map, { numbering }) {
  const numbered = EVENTS[map.table]?.keyless ? "default" : numbering[map.table];
  return {
    from: map.file,
    to: map.table,
    ...(map.table !== "person" && { with: lookupsOf(map) }),
    where: `patient <> '${map.without}'`,
    tolerate: map.strict ? 0 : 1000,
    ...(map.stores && INDEXES[map.table]),
    ...(numbered !== "default" && numbered !== "own" && { store_sequence: numbered }),
    columns: {
      ...(numbered === "own" && { [`${map.table}_id`]: `${map.offset} + 20 - _row` }),
      ...columnsOf(map),
    },
  };
}

export function writePipeline(folder, pipeline) {
  rmSync(join(folder, "steps"), { recursive: true, force: true });
  writeFiles(folder, {
    "warren.yaml": 'format: 1\nname: random\ncdm: "5.4"\nenvironments: { dev: { source: source } }\n',
    ...Object.fromEntries([
      ...Object.entries(pipeline.sources).map(([file, rows]) => [
        `source/${file}`,
        `patient,day\n${rows.map(({ patient, day }) => `${patient},${day}\n`).join("")}`,
      ]),
      ...pipeline.steps.map(({ id, maps }) => [
        `steps/${id}.yaml`,
        stringify({ id, maps: maps.map((map) => yamlOf(map, pipeline)) }),
      ]),
    ]),
  });
}
