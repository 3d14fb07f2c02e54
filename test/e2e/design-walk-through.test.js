import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab, waitForRun } from "../support/app.js";
import { cdmRows } from "../support/cli.js";
import { CLINIC, dragArrow, listRow, shoot } from "../support/design.js";
import { tempFolder } from "../support/folders.js";

test("an empty project and two CSVs become a published CDM, with mouse and keyboard alone", async () => {
  const files = tempFolder(CLINIC);
  const project = join(tempFolder(), "clinic");
  const { page } = await openApp(null);
  const { keyboard } = page;
  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  const cell = (name) =>
    page.getByRole("region", { name: "Preview" }).getByRole("cell", { name }).first().waitFor();
  const see = (text) => page.getByText(text).first().waitFor();
  const field = (name) => listRow(page, "Fields", name);
  async function typeInto(label, text) {
    await page.getByRole("textbox", { name: label, exact: true }).click();
    await keyboard.press("ControlOrMeta+a");
    await keyboard.type(text);
  }

  await page.getByRole("button", { name: /empty project/i }).click();
  await typeInto("Project folder", project);
  await typeInto("Source folder", join(files, "source"));
  await typeInto("Vocabulary", join(files, "vocabulary"));
  await keyboard.press("Enter");
  await see("Design the first step");
  await shoot(page, "empty");

  await click("patients.csv");
  await see("4 columns. All 5 rows profiled.");
  expect(await page.getByRole("row", { name: /^town/ }).innerText()).toMatch(/80%\s+3\s+Turku\s+2/);
  await expectAccessible(page);
  await shoot(page, "profile");
  await click("Map this source");
  await shoot(page, "new-step");
  await click("Create step");
  await see("1 required to map");

  await dragArrow(page, "patient no", "person_id");
  await dragArrow(page, "born", "year_of_birth");
  await cell("1980");
  await dragArrow(page, "patient no", "person_source_value");
  await dragArrow(page, "sex", "gender_concept_id");
  await cell("8532 Female");
  await see("All 5 rows: 4 written, 0 filtered, 1 rejected");
  await typeInto("Result for U", "0");
  await see("All 5 rows: 5 written, 0 filtered, 0 rejected");
  await expectAccessible(page);
  await shoot(page, "values");
  await click("Save");
  await see("Saved steps/person.yaml.");

  // The second step's arrows are drawn by keyboard.
  await click("New step");
  await keyboard.type("diag");
  await keyboard.press("Tab");
  await keyboard.type("condition_o");
  await click("Create step");
  await listRow(page, "Source columns", "status").click();
  await shoot(page, "column");
  for (const [column, target, shown] of [
    ["patient", "person_id", "person of patient"],
    ["code", "condition_concept_id", "code in ICD10CM"],
    ["day", "condition_start_date", "day"],
  ]) {
    await keyboard.type(column);
    await keyboard.press("Enter");
    await keyboard.type(target);
    await keyboard.press("Enter");
    await field(target).getByText(shown, { exact: true }).waitFor();
  }
  await cell("101 Type 2 diabetes");
  await cell("after a run");

  await field("condition_type_concept_id").click();
  await click("Find a concept…");
  await keyboard.type("problem list");
  await page.getByRole("cell", { name: "EHR problem list" }).waitFor();
  await expectAccessible(page);
  await shoot(page, "search");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await cell("32840 EHR problem list");

  await field("condition_source_value").click();
  await keyboard.press("Enter");
  await keyboard.type("lower(kode)");
  await page.locator(".cm-lintRange-error", { hasText: /^kode$/ }).waitFor();
  await see("Did you mean 'code'?");
  await cell("101 Type 2 diabetes");
  await expectAccessible(page);
  await shoot(page, "fault");
  await typeInto("Expression", "lower(cod");
  await page.getByRole("option", { name: /^code/, selected: true }).and(page.locator("li")).waitFor();
  await shoot(page, "completion");
  await page.locator(".cm-completionLabel", { hasText: /^code$/ }).click();
  await cell("e11.9");

  await click("Filter and settings");
  await typeInto("Keep rows where", "status <> 'void'");
  await see("All 6 rows: 4 written, 1 filtered, 1 rejected");
  await showTab(page, /^Problem rows/);
  await cell("soon");
  await typeInto("Problem rows to tolerate", "1");
  await shoot(page, "settings");
  await keyboard.press("ControlOrMeta+s");
  await see("Saved steps/condition_occurrence.yaml.");
  await click("Run pipeline");
  await waitForRun(page, 1);

  const people = cdmRows(project, "person").map((row) => [
    row.person_source_value,
    row.gender_concept_id,
    row.year_of_birth,
  ]);
  expect(people.map(String)).toEqual([
    "P-101,8532,1980",
    "P-102,8507,1975",
    "P-103,8532,1992",
    "P-104,0,2001",
    "P-105,8507,1958",
  ]);
  const conditions = () => cdmRows(project, "condition_occurrence");
  expect(
    conditions().map((row) => `${row.person_id} ${row.condition_concept_id} ${row.condition_start_date}`),
  ).toEqual(["1 101 2020-03-01", "2 102 2020-04-15", "3 103 2021-01-20", "5 102 2021-07-07"]);
  expect(
    readFileSync(join(project, "steps/condition_occurrence.yaml"), "utf8"),
  ).toBe(`id: condition_occurrence
maps:
  - from: diagnoses.csv
    to: condition_occurrence
    where: status <> 'void'
    tolerate: 1
    columns:
      person_id: { lookup: person, key: patient }
      condition_concept_id: { concept: code, vocabulary: ICD10CM }
      condition_start_date: day
      condition_type_concept_id: 32840
      condition_source_value: lower(code)
`);

  // A later change leaves the step stale, one click from its cascade.
  await showTab(page, "Design");
  await see("Up to date");
  await field("condition_concept_id").click();
  await see("ICD10CM holds 3");
  await shoot(page, "mapping");
  await dragArrow(page, "code", "condition_source_concept_id");
  await cell("201 Diabetes, type 2");
  await click("Save");
  await page.locator(".design-toolbar").getByText("Stale").waitFor();
  await click("Rerun cascade…");
  await click("Re-run");
  await expect
    .poll(() => conditions().map((row) => row.condition_source_concept_id), { timeout: 30_000 })
    .toEqual(["201", "202", "203", "202"]);
}, 180_000);
