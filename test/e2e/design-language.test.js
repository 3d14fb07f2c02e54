import { expect, test } from "vitest";
import { expectAccessible, showTab } from "../support/app.js";
import { dragArrow, shoot } from "../support/design.js";
import { designing } from "../support/design-page.js";

const FILES = {
  "macros/common.yaml": `blocks:
  event:
    params: who
    with: { home: { from: towns, on: { id: who } } }
    columns:
      person: { lookup: person, key: who }
      type: 32817
`,
  "views/towns.yaml": `id: towns
inputs: { people: patients.csv }
sql: select "patient no" as id, upper(town) as town from people
`,
  "steps/conditions.yaml": `id: conditions
maps:
  - from: diagnoses.csv
    to: condition_occurrence
    use: { event: { who: patient } }
    with:
      earlier: { from: diagnoses.csv, on: { patient: patient }, keep: last, exact_keys: true }
    tolerate: 1
    columns:
      start: day
`,
  "tests/asthma.yaml": `name: J45.9 is asthma
given:
  patients.csv: [{ patient no: A, born: "1950-01-01" }]
  diagnoses.csv: [{ patient: A, code: J45.9, day: "2020-01-01" }]
expect:
  condition_occurrence: [{ person_id: { key: A }, condition_concept_id: 103 }]
`,
};

test("blocks and neutral fields show on the board, and a map is routed by domain until its test passes", async () => {
  const { page, onDisk, click, see, field, textbox } = await designing(FILES);
  await click("conditions");
  await field("person_id").getByText("person of patient").waitFor();
  expect(await field("condition_start_date").innerText()).toMatch(/as start\s+day/);
  expect(await page.getByText("required to map").count()).toBe(0);
  await field("person_id").click();
  await see("Filled by person, of the block event");
  await page.getByRole("region", { name: "Preview" }).getByText("after a run").first().waitFor();
  await shoot(page, "supplied");

  await showTab(page, "Tests");
  await see("condition_concept_id: expected 103, written 0");
  await expectAccessible(page);
  await shoot(page, "tests");

  await showTab(page, "Mapping");
  await click("Filter and settings");
  await page.getByLabel("CDM table").selectOption("by_domain");
  await page.getByRole("checkbox", { name: "specimen" }).uncheck();
  await expectAccessible(page);
  await shoot(page, "by-domain");
  await dragArrow(page, "code", "concept");
  await page.getByRole("region", { name: "Preview" }).getByText("Asthma").first().waitFor();
  await click(/^Joins/);
  await textbox("And only where").fill("earlier.code <> code");
  await shoot(page, "join-where");
  await showTab(page, "Tests");
  await see("1 test: 1 passed, 0 failed.");
  await click("Save");
  await expect
    .poll(() => onDisk("steps/conditions.yaml"))
    .toMatch(/to: by_domain\n +unmapped: condition_occurrence\n +tables:/);
  expect(onDisk("steps/conditions.yaml")).toMatch(
    /patient }, where: earlier.code <> code, keep: last, exact_keys: true/,
  );
  expect(onDisk("steps/conditions.yaml")).toContain("concept: { concept: code, vocabulary: ICD10CM }");
});

test("SQL views, macros and tests are edited as YAML, with their faults marked, and a rename reaches blocks", async () => {
  const { page, onDisk, click, see, choose, textbox } = await designing(FILES);
  const problems = page.getByRole("region", { name: "Problems in this file" });
  const replace = (file, from, to) => textbox(`Text of ${file}`).fill(FILES[file].replace(from, to));
  await click("towns");
  await page.getByRole("region", { name: "Preview" }).getByRole("cell", { name: "ESPOO" }).waitFor();
  await shoot(page, "sql-view");
  await replace("views/towns.yaml", "upper(town)", "random()");
  await problems.getByText("random is not repeatable").waitFor();
  await choose("Discard changes");
  await choose("Rename view…");
  await page.getByRole("dialog").getByLabel("Name").fill("homes");
  await click("Rename view");
  await expect.poll(() => onDisk("macros/common.yaml")).toContain("from: homes");

  await click("asthma.yaml");
  await see("expected 103, written 0");
  await shoot(page, "test-file");
  await replace("tests/asthma.yaml", "condition_concept_id", "concept_id");
  await problems.getByText("has no field 'concept_id'").waitFor();

  await click("common.yaml");
  await replace("macros/common.yaml", /towns([\s\S]*)32817/, "homes$1stats");
  await problems.getByText("has no column 'stats'").waitFor();
  await problems.getByRole("button", { name: "Line 7" }).waitFor();
  await page.keyboard.press("Control+End");
  await page.keyboard.type("expr");
  await page.getByRole("option", { name: "expressions" }).waitFor();
  await shoot(page, "macros");
});
