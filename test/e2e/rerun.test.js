import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab, stepNode, waitForRun } from "../support/app.js";
import { publishedChain } from "../support/app-projects.js";
import { cdmFiles, cdmRows, chainProject, warren } from "../support/cli.js";
import { editFile } from "../support/folders.js";

const button = (within, name) => within.getByRole("button", { name, exact: true });

test("a first run turns the DAG green, and a right-click re-runs one cascade", async () => {
  const project = chainProject();
  const { page } = await openApp(project);
  await stepNode(page, "person", "never_run").waitFor();
  await button(page, "Restore").focus();
  expect(await page.getByRole("tooltip").textContent()).toBe("There is no earlier CDM to put back.");
  expect(await button(page, "Abort").isDisabled()).toBe(true);

  await button(page, "▶ Run pipeline").click();
  await waitForRun(page, 1);
  expect(await page.locator('.react-flow__node [data-state="succeeded"]').count()).toBe(7);
  expect(await stepNode(page, "diagnoses").innerText()).toMatch(/3 rows · [\d.]+ m?s/);
  expect(cdmRows(project, "condition_occurrence")).toHaveLength(5);
  await expectAccessible(page);

  for (const id of ["pre-automation", "post-automation"]) {
    await stepNode(page, id).click({ button: "right" });
    expect(await page.getByRole("menu").count()).toBe(0);
  }
  await stepNode(page, "diagnoses").click({ button: "right" });
  await page.getByRole("menuitem", { name: "↻ Rerun (cascade)" }).click();
  const confirm = page.getByRole("alertdialog", { name: "Re-run cascade for 'diagnoses'?" });
  await confirm.getByText("Will re-run 3 step(s): • billing • diagnoses • labs").waitFor();
  const text = await confirm.innerText();
  expect(text).toContain("Will wipe 3 CDM table(s): condition_occurrence, measurement, observation");
  expect(text).toMatch(/May follow\s+post-automation/);
  expect(text).toMatch(
    /Rows at stake\s+10 rows: 5 in condition_occurrence, 2 in measurement, 3 in observation/,
  );
  expect(text).toMatch(/Last time\s+Took/);
  expect(text).toMatch(/Destination\s+.*csv_cdm/);
  expect(await confirm.getByRole("button").allInnerTexts()).toEqual(["Cancel", "Re-run"]);
  expect(await page.locator('[data-emphasis="cascade"] .step-name').allInnerTexts()).toEqual([
    "billing",
    "labs",
  ]);
  await expectAccessible(page);

  await button(confirm, "Cancel").click();
  expect((await warren(project, "history")).json).toHaveLength(1);

  await stepNode(page, "diagnoses").click();
  await button(page.getByRole("dialog", { name: "diagnoses" }), "↻ Rerun (cascade)").click();
  await button(confirm, "Re-run").click();
  await waitForRun(page, 2);
  expect(await page.locator(".ribbon").innerText()).toContain("Cascade for diagnoses");
  expect(await page.locator('.react-flow__node [data-state="succeeded"]').count()).toBe(7);
  await stepNode(page, "prescriptions").click();
  await page.getByRole("dialog").getByText("Succeeded in run 1").waitFor();
});

test("a plan that changed under the dialog is shown again, and nothing runs until it is confirmed", async () => {
  const project = await publishedChain();
  const { page } = await openApp(project);
  await stepNode(page, "diagnoses").focus();
  await page.keyboard.press("r");
  const confirm = page.getByRole("alertdialog");
  await confirm.getByText("Will re-run 3 step(s)").waitFor();

  editFile(project, "steps/labs.yaml", / {2}- from: labs.csv\n {4}to: observation[\s\S]*/, "");
  editFile(
    project,
    "steps/prescriptions.yaml",
    /$/,
    `  - from: prescriptions.csv
    to: observation
    columns: { person_id: { lookup: person, key: patient }, observation_date: start, observation_type_concept_id: 32838 }
`,
  );
  await button(confirm, "Re-run").click();
  await confirm.getByText("The project changed while this was open, so nothing has run.").waitFor();
  await confirm.getByText("Will re-run 4 step(s): • billing • diagnoses • labs • prescriptions").waitFor();
  expect((await warren(project, "history")).json).toHaveLength(1);

  await button(confirm, "Re-run").click();
  await waitForRun(page, 2);
  expect(cdmRows(project, "observation")).toHaveLength(3);
});

test("an outside edit marks a step stale; re-running shows its follow-ups in History, and Restore undoes it", async () => {
  const project = await publishedChain();
  const before = cdmFiles(project);
  const { page } = await openApp(project, { colorScheme: "dark" });
  await stepNode(page, "person", "succeeded").waitFor();
  expect(await button(page, "Re-run stale").getAttribute("aria-description")).toBe("No step is stale.");

  editFile(project, "source/patients.csv", "007,", "new,1990-01-01,M\n007,");
  await stepNode(page, "person", "succeeded").getByText("Stale").waitFor();
  await stepNode(page, "person").hover();
  expect(await page.getByRole("tooltip").textContent()).toContain("patients.csv changed");
  await expectAccessible(page);

  await button(page, "Re-run stale").click();
  await page.getByText("Will re-run 1 step(s): • person").waitFor();
  await button(page, "Re-run").click();
  await waitForRun(page, 2);
  expect(cdmRows(project, "person")).toHaveLength(4);
  expect(await page.locator("[data-stale]").count()).toBe(0);

  await showTab(page, "History");
  const row = (id) =>
    page.getByRole("table", { name: "Steps of this run" }).getByRole("row", { name: new RegExp(`^${id}`) });
  expect(await row("person").innerText()).toMatch(/Member\s+Succeeded/);
  expect(await row("labs").innerText()).toMatch(/Follow-up\s+Succeeded/);
  expect(await page.getByRole("list", { name: "Skipped steps" }).innerText()).toBe("pre-automation");
  await expectAccessible(page);
  await page.getByRole("button", { name: /^Run 1 / }).click();
  await page.getByText(/Full run · started/).waitFor();

  await showTab(page, "Run");
  await button(page, "Restore").click();
  const confirm = page.getByRole("alertdialog");
  await confirm.getByText(/Run 1 · Full run/).waitFor();
  await button(confirm, "Restore").click();
  await waitForRun(page, 3);
  expect(cdmFiles(project)).toEqual(before);
  await stepNode(page, "person").getByText("Stale").waitFor();
});
