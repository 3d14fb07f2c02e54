import { EventEmitter } from "node:events";

/** Electron's kind of event. Returns whether a listener prevented its default. */
export function prevented(emitter, name, details = {}, ...args) {
  let wasPrevented = false;
  const preventDefault = () => {
    wasPrevented = true;
  };
  emitter.emit(name, { ...details, preventDefault }, ...args);
  return wasPrevented;
}

/** Methods that only set something: `setX(value)` leaves the value in `settings.setX`. */
function withSetters(target, ...names) {
  target.settings = {};
  for (const name of names) {
    target[name] = (value) => {
      if (target.isDestroyed?.()) throw new Error("Object has been destroyed");
      target.settings[name] = value;
    };
  }
  return target;
}

function windowClass({ app, seen, whenReady }) {
  return class BrowserWindow extends EventEmitter {
    #destroyed = false;
    progress = [];
    focused = 0;

    constructor(options) {
      super();
      whenReady("BrowserWindow");
      if (seen.windows.some((other) => !other.isDestroyed() && other.options.name === options.name)) {
        throw new Error(`Window name '${options.name}' is already in use.`);
      }
      this.options = options;
      withSetters(this, "setBackgroundColor", "setRepresentedFilename");
      const handlers = new Map();
      this.webContents = Object.assign(withSetters(new EventEmitter(), "setWindowOpenHandler"), {
        handlers,
        ipcRenderer: new EventEmitter(),
        ipc: { handle: (channel, handler) => handlers.set(channel, handler) },
        isDestroyed: () => this.#destroyed,
        getURL: () => this.loaded.at(-1),
        send: (channel, ...args) => {
          if (this.#destroyed) throw new Error("Object has been destroyed");
          const { ipcRenderer } = this.webContents;
          ipcRenderer.emit(channel, { sender: ipcRenderer }, ...structuredClone(args));
        },
      });
      this.loaded = [];
      seen.windows.push(this);
      app.emit("web-contents-created", {}, this.webContents);
    }

    isDestroyed = () => this.#destroyed;
    isMinimized = () => false;
    focus = () => this.focused++;
    setProgressBar = (value) => this.progress.push(value);

    async loadURL(url) {
      if (!seen.protocols.has(new URL(url).protocol.slice(0, -1))) throw new Error("ERR_UNKNOWN_URL_SCHEME");
      this.loaded.push(url);
    }

    close() {
      if (this.#destroyed || prevented(this, "close")) return;
      this.#destroyed = true;
      this.emit("closed");
      if (!app.quitting && seen.windows.every((window) => window.isDestroyed()))
        app.emit("window-all-closed");
    }
  };
}

/**
 * The parts of the `electron` module that the desktop host uses, with the rules of order that Electron's documentation
 * states. `seen` records what the host did, and `answers` holds what the operator will reply to dialogs.
 */
export function electronStandIn({ appData, isFirstInstance }) {
  const seen = { windows: [], dialogs: [], notifications: [], revealed: [], popups: [], switches: {} };
  seen.protocols = new Map();
  const answers = [];
  const [ready, exited] = [Promise.withResolvers(), Promise.withResolvers()];
  const paths = { appData };
  let isReady = false;
  const only = (wanted) => (what) => {
    if (isReady !== wanted) throw new Error(`${what} works only ${wanted ? "after" : "before"} ready.`);
  };
  const [whenReady, beforeReady] = [only(true), only(false)];

  const app = Object.assign(withSetters(new EventEmitter(), "setAppUserModelId"), {
    isPackaged: true,
    quitting: false,
    whenReady: () => ready.promise,
    getPath: (name) => paths[name],
    setPath(name, path) {
      beforeReady("setPath");
      paths[name] = path;
    },
    requestSingleInstanceLock(data) {
      seen.lockData = structuredClone(data);
      return isFirstInstance;
    },
    commandLine: {
      appendSwitch(name, value = "") {
        beforeReady("appendSwitch");
        seen.switches[name] = value;
      },
    },
    quit() {
      if (app.quitting || prevented(app, "before-quit")) return;
      app.quitting = true;
      for (const window of seen.windows) window.close();
      if (seen.windows.every((window) => window.isDestroyed()) && !prevented(app, "will-quit")) {
        seen.hasQuit = true;
        exited.resolve();
      } else app.quitting = false;
    },
  });

  const session = withSetters(
    new EventEmitter(),
    ...["setSpellCheckerEnabled", "setSpellCheckerLanguages"],
    ...["setPermissionRequestHandler", "setPermissionCheckHandler"],
  );
  session.webRequest = withSetters({}, "onBeforeRequest");

  const ask = (kind, cancelled) => async (_window, options) => {
    seen.dialogs.push({ kind, ...options });
    return answers.shift() ?? cancelled(options);
  };

  const electron = {
    app,
    BrowserWindow: windowClass({ app, seen, whenReady }),
    nativeTheme: {
      themeSource: "system",
      get shouldUseDarkColors() {
        return this.themeSource === "dark";
      },
    },
    screen: {
      getPrimaryDisplay() {
        whenReady("screen");
        return { workAreaSize: { width: 1280, height: 760 } };
      },
    },
    shell: { showItemInFolder: (path) => seen.revealed.push(path) },
    protocol: {
      registerSchemesAsPrivileged(schemes) {
        beforeReady("registerSchemesAsPrivileged");
        seen.schemes = schemes;
      },
      handle(scheme, handler) {
        whenReady("protocol.handle");
        seen.protocols.set(scheme, handler);
      },
    },
    dialog: {
      showOpenDialog: ask("open", () => ({ canceled: true, filePaths: [] })),
      showSaveDialog: ask("save", () => ({ canceled: true, filePath: "" })),
      showMessageBox: ask("message", ({ cancelId }) => ({ response: cancelId })),
    },
    Menu: {
      buildFromTemplate: (template) => ({ template, popup: () => seen.popups.push(template) }),
      setApplicationMenu(menu) {
        seen.menu = menu.template;
      },
    },
    Notification: class extends EventEmitter {
      static isSupported = () => true;
      constructor(options) {
        super();
        this.options = options;
      }
      show = () => seen.notifications.push(this);
    },
  };

  function becomeReady() {
    isReady = true;
    app.emit("session-created", session);
    ready.resolve();
  }

  return { electron, session, seen, answers, becomeReady, exited: exited.promise };
}
