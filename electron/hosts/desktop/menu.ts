import { app, type BaseWindow, type BrowserWindow, Menu, type MenuItemConstructorOptions } from "electron";
import type { MenuCommand } from "../../../shared/contract/events.ts";

type Item = MenuItemConstructorOptions;

const isMac = process.platform === "darwin";
const SEPARATOR: Item = { type: "separator" };
const listeners = new Map<BaseWindow | undefined, (command: MenuCommand) => void>();

/** Passes on the commands that are chosen while `window` is in front. Returns a function that stops them. */
export function listenToMenu(window: BaseWindow, listener: (command: MenuCommand) => void): () => void {
  listeners.set(window, listener);
  return () => void listeners.delete(window);
}

/**
 * The page handles these keys itself, and knows when a text box needs them. macOS cannot show a key without taking it.
 */
const pageKey = (accelerator: string): Item => (isMac ? {} : { accelerator, registerAccelerator: false });

/** Commands stay enabled: the window says why one cannot be carried out, which a greyed item could not. */
export function installMenu(openWindow: () => void): void {
  const command = (id: MenuCommand, label: string, keys: Item = {}): Item => ({
    id,
    label,
    ...keys,
    // On macOS the menu outlives the last window.
    click: (_, window) => (listeners.size === 0 ? openWindow() : listeners.get(window)?.(id)),
  });
  const only = (wanted: boolean, ...items: Item[]): Item[] => (wanted ? items : []);

  const template: Item[] = [
    ...only(isMac, { role: "appMenu" }),
    {
      label: "&File",
      submenu: [
        command("new-synthea-project", "New Project from a Synthea Export…", { accelerator: "CmdOrCtrl+N" }),
        command("new-empty-project", "New Empty Project…"),
        command("new-demo-project", "New Demo Project…"),
        {
          id: "new-window",
          label: "New Window",
          accelerator: "CmdOrCtrl+Shift+N",
          click: () => openWindow(),
        },
        SEPARATOR,
        command("open-project", "Open Project…", { accelerator: "CmdOrCtrl+O" }),
        command("close-project", "Close Project"),
        SEPARATOR,
        { role: isMac ? "close" : "quit" },
      ],
    },
    { role: "editMenu" },
    {
      label: "&View",
      submenu: [
        command("show-run", "Run", pageKey("Alt+1")),
        command("show-design", "Design", pageKey("Alt+2")),
        command("show-quality", "Quality", pageKey("Alt+3")),
        command("show-history", "History", pageKey("Alt+4")),
        SEPARATOR,
        { role: "resetZoom" },
        { role: "zoomIn" },
        { role: "zoomOut" },
        { role: "togglefullscreen" },
        SEPARATOR,
        { role: "reload" },
        ...only(!app.isPackaged, { role: "toggleDevTools" }),
      ],
    },
    {
      label: "&Pipeline",
      submenu: [
        command("run-pipeline", "Run Pipeline", pageKey("Ctrl+Enter")),
        command("rerun-stale", "Re-run Stale…"),
        command("abort", "Abort"),
        SEPARATOR,
        command("restore", "Restore…"),
      ],
    },
    { role: "windowMenu" },
    {
      role: "help",
      submenu: [command("show-shortcuts", "Keyboard Shortcuts"), ...only(!isMac, { role: "about" })],
    },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}

/** Electron has no context menu of its own. This event does not fire where the page shows its own. */
export function offerTextMenu(window: BrowserWindow): void {
  window.webContents.on("context-menu", (_, { isEditable, selectionText }) => {
    if (!isEditable && !selectionText) return;
    const roles = isEditable ? (["cut", "copy", "paste", "selectAll"] as const) : (["copy"] as const);
    Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup({ window });
  });
}
