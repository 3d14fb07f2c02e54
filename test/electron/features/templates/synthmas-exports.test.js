import { beforeAll, describe, expect, test } from "vitest";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { audit } from "../../../support/audit.js";
import { cdmFiles, startWarren } from "../../../support/cli.js";
import { hasSharedData, tempFolder } from "../../../support/folders.js";
import { readTables } from "../../../support/synthea-export.js";
import {
  complaints,
  EXPORT_30,
  EXPORT_32,
  runSynthmas,
  VOCABULARY,
  vocabularyWithout,
} from "../../../support/synthmas.js";

const without = (rows, ...columns) =>
  rows.map((row) => Object.fromEntries(Object.entries(row).filter(([name]) => !columns.includes(name))));

describe.skipIf(!hasSharedData)("the Synthea 3.0 export", () => {
  let result;
  beforeAll(async () => {
    result = await runSynthmas(EXPORT_30);
  });

  test("passes the audit", () => {
    expect(audit(result)).toEqual([]);
    expect(result.cdm.visit_detail).toHaveLength(604);
    for (const table of ["cost", "drug_era", "condition_era"]) expect(result.cdm[table]).not.toEqual([]);
  });

  test("validates without a warning, and passes every fatal check", async () => {
    expect(await complaints(result.project)).toEqual([]);
  });

  test("dates cdm_source by the latest event", () => {
    const { encounters, observations } = result.source;
    const days = [...encounters.map((row) => row.START), ...observations.map((row) => row.DATE)];
    const day = days.sort().at(-1).slice(0, 10);
    expect(result.cdm.cdm_source).toMatchObject([
      { source_release_date: day, cdm_release_date: day, vocabulary_version: "v5.0 30-AUG-24" },
    ]);
  });

  test.each([
    ["a lost row", /event lost/, (cdm) => cdm.measurement.pop()],
    ["a repeated row", /measurement_id repeats/, (cdm) => cdm.measurement.push(cdm.measurement[0])],
    [
      "an event on another patient",
      /event invented/,
      (cdm) => Object.assign(cdm.measurement[0], { person_id: "2" }),
    ],
    ["a late death", /death lost/, (cdm) => Object.assign(cdm.death[0], { death_date: "1976-08-01" })],
    ["a dangling reference", /provider_id dangles/, (cdm) => cdm.provider.shift()],
    ["an empty required field", /is empty/, (cdm) => Object.assign(cdm.person[0], { race_concept_id: "" })],
    ["a wrong payment", /cost invented/, (cdm) => Object.assign(cdm.cost[0], { paid_by_payer: "1" })],
    ["a lost era", /drug era lost/, (cdm) => cdm.drug_era.pop()],
    [
      "a short observation period",
      /outside the observation period/,
      (cdm) => Object.assign(cdm.observation_period[0], { observation_period_end_date: "1900-01-01" }),
    ],
  ])("the audit would notice %s", (_, fault, spoil) => {
    const cdm = structuredClone(result.cdm);
    spoil(cdm);
    expect(audit({ ...result, cdm })).toContainEqual(expect.stringMatching(fault));
  });

  test.each(["1", "4"])("gives the same bytes on %s thread(s)", async (threads) => {
    const project = await createSyntheaProject({
      folder: tempFolder(),
      source: EXPORT_30,
      vocabulary: VOCABULARY,
    });
    await startWarren(["run", "--project", project], { env: { WARREN_THREADS: threads } }).done;
    expect(cdmFiles(project)).toEqual(cdmFiles(result.project));
  });
});

describe.skipIf(!hasSharedData)("other exports pass the audit", () => {
  test("Synthea 3.2, with every payment counted once", async () => {
    const result = await runSynthmas(EXPORT_32);
    expect(audit(result)).toEqual([]);
    const total = (rows, column) => rows.reduce((sum, row) => sum + Math.round(row[column] * 100), 0);
    expect(total(result.cdm.cost, "total_paid")).toBe(total(result.source.claims_transactions, "PAYMENTS"));
  });

  test("Synthea 2.x", async () => {
    const { claims, claims_transactions, devices, supplies, ...source } = readTables(EXPORT_30);
    const reactions = ["REACTION", "DESCRIPTION", "SEVERITY"].flatMap((name) => [`${name}1`, `${name}2`]);
    const renamedCost = (rows, column) =>
      without(
        rows.map((row) => ({ ...row, COST: row[column] })),
        column,
      );
    const result = await runSynthmas({
      ...source,
      patients: without(source.patients, "COUNTY", "LAT", "LON"),
      providers: [...source.providers, { ...source.providers[0], NAME: "Listed Again" }],
      encounters: without(
        renamedCost(source.encounters, "BASE_ENCOUNTER_COST").map((row, at) => ({
          ...row,
          PROVIDER: at % 2 ? row.ORGANIZATION : row.PROVIDER,
        })),
        "ORGANIZATION",
        "PAYER",
      ),
      procedures: without(
        renamedCost(source.procedures, "BASE_COST").map((row) => ({ DATE: row.START, ...row })),
        "START",
        "STOP",
      ),
      observations: without(source.observations, "CATEGORY"),
      allergies: without(source.allergies, "SYSTEM", "TYPE", "CATEGORY", ...reactions),
      payer_transitions: without(source.payer_transitions, "MEMBERID", "SECONDARY_PAYER").map((row) => ({
        ...row,
        START_YEAR: row.START_YEAR.slice(0, 4),
        END_YEAR: row.END_YEAR.slice(0, 4),
      })),
    });
    expect(audit(result)).toEqual([]);
    expect(result.cdm.provider[0].provider_name).toBe(source.providers[0].NAME);
    expect(result.cdm.cost.length).toBeGreaterThan(1500);
  });

  test("the earliest 2.x, whose encounters have no provider and no class", async () => {
    const { patients, encounters } = readTables(EXPORT_30);
    const result = await runSynthmas({
      patients,
      encounters: without(encounters, "ORGANIZATION", "PROVIDER", "PAYER", "ENCOUNTERCLASS"),
    });
    expect(result.cdm.visit_detail.map((row) => row.visit_detail_concept_id)).toEqual(Array(604).fill("0"));
  });

  test("Synthea 3.3, where SYSTEM picks the vocabulary", async () => {
    const source = readTables(EXPORT_32);
    const systems = ["SNOMED-CT", "http://snomed.info/sct", "Unknown", ""];
    const withSystem = (rows) => rows.map((row, at) => ({ ...row, SYSTEM: systems[at % systems.length] }));
    const result = await runSynthmas({
      ...source,
      patients: source.patients.map((row) => ({ ...row, MIDDLE: "Ann1" })),
      conditions: [
        ...withSystem(source.conditions),
        { ...source.conditions[0], SYSTEM: "ICD10", CODE: "C01" },
      ],
      procedures: [
        ...withSystem(source.procedures),
        { ...source.procedures[0], SYSTEM: "RxNorm", CODE: "308192" },
      ],
      allergies: withSystem(source.allergies),
    });
    expect(audit(result)).toEqual([]);
    const icd = result.cdm.condition_occurrence.find((row) => row.condition_source_value === "C01");
    expect(result.vocabulary.concepts.get(icd.condition_source_concept_id).vocabulary_id).toBe("ICD10CM");
    expect(result.cdm.drug_exposure[0]).toMatchObject({
      drug_source_value: "308192",
      drug_type_concept_id: "32817",
    });
  });

  test("addresses from other countries", async () => {
    const source = readTables(EXPORT_32);
    const places = [
      { STATE: "Varsinais-Suomi", ZIP: "20100", COUNTY: "Pohjois-Pohjanmaan maakunta", CITY: "Åbo" },
      { STATE: "ON", ZIP: "K1A 0B1" },
      { STATE: "Île-de-France", ZIP: "75007 CEDEX 07" },
      { STATE: "New York", ZIP: "10001-1234" },
      { STATE: "", ZIP: "" },
    ];
    const moved = (rows) => rows.map((row, at) => ({ ...row, ...places[at] }));
    const result = await runSynthmas({
      ...source,
      patients: moved(source.patients),
      organizations: moved(source.organizations),
    });
    expect(audit(result)).toEqual([]);
    expect(result.cdm.location.slice(0, 6)).toMatchObject([
      {
        state: "",
        zip: "20100",
        county: "Pohjois-Pohjanmaan m",
        location_source_value: "20100, Varsinais-Suomi",
      },
      { state: "ON", zip: "K1A 0B1" },
      { state: "", zip: "", location_source_value: "75007 CEDEX 07, Île-de-France" },
      { state: "NY", zip: "100011234" },
      { state: "", zip: "", location_source_value: "" },
      { state: "MA" },
    ]);
  });

  test("files switched off, which then need no code system", async () => {
    const { patients, conditions, procedures, payer_transitions, providers } = readTables(EXPORT_32);
    const result = await runSynthmas(
      { patients, conditions, procedures, payer_transitions, providers },
      vocabularyWithout("LOINC", "UCUM", "RxNorm", "CVX"),
    );
    expect(audit(result)).toEqual([]);
    expect(result.cdm.visit_occurrence).toEqual([]);
    expect(result.cdm.condition_occurrence).not.toEqual([]);
  });

  test("patients.csv alone", async () => {
    const result = await runSynthmas(
      { patients: readTables(EXPORT_30).patients },
      vocabularyWithout("SNOMED"),
    );
    expect(audit(result)).toEqual([]);
    expect(result.cdm.death).toHaveLength(2);
    expect(result.cdm.cdm_source).toHaveLength(1);
  });
});
