import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { openApp, showTab, stepNode, waitForRun } from "../support/app.js";
import { publishedChain } from "../support/app-projects.js";
import { editFile } from "../support/folders.js";

test("History pages through 10,000 runs, and goes straight to any of them", async () => {
  const project = await publishedChain();
  const history = new Sqlite(join(project, "data/history.sqlite"));
  history.exec(`
    WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < 10000)
    INSERT INTO pipeline_run (id, environment, trigger, status, kickoff_json, started_at, finished_at)
    SELECT n, environment, trigger, 'aborted', '{}', started_at, finished_at FROM ids, pipeline_run WHERE id = 1`);
  history.close();
  const { page } = await openApp(project);
  await stepNode(page, "person", "succeeded").waitFor();
  await showTab(page, "History");
  const runs = page.getByRole("navigation", { name: "Runs" });
  const firstListed = () => runs.locator("li strong").first().innerText();

  expect(await firstListed()).toBe("Run 10000");
  expect(await runs.getByRole("listitem").count()).toBe(30);
  await runs.getByRole("button", { name: "Older" }).click();
  await expect.poll(firstListed, { timeout: 30_000 }).toBe("Run 9970");

  await runs.getByLabel("Go to run").fill("1");
  await page.keyboard.press("Enter");
  await runs.getByText("Current CDM").waitFor();
  await page.getByRole("row", { name: /^diagnoses Succeeded/ }).waitFor();
  expect(await runs.getByRole("button", { name: "Older" }).isDisabled()).toBe(true);

  await runs.getByLabel("Go to run").fill("500");
  await page.keyboard.press("Enter");
  await expect.poll(firstListed, { timeout: 30_000 }).toBe("Run 500");
  await runs.getByRole("button", { name: "Newer" }).click();
  await expect.poll(firstListed, { timeout: 30_000 }).toBe("Run 530");
});

test("a syntax error in warren.yaml is shown as that, and not as a project with no runs", async () => {
  const project = await publishedChain();
  const { page } = await openApp(project);
  await waitForRun(page, 1);
  editFile(project, "warren.yaml", "environments:", "environments: [");
  await page
    .getByText(/warren\.yaml/)
    .first()
    .waitFor();
  await page.reload();
  await page.getByText("The project cannot be read. Its runs are still in History.").waitFor();
  await showTab(page, "History");
  await page.getByRole("navigation", { name: "Runs" }).getByText("Run 1").waitFor();
  expect(await page.getByText("No runs yet").count()).toBe(0);

  editFile(project, "warren.yaml", "environments: [", "environments:");
  await showTab(page, "Run");
  await waitForRun(page, 1);
});
