import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { afterRun, textOf } from "../support/after-run.js";
import { expectAccessible, openApp, showTab } from "../support/app.js";
import { chainProject, warren } from "../support/cli.js";
import { eventsProject, observations } from "../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../support/small-vocabulary.js";

const rowsOf = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");

test("rows are followed from a file to the CDM and back, pictured, and reported", async () => {
  const project = chainProject();
  const { page } = await openApp(project);
  await showTab(page, "Quality");
  await showTab(page, "Where rows went");
  await page.getByText("Nothing has been published yet").waitFor();
  await warren(project, "run");

  await rowsOf(page, "Source files").filter({ hasText: "diagnoses.csv" }).click();
  await page
    .getByRole("img", { name: "diagnoses.csv: 4 read; 3 condition_occurrence; 1 Filtered" })
    .waitFor();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Show the 1 row that no step took" }).click();
  expect(await rowsOf(page, "Source rows").textContent()).toBe("472020-02-20void");
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: "diagnoses", exact: true }).click();
  await rowsOf(page, "Rows of condition_occurrence").last().click();
  await page.getByText("diagnoses.csv, line 5").waitFor();
  await page.keyboard.press("Escape");

  await showTab(page, "Pictures");
  await page.getByRole("img", { name: /Female, 20–29: 1; Female, 40–49: 1; Male, 40–49: 1/ }).waitFor();
  await expectAccessible(page);

  await page.getByRole("button", { name: "Report…" }).click();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await page.getByText(/^Saved .*report\.html$/).waitFor();
  await page.goto(pathToFileURL(`${project}/report.html`).href);
  await page.getByRole("heading", { name: "chain: OMOP CDM report" }).waitFor();
  await expectAccessible(page);
});

test("a picked concept makes its step stale, the re-run shows as a change, and restore undoes it", async () => {
  const concept = { concept: "code", description: "text", vocabulary: "S" };
  const csv = "code,text\nx,Eleven (finding)\nx,Eleven (finding)\ny,<i>Other</i>\none,One\n";
  const project = await afterRun(
    eventsProject(csv, observations({ observation_concept_id: concept }), SMALL_VOCABULARY, WITH_VOCABULARY),
  );
  const { page } = await openApp(project, { colorScheme: "dark" });
  await showTab(page, "Quality");
  await showTab(page, "Unmapped codes");
  await page.getByText("<i>Other</i>").waitFor();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Export for Usagi…" }).click();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await page.getByText(/^Saved .*unmapped\.csv$/).waitFor();
  expect(textOf(project, "unmapped.csv")).toContain("x,Eleven (finding),2,S");

  await page.getByRole("button", { name: "Pick a concept for x" }).click();
  await rowsOf(page, "Concepts").filter({ hasText: "Eleven" }).click();
  await page.getByText("Stale: events (its mapping changed)").waitFor();
  expect(await rowsOf(page, "Unmapped codes").count()).toBe(1);

  await warren(project, "rerun", "--stale", "--yes");
  await showTab(page, "What changed");
  await page.getByText("observation_concept_id differs in 2 rows.").waitFor();
  expect(await rowsOf(page, "Examples").first().textContent()).toContain("observation_concept_id 0 → 11");
  await expectAccessible(page);

  await page.getByRole("button", { name: "Restore the previous CDM…" }).click();
  await page.getByRole("alertdialog").getByRole("button", { name: "Restore" }).click();
  await page.getByText("What run 3 published").waitFor();
  await showTab(page, "History");
  await page
    .getByRole("region", { name: "What changed" })
    .getByText("observation_concept_id 11 → 0")
    .first()
    .waitFor();
});
