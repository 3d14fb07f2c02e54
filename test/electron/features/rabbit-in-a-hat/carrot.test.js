import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { cdmFiles, cdmRows, parseCsv, warren } from "../../../support/cli.js";
import { editFile, hasSharedData, repository, sharedData, tempFolder } from "../../../support/folders.js";

const carrotRows = (table) =>
  parseCsv(readFileSync(sharedData("carrot-covid/expected", `${table}.tsv`), "utf8"), "\t");

/** Sorted rows without their own ids, and with the source's person id in place of the generated one. */
function comparable(table, rows, people) {
  return rows
    .map(({ [`${table}_id`]: _, ...row }, index) => ({
      ...row,
      person_id: people.get(rows[index].person_id),
    }))
    .map((row) => JSON.stringify(row, Object.keys(row).sort()))
    .sort()
    .map((text) => JSON.parse(text));
}

describe.skipIf(!hasSharedData)("Carrot's COVID example, mapped in Warren", () => {
  let project;
  let run;
  beforeAll(async () => {
    project = tempFolder();
    cpSync(join(repository, "test/fixtures/carrot"), project, { recursive: true });
    editFile(
      project,
      "warren.yaml",
      /source: [^ ]+/,
      () => `source: ${JSON.stringify(sharedData("carrot-covid/source"))}`,
    );
    run = await warren(project, "run");
  });

  const ours = (table) => {
    const people = cdmRows(project, "person").map((row) => [row.person_id, row.person_source_value]);
    return comparable(table, cdmRows(project, table), new Map(people));
  };
  const theirs = (table) => {
    const people = carrotRows("person_ids").map((row) => [
      row.TARGET_SUBJECT,
      row.SOURCE_SUBJECT.slice(0, 50),
    ]);
    return comparable(table, carrotRows(table), new Map(people));
  };

  test("every source row is written or filtered, in the numbers of Carrot's summary", () => {
    expect(run.code, run.stderr).toBe(0);
    expect(Object.fromEntries(run.json.steps.map(({ id, rows }) => [id, rows]))).toMatchObject({
      person: { read: 1000, written: 1000, filtered: 0, rejected: 0 },
      ethnicity: { read: 1000, written: 900, filtered: 100, rejected: 0 },
      cough: { read: 800, written: 400, filtered: 400, rejected: 0 },
      antibodies: { read: 1000, written: 1000, filtered: 0, rejected: 0 },
    });
  });

  test("the source's 64-character ids are cut to the field's 50, and still tell people apart", () => {
    const ids = cdmRows(project, "person").map((row) => row.person_source_value);
    expect(new Set(carrotRows("person_ids").map((row) => row.SOURCE_SUBJECT.length))).toEqual(new Set([64]));
    expect([new Set(ids).size, new Set(ids.map((id) => id.length))]).toEqual([1000, new Set([50])]);
  });

  test.each(["observation", "measurement"])("%s is the same in every field", (table) => {
    expect(ours(table)).toEqual(theirs(table));
  });

  test("person differs only in keeping the source's id, which Carrot lists in a file apart", () => {
    expect(new Set(theirs("person").map((row) => row.person_source_value))).toEqual(new Set([""]));
    expect(ours("person")).toEqual(
      theirs("person").map((row) => ({ ...row, person_source_value: row.person_id })),
    );
  });

  test("condition_occurrence differs only in the end date, which Carrot leaves empty beside its end time", () => {
    const expected = theirs("condition_occurrence");
    expect(new Set(expected.map((row) => row.condition_end_date))).toEqual(new Set([""]));
    expect(ours("condition_occurrence")).toEqual(
      expected.map((row) => ({ ...row, condition_end_date: row.condition_end_datetime.slice(0, 10) })),
    );
  });

  test("the only other tables with rows are those that Warren derives", () => {
    const filled = Object.entries(cdmFiles(project)).filter(([, text]) => text.trim().includes("\n"));
    expect(filled.map(([name]) => name.replace(".csv", "")).sort()).toEqual([
      "condition_era",
      "condition_occurrence",
      "measurement",
      "observation",
      "observation_period",
      "person",
    ]);
    expect(cdmRows(project, "observation_period")).toHaveLength(1000);
  });
});
