import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, showTab } from "../support/app.js";
import { warren } from "../support/cli.js";
import { dragArrow, listRow, shoot } from "../support/design.js";
import { designing } from "../support/design-page.js";

const CONDITIONS = {
  "steps/conditions.yaml": `id: conditions
maps:
  - from: diagnoses.csv
    to: condition_occurrence
    tolerate: 1
    columns:
      person_id: { lookup: person, key: patient }
      condition_concept_id: { concept: code, vocabulary: ICD10CM }
      condition_start_date: day
      condition_status_concept_id: { concept: status, vocabulary: SNOMED }
`,
};

test("in a small window, a file is joined, concepts are chosen and the step is renamed", async () => {
  const { page, project, onDisk, click, see, field, choose } = await designing({
    ...CONDITIONS,
    "code-maps/codes.csv": "sourceCode,mappingStatus,conceptId\nI10,UNCHECKED,103\n",
  });
  const dialog = page.getByRole("dialog");
  const cell = (name) => page.getByRole("region", { name: "Preview" }).getByRole("cell", { name }).first();
  await page.setViewportSize({ width: 1024, height: 640 });
  await click("conditions");
  await field("condition_status_source_value").waitFor();
  const cut = await page
    .locator(".design-field-name > .design-name")
    .evaluateAll((names) => names.filter((name) => name.scrollWidth > name.clientWidth).length);
  expect(cut).toBe(0);

  await click("Joins");
  await click("Join a file or view…");
  await dialog.getByLabel("Its column").selectOption("patient no");
  await dialog.getByLabel("Equals this row's").selectOption("patient");
  // SQL reserves this name, so the arrow has to quote it.
  await dialog.getByLabel("Name").fill("order");
  await shoot(page, "new-join");
  await click("Add join");
  await page.getByLabel("When no row matches").selectOption("reject");
  await page.getByLabel("When several match").selectOption("last");
  await expectAccessible(page);
  await shoot(page, "joins");
  await dragArrow(page, "order.town", "condition_source_value");
  await cell("Espoo").waitFor();
  await listRow(page, "Source columns", "order.town").getByText("mapped").waitFor({ state: "attached" });

  await field("condition_concept_id").click();
  await page.getByLabel("Code map").fill("code-maps/codes.csv");
  await page.getByLabel("UNCHECKED").check();
  await cell("102 High blood pressure").waitFor({ state: "detached" });
  await cell("103 Asthma").waitFor();
  await shoot(page, "statuses");

  // "Type 2 diabetes" is a condition, so it comes after the type concepts, and is questioned.
  await field("condition_type_concept_id").click();
  await click("Find a concept…");
  await page.keyboard.type("t");
  await dialog.getByRole("cell", { name: "Type 2 diabetes" }).click();
  await see("Type 2 diabetes is in the Condition domain, and this field takes the Type Concept domain.");
  await shoot(page, "other-domain");
  await click("Cancel");
  await dialog.getByRole("row").nth(1).click();
  await click("Change the concept…");
  await page.keyboard.type("32840");
  await dialog.getByRole("cell", { name: "EHR problem list" }).click();
  await click("Save");
  await see("Saved steps/conditions.yaml");

  await choose("Rename step…");
  await dialog.getByLabel("Name").fill("Person");
  await see("There is a step 'Person' already.");
  await dialog.getByLabel("Name").fill("diagnoses");
  await shoot(page, "rename");
  await click("Rename step");
  await page.getByRole("heading", { name: "diagnoses", exact: true }).waitFor();
  expect(readdirSync(join(project, "steps"))).toEqual(["diagnoses.yaml", "person.yaml"]);
  expect(onDisk("steps/diagnoses.yaml")).toBe(`id: diagnoses
maps:
  - from: diagnoses.csv
    to: condition_occurrence
    with:
      order: { from: patients.csv, on: { patient no: patient }, keep: last, missing: reject }
    tolerate: 1
    columns:
      person_id: { lookup: person, key: patient }
      condition_concept_id: { concept: code, vocabulary: ICD10CM, code_map: code-maps/codes.csv, statuses: [ APPROVED, UNCHECKED ] }
      condition_start_date: day
      condition_type_concept_id: 32840
      condition_status_concept_id: { concept: status, vocabulary: SNOMED }
      condition_source_value: "\\"order\\".town"
`);
});

test("a pick for an unmapped code is questioned, changed and undone on the same screen", async () => {
  const { page, project, onDisk, click, see } = await designing({
    "views/rows.yaml": `id: rows
from: diagnoses.csv
with: { state: { concept: status, vocabulary: SNOMED } }
columns: { patient: patient, state_id: "coalesce(state.concept_id, 0)" }
`,
    "steps/conditions.yaml": `id: conditions
maps:
  - from: rows
    to: condition_occurrence
    columns:
      person_id: { lookup: person, key: patient }
      condition_concept_id: state_id
      condition_start_date: 2020-01-01
`,
  });
  const picked = page.getByRole("table", { name: "Picked concepts" });
  async function search(text, name) {
    await page.getByLabel("Name, code or id").fill(text);
    await page.getByRole("dialog").getByRole("cell", { name, exact: true }).first().click();
  }
  const view = onDisk("views/rows.yaml");
  await warren(project, "run");
  await showTab(page, "Quality");
  await showTab(page, "Unmapped codes");
  await click("Pick a concept for void");
  await search("female", "Female");
  await see("this field takes the Condition domain");
  await click("Use it anyway");
  await picked.getByText("8532 Female").waitFor();

  await click("Change the concept of void");
  await search("103", "Asthma");
  await picked.getByText("103 Asthma").waitFor();
  await expectAccessible(page);
  await shoot(page, "picks");
  await click("final has no concept");
  await picked.getByText("None").waitFor();
  await click("Undo the pick for void");
  await page.getByRole("button", { name: "Pick a concept for void" }).waitFor();
  expect(onDisk("code-maps/snomed.csv").match(/^void,.*/gm)).toEqual([expect.stringContaining("UNCHECKED")]);

  // With its last pick undone, the project is as it was.
  await click("Undo the pick for final");
  await picked.waitFor({ state: "detached" });
  expect(onDisk("views/rows.yaml")).toBe(view);
  expect(readdirSync(join(project, "code-maps"))).toEqual([]);
});
