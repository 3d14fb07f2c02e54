import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab, stepNode, waitForRun } from "../support/app.js";
import { cdmRows, chainProject, warren } from "../support/cli.js";
import { editFile } from "../support/folders.js";
import { addPatientAtTop } from "../support/runs.js";

const click = (within, name) => within.getByRole("button", { name, exact: true }).click();

test("the ready steps run while one has a to-do, and a run can be given a source folder and params", async () => {
  const project = chainProject();
  editFile(project, "steps/billing.yaml", "string: note", "string: { todo: ask }");
  editFile(project, "steps/prescriptions.yaml", "source_value: drug", "source_value: param('site')");
  cpSync(join(project, "source"), join(project, "june"), { recursive: true });
  editFile(project, "june/patients.csv", /$/, "new,1990-01-01,M\n");
  const { page } = await openApp(project);
  await stepNode(page, "person").waitFor();
  await click(page, "Open the to-do list");
  await page.getByRole("table", { name: "To-dos" }).getByText("ask").waitFor();
  await showTab(page, "Run");
  await click(page, "▶ Run pipeline");
  await page.getByRole("alertdialog").getByText("1 to-do in 1 file.").waitFor();
  await click(page, "Run the ready steps…");
  await page.getByText("billing. The CDM will be partial.").waitFor();
  await click(page.getByRole("alertdialog"), "Run");
  await waitForRun(page, 1);
  await page.locator(".ribbon").getByText("6 of 6 steps").waitFor();
  await page.getByText("it holds 4 of 5 steps, and nothing from billing").waitFor();

  await click(page, "Run with options");
  const dialog = page.getByRole("dialog", { name: "Run with options" });
  expect(await dialog.getByRole("checkbox", { name: "billing" }).isDisabled()).toBe(true);
  await dialog.getByRole("checkbox", { name: "labs" }).uncheck();
  await dialog.getByLabel("Source folder").fill("june");
  await dialog.getByLabel("site").fill("north");
  await expectAccessible(page);
  await click(dialog, "Run 3 steps…");
  await page.getByText("site = north").waitFor();
  await click(page.getByRole("alertdialog"), "Run");
  await waitForRun(page, 2);
  await page.getByText(/The CDM was built with the source folder .*june, site = north/).waitFor();
  expect(cdmRows(project, "drug_exposure")[0].drug_source_value).toBe("north");

  await click(page, "Restore");
  await page.getByText("Puts back").waitFor();
  await click(page.getByRole("alertdialog"), "Restore");
  await waitForRun(page, 3);
  await showTab(page, "History");
  await page.getByText("Restore of run 1 · started").waitFor();
  await page.getByRole("img", { name: "person. Run 1: 3; Run 2: 4; Run 3: 3" }).waitFor();
  await page.getByRole("img", { name: "Gender. Run 1: 100%; Run 2: 100%; Run 3: 100%" }).waitFor();
  await expectAccessible(page);
});

test("a run can be told to reuse nothing", async () => {
  const project = chainProject();
  await warren(project, "run");
  const { page } = await openApp(project);
  await click(page, "Run with options");
  await page.getByRole("checkbox", { name: "Reuse nothing in this run" }).check();
  await click(page, "Run pipeline");
  await waitForRun(page, 2);
  await showTab(page, "History");
  await page.getByText("nothing reused").waitFor();
});

test("the app asks about a shrunken source, offers stale steps upstream, and forgets a value that was put right", async () => {
  const project = chainProject();
  editFile(project, "source/labs.csv", /$/, "7,2020-02-14,sodium,140,\n".repeat(98));
  await warren(project, "run");
  editFile(project, "source/labs.csv", /(7,2020-02-14,sodium,140,\n)+/, "");
  const { page } = await openApp(project);
  await stepNode(page, "person").waitFor();
  await click(page, "▶ Run pipeline");
  const question = page.getByRole("alertdialog", { name: "Publish from smaller sources?" });
  await question.getByText("labs.csv has 2 rows, and had 100 at the last publish.").waitFor();
  await click(question, "Cancel");
  expect(cdmRows(project, "measurement")).toHaveLength(100);
  await click(page, "Review…");
  await click(question, "Accept and run again");
  await waitForRun(page, 3);
  expect(cdmRows(project, "measurement")).toHaveLength(2);

  editFile(project, "source/labs.csv", "139.5", "high");
  await click(page, "▶ Run pipeline");
  await stepNode(page, "labs", "failed").waitFor();
  editFile(project, "source/labs.csv", "high", "139.5");
  await stepNode(page, "labs", "succeeded").waitFor();
  expect(await page.getByText("'high'").count()).toBe(0);

  addPatientAtTop(project);
  editFile(project, "source/prescriptions.csv", "007,", "new,");
  await stepNode(page, "prescriptions").click({ button: "right" });
  await page.getByRole("menuitem", { name: "↻ Rerun (cascade)" }).click();
  const plan = page.getByRole("alertdialog");
  await plan.getByText("person: patients.csv changed").waitFor();
  await click(plan, "Re-run");
  await waitForRun(page, 5, "failed");
  await click(page, "Include stale upstream…");
  await plan.getByText("Will re-run 2 step(s): • person • prescriptions").waitFor();
  await click(plan, "Re-run");
  await waitForRun(page, 6);
});
