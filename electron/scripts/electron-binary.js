import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ELECTRON = join(import.meta.dirname, "../../node_modules/electron");
/** A proxy that scans downloads sends nothing until it has the whole file, which is over 100 MB. */
const STALL_MINUTES = 4;
const QUIET_NOTICE_SECONDS = 10;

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

/** Electron's installer ignores the usual proxy variables unless it is told to use them, and npm's own setting always. */
function proxyVariables({ HTTPS_PROXY, https_proxy, npm_config_https_proxy, npm_config_proxy }) {
  const proxy = HTTPS_PROXY || https_proxy || npm_config_https_proxy || npm_config_proxy;
  return { ELECTRON_GET_USE_PROXY: "true", ...(proxy && { HTTPS_PROXY: proxy }) };
}

/**
 * Runs Electron's own installer, and gives null or why it failed. A slow download may take as long as it needs,
 * but one that stays silent is ended. `onQuiet` is called once a silence is long enough to look like a hang.
 */
export async function downloadElectron(onQuiet) {
  const downloads = mkdtempSync(join(tmpdir(), "warren-electron-"));
  const installer = spawn(process.execPath, [join(ELECTRON, "install.js")], {
    env: {
      ...process.env,
      ...proxyVariables(process.env),
      TMPDIR: downloads,
      TEMP: downloads,
      TMP: downloads,
    },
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
    if (quietSeconds === QUIET_NOTICE_SECONDS) onQuiet();
    if (quietSeconds >= STALL_MINUTES * 60) installer.kill();
  }, 1000);
  const [code] = await once(installer, "close");
  clearInterval(watch);
  rmSync(downloads, { recursive: true, force: true, maxRetries: 2 });
  if (code === 0) return null;
  if (installer.killed) return `nothing arrived for ${STALL_MINUTES} minutes`;
  // Node's own warnings may come before the error.
  return errors.split("\n").find((line) => /^\w*Error\b/.test(line)) ?? errors.trim().split("\n")[0];
}
