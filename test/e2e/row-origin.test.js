import { expect, test } from "vitest";
import { afterRun } from "../support/after-run.js";
import { expectAccessible, openApp, showTab, stepNode } from "../support/app.js";
import { editFile } from "../support/folders.js";
import { eventsProject, observations } from "../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../support/small-vocabulary.js";

const rowsOf = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");
const originIn = (page) => page.getByRole("region", { name: "Where this row came from" }).last();

/** 120 conditions, of which the second is before its person's birth. A note of two lines shifts the lines by one. */
function conditionsProject() {
  const filler = Array.from({ length: 117 }, (_, n) => `c,2020-03-01,F${n},\n`).join("");
  const csv = `patient,day,code,note\na,2020-01-01,A,"two\nlines"\nb,1960-01-01,EARLY,\na,2020-01-20,B,\n${filler}`;
  const person_id = { lookup: "person", key: "patient" };
  const maps = [
    {
      from: "events.csv",
      to: "condition_occurrence",
      columns: {
        person_id,
        condition_concept_id: "case when patient = 'b' then 11 else 10 end",
        condition_start_date: "day",
        condition_source_value: "code",
      },
    },
    {
      from: "events.csv",
      to: "fact_relationship",
      where: "patient = 'a'",
      columns: {
        domain_concept_id_1: 1,
        fact_id_1: 1,
        domain_concept_id_2: 1,
        fact_id_2: 2,
        relationship_concept_id: 1,
      },
    },
  ];
  return afterRun(eventsProject(csv, maps, SMALL_VOCABULARY, WITH_VOCABULARY));
}

test("the Output tab jumps to an id, filters, and opens rows of keyless and derived tables", async () => {
  const { page } = await openApp(await conditionsProject());
  await page.setViewportSize({ width: 1024, height: 640 });
  await stepNode(page, "events").click();
  await showTab(page, /^Output/);
  const rows = rowsOf(page, "Rows of condition_occurrence");
  async function enter(label, text) {
    await page.getByLabel(label).fill(text);
    await page.keyboard.press("Enter");
  }

  await enter("Go to id", "95");
  await originIn(page).getByText("events.csv, line 97").waitFor();
  await page.getByText("51–100 of 120").waitFor();
  const isUncovered = (row) => {
    const { left, top, height } = row.getBoundingClientRect();
    return row.contains(document.elementFromPoint(left + 5, top + height / 2));
  };
  await expect.poll(() => rows.filter({ hasText: "F91" }).evaluate(isUncovered)).toBe(true);
  await enter("Go to id", "9007199254740993");
  await page.getByText("No row of condition_occurrence has the id 9007199254740993.").waitFor();

  for (const [field, value, total] of [
    ["Person, by id in the source", "a", 2],
    ["person_id", "3", 117],
    ["Any field", "f11", 8],
    ["Any field", "eleven", 1],
    ["condition_start_date", "2020-01", 2],
  ]) {
    await page.getByLabel("Filter by").selectOption({ label: field });
    await enter("Filter value", value);
    await page.getByText(`1–${Math.min(total, 50)} of ${total}`, { exact: true }).waitFor();
  }
  await rows.last().click();
  await originIn(page).getByText("events.csv, line 5").waitFor();
  await expectAccessible(page);

  await page.getByRole("button", { name: /^fact_relationship/ }).click();
  await rowsOf(page, "Rows of fact_relationship").last().click();
  await originIn(page).getByText("events.csv, line 5").waitFor();
  await page.getByRole("button", { name: "Close" }).click();
  await showTab(page, "Run");
  await page.keyboard.press("Escape");
  await page.getByRole("complementary", { name: "Selected step" }).waitFor({ state: "detached" });

  await stepNode(page, "post-automation").click();
  await showTab(page, /^Output/);
  await page.getByRole("button", { name: /^condition_era/ }).click();
  await rowsOf(page, "Rows of condition_era").first().click();
  await page.getByText("was derived in run 1 from 2 rows.").waitFor();
  await rowsOf(page, "Derived from").filter({ hasText: "events.csv, line 5" }).click();
  expect(await page.locator(".source-values").textContent()).toContain("2020-01-20");
});

test("a check's details are in view on a small screen, and its rows and a diff's lead to their lines", async () => {
  const project = await conditionsProject();
  const { page } = await openApp(project);
  await page.setViewportSize({ width: 1024, height: 640 });
  await showTab(page, "Quality");
  await page.getByLabel("Status").selectOption("");
  await page.getByLabel("Search").fill("plausibleAfterBirth condition_start_date");
  const sample = rowsOf(page, "Sample rows").filter({ hasText: "events.csv, line 4" });
  await sample.waitFor();
  const { x, y, height } = await sample.boundingBox();
  expect([x < 900, y + height < 640]).toEqual([true, true]);
  await sample.click();
  expect(await page.locator(".source-values").textContent()).toContain("EARLY");
  await page.keyboard.press("Escape");

  editFile(project, "source/patients.csv", "born\n", "born\nnew,1990-01-01\n");
  editFile(
    project,
    "steps/events.yaml",
    "to: condition_occurrence",
    "to: condition_occurrence\n    where: code <> 'EARLY'",
  );
  await afterRun(project);
  await showTab(page, "What changed");
  await page.getByText("3 people were renumbered.").waitFor();
  await rowsOf(page, "Tables that changed").filter({ hasText: "condition_occurrence" }).click();
  await rowsOf(page, "Examples").filter({ hasText: "removed" }).click();
  await originIn(page).getByText("events.csv, line 4").waitFor();
});

test("64-bit ids that are one JavaScript number stay apart on the screen", async () => {
  const map = observations({ observation_id: "id", value_as_string: "note" });
  const project = eventsProject(
    "id,note\n9007199254740992,even\n9007199254740993,odd\n",
    map,
    {},
    { ids: "bigint" },
  );
  await afterRun(project);
  editFile(project, "source/events.csv", "odd", "edited");
  const { page } = await openApp(await afterRun(project));
  await stepNode(page, "events").click();
  await showTab(page, /^Output/);
  await page.getByLabel("Go to id").fill("9007199254740993");
  await page.keyboard.press("Enter");
  await page
    .getByText("observation 9007199254740993 was written by events in run 2, from events.csv, line 3.")
    .waitFor();
  await page.getByRole("button", { name: "Close" }).click();

  await showTab(page, "Quality");
  await showTab(page, "What changed");
  expect(await rowsOf(page, "Examples").textContent()).toContain("9007199254740993");
});
