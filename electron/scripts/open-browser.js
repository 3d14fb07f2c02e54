import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./bundles.js";

/** On Linux every user can read a browser's command line, so the token travels in a private page that redirects. */
function privateRedirect(url) {
  // Not in /tmp or a hidden folder of the home, which a Snap or Flatpak browser cannot see.
  mkdirSync(join(root, ".build"), { recursive: true });
  const folder = mkdtempSync(join(root, ".build", "open-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const page = join(folder, "warren.html");
  writeFileSync(
    page,
    `<!doctype html><title>Warren</title><meta http-equiv="refresh" content="0; url=${url}">`,
  );
  return page;
}

function opener(url) {
  if (process.platform === "darwin") return ["open", [url]];
  if (process.platform === "win32") return ["rundll32", ["url.dll,FileProtocolHandler", url]];
  return ["xdg-open", [privateRedirect(url)]];
}

/** Opens the default browser, without a shell. The caller prints the address, for when there is none. */
export function openBrowser(url) {
  spawn(...opener(url), { stdio: "ignore", detached: true })
    .on("error", () => console.error("No browser could be opened."))
    .unref();
}
