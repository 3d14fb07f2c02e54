import { expect, test } from "vitest";
import { textOf } from "../support/after-run.js";
import { expectAccessible, openApp, showTab } from "../support/app.js";
import { publishedChain } from "../support/app-projects.js";
import { listRow } from "../support/design.js";

test("a field's note is written to its file, and outlasts a new expression", async () => {
  const project = await publishedChain();
  const { page } = await openApp(project);
  await showTab(page, "Design");
  await page
    .getByRole("navigation", { name: "Project" })
    .getByRole("button", { name: "labs", exact: true })
    .click();
  await listRow(page, "Fields", "measurement_date").click();
  await page.getByLabel("Note", { exact: true }).fill("When it was drawn");
  for (const text of ["", "day::date"]) await page.getByRole("textbox", { name: "Expression" }).fill(text);
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect
    .poll(() => textOf(project, "steps/labs.yaml"))
    .toMatch(/expr: "?day::date"?,\s+note: When it was drawn/);
});

test("saves the scan, the ETL specification and the DQD results", async () => {
  const project = await publishedChain();
  const { page } = await openApp(project);
  for (const [mode, button, file, content] of [
    ["Design", "Scan the sources", "source-scan.html", "labs.csv"],
    ["Design", "ETL specification…", "etl-specification.html", "Derived tables"],
    ["Quality", "Save for DQD…", "dqd-results.json", "CheckResults"],
  ]) {
    await showTab(page, mode);
    await page.getByRole("button", { name: button }).click();
    await expectAccessible(page);
    await page.getByRole("dialog").getByRole("button", { name: "Save", exact: true }).click();
    await page
      .getByText(new RegExp(`Saved .*${file}`))
      .first()
      .waitFor();
    expect(textOf(project, file)).toContain(content);
  }
});
