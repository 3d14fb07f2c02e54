import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab, stepNode, waitForRun } from "../support/app.js";
import { publishedChain } from "../support/app-projects.js";
import { chainProject, warren } from "../support/cli.js";
import { editFile, writeFiles } from "../support/folders.js";

const MARKUP = "<img src=x onerror=document.title='run'>";

test("the modal shows a step's ledger, output, rejected rows, mapping, plan and past runs, all as text", async () => {
  const project = chainProject();
  const many = Array.from({ length: 120 }, (_, n) => `7,2020-03-01,C${n}\n`).join("");
  writeFiles(project, {
    "source/diagnoses.csv": `patient,day,code\n007,2020-01-13,${MARKUP}\n7,${MARKUP},I10\n7,2020-02-20,void\n${many}`,
  });
  editFile(project, "steps/diagnoses.yaml", "    columns:", "    tolerate: 1\n    columns:");
  await warren(project, "run");
  const { page } = await openApp(project);
  await stepNode(page, "diagnoses").getByText("1 rejected").waitFor();
  await stepNode(page, "diagnoses").click();
  const modal = page.getByRole("dialog", { name: "diagnoses" });
  const cells = async (table, nth) => {
    const row = modal.getByRole("table", { name: table }).locator("tbody tr").nth(nth);
    await row.waitFor();
    return row.getByRole("cell").allInnerTexts();
  };

  expect((await cells("Row ledger", 0)).slice(3)).toEqual(["123", "121", "1", "1"]);
  expect(await modal.innerText()).toMatch(/person \(index map of person\)/);
  await expectAccessible(page);

  await showTab(page, "Output");
  // billing's two rows come first in the table, and are not this step's.
  expect(await cells("Rows of condition_occurrence", 0)).toEqual(
    expect.arrayContaining(["3", "2020-01-13", MARKUP]),
  );
  await modal.getByText("1–50 of 121").waitFor();
  await modal.getByRole("button", { name: "Last page" }).click();
  await modal.getByRole("cell", { name: "C119" }).waitFor();
  expect(await modal.locator("tbody tr").count()).toBe(21);
  await expectAccessible(page);

  await showTab(page, /Rejected rows/);
  expect((await cells("Rejected rows", 0)).slice(0, 4)).toEqual(["diagnoses.csv", "3", "day", MARKUP]);

  await showTab(page, "Mapping");
  await modal.getByText("where: code <> 'void'").waitFor();
  await expectAccessible(page);
  await showTab(page, "Plan");
  expect(await modal.locator(".query-plan").innerText()).toContain("Filter: code <> 'void'");
  await modal.getByText("SQL", { exact: true }).click();
  expect(await modal.locator(".code").innerText()).toMatch(/SELECT[\s\S]*'void'/);
  await showTab(page, "Past runs");
  expect((await cells("Past runs", 0)).join(" ")).toMatch(
    /^Run 1 .*Full run Succeeded\s+In the CDM .* 121 1$/,
  );

  expect(await page.locator('img[src="x"]').count()).toBe(0);
  expect(await page.title()).toBe("chain – Warren");
});

test("a failed step names the file, line and value, and the run whose rows the CDM still holds", async () => {
  const project = await publishedChain();
  editFile(project, "source/labs.csv", "2023-04-18", MARKUP);
  const { page } = await openApp(project, { colorScheme: "dark" });
  await page.getByRole("button", { name: "▶ Run pipeline" }).click();
  await waitForRun(page, 2, "failed");
  await stepNode(page, "labs", "failed").waitFor();

  await page.getByRole("region", { name: "Problems" }).getByRole("button", { name: "Show labs" }).click();
  const modal = page.getByRole("dialog", { name: "labs" });
  expect(await modal.locator(".problem-place dd").allInnerTexts()).toEqual(["labs.csv", "3", "day", MARKUP]);
  expect(await modal.innerText()).toMatch(/Failed in run 2[\s\S]*Its rows from run 1/);
  expect(await page.locator('img[src="x"]').count()).toBe(0);
  await expectAccessible(page);
});

test("the keyboard alone finds a step, walks the DAG, opens the modal and confirms a cascade", async () => {
  const { page } = await openApp(await publishedChain());
  const focused = () =>
    page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  await stepNode(page, "person").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("bill");
  await page.keyboard.press("Enter");
  await page.keyboard.press("ArrowUp");
  expect(await focused()).toMatch(/^person: Succeeded/);

  // labs waits for person too, by an edge that is drawn only on demand.
  const hidden = page.getByLabel("labs waits for person: index map of person");
  expect(await hidden.count()).toBe(1);
  expect(await page.getByRole("complementary", { name: "Selected step" }).innerText()).toContain(
    "labs (index map of person)",
  );
  await page.keyboard.press("Escape");
  expect(await hidden.count()).toBe(0);

  await page.keyboard.press("Enter");
  await page.getByRole("dialog", { name: "person" }).waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(focused, { timeout: 30_000 }).toMatch(/^person/);

  await page.keyboard.press("Shift+F10");
  await page.getByRole("menu", { name: "person" }).waitFor();
  await expectAccessible(page);
  await expect.poll(focused, { timeout: 30_000 }).toBe("↻ Rerun (cascade)");
  await page.keyboard.press("Enter");
  await page.getByText("Will re-run 1 step(s): • person").waitFor();
  expect(await focused()).toBe("Cancel");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await waitForRun(page, 2);

  await page.keyboard.press("Alt+4");
  await page.getByRole("heading", { name: /^Run 2/ }).waitFor();
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
});
