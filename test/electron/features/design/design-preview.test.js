import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createDemoProject } from "../../../../electron/features/templates/create.ts";
import { cdmFiles, cdmRows, warren } from "../../../support/cli.js";
import { CLINIC_PROJECT, designApi } from "../../../support/design.js";
import { tempFolder, writeFiles } from "../../../support/folders.js";

const FILE = "steps/conditions.yaml";
const step = (columns, more = "", from = "diagnoses.csv") =>
  `id: conditions\nmaps:\n  - { from: ${from}, to: condition_occurrence, ${more}\n      columns: { ${columns} } }\n`;
const WHOLE = `person_id: { lookup: person, key: patient }, condition_concept_id: { concept: code, vocabulary: ICD10CM },
        condition_start_date: day, condition_type_concept_id: 32817`;

function previewer(files = {}) {
  const folder = tempFolder({ ...CLINIC_PROJECT, ...files });
  const ask = designApi(folder);
  const preview = (text, { sampleRows = 1000, file = FILE } = {}) =>
    ask("previewDraft", { file, position: 0, drafts: { [file]: text }, sampleRows });
  return { folder, ask, preview };
}

const recordsOf = ({ fields, rows }) =>
  rows.map(({ cells }) => Object.fromEntries(fields.map(({ name }, index) => [name, cells[index] ?? ""])));

test("before any run, lookups are marked as pending, problem rows have their reasons, and no CDM is written", async () => {
  const { folder, preview } = previewer();
  const { faults, output } = await preview(step(WHOLE, "where: status <> 'void',"));
  expect(faults).toEqual([]);
  expect(output.counts).toEqual({ read: 6, written: 4, filtered: 1, rejected: 1, added: 0 });
  expect(output.caveats[0]).toContain("a run would fail");
  expect(output.fields.filter(({ pending }) => pending).map(({ name }) => name)).toEqual(["person_id"]);
  expect(output.caveats.join()).toContain("No ids of person have been published");
  expect(output.problemRows).toMatchObject([
    { file: "diagnoses.csv", line: 7, column: "day", value: "soon" },
  ]);
  expect([FILE, "data/csv_cdm"].filter((path) => existsSync(join(folder, path)))).toEqual([]);
});

test("after a run, the preview is what the CDM holds, and an unknown key is a problem row", async () => {
  const text = step(WHOLE, "tolerate: 1,");
  const { folder, preview } = previewer({ [FILE]: text });
  expect((await warren(folder, "run")).code).toBe(0);
  const published = cdmFiles(folder);
  expect(cdmRows(folder, "condition_occurrence")).toMatchObject(recordsOf((await preview(text)).output));

  const { output } = await preview(text.replace("key: patient", "key: lower(patient)"));
  expect(output.problemRows[0]).toMatchObject({
    line: 2,
    value: "p-101",
    reason: "is not a known key of person",
  });
  expect(cdmFiles(folder)).toEqual(published);
});

test("faulty fields are named, even on one line, and the rest is previewed while to-dos and required fields are open", async () => {
  const columns = `person_id: { lookup: person, key: patent }, condition_start_date: { todo: ask }, stop_reason: now(), condition_concept_id: { concept: code, vocabulary: ICD9 }, condition_source_value: code`;
  const { faults, output } = await previewer().preview(step(columns, "store_index_map: nope,"));
  expect(Object.fromEntries(faults.map(({ key, problem }) => [key, problem.message]))).toEqual({
    person_id: expect.stringMatching(/^diagnoses.csv has no column 'patent'.*'patient'/),
    stop_reason: expect.stringContaining("not repeatable"),
    condition_concept_id: expect.stringContaining("'ICD9'"),
    store_index_map: expect.stringContaining("'nope'"),
  });
  expect(recordsOf(output)[0]).toMatchObject({ condition_source_value: "E11.9" });
  expect(output.counts.written).toBe(6);
});

test.each([
  ["a faulty filter", step(WHOLE, "where: status,"), "where", /true or false/],
  ["a source that is not there", step(WHOLE, "", "diagnosis.csv"), null, /no diagnosis.csv/],
  ["a file that is not YAML", "id: [", null, /not valid YAML/],
  ["views that read each other", step(WHOLE, "", "loop"), null, /cycle/],
])("%s gives its reason and no rows", async (_, text, key, message) => {
  const { faults, output } = await previewer({ "views/loop.yaml": "{ id: loop, from: loop }" }).preview(text);
  expect(output).toBeNull();
  expect(faults[0]).toMatchObject({ key, problem: { message: expect.stringMatching(message) } });
});

test("a date order that only the sample leaves open is a warning, and one that the file leaves open an error", async () => {
  const { folder, preview } = previewer({
    "source/diagnoses.csv": "code,day\na,03/04/2020\nb,05/06/2020\nc,25/06/2020\n",
  });
  const text = step("condition_start_date: day, condition_source_value: code");
  const sampled = await preview(text, { sampleRows: 2 });
  expect(sampled.faults).toMatchObject([{ key: "condition_start_date", problem: { warning: true } }]);
  expect(sampled.faults[0].problem.message).toContain("Only the first 2 rows were read");
  expect(sampled.output).toMatchObject({ complete: false, counts: { written: 2 } });
  expect(recordsOf((await preview(text)).output)[0].condition_start_date).toBe("2020-04-03");

  writeFiles(folder, { "source/diagnoses.csv": "code,day\na,03/04/2020\n" });
  expect((await preview(text)).faults[0].problem).not.toHaveProperty("warning");
});

test("a join to a file that the sample cuts short says so", async () => {
  const { preview } = previewer();
  const text = step(
    "stop_reason: who.town",
    "with: { who: { from: patients.csv, on: { patient no: patient } } },",
  );
  expect((await preview(text, { sampleRows: 2 })).output.caveats.join()).toContain(
    "only the first 2 rows of patients.csv",
  );
  expect((await preview(text)).output).toMatchObject({
    complete: true,
    caveats: [],
    joined: expect.arrayContaining(["who.born"]),
  });
});

test("ragged lines and repeated keys are problem rows, as in a run", async () => {
  const { preview } = previewer({ "source/diagnoses.csv": "id,code\n1,a\n2,b,c\n1,d\n3,e\n" });
  const { output } = await preview(step("condition_source_value: code", "store_index_map: id,"));
  expect(output.counts).toEqual({ read: 4, written: 2, filtered: 0, rejected: 2, added: 0 });
  expect(output.problemRows.map(({ line }) => line)).toEqual([3, 4]);
});

test("a part of a view is previewed too", async () => {
  const text = "id: days\nfrom: diagnoses.csv\ncolumns:\n  who: patient\n  day: day::date\n  wrong: nope\n";
  const { faults, output } = await previewer().preview(text, { file: "views/days.yaml" });
  expect(faults.map(({ key }) => key)).toEqual(["wrong"]);
  expect(recordsOf(output)[0]).toEqual({ who: "P-101", day: "2020-03-01" });
  expect(output.problemRows).toMatchObject([{ line: 7, value: "soon" }]);
});

test("sources and unsaved views give their columns and values, and codes point to their code system", async () => {
  const { ask } = previewer();
  const profile = await ask("profileInput", { keys: { from: "patients.csv" }, drafts: {}, depth: "whole" });
  expect(profile.columns[0]).toMatchObject({
    name: "patient no",
    sql: '"patient no"',
    profile: { distinct: 5 },
  });
  const drafts = { "views/v.yaml": "{ id: v, from: diagnoses.csv, columns: { kind: upper(status) } }" };
  expect((await ask("profileInput", { keys: { from: "v" }, drafts, depth: "sample" })).columns).toMatchObject(
    [{ name: "kind" }],
  );
  expect(await ask("countValues", { keys: { from: "v" }, drafts, expression: "kind" })).toEqual([
    { value: "FINAL", count: 5 },
    { value: "VOID", count: 1 },
  ]);
  await expect(
    ask("profileInput", { keys: { from: "../warren.yaml" }, drafts: {}, depth: "sample" }),
  ).rejects.toMatchObject({ code: "path_outside" });
  expect((await ask("rankCodeSystems", { codes: ["I10", "J45.9", "it's"] }))[0]).toEqual({
    system: "ICD10CM",
    holds: 2,
  });
});

test("a draft's check gives each fault and warning with its line, and the outline its to-dos", async () => {
  const { ask } = previewer();
  const text = step(
    `${WHOLE.replace("32817", "201")},\n        stop_reason: nope, provider_id: { todo: ask }`,
  );
  const problems = await ask("checkDraft", { file: FILE, drafts: { [FILE]: text } });
  expect(problems.map(({ code, line }) => `${line} ${code}`).sort()).toEqual([
    "5 constant_concept",
    "6 todo",
    "6 unknown_column",
  ]);
  const { todos } = await ask("getOutline", { drafts: { [FILE]: text } });
  expect(todos).toMatchObject([{ file: FILE, position: 0, field: "provider_id", text: "ask" }]);
});

test("a lookup's carried fields are previewed, before a run and after", async () => {
  const folder = await createDemoProject({ folder: tempFolder(), patients: 10 });
  const ask = designApi(folder);
  const preview = () => ask("previewDraft", { file: FILE, position: 0, drafts: {}, sampleRows: 1000 });
  expect((await preview()).faults).toEqual([]);

  await warren(folder, "run");
  const { faults, output } = await preview();
  const [[shown], [published]] = [recordsOf(output), cdmRows(folder, "condition_occurrence")];
  expect(faults).toEqual([]);
  expect(published.provider_id).not.toBe("");
  expect(String(shown.provider_id)).toBe(published.provider_id);
});
