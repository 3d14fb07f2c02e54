import { join } from "node:path";
import { protocol } from "electron";
import { readRendererFile } from "../../services/window/renderer-files.ts";

const SCHEME = "warren";
const HOST = "app";

export const PAGE_URL = `${SCHEME}://${HOST}/`;

/** Not by `origin`, which Node gives as "null" for every custom scheme. */
export function isOwnUrl(address: string): boolean {
  const url = URL.parse(address);
  return url?.protocol === `${SCHEME}:` && url.host === HOST;
}

/** Call this before the app is ready. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true } },
  ]);
}

/**
 * Call this once the app is ready, and before any window loads. Windows use the default session, as `protocol` does.
 */
export function serveRenderer(): void {
  const folder = join(import.meta.dirname, "../renderer");
  protocol.handle(SCHEME, async ({ url }) => {
    const file = isOwnUrl(url) && (await readRendererFile(folder, new URL(url).pathname));
    return file ? new Response(file.body, { headers: file.headers }) : Response.error();
  });
}
