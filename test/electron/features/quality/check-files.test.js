import { readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isBlocking } from "../../../../shared/model/check.ts";
import { editFile, hasSharedData, sharedData, writeFiles } from "../../../support/folders.js";
import { CONCEPTS, cdmFolder, checker, id, soundRows, vocabularyFiles } from "../../../support/sound-cdm.js";

const rewrite = (folder, name, change) =>
  writeFileSync(join(folder, name), change(readFileSync(join(folder, name), "utf8")));
const statuses = (checks) => [...new Set(checks.map(({ status }) => status))];

describe("nothing passes unchecked", () => {
  test("an empty table passes only for being there, with its columns", async () => {
    const { checks } = await (await checker(cdmFolder())).check();
    const rest = checks.filter(
      ({ table, name }) => table === "note" && !["cdmTable", "cdmField"].includes(name),
    );
    expect(statuses(rest)).toEqual(["not_applicable"]);
  });

  test("a required field that no row fills fails", async () => {
    const rows = soundRows();
    for (const person of rows.person) person.year_of_birth = "";
    const { byId } = await (await checker(cdmFolder(rows))).check();
    expect(byId["isRequired:person:year_of_birth"]).toMatchObject({ status: "failed", violations: 10 });
    expect(byId["plausibleValueLow:person:year_of_birth"].status).toBe("not_applicable");
  });

  test("with no vocabulary, checks that look concepts up are not applicable", async () => {
    const { checks, byId } = await (await checker(cdmFolder(), { vocabulary: null })).check();
    const ofConcepts = checks.filter(({ name, field }) =>
      name === "isForeignKey" ? field.includes("concept") : /^fk|ValidConcept|Unit|Gender/.test(name),
    );
    expect(statuses(ofConcepts)).toEqual(["not_applicable"]);
    expect(byId["isForeignKey:measurement:person_id"].status).toBe("passed");
  });

  test("a vocabulary that has gone is an error, for the checks that need it only", async () => {
    const folder = cdmFolder();
    const { check } = await checker(folder);
    await check();
    rmSync(join(folder, "vocabulary"), { recursive: true });
    const { byId } = await check();
    expect(byId["isForeignKey:person:gender_concept_id"]).toMatchObject({
      status: "error",
      violations: null,
    });
    expect(byId["isRequired:person:gender_concept_id"].status).toBe("passed");
  });

  test("a check that needs a missing table or column is an error", async () => {
    const folder = cdmFolder();
    rmSync(join(folder, "visit_occurrence.csv"));
    editFile(folder, "condition_occurrence.csv", "condition_end_date,", "end,");
    const { byId } = await (await checker(folder)).check();
    expect(byId["isRequired:visit_occurrence:person_id"].status).toBe("not_applicable");
    expect(byId["isForeignKey:measurement:visit_occurrence_id"]).toMatchObject({
      status: "error",
      reason: "It needs the visit_occurrence table, which is missing.",
    });
    expect(byId["plausibleStartBeforeEnd:condition_occurrence:condition_start_date"].status).toBe("error");
  });

  test.each([
    ["too many fields", (text) => text.replace(/^(3,.*)$/m, "$1,extra"), /Line 4 of measurement.csv/],
    ["an empty field too many", (text) => text.replace(/^(3,.*)$/m, "$1,"), /Line 4 of measurement.csv/],
    ["too few fields", (text) => text.replace(/^3,.*$/m, "3,3"), /Line 4 of measurement.csv/],
    ["an open quote", (text) => text.replace(/^3,/m, '3,"'), /measurement.csv/],
    [
      "another encoding",
      (text) => Buffer.from(text.replace("90.5", "ä"), "latin1"),
      /not UTF-8.* save it as UTF-8 CSV/,
    ],
    ["no bytes", () => "", /measurement.csv/],
  ])("a file with %s makes errors of its checks, and of no others", async (_, damage, reason) => {
    const folder = cdmFolder();
    rewrite(folder, "measurement.csv", damage);
    const { checks, byId } = await (await checker(folder)).check();
    expect(checks.filter(({ status }) => status === "error")).toEqual(
      checks.filter(({ table }) => table === "measurement"),
    );
    expect(byId["cdmTable:measurement"].reason).toMatch(reason);
  });
});

describe("files saved by a spreadsheet", () => {
  const dates = (to) => (text) => text.replace(/(\d{4})-(\d\d)-(\d\d)/g, to);

  test.each([
    ["a BOM, CRLF and blank rows", (text) => `\ufeff${text}${",".repeat(22)}\n\n`.replaceAll("\n", "\r\n")],
    ["only a blank row", (text) => `${text}${",".repeat(22)}\n`],
    ["US dates", dates("$2/$3/$1")],
    [
      "semicolons, dotted dates and decimal commas",
      (text) => dates("$3.$2.$1")(text.replaceAll(",", ";").replaceAll(".", ",")),
    ],
    ["upper-case names and one more column", (text) => text.toUpperCase().replace(/^(?=.)/gm, "note,")],
  ])("%s give the same results", async (_, save) => {
    const rows = soundRows();
    rows.measurement[2].measurement_date = "1930-04-25";
    const folder = cdmFolder(rows);
    const { check } = await checker(folder);
    const before = await check();
    rewrite(folder, "measurement.csv", save);
    const after = await check();
    expect(after.rechecked.tables).toEqual(["measurement"]);
    expect(after.checks).toEqual(before.checks);
  });

  test("dates that could be day or month first are not guessed", async () => {
    const folder = cdmFolder();
    rewrite(folder, "measurement.csv", dates("03/04/2020"));
    const { byId } = await (await checker(folder)).check();
    const reason = expect.stringContaining("day or month first");
    expect(byId["cdmDatatype:measurement:measurement_date"]).toMatchObject({
      status: "failed",
      violations: 10,
      reason,
    });
    expect(byId["plausibleAfterBirth:measurement:measurement_date"]).toMatchObject({
      status: "error",
      reason,
    });
  });

  test("a value that is not a date is counted, and shown as it was typed", async () => {
    const folder = cdmFolder();
    editFile(folder, "measurement.csv", "2020-03-15", "2020-02-30");
    const { check, samples } = await checker(folder);
    expect((await check()).byId["cdmDatatype:measurement:measurement_date"].violations).toBe(1);
    const { columns, rows } = await samples("cdmDatatype:measurement:measurement_date");
    expect(rows.map(({ values }) => values[columns.indexOf("measurement_date")])).toEqual(["2020-02-30"]);
  });
});

test("violations lead to the steps that wrote them, by id even after rows were deleted", async () => {
  const rows = soundRows();
  for (const index of [3, 4, 9])
    Object.assign(rows.condition_occurrence[index], { condition_concept_id: 0, condition_source_value: "X" });
  rows.condition_occurrence.shift();
  rows.death[3].person_id = 99;
  const writers = {
    condition_occurrence: [
      { step: "early", rows: 2, ids: [1, 2] },
      { step: "middle", rows: 2, ids: [3, 4] },
      { step: "late", rows: 6, ids: [5, 10] },
    ],
    death: [
      { step: "registry", rows: 3, ids: null },
      { step: "hospital", rows: 1, ids: null },
    ],
  };
  const { check, samples } = await checker(cdmFolder(rows), { writers });
  const { byId } = await check();
  const unmapped = "standardConceptRecordCompleteness:condition_occurrence:condition_concept_id";

  expect(byId[unmapped].steps).toEqual([
    { id: "middle", violations: 1 },
    { id: "late", violations: 2 },
  ]);
  expect((await samples(unmapped)).rows.map(({ step }) => step)).toEqual(["middle", "late", "late"]);
  expect(byId["sourceValueCompleteness:condition_occurrence:condition_source_value"]).toMatchObject({
    violations: 1,
    steps: [
      { id: "middle", violations: 1 },
      { id: "late", violations: 1 },
    ],
  });
  expect(byId["isForeignKey:death:person_id"].steps).toEqual([{ id: "hospital", violations: 1 }]);
});

test("only checks whose inputs changed run again, and the results equal a first run's", async () => {
  const folder = cdmFolder();
  const { check } = await checker(folder);
  const first = await check();
  expect(first.rechecked.count).toBe(first.checks.length);
  expect((await check({ plausibleValueLow: "50%" })).rechecked.count).toBe(0);

  // An edit that keeps the file's size and time.
  const { atime, mtime } = statSync(join(folder, "visit_occurrence.csv"));
  editFile(folder, "visit_occurrence.csv", /^1,1,/m, "2,1,");
  utimesSync(join(folder, "visit_occurrence.csv"), atime, mtime);
  const edited = await check();
  expect(edited.byId["isForeignKey:measurement:visit_occurrence_id"].violations).toBe(1);
  expect(edited.rechecked.tables).not.toContain("person");
  expect(edited.rechecked.count).toBeLessThan(first.checks.length / 10);

  writeFiles(folder, vocabularyFiles({ ...CONCEPTS, cough: [id.cough, "Observation"] }));
  expect((await check()).byId["fkDomain:condition_occurrence:condition_concept_id"].violations).toBe(10);

  const earlier = new Date("2020-01-01");
  const again = await check(undefined, earlier);
  expect(again.byId["plausibleValueHigh:measurement:measurement_date"].violations).toBe(10);
  expect(again.checks).toEqual((await (await checker(folder)).check(undefined, earlier)).checks);
});

test("a check passes up to its threshold, and the most specific one counts", async () => {
  const rows = soundRows();
  for (const row of rows.measurement.slice(0, 3)) row.measurement_date = "1900-01-01";
  const { check } = await checker(cdmFolder(rows));
  const status = async (plausibleValueLow) =>
    (await check({ plausibleValueLow })).byId["plausibleValueLow:measurement:measurement_date"].status;

  expect(await status("30%")).toBe("passed");
  expect(await status("29.9%")).toBe("failed");
  expect(await status("3")).toBe("passed");
  expect(await status("2")).toBe("failed");
  expect(await status({ default: "100%", measurement: "0" })).toBe("failed");
  expect(await status({ measurement: "0", "measurement.measurement_date": "50%" })).toBe("passed");
});

test.skipIf(!hasSharedData)(
  "ETL-Synthea's output has one fatal fault besides the tables that it lacks",
  async () => {
    const data = (name) => sharedData("synthea-3.0-27", name);
    const { checks } = await (
      await checker(data("expected-etl-synthea"), { vocabulary: data("vocabulary") })
    ).check();
    expect(checks.filter(({ status }) => status === "error")).toEqual([]);
    expect(
      checks
        .filter((check) => isBlocking(check) && check.name !== "cdmTable")
        .map((check) => [check.id, check.violations]),
    ).toEqual([["isForeignKey:observation:observation_type_concept_id", 824]]);
  },
);
