// Writes a random pipeline out as a project's files.
import { rmSync } from "node:fs";
import { join as joinPath } from "node:path";
import { stringify } from "yaml";
import { writeFiles } from "./folders.js";
import { EVENTS } from "./random-pipeline.js";

const INDEXES = {
  person: { store_index_map: "patient" },
  visit_occurrence: { store_index_map: "patient", index_carries: ["person_id"] },
};

function joinOf({ join }) {
  if (!join) return {};
  return { other: { ...join, on: join.on === "seen" ? { seen: "seen::date" } : { patient: "patient" } } };
}

const amountOf = ({ join }) => (join ? "other.amount" : "amount");
const filterOf = ({ without }) => `patient <> '${without}'`;

function lookupsOf(map) {
  if (map.table === "person") return {};
  const person = { lookup: "person", key: "patient", missing: map.missing };
  if (!map.findsVisit || !EVENTS[map.table].visit) return { person };
  const visit = { lookup: "visit_occurrence", key: "patient", missing: "empty" };
  return { person, visit: map.offset < 20 ? visit : { ...visit, on: { person_id: "person.id" } } };
}

function columnsOf(map) {
  const { table, datedBy } = map;
  if (table === "person") return { year_of_birth: `year(${datedBy}::date)`, person_source_value: "patient" };
  const { dates, witness, valued } = EVENTS[table];
  return {
    person_id: "person.id",
    ...Object.fromEntries(dates.map((field) => [field, datedBy])),
    ...(witness && { [witness]: "patient" }),
    ...(valued && { value_as_number: amountOf(map), [`${table}_datetime`]: "seen" }),
    ...(table === "condition_occurrence" && { condition_concept_id: 1 + map.offset }),
    ...(table === "visit_occurrence" && map.mapsPreceding && { preceding_visit_occurrence_id: "_row" }),
    ...(lookupsOf(map).visit && { visit_occurrence_id: "visit.id" }),
  };
}

const withOf = (joins) => Object.keys(joins).length > 0 && { with: joins };

function mapOf(map, { numbering }) {
  const numbered = EVENTS[map.table]?.keyless ? "default" : numbering[map.table];
  return {
    from: map.from,
    to: map.table,
    ...withOf({ ...joinOf(map), ...lookupsOf(map) }),
    where: filterOf(map),
    tolerate: map.strict ? 0 : 1000,
    ...(map.stores && INDEXES[map.table]),
    ...(numbered !== "default" && numbered !== "own" && { store_sequence: numbered }),
    columns: {
      ...(numbered === "own" && { [`${map.table}_id`]: `${map.offset} + 20 - _row` }),
      ...columnsOf(map),
    },
  };
}

function partOf(part, form) {
  const cell = (column, type) =>
    ({ text: column, cast: `${column}::${type}`, grouped: `max(${column}::${type})` })[form];
  return {
    from: part.from,
    ...withOf(joinOf(part)),
    where: filterOf(part),
    ...(form === "grouped" && { group_by: "patient" }),
    columns: {
      patient: "patient",
      day: cell("day", "date"),
      seen: cell("seen", "timestamp"),
      amount: cell(amountOf(part), "double"),
    },
  };
}

const csvOf = (rows) =>
  [
    "patient;day;seen;amount",
    ...rows.map(({ patient, day, seen, amount }) => [patient, day, seen, amount].join(";")),
  ]
    .map((line) => `${line}\n`)
    .join("");

export function writePipeline(folder, pipeline, partitions) {
  const { settings, fileSettings, sources, views, steps } = pipeline;
  const environments = { dev: { source: "source", partitions, ...settings } };
  const declared = Object.entries(fileSettings).map(([file, own]) => [file, { patient: "patient", ...own }]);
  rmSync(joinPath(folder, "steps"), { recursive: true, force: true });
  writeFiles(folder, {
    "warren.yaml": stringify({
      format: 1,
      name: "random",
      cdm: "5.4",
      environments,
      sources: Object.fromEntries(declared),
    }),
    ...Object.fromEntries([
      ...Object.entries(sources).map(([file, rows]) => [`source/${file}`, csvOf(rows)]),
      ...Object.entries(views).map(([id, { form, parts }]) => [
        `views/${id}.yaml`,
        stringify({ id, union: parts.map((part) => partOf(part, form)) }),
      ]),
      ...steps.map(({ id, maps }) => [
        `steps/${id}.yaml`,
        stringify({ id, maps: maps.map((map) => mapOf(map, pipeline)) }),
      ]),
    ]),
  });
}
