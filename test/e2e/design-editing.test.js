import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, showTab } from "../support/app.js";
import { CLINIC_PROJECT, dragArrow, shoot } from "../support/design.js";
import { designing } from "../support/design-page.js";
import { editFile } from "../support/folders.js";

const FILE = "steps/person.yaml";

test("unsaved work outlives a change of mode and a reload, and never overwrites an outside edit", async () => {
  const { page, project, onDisk, click, see, field } = await designing();
  await click("person");
  await field("year_of_birth").click();
  await page.keyboard.press("Enter");
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("Delete");
  await field("year_of_birth").getByText("needs a value").waitFor();
  await page.keyboard.insertText("1900");
  await showTab(page, "Run");
  await see("Design is keeping unsaved changes to 1 file");
  await page.reload();
  await showTab(page, "Design");
  await click("person unsaved");
  await field("year_of_birth").getByText("1900").waitFor();

  editFile(project, FILE, "Everyone", "Everybody");
  await click("Save");
  await click("Decide later");
  await see("Your changes cannot be saved until you choose");
  await click("Compare…");
  expect(await page.locator("[data-marked=true]").count()).toBe(4);
  await expectAccessible(page);
  await shoot(page, "compare");
  expect(onDisk()).toBe(CLINIC_PROJECT[FILE].replace("Everyone", "Everybody"));
  await click("Replace it with mine");
  await expect
    .poll(() => onDisk(), { timeout: 30_000 })
    .toBe(CLINIC_PROJECT[FILE].replace("year(born::date)", "1900"));

  // With nothing unsaved an outside edit is simply shown; otherwise reloading can be undone.
  await see("Saved steps/person.yaml");
  editFile(project, FILE, "1900", "1950");
  await field("year_of_birth").getByText("1950").waitFor();
  await dragArrow(page, "sex", "gender_source_value");
  editFile(project, FILE, "1950", "1960");
  await click("Reload from disk");
  await field("year_of_birth").getByText("1960").waitFor();
  await page.keyboard.press("ControlOrMeta+z");
  await field("gender_source_value").getByText("sex").waitFor();
}, 120_000);

test("to-dos are worked through, YAML is checked as it is typed, and maps and steps are deleted", async () => {
  const names = Array.from({ length: 500 }, (_, index) => `q${index}`);
  const { page, project, onDisk, click, see, field } = await designing({
    "source/survey.csv": `${names}\n${names.map((name) => `${name} answer`)}\n`,
    "steps/places.yaml": `id: places
maps:
  - from: survey.csv
    to: location
    todo: Ask which wave this is.
    columns:
      city: { todo: "From q1, q2: whichever is the home town" }
`.replaceAll("\n", "\r\n"),
  });
  await click(/^To-do list/);
  await expectAccessible(page);
  await page.getByRole("cell", { name: "Ask which wave" }).click();
  await click("Mark as done");
  await click(/^Next to-do/);
  await page.locator(".design-inspector").getByText("whichever is the home town").waitFor();
  await page.getByLabel("Filter source columns").fill("q49");
  await dragArrow(page, "q499", "city");
  await page.getByRole("cell", { name: "q499" }).waitFor();
  await page.getByRole("button", { name: "To-do list", exact: true }).waitFor();

  await showTab(page, "YAML");
  await page.getByRole("textbox", { name: "Text of steps/places.yaml" }).click();
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText("      zipp: q3");
  await see("location has no field 'zipp'");
  await expectAccessible(page);
  await shoot(page, "yaml");
  await showTab(page, "Mapping");
  await field("zipp").click();
  await page.keyboard.press("Delete");

  await click("New map");
  await page.getByRole("dialog").getByLabel("CDM table").selectOption("care_site");
  await click("Add map");
  await page.getByRole("button", { name: /to location$/ }).click();
  await click("Delete this map");
  await click("Save");
  await see("Saved steps/places.yaml");
  expect(onDisk("steps/places.yaml")).toBe(
    "id: places\r\nmaps:\r\n  - from: diagnoses.csv\r\n    to: care_site\r\n    columns: {}",
  );

  await click("More actions");
  await page.getByRole("menuitem", { name: "Delete step…" }).click();
  await click("Delete step");
  await see("Choose a step to design");
  expect(existsSync(join(project, "steps/places.yaml"))).toBe(false);
}, 120_000);
