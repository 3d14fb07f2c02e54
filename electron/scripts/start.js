// `npm start`: builds, then opens the demo project in Electron or, failing that, in the browser.
import "../platform/thread-pool.ts";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PROJECT_FILE } from "../../shared/model/project-layout.ts";
import { createDemoProject } from "../features/templates/create.ts";
import { startBrowserHost } from "../hosts/browser/server.ts";
import { browserServices } from "../hosts/browser/services.ts";
import { toProblem } from "../platform/problems.ts";
import { createApi } from "../services/api.ts";
import { withFirstRun } from "../services/first-run.ts";
import { root } from "./bundles.js";
import { downloadElectron, hasDisplay, installedElectron } from "./electron-binary.js";
import { openBrowser } from "./open-browser.js";

/** An Electron that fails sooner than this never showed a window. */
const LAUNCH_MS = 10_000;

async function demoProject() {
  const folder = resolve(browserServices().settingsFolder, "warren-demo");
  if (!existsSync(join(folder, PROJECT_FILE))) await createDemoProject({ folder });
  console.error(`The demo project is in ${folder}`);
  return folder;
}

/** Runs the desktop app to its end and gives null, or else gives the reason why it cannot start. */
async function openDesktop(folder) {
  if (!hasDisplay()) return "there is no display for Electron's window";
  if (!installedElectron()) {
    console.error("Downloading Electron's binary…");
    const failure = await downloadElectron(() =>
      console.error(
        `Nothing is arriving; a proxy may be scanning it. To skip this, press Ctrl-C and run: npm start "--" --browser`,
      ),
    );
    if (failure !== null) return `Electron's binary could not be downloaded (${failure})`;
  }
  const began = Date.now();
  try {
    const electron = spawn(installedElectron(), [root, `--project=${folder}`, "--first-run"], {
      // Some editors set this in their terminals, and it makes Electron a plain Node.
      env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined },
      stdio: "inherit",
    });
    const [code, signal] = await once(electron, "exit");
    if (code !== 0 && Date.now() - began < LAUNCH_MS)
      return `Electron could not start (${signal ?? `exit status ${code}`})`;
    process.exitCode = code ?? 1;
    return null;
  } catch (error) {
    return `Electron could not start (${error.message})`;
  }
}

async function openInBrowser(folder) {
  const host = await startBrowserHost({
    port: 0,
    rendererFolder: join(root, "dist/renderer"),
    openApi: () => withFirstRun(createApi(browserServices(), { folder })),
  });
  // npm passes Ctrl-C on as well, so it arrives twice.
  const stopped = new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop));
  console.log(host.url);
  console.error("If no browser opens, open that address yourself. Ctrl-C stops Warren.");
  if (hasDisplay()) openBrowser(host.url);
  await stopped;
  await host.close();
}

try {
  const { values } = parseArgs({ options: { browser: { type: "boolean" } } });
  console.error("Building Warren…");
  await import("./build.js");
  const folder = await demoProject();
  const reason = values.browser ? "--browser asks for it" : await openDesktop(folder);
  if (reason !== null) {
    console.error(`Opening Warren in the browser, because ${reason}.`);
    await openInBrowser(folder);
  }
} catch (error) {
  const { message, remedy } = toProblem(error);
  console.error(`${message}\n${remedy}`);
  process.exitCode = 1;
}
