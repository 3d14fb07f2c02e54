import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { compileFunction, runInNewContext } from "node:vm";
import { expect, inject, onTestFinished } from "vitest";
import { buildDesktop } from "../../electron/scripts/bundles.js";
import { electronStandIn } from "./electron-stand-in.js";
import { tempFolder } from "./folders.js";

let built;

/** The main bundle, built beside this test run's renderer in a folder of this worker's own. */
export function builtMain() {
  const folder = join(inject("dist"), `desktop-${process.pid}`);
  built ??= buildDesktop(folder).then(() => join(folder, "main.cjs"));
  return built;
}

/** Runs a window's preload as the sandbox would, with no Node and only `electron` to require. Gives its globals. */
export function runPreload({ options, webContents }, senderFrame) {
  const { ipcRenderer: events, handlers } = webContents;
  const ipcRenderer = {
    on: (...args) => events.on(...args),
    removeListener: (...args) => events.removeListener(...args),
    invoke: async (channel, ...args) =>
      structuredClone(await handlers.get(channel)({ senderFrame }, ...structuredClone(args))),
  };
  const exposed = {};
  const contextBridge = { exposeInMainWorld: (name, api) => Object.assign(exposed, { [name]: api }) };
  runInNewContext(readFileSync(options.webPreferences.preload, "utf8"), {
    require(name) {
      if (name !== "electron") throw new Error(`module not found: ${name}`);
      return { contextBridge, ipcRenderer };
    },
  });
  return exposed;
}

/** What a window's page can do. `ask` gives a method's value, and fails the test on a problem. */
export function pageOf(window) {
  const { warren } = runPreload(window, { parent: null, url: window.webContents.getURL() });
  async function ask(method, input = {}) {
    const result = await warren.call(method, input);
    expect(result.problem).toBeUndefined();
    return result.value;
  }
  async function finished(runId) {
    const status = async () => (await ask("getRun", { runId }))?.status ?? "pending";
    await expect.poll(status, { timeout: 60_000 }).not.toMatch(/running|pending/);
    return status();
  }
  return { warren, ask, finished };
}

/** Starts the built main process against the stand-in, which `prepare` may alter, and quits it when the test ends. */
export async function launchDesktop(args = [], { platform = process.platform, ...options } = {}) {
  const { main = await builtMain(), appData = tempFolder(), isFirstInstance = true, resourcesPath } = options;
  const standIn = electronStandIn({ appData, isFirstInstance });
  const { electron, seen, answers } = standIn;
  options.prepare?.(electron);
  const real = createRequire(main);
  const env = { ...process.env, WARREN_SETTINGS: undefined, UV_THREADPOOL_SIZE: undefined };
  const own = { argv: ["warren-desktop", ...args], env, platform, resourcesPath };
  const scope = {
    require: (name) => (name === "electron" ? electron : real(name)),
    process: new Proxy(process, { get: (_, key) => (Object.hasOwn(own, key) ? own : process)[key] }),
    __dirname: dirname(main),
  };
  compileFunction(readFileSync(main, "utf8"), Object.keys(scope), { filename: main })(
    ...Object.values(scope),
  );
  standIn.becomeReady();
  await nextTurn();
  onTestFinished(async () => {
    answers.splice(0, answers.length, ...seen.windows.map(() => ({ response: 1 })));
    electron.app.quit();
    await standIn.exited;
  });
  const [window] = seen.windows;
  return { ...standIn, app: electron.app, appData, env, window, ...(window && pageOf(window)) };
}

export const menuItems = ({ seen }) => seen.menu.flatMap((menu) => menu.submenu ?? []);
