import { existsSync } from "node:fs";
import { availableParallelism, homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ensureRenderer } from "../../../support/app.js";
import { slowDownLabs } from "../../../support/app-projects.js";
import { chainProject, warren as cli } from "../../../support/cli.js";
import { launchDesktop, menuItems, pageOf } from "../../../support/desktop.js";
import { prevented } from "../../../support/electron-stand-in.js";

const eventually = (read) => expect.poll(read, { timeout: 30_000 });

async function duringRun(options) {
  const project = chainProject();
  slowDownLabs(project, 300_000);
  const desktop = await launchDesktop([`--project=${project}`], options);
  await desktop.ask("startFullRun");
  return { ...desktop, project };
}

describe("confinement", () => {
  test("the window is sandboxed, fits the screen and has its place remembered", async () => {
    const { window, seen, env } = await launchDesktop();
    const { webPreferences, icon } = window.options;
    expect(webPreferences).toMatchObject({ sandbox: true, contextIsolation: true, nodeIntegration: false });
    expect([webPreferences.preload, icon].every((path) => isAbsolute(path) && existsSync(path))).toBe(true);
    expect(window.options).toMatchObject({ name: "window-1", windowStatePersistence: true, height: 760 });
    expect(seen.schemes).toEqual([
      { scheme: "warren", privileges: { standard: true, secure: true, supportFetchAPI: true } },
    ]);
    expect(env.UV_THREADPOOL_SIZE).toBe(String(availableParallelism() + 14));
  });

  test("the scheme serves the page and its assets under a CSP, and nothing else", async () => {
    await ensureRenderer();
    const { window, seen } = await launchDesktop();
    const get = (path) => seen.protocols.get("warren")({ url: new URL(path, window.loaded[0]).href });
    const page = await get("");
    expect(page.headers.get("content-security-policy")).toContain("script-src 'self';");
    const assets = [...(await page.text()).matchAll(/(?:src|href)="(\.[^"]+)"/g)].map(([, path]) => path);
    expect(assets.length).toBeGreaterThan(1);
    for (const path of assets) expect((await get(path)).status).toBe(200);
    for (const path of [
      "/..%2fcli/main.js",
      "/assets/..%5c..%5ccli%5cmain.js",
      "/gone.js",
      "warren://other/",
    ]) {
      expect((await get(path)).type, path).toBe("error");
    }
  });

  test("no request, dictionary, download or permission gets through", async () => {
    const { session, seen } = await launchDesktop();
    const answerOf = (handler, ...args) => new Promise((answer) => handler(...args, answer));
    const request = (url) => answerOf(session.webRequest.settings.onBeforeRequest, { url });
    expect(await request("warren://app/assets/index.js")).toEqual({ cancel: false });
    for (const url of ["https://example.invalid/", "ws://example.invalid/", "file:///notes.txt"]) {
      expect(await request(url)).toEqual({ cancel: true });
    }
    expect(session.settings).toMatchObject({ setSpellCheckerEnabled: false, setSpellCheckerLanguages: [] });
    expect(seen.switches).toEqual({ "host-resolver-rules": "MAP * ~NOTFOUND", "no-proxy-server": "" });
    expect(await answerOf(session.settings.setPermissionRequestHandler, {}, "media")).toBe(false);
    expect(session.settings.setPermissionCheckHandler({}, "media")).toBe(false);
    expect(prevented(session, "will-download")).toBe(true);
  });

  test("the page may reload, but not leave, open a window or embed one", async () => {
    const { webContents } = (await launchDesktop()).window;
    const blocks = (url, isMainFrame) => prevented(webContents, "will-frame-navigate", { url, isMainFrame });
    expect(blocks("warren://app/", true)).toBe(false);
    expect(blocks("warren://app/", false)).toBe(true);
    expect(blocks("file:///dropped.csv", true)).toBe(true);
    expect(prevented(webContents, "will-attach-webview")).toBe(true);
    expect(webContents.settings.setWindowOpenHandler({})).toEqual({ action: "deny" });
  });
});

describe("the desktop's services", () => {
  test("pickers give the chosen path, or null when cancelled", async () => {
    const { ask, answers, seen } = await launchDesktop();
    answers.push({ canceled: false, filePaths: ["/chosen"] }, { canceled: false, filePath: "/report.html" });
    expect(await ask("pickPath", { kind: "folder", title: "Open" })).toBe("/chosen");
    expect(await ask("pickPath", { kind: "save", title: "Save" })).toBe("/report.html");
    const filters = [{ name: "Specs", extensions: ["gz"] }];
    expect(await ask("pickPath", { kind: "file", title: "Spec", filters })).toBeNull();
    expect(await ask("pickPath", { kind: "save", title: "Save" })).toBeNull();
    expect(seen.dialogs[0].properties).toContain("openDirectory");
    expect(seen.dialogs[2]).toMatchObject({ filters, properties: expect.arrayContaining(["openFile"]) });
  });

  test("a picker opens at a path that exists: its field's, the project's, or beside the last project", async () => {
    const project = chainProject();
    const { ask, seen } = await launchDesktop(["--project", project]);
    const startOf = async (kind, defaultPath) => {
      await ask("pickPath", { kind, title: "Pick", defaultPath });
      return seen.dialogs.at(-1).defaultPath;
    };
    expect(await startOf("folder")).toBe(project);
    expect(await startOf("save", "report.html")).toBe(join(project, "report.html"));
    expect(await startOf("new-folder", join(project, "steps/not/yet"))).toBe(join(project, "steps"));
    expect(await startOf("file", "~")).toBe(homedir());
    await ask("closeProject");
    expect(await startOf("folder")).toBe(dirname(project));
  });

  test("files are revealed, and the theme reaches the native frame and the shared settings", async () => {
    const project = chainProject();
    const { ask, seen, electron, window, appData } = await launchDesktop(["--project", project]);
    await ask("revealFile", { path: "steps/labs.yaml" });
    await ask("setTheme", { theme: "dark" });
    expect(seen.revealed).toEqual([join(project, "steps/labs.yaml")]);
    expect([electron.nativeTheme.themeSource, window.settings.setBackgroundColor]).toEqual([
      "dark",
      "#0e1015",
    ]);
    expect(existsSync(join(appData, "Warren/settings.json"))).toBe(true);
  });

  test("a menu command goes only to the window in front", async () => {
    const desktop = await launchDesktop();
    const choose = (id, window) =>
      menuItems(desktop)
        .find((item) => item.id === id)
        .click({}, window);
    choose("new-window");
    const heard = desktop.seen.windows.map((window) => {
      const commands = [];
      pageOf(window).warren.subscribe((event) => event.type === "menu" && commands.push(event.command));
      return commands;
    });
    choose("run-pipeline", desktop.seen.windows[1]);
    expect(heard).toEqual([[], ["run-pipeline"]]);
  });

  test("a text box has a context menu", async () => {
    const { window, seen } = await launchDesktop();
    for (const isEditable of [false, true]) window.webContents.emit("context-menu", {}, { isEditable });
    expect(seen.popups.flat().map(({ role }) => role)).toEqual(["cut", "copy", "paste", "selectAll"]);
  });

  test("a run fills the taskbar, and a long one ends with a notification", async () => {
    const { window, seen, ask } = await duringRun();
    await eventually(() => window.progress.some((fraction) => fraction > 0 && fraction < 1)).toBe(true);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000, shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    await ask("abortRun");
    await eventually(() => seen.notifications[0]?.options.title).toBe("Run 1 was aborted");
    expect(window.progress.at(-1)).toBe(-1);
    seen.notifications[0].emit("click");
    expect(window.focused).toBe(1);
  });

  test.each([
    ["did-fail-load", [-2, "ERR_FAILED", "warren://app/", true], /ERR_FAILED/],
    ["preload-error", ["preload.cjs", new Error("not readable")], /not readable/],
    ["render-process-gone", [{ reason: "oom", exitCode: 5 }], /oom/],
  ])("%s is reported, with an offer to reload", async (event, args, cause) => {
    const { window, seen, answers } = await launchDesktop();
    vi.spyOn(console, "error").mockImplementationOnce(() => {});
    answers.push({ response: 0 });
    window.webContents.emit(event, {}, ...args);
    await nextTurn();
    expect(seen.dialogs[0].detail).toMatch(cause);
    expect(window.loaded).toHaveLength(2);
  });
});

describe("opening and closing", () => {
  test.each([
    ["closing the window", ({ window }) => window.close(), "linux"],
    ["quitting on macOS", ({ app }) => app.quit(), "darwin"],
  ])("%s during a run asks, and then ends only once the run is aborted", async (_, leave, platform) => {
    const desktop = await duringRun({ platform });
    leave(desktop);
    await nextTurn();
    expect(desktop.seen.dialogs.map(({ message }) => message)).toEqual(["Run 1 is still in progress."]);
    expect((await desktop.ask("getRun", { runId: 1 })).status).toBe("running");

    desktop.answers.push({ response: 1 });
    leave(desktop);
    await nextTurn();
    expect([desktop.window.isDestroyed(), desktop.seen.hasQuit]).toEqual([true, undefined]);
    await desktop.exited;
    expect((await cli(desktop.project, "status")).json.latestRun.status).toBe("aborted");
  });

  test("a page with edits that could not be stored is let go only after a question", async () => {
    const { window, electron } = await launchDesktop();
    const letGo = [0, 1].map((response) => {
      electron.dialog.showMessageBoxSync = () => response;
      const preventDefault = vi.fn();
      window.webContents.emit("will-prevent-unload", { preventDefault });
      return preventDefault.mock.calls.length;
    });
    expect(letGo).toEqual([0, 1]);
  });

  test("a first window that cannot be made is reported, and the app does not stay on unseen", async () => {
    const { electron } = await launchDesktop([], {
      prepare({ screen, dialog, app }) {
        screen.getPrimaryDisplay = () => {
          throw new Error("no display");
        };
        dialog.showErrorBox = vi.fn();
        app.exit = vi.fn();
      },
    });
    expect(electron.dialog.showErrorBox).toHaveBeenCalledWith(expect.any(String), "Error: no display");
    expect(electron.app.exit).toHaveBeenCalledWith(1);
  });

  test("on macOS the app outlives its last window, and the Dock opens another", async () => {
    const { window, seen, app } = await launchDesktop([], { platform: "darwin" });
    window.close();
    await nextTurn();
    app.emit("activate");
    expect([seen.dialogs, seen.hasQuit]).toEqual([[], undefined]);
    expect(seen.windows[1].options.name).toBe(window.options.name);
  });

  test("a second launch hands its project to the first, which opens it once", async () => {
    const folder = chainProject();
    const first = await launchDesktop();
    const second = await launchDesktop(["--some-chromium-switch", "--project", folder], {
      isFirstInstance: false,
    });
    expect([second.seen.windows, second.seen.hasQuit]).toEqual([[], true]);
    for (const _ of [1, 2]) first.app.emit("second-instance", {}, [], "", second.seen.lockData);
    await nextTurn();
    expect(first.seen.windows.map(({ focused }) => focused)).toEqual([0, 1]);
    expect((await pageOf(first.seen.windows[1]).ask("getSession")).project.folder).toBe(folder);
  });

  test("--first-run runs a new project once the window shows it, and never again", async () => {
    const args = ["--project", chainProject(), "--first-run"];
    const first = await launchDesktop(args);
    expect(await first.ask("listRuns", { limit: 5 })).toEqual([]);
    await first.ask("getStatus");
    expect(await first.finished(1)).toBe("succeeded");

    const later = await launchDesktop(args);
    await later.ask("getStatus");
    later.app.quit();
    await later.exited;
    expect((await cli(args[1], "history")).json).toHaveLength(1);
  });
});
