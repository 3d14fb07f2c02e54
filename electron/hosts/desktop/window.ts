import { join } from "node:path";
import { BrowserWindow, screen } from "electron";
import { createApi } from "../../services/api.ts";
import { withFirstRun } from "../../services/first-run.ts";
import { iconPath } from "../../services/window/renderer-files.ts";
import { connect } from "./ipc.ts";
import { offerTextMenu } from "./menu.ts";
import { askBeforeClosing, loadPage, reportLoadFailures } from "./prompts.ts";
import { canvasColour, desktopServices } from "./services.ts";

export type Launch = { folder?: string; environment?: string; firstRun?: boolean };

export type AppWindow = {
  window: BrowserWindow;
  /** The folder of the project that it now shows. */
  folder(): string | undefined;
  /** Resolves once both the window and its project have closed. */
  ended: Promise<void>;
};

const namesInUse = new Set<string>();

/** Electron remembers a window's place under its name, which no two open windows may share. */
function takeName(): string {
  let nth = 1;
  while (namesInUse.has(`window-${nth}`)) nth++;
  namesInUse.add(`window-${nth}`);
  return `window-${nth}`;
}

function createWindow(name: string): BrowserWindow {
  const room = screen.getPrimaryDisplay().workAreaSize;
  return new BrowserWindow({
    name,
    windowStatePersistence: true,
    title: "Warren",
    icon: iconPath(),
    width: Math.min(1360, room.width),
    height: Math.min(880, room.height),
    minWidth: 800,
    minHeight: 520,
    backgroundColor: canvasColour(),
    webPreferences: {
      preload: join(import.meta.dirname, "preload.cjs"),
      sandbox: true,
      contextIsolation: true,
      webSecurity: true,
      nodeIntegration: false,
      webviewTag: false,
      allowRunningInsecureContent: false,
      experimentalFeatures: false,
      spellcheck: false,
    },
  });
}

/** A window with an Api of its own. `onKeptOpen` is called when the operator declines to close it. */
export function openWindow({ folder, environment, firstRun }: Launch, onKeptOpen: () => void): AppWindow {
  const name = takeName();
  const window = createWindow(name);
  const services = desktopServices(window);
  let shown = folder;
  const api = createApi(
    {
      ...services,
      sessionChanged(session) {
        shown = session.project?.folder;
        services.sessionChanged?.(session);
      },
    },
    folder === undefined ? undefined : { folder, environment },
  );
  connect(window.webContents, firstRun ? withFirstRun(api) : api);
  askBeforeClosing(window, api, onKeptOpen);
  reportLoadFailures(window);
  offerTextMenu(window);
  loadPage(window);

  const ended = new Promise<void>((resolve) => window.once("closed", () => resolve())).then(() => {
    namesInUse.delete(name);
    return api.close().catch(console.error);
  });
  return { window, folder: () => shown, ended };
}
