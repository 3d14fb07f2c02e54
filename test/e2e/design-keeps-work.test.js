// No text that the user or another editor wrote is lost without a question.

import { expect, test } from "vitest";
import { expectAccessible, serve, showTab } from "../support/app.js";
import { CLINIC_PROJECT, dragArrow, listRow, shoot } from "../support/design.js";
import { designing, designPage } from "../support/design-page.js";
import { editFile } from "../support/folders.js";

const FILE = "steps/person.yaml";
const soon = (read) => expect.poll(read, { timeout: 30_000 });

test("outside edits and unsaved work both survive Reload, Undo, Save and Delete", async () => {
  const { page, project, onDisk, click, see, field, choose } = await designing();
  await click("person");
  await dragArrow(page, "sex", "gender_source_value");
  editFile(project, FILE, "year(born::date)", "1950");
  await click("Reload from disk");
  await field("year_of_birth").getByText("1950").waitFor();

  // The other editor saves again, and Undo still leads back to the unsaved work.
  editFile(project, FILE, "1950", "1960");
  await field("year_of_birth").getByText("1960").waitFor();
  await click("Undo");
  await click("Undo");
  await field("gender_source_value").getByText("sex").waitFor();

  // Saving it would overwrite the outside edit, so Warren asks.
  await click("Save");
  await see("Two versions of steps/person.yaml");
  expect(onDisk()).toContain("1960");
  await click("Use the one on disk");

  await choose("Delete step…");
  editFile(project, FILE, "1960", "1970");
  await see("so it will not be deleted");
  await click("Delete step");
  await see("steps/person.yaml was not deleted");
  expect(onDisk()).toContain("1970");
});

test("two tabs keep each other's drafts, and an edit outlives the server being away", async () => {
  const { page, project, server, onDisk, click, see, field } = await designing();
  const second = designPage(await page.context().newPage());
  await second.page.goto(server.url);
  await showTab(second.page, "Design");
  for (const [tab, column, target] of [
    [second, "patient no", "person_source_value"],
    [{ page, click }, "sex", "gender_source_value"],
  ]) {
    await tab.click(/^person/);
    const kept = tab.page.waitForResponse("**/api/keepDraft");
    await dragArrow(tab.page, column, target);
    await kept;
  }
  await click("Save");
  await see("Saved steps/person.yaml");
  await second.page.close();
  await click("Review them…");
  await expectAccessible(page);
  await shoot(page, "other-draft");
  await click("Continue with the other");
  await field("person_source_value").getByText("patient no").waitFor();
  await see("Your changes cannot be saved until you choose");
  await click("Reload from disk");

  await page.route("**/api/*", (route) => route.abort());
  await dragArrow(page, "town", "race_source_value");
  await see("Your latest changes are only in this window");
  await page.waitForEvent("requestfailed", (request) => request.url().endsWith("getOutline"));
  await field("race_source_value").getByText("town").waitFor();
  await shoot(page, "away");
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();

  await page.unroute("**/api/*");
  await page.getByText("Your latest changes are only in this window").waitFor({ state: "detached" });
  await page.reload();
  await showTab(page, "Design");
  await click("person unsaved");
  await field("race_source_value").getByText("town").waitFor();
  await listRow(page, "Source columns", "town").waitFor();

  // A server that is started again has another address and token.
  server.child.kill("SIGKILL");
  await server.done;
  await dragArrow(page, "town", "ethnicity_source_value");
  await click("Reconnect…");
  await page.getByLabel("New address").fill((await serve(project)).url);
  const opened = page.context().waitForEvent("page");
  await click("Open with my changes");
  const third = designPage(await opened);
  await showTab(third.page, "Design");
  await third.click("person unsaved");
  await third.click("Save");
  await soon(() => onDisk()).toMatch(
    /gender_source_value: sex[\s\S]*race_source_value: town[\s\S]*ethnicity_source_value: town/,
  );
  expect(third.page.url()).not.toContain("#");
});

test("forms keep comments, value maps and to-dos, and pick only from the present search", async () => {
  const conditions = `id: conditions
maps:
  - from: diagnoses.csv
    to: condition_occurrence
    columns:
      condition_concept_id:
        # Agreed with the coders.
        concept: code # as billed
        vocabulary:
          - ICD10CM # since 2015
      condition_end_date:
        expr: day # the same day
        not_before: day # never earlier
      condition_status_concept_id: { todo: Ask the ward } # by Friday
`;
  const { page, onDisk, click, see, field, textbox } = await designing({
    "steps/conditions.yaml": conditions,
  });
  const { keyboard } = page;
  await click("person");
  await field("gender_concept_id").click();
  await page.getByLabel("Filled by").focus();
  await keyboard.press("ArrowDown");
  await see("Nothing has changed yet");
  await shoot(page, "filled-by");
  await keyboard.press("ArrowUp");
  expect(await textbox("Result for M").inputValue()).toBe("8507");
  // Backspace corrects a name that is being typed, and clears nothing.
  await field("person_id").click();
  await keyboard.type("genderx");
  await keyboard.press("Backspace");
  expect(await page.getByText("Unsaved", { exact: true }).count()).toBe(0);

  await click(/^conditions/);
  await field("condition_status_concept_id").click();
  await textbox("Expression").click();
  await keyboard.type("1");
  await see("Done");
  await keyboard.press("Backspace");
  await field("condition_status_concept_id").getByText("Ask the ward").waitFor();
  expect(await page.getByText("Unsaved", { exact: true }).count()).toBe(0);

  await field("condition_concept_id").click();
  await page.getByLabel("Code system").fill("ICD10CM, SNOMED");
  await dragArrow(page, "code", "condition_source_concept_id");
  await field("condition_source_concept_id")
    .getByText("source_concept_id", { exact: false })
    .nth(1)
    .waitFor();
  await field("condition_end_date").click();
  await textbox("Not before").click();
  await keyboard.press("ControlOrMeta+a");
  await keyboard.press("Delete");

  await field("condition_type_concept_id").click();
  await click("Find a concept…");
  await keyboard.type("problem list");
  await page.getByRole("cell", { name: "EHR problem list" }).waitFor();
  const answer = Promise.withResolvers();
  await page.route("**/api/searchConcepts", (route) => answer.promise.then(() => route.continue()));
  await page.getByLabel("Name, code or id").fill("32817");
  await keyboard.press("Enter");
  await keyboard.press("Enter");
  answer.resolve();
  await page.locator("tr:focus", { hasText: "32817" }).waitFor();
  await keyboard.press("Enter");

  await click("Save");
  await see("Saved steps/conditions.yaml");
  const saved = onDisk("steps/conditions.yaml");
  expect(saved.match(/#.*/g).sort()).toEqual(conditions.match(/#.*/g).sort());
  expect(saved).toContain("condition_type_concept_id: 32817");
  expect(saved).toContain("SNOMED");
  expect(saved).not.toContain("not_before");
  expect(onDisk()).toBe(CLINIC_PROJECT[FILE]);
});
