import { app, type BrowserWindow, dialog, Notification, nativeTheme, shell } from "electron";
import type { PickRequest } from "../../../shared/contract/session.ts";
import type { HostServices } from "../../services/window/host.ts";
import { listenToMenu } from "./menu.ts";

const PICKS = {
  file: ["openFile"],
  folder: ["openDirectory"],
  "new-folder": ["openDirectory", "createDirectory", "promptToCreate"],
} as const;

/** The page's own background, shown until it has painted and while it resizes. */
export const canvasColour = (): string => (nativeTheme.shouldUseDarkColors ? "#0e1015" : "#f6f7f9");

export function bringForward(window: BrowserWindow): void {
  if (window.isDestroyed()) return;
  if (window.isMinimized()) window.restore();
  window.focus();
}

async function pickPath(window: BrowserWindow, { kind, ...options }: PickRequest): Promise<string | null> {
  // A sheet on macOS has no title, only a message.
  const shown = { ...options, message: options.title };
  if (kind === "save") {
    const { canceled, filePath } = await dialog.showSaveDialog(window, {
      ...shown,
      properties: ["createDirectory", "showOverwriteConfirmation", "dontAddToRecent"],
    });
    return canceled ? null : filePath;
  }
  const { filePaths } = await dialog.showOpenDialog(window, {
    ...shown,
    properties: [...PICKS[kind], "dontAddToRecent"],
  });
  return filePaths[0] ?? null;
}

export function desktopServices(window: BrowserWindow): HostServices {
  // Notifications are kept here, because a garbage-collected one gets no click event.
  let notification: Notification | undefined;
  return {
    kind: "desktop",
    settingsFolder: app.getPath("userData"),
    pickPath: (request) => pickPath(window, request),
    revealFile: (path) => shell.showItemInFolder(path),
    onMenuCommand: (listener) => listenToMenu(window, listener),
    setProgress(fraction) {
      if (!window.isDestroyed()) window.setProgressBar(fraction ?? -1);
    },
    notify(message) {
      if (!Notification.isSupported()) return;
      notification = new Notification(message);
      notification.on("click", () => bringForward(window)).show();
    },
    sessionChanged({ project, theme }) {
      nativeTheme.themeSource = theme;
      if (window.isDestroyed()) return;
      window.setBackgroundColor(canvasColour());
      if (process.platform === "darwin") window.setRepresentedFilename(project?.folder ?? "");
    },
  };
}
