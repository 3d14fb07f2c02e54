import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab } from "../support/app.js";
import { publishedChain } from "../support/app-projects.js";
import { chainProject, warren } from "../support/cli.js";
import { editFile } from "../support/folders.js";

test("checks follow a run and a hand edit, show the rows, and lead to the step", async () => {
  const project = chainProject();
  const { page } = await openApp(project);
  await showTab(page, "Quality");
  await page.getByText("Nothing to check yet").waitFor();

  await warren(project, "run");
  await page.getByText("Every fatal check that applies passed.").waitFor();

  editFile(project, "data/csv_cdm/dev/condition_occurrence.csv", /^3,\d+,/m, "3,<b>77</b>,");
  await page.getByText("2 fatal checks failed or could not run.").waitFor();
  await page.getByRole("button", { name: "Fatal: 2 failed" }).click();
  const results = page.getByRole("table", { name: "Check results" }).locator("tbody tr");
  expect(await results.count()).toBe(2);

  await results.filter({ hasText: "isForeignKey" }).click();
  const details = page.getByRole("complementary", { name: "Check details" });
  await details.getByText("Rows whose person_id is not in the person table.").waitFor();
  expect(await details.locator("mark").textContent()).toBe("<b>77</b>");
  await expectAccessible(page);

  await details.getByRole("button", { name: "diagnoses" }).click();
  await page.getByRole("heading", { name: "diagnoses" }).waitFor();
});

test("filters narrow the results, and a check that could not run says why", async () => {
  const project = await publishedChain();
  appendFileSync(join(project, "data/csv_cdm/dev/measurement.csv"), "9,1\n");
  const { page } = await openApp(project, { colorScheme: "dark" });
  await showTab(page, "Quality");
  await page.getByText(/of measurement.csv has the wrong number of fields/).waitFor();
  await expectAccessible(page);

  await page.getByLabel("Status").selectOption("passed");
  await page.getByLabel("Table", { exact: true }).selectOption("person");
  await page.getByLabel("Search").fill("required year");
  const results = page.getByRole("table", { name: "Check results" }).locator("tbody tr");
  expect(await results.allTextContents()).toEqual([
    expect.stringContaining("person.year_of_birth0 of 3 rows"),
  ]);

  await page.getByLabel("Search").fill("nothing like this");
  await page.getByRole("button", { name: "Show all checks" }).click();
  await page.getByText(/^1–50 of 2,\d{3}$/).waitFor();
});
