// Each difference here is explained in docs/synthmas.md, under "Compared with ETL-Synthea".
import { beforeAll, describe, expect, test } from "vitest";
import { difference } from "../../../support/audit.js";
import { EVENT_TABLES } from "../../../support/audit-expectations.js";
import { hasSharedData, sharedData } from "../../../support/folders.js";
import { readTables } from "../../../support/synthea-export.js";
import { EXPORT_30, runSynthmas } from "../../../support/synthmas.js";

const SOURCE_VALUES = {
  person: "person_source_value",
  provider: "provider_source_value",
  care_site: "care_site_source_value",
  visit_occurrence: "visit_source_value",
  visit_detail: "visit_detail_source_value",
};

/** The tables with source values in place of generated ids, and numbers without their trailing zeros. */
function onSourceValues(cdm) {
  const names = new Map(
    Object.entries(SOURCE_VALUES).map(([table, field]) => [
      `${table}_id`,
      new Map(cdm[table].map((row) => [row[`${table}_id`], row[field]])),
    ]),
  );
  const comparable = ([field, value]) => [
    field,
    field === "value_as_number" && value ? String(Number(value)) : (names.get(field)?.get(value) ?? value),
  ];
  const rows = (table) => table.map((row) => Object.fromEntries(Object.entries(row).map(comparable)));
  return Object.fromEntries(Object.entries(cdm).map(([name, table]) => [name, rows(table)]));
}

const tally = (values) =>
  Object.fromEntries([...Map.groupBy(values, String)].map(([value, all]) => [value, all.length]));

describe.skipIf(!hasSharedData)("compared with ETL-Synthea", () => {
  let source;
  let ours;
  let theirs;
  beforeAll(async () => {
    const result = await runSynthmas(EXPORT_30);
    source = result.source;
    ours = onSourceValues(result.cdm);
    theirs = onSourceValues(readTables(sharedData("synthea-3.0-27/expected-etl-synthea")));
  });

  const keyOf = (table) => {
    const event = Object.values(EVENT_TABLES).find((kind) => kind.table === table);
    if (event)
      return ["person_id", `${event.prefix}_source_value`, `${event.start}_date`, `${event.end}_date`];
    if (table in SOURCE_VALUES) return [SOURCE_VALUES[table]];
    if (table.endsWith("_era"))
      return ["person_id", `${table.slice(0, -4)}_concept_id`, `${table}_start_date`];
    return table === "payer_plan_period" ? ["person_id", `${table}_start_date`] : ["person_id"];
  };

  /** Pairs each of their rows with the likest of ours that has its key, and gives the pairs and our others. */
  function pair(table) {
    const key = (row) =>
      keyOf(table)
        .map((field) => row[field])
        .join();
    const unpaired = Map.groupBy(ours[table], key);
    const pairs = theirs[table].map((their) => {
      const distance = (row) =>
        Object.keys(row)
          .slice(1)
          .filter((field) => row[field] !== their[field]).length;
      const our = unpaired
        .get(key(their))
        ?.sort((a, b) => distance(a) - distance(b))
        .shift();
      expect(our, `${table} ${key(their)}`).toBeDefined();
      return { our, their };
    });
    return { pairs, extra: [...unpaired.values()].flat() };
  }

  /** The kind of one field's difference. One that fits no kind is given in full, which fails the test. */
  function kindOf(table, field, { our, their }) {
    const [mine, other] = [our[field], their[field]];
    if (mine === other || field === `${table}_id` || /^(preceding_visit_\w+|location)_id$/.test(field))
      return [];
    if (table === "death" && field.startsWith("death_date")) return "death date";
    if (field.endsWith("_datetime") && other === `${mine.slice(0, 10)} 00:00:00`) return "time of day";
    if (field.endsWith("_type_concept_id")) return "type concept";
    if (
      /^visit_(occurrence|detail)_id$/.test(field) &&
      !theirs.visit_detail.some((row) => row.visit_detail_id === mine)
    ) {
      return "lost visit";
    }
    if (table === "observation_period" && mine < other === field.includes("start")) return "wider period";
    if (mine === "" && /^0(\.0+)?$/.test(other)) return "zero for nothing";
    if (other === "" || (other === "0" && /^(refills|(unit|race)_concept_id)$/.test(field)))
      return `only ours: ${field}`;
    if (mine === "" || (mine === "0" && field === "specialty_concept_id")) return `only theirs: ${field}`;
    return `${table}.${field}: ${mine}, not ${other}`;
  }

  const TIMED = ["time of day", "type concept"];
  test.each([
    ["person", ["zero for nothing", "only ours: race_concept_id"]],
    ["death", ["death date"]],
    ["care_site", ["zero for nothing"]],
    [
      "provider",
      [
        "only ours: care_site_id",
        "only theirs: specialty_concept_id",
        "only theirs: specialty_source_concept_id",
        "only theirs: gender_source_concept_id",
      ],
    ],
    ["visit_occurrence", ["time of day", "zero for nothing", "only ours: care_site_id"]],
    ["visit_detail", ["time of day", "zero for nothing", "only ours: care_site_id"]],
    ["condition_occurrence", ["type concept", "zero for nothing", "lost visit"]],
    ["procedure_occurrence", [...TIMED, "zero for nothing", "lost visit"]],
    [
      "drug_exposure",
      [
        ...TIMED,
        "zero for nothing",
        "lost visit",
        "only ours: refills",
        "only theirs: days_supply",
        "only theirs: verbatim_end_date",
      ],
    ],
    ["device_exposure", TIMED],
    [
      "measurement",
      [
        ...TIMED,
        "zero for nothing",
        "lost visit",
        "only ours: unit_source_concept_id",
        "only theirs: measurement_time",
      ],
    ],
    [
      "observation",
      [
        ...TIMED,
        "zero for nothing",
        ...["value_as_number", "value_as_string", "unit_source_value", "qualifier_source_value"].map(
          (field) => `only ours: ${field}`,
        ),
      ],
    ],
    ["payer_plan_period", ["zero for nothing"]],
    ["observation_period", ["wider period"]],
    ["condition_era", []],
    ["drug_era", []],
  ])("%s has every row of theirs, and differs only in known ways", (table, kinds) => {
    const found = pair(table).pairs.flatMap((both) =>
      Object.keys(both.our).flatMap((field) => kindOf(table, field, both)),
    );
    expect([...new Set(found)].sort()).toEqual(kinds.toSorted());
  });

  test("our further events are 82 unmapped codes, 3 drug allergies and 72 supplies", () => {
    const supplies = new Set(source.supplies.map((row) => row.CODE));
    const reasons = Object.values(EVENT_TABLES).flatMap(({ table, prefix }) =>
      pair(table).extra.map((row) => {
        if (supplies.has(row[`${prefix}_source_value`])) return "supply";
        return row[`${prefix}_concept_id`] === "0" ? "unmapped" : row.qualifier_source_value;
      }),
    );
    expect(tally(reasons)).toEqual({ unmapped: 82, allergy: 3, supply: 72 });
  });

  test("our further visits are 2 urgent-care encounters and 5 that share a day with another", () => {
    const reasons = pair("visit_detail").extra.map((row) => {
      const own = source.encounters.find(({ Id }) => Id === row.visit_detail_source_value);
      const sameDay = (other) =>
        other !== own && other.PATIENT === own.PATIENT && other.START.startsWith(own.START.slice(0, 10));
      return own.ENCOUNTERCLASS === "urgentcare"
        ? "urgent care"
        : source.encounters.some(sameDay) && "same day";
    });
    expect(tally(reasons)).toEqual({ "urgent care": 2, "same day": 5 });
  });

  test("no other table has further rows", () => {
    const tables = [
      "person",
      "death",
      "care_site",
      "provider",
      "payer_plan_period",
      "condition_era",
      "drug_era",
    ];
    expect(tables.flatMap((table) => pair(table).extra)).toEqual([]);
  });

  test("their deaths are a week late", () => {
    const daysLate = ({ our, their }) =>
      (Date.parse(their.death_date) - Date.parse(our.death_date)) / 86_400_000;
    expect(pair("death").pairs.map(daysLate)).toEqual([7, 7]);
  });

  test("12 of their people have no location, and ours have every place of theirs", () => {
    const homeless = (cdm) => cdm.person.filter((row) => !row.location_id).length;
    expect([homeless(ours), homeless(theirs)]).toEqual([0, 12]);
    const places = (cdm) => cdm.location.map((row) => [row.city, row.state, row.zip]);
    expect(difference(places(ours), places(theirs)).onlyRight).toEqual([]);
  });

  test("our cost has each charge of the ledger once, and theirs prices conditions but no visits", () => {
    const domains = (cdm) => tally(cdm.cost.map((row) => row.cost_domain_id));
    expect(domains(ours)).toEqual({ Visit: 604, Drug: 692, Procedure: 150, Measurement: 99 });
    expect(domains(theirs)).toEqual({ Drug: 692, Procedure: 147, Condition: 35 });
    expect(ours.cost).toHaveLength(source.claims_transactions.filter((row) => row.TYPE === "CHARGE").length);
  });

  test("their cdm_source is dated by the clock, after every event", () => {
    expect(theirs.cdm_source[0].source_release_date > ours.cdm_source[0].source_release_date).toBe(true);
  });
});
