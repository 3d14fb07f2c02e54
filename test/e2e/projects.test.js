import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab, stepNode, waitForRun } from "../support/app.js";
import { publishedChain } from "../support/app-projects.js";
import { cdmRows } from "../support/cli.js";
import { editFile, tempFolder } from "../support/folders.js";

const click = (page, name) => page.getByRole("button", { name }).click();

async function closeProject(page) {
  await click(page, /^Project:/);
  await page.getByRole("menuitem", { name: "Close project" }).click();
}

test("the demo is made from the welcome screen, and its 16 steps fit the window legibly", async () => {
  const demo = join(tempFolder(), "demo");
  const { page } = await openApp(null);
  await page.getByText("No projects yet").waitFor();
  await expectAccessible(page);
  await click(page, "Try the demo");
  await page.getByLabel("Project folder").fill(demo);
  await page.getByLabel("Patients").fill("20");
  await expectAccessible(page);
  await click(page, "Create project");
  await click(page, "▶ Run pipeline");
  await waitForRun(page, 1);

  const nodes = await page.locator(".step-node").evaluateAll((all) =>
    all.map((node) => {
      const { left, top, right, bottom, width } = node.getBoundingClientRect();
      const name = node.querySelector(".step-name");
      const legible = width / node.offsetWidth > 0.85 && name.scrollWidth <= name.clientWidth;
      const inside = left >= 0 && top >= 90 && right <= 1280 && bottom <= 800;
      return { state: node.dataset.state, legible, inside };
    }),
  );
  expect(nodes).toEqual(Array(16).fill({ state: "succeeded", legible: true, inside: true }));
  expect(await page.locator(".react-flow__edge").count()).toBeLessThan(30);

  await stepNode(page, "synthmas-allergies").click();
  await click(page, "↻ Rerun (cascade)");
  await page.getByText("Will re-run 2 step(s): • synthmas-allergies • synthmas-clinical").waitFor();
  await page.getByText("Will wipe 2 CDM table(s): measurement, observation").waitFor();
  await click(page, "Cancel");
  await page.keyboard.press("Escape");
  await stepNode(page, "synthmas-person").click();
  await showTab(page, "Output");
  await page.getByRole("button", { name: /^person / }).click();
  await page
    .getByRole("cell", { name: /8532 female/i })
    .first()
    .waitFor();
  await page.keyboard.press("Escape");

  await closeProject(page);
  await click(page, "New from a Synthea export");
  const copy = join(tempFolder(), "copy");
  await page.getByLabel("Project folder").fill(copy);
  await page.getByLabel("Source folder").fill(tempFolder());
  await page.getByLabel("Vocabulary").fill(join(demo, "vocabulary"));
  await click(page, "Create project");
  expect(await page.getByRole("alert").innerText()).toContain("patients.csv");
  await page.getByLabel("Source folder").fill(`"${join(demo, "source")}"`);
  await click(page, "Create project");
  await stepNode(page, "synthmas-person", "never_run").waitFor();
});

test("a project is opened by its path, remembered, and shown in each environment and theme", async () => {
  const project = await publishedChain();
  editFile(project, "warren.yaml", "  pg:", "  test: { source: source }\n  pg:");
  const { page } = await openApp(null);
  await click(page, "Open a project…");
  await page.getByLabel("Project folder").fill(join(project, "steps"));
  await page.keyboard.press("Enter");
  expect(await page.getByRole("alert").innerText()).toContain("is not a Warren project");
  await page.getByLabel("Project folder").fill(project);
  await page.keyboard.press("Enter");
  await stepNode(page, "person", "succeeded").waitFor();

  await click(page, "Environment: dev");
  await page.getByRole("menuitemradio", { name: /^test/ }).click();
  await stepNode(page, "person", "never_run").click({ button: "right" });
  expect(await page.getByRole("menuitem", { name: "Rerun", disabled: true }).innerText()).toContain(
    "run the pipeline first",
  );
  await page.keyboard.press("Escape");
  await click(page, "▶ Run pipeline");
  await waitForRun(page, 2);
  expect(cdmRows(project, "person", "test")).toHaveLength(3);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await click(page, "Theme");
  await page.getByRole("menuitemradio", { name: "Dark" }).click();
  await expect.poll(background, { timeout: 30_000 }).not.toBe(light);
  await closeProject(page);
  await page.getByRole("list", { name: "Recent projects" }).waitFor();
  await page.reload();
  await page.getByRole("list", { name: "Recent projects" }).waitFor();
  expect(await background()).not.toBe(light);
  await expectAccessible(page);
  await click(page, /^chain/);
  await waitForRun(page, 1);
});

test("a fault saved in an outside editor is shown in place, while the rest stays usable", async () => {
  const project = await publishedChain();
  const { page } = await openApp(project);
  await stepNode(page, "prescriptions").waitFor();
  editFile(project, "steps/prescriptions.yaml", "to: drug_exposure", "to: drug_exposur");
  await stepNode(page, "prescriptions").getByText("Problem").waitFor();
  const problems = page.getByRole("region", { name: "Problems" });
  expect(await problems.innerText()).toMatch(/steps\/prescriptions.yaml:4.*Did you mean 'drug_exposure'/);

  await click(page, "Show prescriptions");
  expect(await page.locator("[data-marked=true]").innerText()).toContain("to: drug_exposur");
  await page.keyboard.press("Escape");
  await click(page, "▶ Run pipeline");
  expect(await page.getByRole("alertdialog", { name: "The run did not start" }).innerText()).toContain(
    "drug_exposur",
  );
  await click(page, "Close");

  editFile(project, "warren.yaml", "format: 1", "format: [");
  await page
    .locator(".banners")
    .getByText(/warren\.yaml:\d/)
    .waitFor();
  expect(await stepNode(page, "person").isVisible()).toBe(true);
  editFile(project, "warren.yaml", "format: [", "format: 1");
  await page.locator(".banners .notice").waitFor({ state: "detached" });

  await stepNode(page, "person").click();
  await showTab(page, "Output");
  await page.getByRole("cell", { name: "007", exact: true }).waitFor();
  await page.keyboard.press("Escape");
  editFile(project, "steps/prescriptions.yaml", "to: drug_exposur", "to: drug_exposure");
  await problems.waitFor({ state: "detached" });

  // Only the source's header shows this one.
  editFile(project, "steps/labs.yaml", "value_as_number: result", "value_as_number: reslt");
  await stepNode(page, "labs").getByText("Problem").waitFor();
  expect(await problems.innerText()).toMatch(/steps\/labs.yaml:9.*Did you mean 'result'/);
});

test("Cancel stops a demo that is being made, and leaves nothing behind", async () => {
  const folder = join(tempFolder(), "demo");
  const { page } = await openApp(null);
  await page.getByRole("button", { name: /^Try the demo/ }).click();
  await page.getByLabel("Project folder").fill(folder);
  await page.getByLabel("Patients").fill("100000");
  await page.getByRole("button", { name: "Create project" }).click();
  await expect.poll(() => existsSync(folder), { timeout: 30_000 }).toBe(true);
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect.poll(() => existsSync(folder), { timeout: 30_000 }).toBe(false);
  await page.getByText("No projects yet").waitFor();
});

test("on a small screen, the database buttons leave room for the project's and environment's names", async () => {
  const settings = `format: 1
name: general-hospital
cdm: "5.4"
environments:
  production:
    source: source
    backend: postgres
    host: ${JSON.stringify(tempFolder())}
    schema: cdm
    databases:
      ehr: { host: ${JSON.stringify(tempFolder())} }
`;
  const { page } = await openApp(tempFolder({ "warren.yaml": settings }));
  await page.setViewportSize({ width: 1024, height: 640 });
  await page.getByRole("button", { name: "Source databases" }).waitFor();
  const names = page.locator(".project-button .truncate");
  expect(await names.evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth))).toEqual([
    0, 0,
  ]);
});
