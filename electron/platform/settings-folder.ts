import { homedir } from "node:os";
import { join } from "node:path";

/** The operator's own settings, outside any project. It is the folder that Electron gives the desktop app. */
export function settingsFolder(): string {
  const { WARREN_SETTINGS, APPDATA, XDG_CONFIG_HOME } = process.env;
  if (WARREN_SETTINGS) return WARREN_SETTINGS;
  if (process.platform === "win32") return join(APPDATA ?? join(homedir(), "AppData", "Roaming"), "Warren");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "Warren");
  return join(XDG_CONFIG_HOME || join(homedir(), ".config"), "Warren");
}
