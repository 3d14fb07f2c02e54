import { existsSync } from "node:fs";
import { join } from "node:path";
import { _electron } from "playwright";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../electron/scripts/bundles.js";
import { hasDisplay, installedElectron } from "../../electron/scripts/electron-binary.js";
import { ensureRenderer, stepNode, waitForRun } from "../support/app.js";
import { slowDownLabs } from "../support/app-projects.js";
import { launchChromium } from "../support/browser.js";
import { cdmRows, chainProject } from "../support/cli.js";
import { builtMain, launchDesktop, menuItems } from "../support/desktop.js";
import { tempFolder } from "../support/folders.js";

test("Electron itself opens a project and runs it from the menu, with no Node in the page", async ({
  skip,
}) => {
  skip(!installedElectron(), "Electron's binary is not installed: `npx install-electron` fetches it");
  skip(!hasDisplay(), "there is no display");
  await ensureRenderer();
  const project = chainProject();
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  const app = await _electron.launch({
    executablePath: installedElectron(),
    args: [await builtMain(), `--project=${project}`],
    cwd: root,
    env: { ...env, WARREN_SETTINGS: tempFolder() },
  });
  onTestFinished(() => app.evaluate(({ app }) => app.exit()).catch(() => {}));
  const page = await app.firstWindow();
  await stepNode(page, "person", "never_run").waitFor();
  expect(page.url()).toBe("warren://app/");
  expect(await page.evaluate(() => [typeof require, typeof process])).toEqual(["undefined", "undefined"]);

  await app.evaluate(({ Menu, BrowserWindow }) =>
    Menu.getApplicationMenu()
      .getMenuItemById("run-pipeline")
      .click(undefined, BrowserWindow.getAllWindows()[0]),
  );
  await waitForRun(page, 1);
  expect(cdmRows(project, "person").length).toBeGreaterThan(0);
});

/** Shows a stand-in window in Chromium: its files come from main's scheme, and its calls go through the preload. */
async function showInChromium({ seen, warren }) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce" });
  await page.route("**/*", async (route) => {
    const url = `warren://app${new URL(route.request().url()).pathname}`;
    const response = await seen.protocols.get("warren")({ url });
    if (!response.ok) return route.abort();
    const body = Buffer.from(await response.arrayBuffer());
    await route.fulfill({ headers: Object.fromEntries(response.headers), body });
  });
  await page.exposeFunction("callMain", warren.call);
  await page.addInitScript(() => {
    const subscribe = (listener) => addEventListener("from-main", ({ detail }) => listener(detail));
    window.warren = { call: (...args) => window.callMain(...args), subscribe };
  });
  const pass = (detail) => dispatchEvent(new CustomEvent("from-main", { detail }));
  warren.subscribe((event) => page.evaluate(pass, event).catch(() => {}));
  await page.goto("http://warren.localhost/");
  return page;
}

async function desktopInChromium(args) {
  await ensureRenderer();
  const desktop = await launchDesktop(args);
  const choose = (id) =>
    menuItems(desktop)
      .find((item) => item.id === id)
      .click({}, desktop.window);
  return { ...desktop, choose, page: await showInChromium(desktop) };
}

test("over the desktop's bundles, the menus and native pickers open a project, run it and save its report", async () => {
  const project = chainProject();
  const { page, choose, answers, seen } = await desktopInChromium();
  await page.getByRole("button", { name: /Try the demo/ }).waitFor();
  choose("run-pipeline");
  await page.getByText("No project is open.").waitFor();

  choose("new-empty-project");
  answers.push({ canceled: false, filePaths: [join(project, "source")] });
  await page.getByRole("button", { name: "Browse…" }).nth(1).click();
  await expect
    .poll(() => page.getByLabel("Source folder").inputValue(), { timeout: 30_000 })
    .toBe(join(project, "source"));
  await page.getByRole("button", { name: "Cancel" }).click();

  answers.push({ canceled: false, filePaths: [project] });
  choose("open-project");
  await stepNode(page, "person", "never_run").waitFor();
  choose("run-pipeline");
  await waitForRun(page, 1);
  await stepNode(page, "labs", "succeeded").waitFor();
  expect(cdmRows(project, "person").length).toBeGreaterThan(0);

  choose("show-quality");
  await page.getByRole("button", { name: "Report…" }).click();
  const report = join(tempFolder(), "picked.html");
  answers.push({ canceled: false, filePath: report });
  await page.getByRole("button", { name: "Browse…" }).click();
  await expect
    .poll(() => page.getByLabel("File", { exact: true }).inputValue(), { timeout: 30_000 })
    .toBe(report);
  expect(seen.dialogs.at(-1)).toMatchObject({ kind: "save", defaultPath: join(project, "report.html") });
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect.poll(() => seen.revealed, { timeout: 30_000 }).toEqual([report]);
  expect(existsSync(report)).toBe(true);

  choose("close-project");
  await page.getByRole("list", { name: "Recent projects" }).waitFor();
});

test("closing the window during a run asks, Keep Running keeps it, and the menu's Abort ends it", async () => {
  const project = chainProject();
  slowDownLabs(project, 300_000);
  const { page, choose, window, seen } = await desktopInChromium(["--project", project]);
  await page.getByRole("button", { name: "Run pipeline" }).click();
  await waitForRun(page, 1, "running");
  window.close();
  expect(seen.dialogs.map(({ buttons }) => buttons)).toEqual([["Keep Running", "Abort and Close"]]);

  choose("abort");
  await waitForRun(page, 1, "aborted");
  expect(window.isDestroyed()).toBe(false);
  window.close();
  expect([window.isDestroyed(), seen.dialogs.length]).toEqual([true, 1]);
});
