import { expect, test } from "vitest";
import { openApp, showTab, stepNode } from "../support/app.js";
import { BIG_IDS, bigIdProject } from "../support/big-ids.js";
import { warren } from "../support/cli.js";
import { listRow, shoot } from "../support/design.js";
import { designing } from "../support/design-page.js";
import { editFile } from "../support/folders.js";

test("Design mode offers a field as soon as warren.yaml declares it, and completes keys", async () => {
  const { page, project, click, see } = await designing();
  await click("person");
  await listRow(page, "Fields", "year_of_birth").waitFor();
  const declaration = "extensions: { person: { language: { type: text, description: Spoken at home. } } }";
  editFile(project, "warren.yaml", "environments:", `${declaration}\nenvironments:`);
  await listRow(page, "Fields", "language").click();
  await see("Spoken at home.");
  expect(await listRow(page, "Fields", "language").getAttribute("aria-selected")).toBe("true");

  await showTab(page, "YAML");
  await page.getByText("to: person").click();
  await page.keyboard.press("End");
  await page.keyboard.press("Enter");
  await page.keyboard.type("tol");
  await page.getByRole("option", { name: "tolerate" }).waitFor();
  await shoot(page, "completion");
});

test("64-bit ids are exact on the screen", async () => {
  const project = bigIdProject();
  await warren(project, "run");
  const { page } = await openApp(project);
  await stepNode(page, "person").click();
  await showTab(page, "Output");
  const rows = page.getByRole("table", { name: "Rows of person" }).locator("tbody tr");
  await rows.first().waitFor();
  expect((await rows.allInnerTexts()).map((text) => /\d{16,}/.exec(text)?.[0])).toEqual(BIG_IDS);
  await rows.nth(1).click();
  await page
    .getByText(/patients.csv.*line 3/)
    .first()
    .waitFor();
});
