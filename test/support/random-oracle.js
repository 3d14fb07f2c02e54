// What a random pipeline should publish, worked out from the rules in docs/. It must use nothing of Warren's own.
import { EVENTS } from "./random-pipeline.js";

/** Stands for a date that cannot be read. It sorts after every date, so a group's latest date keeps the problem. */
const UNREADABLE = "unreadable";

const sorted = (values) => values.toSorted((a, b) => (a < b ? -1 : a > b ? 1 : 0));
const earliest = (values) => sorted(values.filter(Boolean))[0];
const latest = (values) => sorted(values.filter(Boolean)).at(-1);
const addDays = (day, days) => new Date(Date.parse(day) + days * 864e5).toISOString().slice(0, 10);
const dayOf = (time) => time.slice(0, 10);

function readFile({ sources, settings, fileSettings }, file) {
  const setting = (name) => fileSettings[file][name] ?? settings[name];
  const [decimal, thousands] = setting("decimal") === "comma" ? [",", "."] : [".", ","];
  return sources[file].map(({ patient, day, seen, amount }, at) => {
    const [first, second, year] = day.split("/");
    const monthAndDay = setting("date_order") === "dmy" ? [second, first] : [first, second];
    return {
      position: at + 1,
      patient,
      day: year ? [year, ...monthAndDay].join("-") : UNREADABLE,
      // Swedish writes times as the CDM does.
      seen: new Date(seen).toLocaleString("sv", { timeZone: settings.time_zone ?? "UTC" }),
      amount: Number(amount.replace(thousands, "").replace(decimal, ".")),
    };
  });
}

function readInput(pipeline, name) {
  const view = pipeline.views[name];
  if (!view) return readFile(pipeline, name);
  return view.parts.flatMap((part) => {
    const rows = select(pipeline, part);
    if (view.form !== "grouped") return rows;
    return [...Map.groupBy(rows, ({ patient }) => patient).values()].map((group) => {
      const latestOf = (column) => [column, latest(group.map((row) => row[column]))];
      return { ...group[0], ...Object.fromEntries(["day", "seen", "amount"].map(latestOf)) };
    });
  });
}

/** The rows of a map or a view's part, filtered and joined. A joined row gives its amount. */
function select(pipeline, { from, without, join }) {
  const rows = readInput(pipeline, from).filter(({ patient }) => patient !== without);
  if (!join) return rows;
  const others = readInput(pipeline, join.from);
  const keyOf = (row) => (join.on === "seen" ? dayOf(row.seen) : row.patient);
  return rows.flatMap((row) => {
    const match = others.filter((other) => keyOf(other) === keyOf(row)).at(join.keep === "first" ? 0 : -1);
    return match || join.missing === "empty" ? [{ ...row, amount: match?.amount }] : [];
  });
}

const findsVisit = (map) => map.findsVisit && EVENTS[map.table]?.visit;

/** Each step comes after the steps that store what it looks up, and otherwise in the order of the ids. */
function inRunOrder(steps) {
  const feeds = (writer, reader) =>
    writer.stores &&
    ((writer.table === "person" && reader.table !== "person") ||
      (writer.table === "visit_occurrence" && findsVisit(reader)));
  const waitsFor = (step, other) =>
    other !== step && other.maps.some((writer) => step.maps.some((reader) => feeds(writer, reader)));
  const ready = steps.filter((step) => !steps.some((other) => waitsFor(step, other)));
  const next = ready.find(({ id }) => id === earliest(ready.map((step) => step.id)));
  return next ? [next, ...inRunOrder(steps.filter((step) => step !== next))] : [];
}

/** A source row's fields, or null if it has a problem or its person is unknown. */
function fieldsOf(map, row, indexes) {
  const { table } = map;
  if (row[map.datedBy] === UNREADABLE) return null;
  const day = dayOf(row[map.datedBy]);
  if (table === "person") return { year_of_birth: day.slice(0, 4), person_source_value: row.patient };
  const person_id = indexes.person.get(row.patient)?.person_id;
  if (!person_id) return null;
  const { dates, witness, valued } = EVENTS[table];
  return {
    person_id,
    ...Object.fromEntries(dates.map((field) => [field, day])),
    ...(witness && { [witness]: row.patient }),
    ...(valued && { value_as_number: row.amount, [`${table}_datetime`]: row.seen }),
    ...(table === "condition_occurrence" && { condition_concept_id: 1 + map.offset }),
    ...(table === "visit_occurrence" && map.mapsPreceding && { preceding_visit_occurrence_id: row.position }),
    ...(findsVisit(map) && {
      visit_occurrence_id: indexes.visit_occurrence.get(row.patient)?.visit_occurrence_id,
    }),
  };
}

/** Leaves out each row whose key is taken, or is that of an earlier row. */
function firstOfEach(rows, keyOf, taken) {
  const seen = new Set(taken);
  return rows.filter((row) => !seen.has(keyOf(row)) && seen.add(keyOf(row)));
}

function runMap(pipeline, map, { tables, indexes, nextIds }) {
  const [table, id] = [tables[map.table], `${map.table}_id`];
  const numbering = EVENTS[map.table]?.keyless ? null : pipeline.numbering[map.table];
  const index = map.stores && indexes[map.table];
  const ownId = ({ position }) => map.offset + 20 - position;
  let rows = select(pipeline, map)
    .map((row) => ({ ...row, fields: fieldsOf(map, row, indexes) }))
    .filter(({ fields }) => fields);
  const taken = (field) => table.map((row) => row[field]);
  if (numbering === "own") rows = firstOfEach(rows, ownId, taken(id));
  if (map.table === "death") rows = firstOfEach(rows, ({ fields }) => fields.person_id, taken("person_id"));
  if (index) rows = firstOfEach(rows, ({ patient }) => patient, index.keys());
  const sequence = numbering === "default" ? map.table : numbering;
  for (const row of rows) {
    if (numbering === "own") row.fields[id] = ownId(row);
    else if (numbering) row.fields[id] = nextIds[sequence] = (nextIds[sequence] ?? 0) + 1;
    table.push(row.fields);
    if (index) index.set(row.patient, row.fields);
  }
}

function observationPeriods(tables, extractDate) {
  const events = ["visit_occurrence", "condition_occurrence", "observation", "measurement", "death"].flatMap(
    (table) =>
      tables[table].map((row) => ({ table, person: row.person_id, day: row[EVENTS[table].dates[0]] })),
  );
  return tables.person.map(({ person_id, year_of_birth }, at) => {
    const own = events.filter(({ person }) => person === person_id);
    const days = own.length > 0 ? own.map(({ day }) => day) : [`${year_of_birth}-01-01`];
    const death = own.find(({ table }) => table === "death");
    const end = earliest([latest(days), death && addDays(death.day, 60), extractDate]);
    return {
      observation_period_id: at + 1,
      person_id,
      observation_period_start_date: earliest([...days, end]),
      observation_period_end_date: end,
      period_type_concept_id: 32882,
    };
  });
}

function conditionEras(conditions) {
  const eras = [];
  const inOrder = conditions.toSorted(
    (a, b) =>
      a.person_id - b.person_id ||
      a.condition_concept_id - b.condition_concept_id ||
      a.condition_start_date.localeCompare(b.condition_start_date),
  );
  for (const { person_id, condition_concept_id, condition_start_date: start } of inOrder) {
    const last = eras.at(-1);
    const continues =
      last?.person_id === person_id &&
      last.condition_concept_id === condition_concept_id &&
      start <= addDays(last.condition_era_end_date, 30);
    if (!continues) {
      eras.push({
        condition_era_id: eras.length + 1,
        person_id,
        condition_concept_id,
        condition_era_start_date: start,
      });
    }
    const era = eras.at(-1);
    era.condition_era_end_date = addDays(start, 1);
    era.condition_occurrence_count = (era.condition_occurrence_count ?? 0) + 1;
  }
  return eras;
}

function fillPrecedingVisits(visits) {
  const previous = new Map();
  for (const visit of visits.toSorted((a, b) => a.visit_start_date.localeCompare(b.visit_start_date))) {
    visit.preceding_visit_occurrence_id = previous.get(visit.person_id);
    previous.set(visit.person_id, visit.visit_occurrence_id);
  }
}

/** The rows of each table, in order. A row lacks the fields that are empty or 0. */
export function expectedTables(pipeline) {
  const tables = Object.fromEntries(["person", ...Object.keys(EVENTS)].map((table) => [table, []]));
  const state = { tables, indexes: { person: new Map(), visit_occurrence: new Map() }, nextIds: {} };
  const maps = inRunOrder(pipeline.steps).flatMap((step) => step.maps);
  for (const map of maps) runMap(pipeline, map, state);
  for (const [name, rows] of Object.entries(tables)) {
    if (!EVENTS[name]?.keyless) rows.sort((a, b) => a[`${name}_id`] - b[`${name}_id`]);
  }

  const isMapped = (table) => maps.some((map) => map.table === table);
  if (!isMapped("observation_period"))
    tables.observation_period = observationPeriods(tables, pipeline.settings.extract_date);
  if (!isMapped("condition_era")) tables.condition_era = conditionEras(tables.condition_occurrence);
  if (!maps.some((map) => map.table === "visit_occurrence" && map.mapsPreceding))
    fillPrecedingVisits(tables.visit_occurrence);
  return tables;
}
