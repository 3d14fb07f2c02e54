import { existsSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { afterAll, expect, inject, onTestFinished } from "vitest";
import { buildRenderer, launchChromium, serveUrl } from "./browser.js";
import { startWarren } from "./cli.js";
import { tempFolder } from "./folders.js";

let browser;
afterAll(async () => (await browser)?.close());

/** Builds the renderer beside this test run's CLI, once. Of two workers that both build, the first to finish wins. */
export async function ensureRenderer() {
  const folder = join(inject("dist"), "renderer");
  if (existsSync(folder)) return folder;
  const draft = mkdtempSync(`${folder}-`);
  await buildRenderer(draft);
  try {
    renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/** Runs `warren serve` until the test ends: on `project`, or given null on the welcome screen. */
export async function serve(project, { env = {}, settings = tempFolder() } = {}) {
  await ensureRenderer();
  const server = startWarren(["serve", "--port", "0", ...(project ? ["--project", project] : [])], {
    cwd: settings,
    env: { WARREN_SETTINGS: settings, ...env },
  });
  onTestFinished(async () => {
    server.child.kill("SIGKILL");
    await server.done;
  });
  return { ...server, settings, url: await serveUrl(server.child) };
}

/** The app at 1280×800 in Chromium. An uncaught error in the page, or a breach of its CSP, fails the test. */
export async function openApp(project, { colorScheme = "light", ...options } = {}) {
  browser ??= launchChromium();
  const server = await serve(project, options);
  const viewport = { width: 1280, height: 800 };
  const context = await (await browser).newContext({ viewport, colorScheme, reducedMotion: "reduce" });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on(
    "console",
    (entry) => entry.text().includes("Content Security Policy") && errors.push(entry.text()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  await page.goto(server.url);
  return { page, server };
}

/** A step's node in the DAG; with `state`, only once it is in that state. */
export const stepNode = (page, id, state) =>
  page.locator(`.react-flow__node[data-id="${id}"] [data-state${state ? `="${state}"` : ""}]`);

/** Waits until the ribbon shows run `id` in `state`. */
export const waitForRun = (page, id, state = "succeeded") =>
  page.locator(`.ribbon[data-run="${id}"][data-status="${state}"]`).waitFor();

/** Goes to a mode ("Run", "Design", "Quality", "History") or to any other tab, by its name. */
export const showTab = (page, name) =>
  page.getByRole("tab", { name, exact: typeof name === "string" }).click();

/** Fails on anything that axe rates serious or critical in what the page now shows. */
export async function expectAccessible(page) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
  ).toEqual([]);
}
