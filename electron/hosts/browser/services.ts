import { homedir } from "node:os";
import { join } from "node:path";
import type { HostServices } from "../../services/window/host.ts";

/** The folder that Electron gives the desktop app, so that both hosts list the same recent projects. */
function settingsFolder(): string {
  const { WARREN_SETTINGS, APPDATA, XDG_CONFIG_HOME } = process.env;
  if (WARREN_SETTINGS) return WARREN_SETTINGS;
  if (process.platform === "win32") return join(APPDATA ?? join(homedir(), "AppData", "Roaming"), "Warren");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "Warren");
  return join(XDG_CONFIG_HOME || join(homedir(), ".config"), "Warren");
}

export function browserServices(): HostServices {
  return { kind: "browser", settingsFolder: settingsFolder() };
}
