// Checks a CDM against the Synthea export that it was made from. It shares no code with the engine.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  cents,
  EVENT_TABLES,
  expectedCosts,
  expectedEras,
  expectedEvents,
  expectedVisits,
  moment,
  number,
} from "./audit-expectations.js";
import { repository } from "./folders.js";

const FIELDS = JSON.parse(readFileSync(join(repository, "resources/cdm/5.4.json"), "utf8"));

const byId = (cdm, table) => new Map(cdm[table].map((row) => [row[`${table}_id`], row]));

/** What each list has that the other lacks, counting repeats. */
export function difference(left, right) {
  const counts = new Map();
  for (const [items, step] of [
    [left, 1],
    [right, -1],
  ]) {
    for (const text of items.map((item) => JSON.stringify(item)))
      counts.set(text, (counts.get(text) ?? 0) + step);
  }
  const surplus = (sign) =>
    [...counts].flatMap(([text, count]) => Array(Math.max(0, sign * count)).fill(JSON.parse(text)));
  return { onlyLeft: surplus(1), onlyRight: surplus(-1) };
}

function* compare(what, expected, actual) {
  const { onlyLeft, onlyRight } = difference(expected, actual);
  for (const item of onlyLeft) yield `${what} lost: ${JSON.stringify(item)}`;
  for (const item of onlyRight) yield `${what} invented: ${JSON.stringify(item)}`;
}

function* structure({ cdm, vocabulary }) {
  for (const field of FIELDS.filter(({ table }) => table in cdm)) {
    const place = `${field.table}.${field.name}`;
    const all = cdm[field.table].map((row) => row[field.name]);
    const values = all.filter(Boolean);
    if (field.required && values.length < all.length) yield `${place} is empty`;
    if (field.primaryKey && new Set(values).size < values.length) yield `${place} repeats`;
    if (values.some((value) => [...value].length > field.length)) yield `${place} is too long`;
    const targets =
      field.references === "concept"
        ? vocabulary.concepts
        : field.references in cdm && byId(cdm, field.references);
    const dangling = targets && values.find((value) => !targets.has(value));
    if (dangling) yield `${place} dangles: ${dangling}`;
    if (field.name.endsWith("type_concept_id")) {
      const odd = values.find((value) => vocabulary.concepts.get(value)?.standard_concept !== "S");
      if (odd) yield `${place} is not standard: ${odd}`;
    }
  }
}

function* people({ source, cdm, patientOf }) {
  const locations = byId(cdm, "location");
  yield* compare(
    "patient",
    source.patients.map((row) => [row.Id, row.BIRTHDATE, { M: "8507", F: "8532" }[row.GENDER], row.CITY]),
    cdm.person.map((row) => [
      row.person_source_value,
      [row.year_of_birth, row.month_of_birth, row.day_of_birth]
        .map((part) => part.padStart(2, "0"))
        .join("-"),
      row.gender_concept_id,
      locations.get(row.location_id)?.city,
    ]),
  );
  yield* compare(
    "death",
    source.patients.filter((row) => row.DEATHDATE).map((row) => [row.Id, row.DEATHDATE]),
    cdm.death.map((row) => [patientOf(row), row.death_date]),
  );
  const day = (text, rest) => {
    if (/^(\d{9}|$)/.test(text)) return "2099-12-31";
    return text.length === 4 ? text + rest : moment(text).slice(0, 10);
  };
  yield* compare(
    "coverage",
    (source.payer_transitions ?? []).map((row) => [
      row.PATIENT,
      row.PAYER,
      day(row.START_DATE ?? row.START_YEAR, "-01-01"),
      day(row.END_DATE ?? row.END_YEAR, "-12-31"),
    ]),
    cdm.payer_plan_period.map((row) => [
      patientOf(row),
      row.payer_source_value,
      row.payer_plan_period_start_date,
      row.payer_plan_period_end_date,
    ]),
  );
}

function* visits({ source, cdm, patientOf, expected }) {
  const [occurrences, sites, providers] = ["visit_occurrence", "care_site", "provider"].map((table) =>
    byId(cdm, table),
  );
  const [siteIds, providerIds] = [source.organizations, source.providers].map(
    (rows) => new Set(rows?.map((row) => row.Id)),
  );
  yield* compare(
    "care site",
    [...siteIds],
    cdm.care_site.map((row) => row.care_site_source_value),
  );
  yield* compare(
    "provider",
    [...providerIds],
    cdm.provider.map((row) => row.provider_source_value),
  );
  yield* compare(
    "encounter",
    expected.visits.map(({ row, start, end, visit }) => [
      [row.PATIENT, row.Id, start, end],
      [row.PATIENT, visit.id, visit.start, visit.end],
      [row.ORGANIZATION, row.PROVIDER].find((id) => siteIds.has(id)),
      providerIds.has(row.PROVIDER) ? row.PROVIDER : null,
    ]),
    cdm.visit_detail.map((row) => {
      const visit = occurrences.get(row.visit_occurrence_id) ?? {};
      return [
        [
          patientOf(row),
          row.visit_detail_source_value,
          row.visit_detail_start_datetime,
          row.visit_detail_end_datetime,
        ],
        [patientOf(visit), visit.visit_source_value, visit.visit_start_datetime, visit.visit_end_datetime],
        sites.get(row.care_site_id)?.care_site_source_value,
        providers.get(row.provider_id)?.provider_source_value,
      ];
    }),
  );
  const wanted = new Set(expected.visits.map(({ visit }) => visit)).size;
  if (occurrences.size !== wanted) yield `${occurrences.size} visits, not ${wanted}`;
  if (cdm.visit_detail.some((row) => row.visit_detail_concept_id === "0"))
    yield "an encounter class has no concept";
}

/** Every row of the event tables, with the facts that its source row should have given it. */
function actualEvents(cdm, patientOf) {
  const details = byId(cdm, "visit_detail");
  return Object.entries(EVENT_TABLES).flatMap(([domain, { table, prefix, start, end }]) =>
    cdm[table].map((row) => ({
      row,
      id: row[`${table}_id`],
      day: row[`${start}_date`],
      detail: details.get(row.visit_detail_id),
      facts: {
        domain,
        patient: patientOf(row),
        encounter: details.get(row.visit_detail_id)?.visit_detail_source_value ?? "",
        code: row[`${prefix}_source_value`],
        concept: row[`${prefix}_concept_id`],
        sourceConcept: row[`${prefix}_source_concept_id`],
        start: row[`${start}_datetime`],
        ...(end
          ? { end: row[`${end}_datetime`], quantity: number(row.quantity) }
          : {
              number: number(row.value_as_number),
              text: row.value_source_value.trimEnd(),
              valueConcept: row.value_as_concept_id,
              unit: row.unit_source_value,
              unitConcept: row.unit_concept_id,
            }),
      },
    })),
  );
}

function* events({ expected, actual }) {
  const facts = (event) => event.facts;
  yield* compare("event", expected.events.map(facts), actual.map(facts));
  for (const { row, id, day, detail, facts } of actual) {
    if (day !== facts.start.slice(0, 10)) yield `${facts.domain} ${id} has a date and a time that disagree`;
    const fields = detail ? ["person_id", "visit_occurrence_id", "provider_id"] : [];
    const odd = fields.find((field) => row[field] !== detail[field]) ?? (!detail && row.visit_occurrence_id);
    if (odd) yield `${facts.domain} ${id} does not match its encounter: ${odd}`;
  }
}

function* periods({ cdm, actual }) {
  const personId = (row) => row.person_id;
  yield* compare("observation period", cdm.person.map(personId), cdm.observation_period.map(personId));
  const periodOf = new Map(cdm.observation_period.map((row) => [row.person_id, row]));
  const dated = [
    ...actual.map(({ row, day }) => [row.person_id, day]),
    ...cdm.visit_detail.map((row) => [row.person_id, row.visit_detail_start_date]),
  ];
  for (const [person, day] of dated) {
    const period = periodOf.get(person);
    if (day >= period?.observation_period_start_date && day <= period?.observation_period_end_date) continue;
    yield `person ${person} has an event outside the observation period, on ${day}`;
  }
}

function* costs({ source, cdm, patientOf, expected, actual }) {
  const rows = new Map([
    ...actual.map(({ id, facts }) => [`${facts.domain} ${id}`, facts]),
    ...cdm.visit_occurrence.map((row) => [
      `Visit ${row.visit_occurrence_id}`,
      [patientOf(row), row.visit_source_value],
    ]),
  ]);
  yield* compare(
    "cost",
    expectedCosts(source, expected.visits, expected.events),
    cdm.cost.map((row) => ({
      event: rows.get(`${row.cost_domain_id} ${row.cost_event_id}`),
      charge: cents(row.total_charge),
      cost: cents(row.total_cost),
      paid: [row.total_paid, row.paid_by_payer, row.paid_by_patient, row.paid_patient_copay].map(cents),
    })),
  );
}

function* eras({ cdm, vocabulary }) {
  const published = (kind, count) =>
    cdm[`${kind}_era`].map((row) => [
      row.person_id,
      row[`${kind}_concept_id`],
      Date.parse(row[`${kind}_era_start_date`]),
      Date.parse(row[`${kind}_era_end_date`]),
      Number(row[count]),
    ]);
  const { conditions, drugs } = expectedEras(cdm, vocabulary);
  yield* compare("condition era", conditions, published("condition", "condition_occurrence_count"));
  yield* compare("drug era", drugs, published("drug", "drug_exposure_count"));
}

/** The faults found, in words, at most a few of each kind. `source` and `cdm` come from `readTables`. */
export function audit({ source, cdm, vocabulary }) {
  const persons = byId(cdm, "person");
  const patientOf = (row) => persons.get(row.person_id)?.person_source_value;
  const expected = { events: expectedEvents(source, vocabulary), visits: expectedVisits(source) };
  const subject = { source, cdm, vocabulary, patientOf, expected, actual: actualEvents(cdm, patientOf) };
  const faults = [structure, people, visits, events, periods, costs, eras].flatMap((check) => [
    ...check(subject),
  ]);
  return [...Map.groupBy(faults, (fault) => fault.replace(/:.*|\d/g, "")).values()].flatMap((kind) =>
    kind.slice(0, 3),
  );
}
