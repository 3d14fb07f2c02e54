import "../../platform/thread-pool.ts";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { app, dialog } from "electron";
import { confine } from "./confine.ts";
import { installMenu } from "./menu.ts";
import { registerScheme, serveRenderer } from "./scheme.ts";
import { bringForward } from "./services.ts";
import { type AppWindow, type Launch, openWindow } from "./window.ts";

/** As in electron-builder.yml: Windows shows notifications only under the id of the installed shortcut. */
const APP_ID = "app.warren.desktop";

const windows = new Set<AppWindow>();
let quitting = false;

function readLaunch(): Launch {
  // Not strict: Chromium's own switches come on the same line.
  const { values } = parseArgs({
    args: process.argv.slice(1),
    strict: false,
    options: { project: { type: "string" }, env: { type: "string" }, "first-run": { type: "boolean" } },
  });
  return {
    folder: typeof values.project === "string" ? resolve(values.project) : undefined,
    environment: typeof values.env === "string" ? values.env : undefined,
    firstRun: values["first-run"] === true,
  };
}

function open(launch: Launch = {}): void {
  const opened = openWindow(launch, () => {
    quitting = false;
  });
  windows.add(opened);
  void opened.ended.then(() => windows.delete(opened));
}

/** Brings forward a window that already shows what is asked for, or else opens one. */
function show(launch: Launch = {}): void {
  const showing = [...windows].find(
    ({ window, folder }) => !window.isDestroyed() && (!launch.folder || folder() === launch.folder),
  );
  if (showing && !launch.environment) bringForward(showing.window);
  else open(launch);
}

function quitInOrder(): void {
  app.on("before-quit", () => {
    quitting = true;
  });
  app.on("window-all-closed", () => {
    if (quitting || process.platform !== "darwin") app.quit();
  });
  // An aborted run is still recording its end after its window has gone.
  app.on("will-quit", (event) => {
    if (windows.size === 0) return;
    event.preventDefault();
    // Quit on a later tick, since Electron ignores a quit while it is still handling this one.
    void Promise.all([...windows].map(({ ended }) => ended)).then(() => setImmediate(() => app.quit()));
  });
}

/** Electron only logs a rejection, and would stay on without a window, holding the lock against every later launch. */
function giveUp(error: unknown): void {
  dialog.showErrorBox("Warren could not open its window.", String(error));
  app.exit(1);
}

function start(launch: Launch): void {
  if (process.platform === "win32") app.setAppUserModelId(APP_ID);
  registerScheme();
  confine();
  quitInOrder();
  const started = app.whenReady().then(() => {
    serveRenderer();
    installMenu(open);
    open(launch);
    app.on("activate", () => show());
  });
  started.catch(giveUp);
  app.on(
    "second-instance",
    (_event, _argv, _folder, other) => void started.then(() => show(other as Launch)),
  );
}

// The folder that `warren serve` uses too. The single-instance lock lives in it, so it is set first.
const settingsFolder = resolve(process.env.WARREN_SETTINGS || join(app.getPath("appData"), "Warren"));
mkdirSync(settingsFolder, { recursive: true, mode: 0o700 });
app.setPath("userData", settingsFolder);

const launch = readLaunch();
if (app.requestSingleInstanceLock(launch)) start(launch);
else app.quit();
