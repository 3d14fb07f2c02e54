import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ELECTRON = join(import.meta.dirname, "../../node_modules/electron");
const STALL_SECONDS = 6;

/** Where Electron's binary is, or null. Importing "electron" would tell too, but by downloading it. */
export function installedElectron() {
  const note = join(ELECTRON, "path.txt");
  const name = existsSync(note) ? readFileSync(note, "utf8") : "electron";
  const binary = join(process.env.ELECTRON_OVERRIDE_DIST_PATH || join(ELECTRON, "dist"), name);
  return existsSync(binary) ? binary : null;
}

export const hasDisplay = () =>
  process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

function bytesIn(folder) {
  try {
    const sizes = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)).size);
    return sizes.reduce((sum, size) => sum + size, 0);
  } catch {
    // The installer is moving its files, so it has not stalled.
    return Number.NaN;
  }
}

/**
 * Runs Electron's own installer, and gives null or why it failed. A slow download may take as long as it needs,
 * but one that a firewall holds in silence is ended.
 */
export async function downloadElectron() {
  const downloads = mkdtempSync(join(tmpdir(), "warren-electron-"));
  const installer = spawn(process.execPath, [join(ELECTRON, "install.js")], {
    env: { ...process.env, TMPDIR: downloads, TEMP: downloads, TMP: downloads },
    stdio: ["ignore", "inherit", "pipe"],
  });
  let errors = "";
  installer.stderr.on("data", (text) => {
    errors += text;
  });
  let [bytes, quietSeconds] = [0, 0];
  const watch = setInterval(() => {
    const now = bytesIn(downloads);
    const isUnpacking = existsSync(join(ELECTRON, "dist"));
    [bytes, quietSeconds] = [now, now === bytes && !isUnpacking ? quietSeconds + 1 : 0];
    if (quietSeconds >= STALL_SECONDS) installer.kill();
  }, 1000);
  const [code] = await once(installer, "close");
  clearInterval(watch);
  rmSync(downloads, { recursive: true, force: true, maxRetries: 2 });
  if (code === 0) return null;
  return installer.killed ? `nothing arrived for ${STALL_SECONDS} seconds` : errors.trim().split("\n")[0];
}
