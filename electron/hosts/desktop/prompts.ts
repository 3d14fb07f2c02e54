import { type BrowserWindow, dialog } from "electron";
import type { Api } from "../../services/api.ts";
import { PAGE_URL } from "./scheme.ts";

/** Chromium's code for a load that another one replaced. */
const ABORTED = -3;

export function loadPage(window: BrowserWindow): void {
  // The same failure arrives as did-fail-load.
  window.loadURL(PAGE_URL).catch(() => {});
}

/** Says why a window is blank, and offers to load it again. */
export function reportLoadFailures(window: BrowserWindow): void {
  async function report(message: string, cause: string): Promise<void> {
    console.error(`${message} ${cause}`);
    if (window.isDestroyed()) return;
    const { response } = await dialog.showMessageBox(window, {
      type: "error",
      message,
      detail: `${cause}\n\nYour project is unharmed, and a run in progress goes on. If reloading does not help, install Warren again.`,
      buttons: ["Reload", "Close Window"],
      cancelId: 1,
      noLink: true,
    });
    if (window.isDestroyed()) return;
    if (response === 0) loadPage(window);
    else window.close();
  }

  window.webContents
    .on("did-fail-load", (_, code, description, url, isMainFrame) => {
      if (isMainFrame && code !== ABORTED)
        void report("The window could not load.", `${url}: ${description}`);
    })
    .on("preload-error", (_, path, error) => {
      void report("The window could not connect to Warren.", `${path}: ${error.message}`);
    })
    .on("render-process-gone", (_, { reason, exitCode }) => {
      if (reason !== "clean-exit") void report("The window stopped working.", `${reason} (code ${exitCode})`);
    });
}

/** Holds the window open during its own run, or while it has edits that are stored nowhere, until the operator agrees. */
export function askBeforeClosing(window: BrowserWindow, api: Api, onKeptOpen: () => void): void {
  let state: "open" | "asking" | "agreed" = "open";
  window.on("close", async (event) => {
    const runId = api.ownRunId();
    if (runId === null || state === "agreed") return;
    event.preventDefault();
    if (state === "asking") return;
    state = "asking";
    const { response } = await dialog.showMessageBox(window, {
      type: "warning",
      message: `Run ${runId} is still in progress.`,
      detail: "Closing this window aborts it. An aborted run leaves the published CDM as it was.",
      buttons: ["Keep Running", "Abort and Close"],
      defaultId: 0,
      cancelId: 0,
      noLink: true,
    });
    state = response === 1 ? "agreed" : "open";
    if (state === "open") onKeptOpen();
    else if (!window.isDestroyed()) window.close();
  });
  // Electron needs the answer before this listener returns, and preventing the event lets the page go.
  window.webContents.on("will-prevent-unload", (event) => {
    const response = dialog.showMessageBoxSync(window, {
      type: "warning",
      message: "Your latest changes in Design are only in this window.",
      detail: "They could not be stored. To keep them, copy them from the YAML tab first.",
      buttons: ["Keep Editing", "Discard Changes"],
      defaultId: 0,
      cancelId: 0,
      noLink: true,
    });
    if (response === 1) return event.preventDefault();
    state = "open";
    onKeptOpen();
  });
}
