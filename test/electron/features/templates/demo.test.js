import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { createDemoProject } from "../../../../electron/features/templates/create.ts";
import { audit } from "../../../support/audit.js";
import { startWarren } from "../../../support/cli.js";
import { tempFolder } from "../../../support/folders.js";
import { readTables, readVocabulary } from "../../../support/synthea-export.js";
import { complaints, readCdm, succeed } from "../../../support/synthmas.js";

async function runDemo(options) {
  const project = await createDemoProject({ folder: tempFolder(), ...options });
  await succeed(project, "run");
  const [source, vocabulary] = [
    readTables(join(project, "source")),
    readVocabulary(join(project, "vocabulary")),
  ];
  return { project, source, vocabulary, cdm: readCdm(project) };
}

describe("the default demo", () => {
  let demo;
  beforeAll(async () => {
    demo = await runDemo({});
  });

  test("passes the audit", () => {
    expect(demo.cdm.person).toHaveLength(500);
    expect(audit(demo)).toEqual([]);
  });

  test("validates without a warning, and passes every fatal check", async () => {
    expect(await complaints(demo.project)).toEqual([]);
  });

  test("has no event before birth, and only the certificate after death", () => {
    const patients = new Map(demo.source.patients.map((row) => [row.Id, row]));
    const { encounters, conditions, medications, observations } = demo.source;
    const outside = [...encounters, ...conditions, ...medications, ...observations].filter((row) => {
      const { BIRTHDATE, DEATHDATE } = patients.get(row.PATIENT);
      const days = [row.START, row.STOP, row.DATE].filter(Boolean).map((text) => text.slice(0, 10));
      return days.some((day) => day < BIRTHDATE || (DEATHDATE && day > DEATHDATE));
    });
    expect(new Set(outside.map((row) => row.DESCRIPTION))).toEqual(new Set(["Death certified"]));
  });

  test("says that it is not for research", () => {
    expect(readFileSync(join(demo.project, "vocabulary/NOTICE.txt"), "utf8")).toContain("NOT FOR RESEARCH");
    expect(demo.cdm.cdm_source[0].source_description).toContain("Not for research");
  });
});

test("even one patient shows every feature", async () => {
  const demo = await runDemo({ patients: 1, seed: 7 });
  const { cdm } = demo;
  expect(audit(demo)).toEqual([]);
  const filled = [
    "death",
    "measurement",
    "procedure_occurrence",
    "device_exposure",
    "drug_era",
    "condition_era",
  ];
  expect(filled.filter((table) => cdm[table].length === 0)).toEqual([]);
  const conditions = Map.groupBy(cdm.condition_occurrence, (row) => row.condition_source_value);
  expect(conditions.get("DX-DIABETIC-KIDNEY")).toHaveLength(2);
  expect(conditions.get("DX-RASH")[0].condition_concept_id).toBe("0");
  expect(cdm.observation.some((row) => row.value_as_concept_id)).toBe(true);
  expect(cdm.measurement.some((row) => row.unit_concept_id > 0)).toBe(true);
  expect(cdm.cost.some((row) => row.paid_by_payer > 0 && row.paid_by_patient > 0)).toBe(true);
  expect(cdm.visit_occurrence.length).toBeLessThan(cdm.visit_detail.length);
});

test("a seed gives the same bytes on any number of threads, and another seed gives others", async () => {
  const generate = async (patients, seed, threads) => {
    const folder = tempFolder();
    const args = ["demo", folder, "--patients", patients, "--seed", seed];
    expect((await startWarren(args, { env: { WARREN_THREADS: threads } }).done).code).toBe(0);
    const files = ["source", "vocabulary"].flatMap((kind) =>
      readdirSync(join(folder, kind)).map((name) => join(kind, name)),
    );
    return Object.fromEntries(files.map((file) => [file, hash("sha1", readFileSync(join(folder, file)))]));
  };
  // Enough patients that the larger tables are shared among threads.
  expect(await generate("4000", "5", "4")).toEqual(await generate("4000", "5", "1"));
  expect(await generate("3", "6", "1")).not.toEqual(await generate("3", "5", "1"));
});
