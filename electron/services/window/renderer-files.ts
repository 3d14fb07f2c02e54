import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { ifExists } from "../../platform/files.ts";
import { resourcePath } from "../../platform/resources.ts";

export const iconPath = (): string => resourcePath("icons", "icon.png");

/** Styles may be inline because Radix and CodeMirror add their own; scripts may not. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".png": "image/png",
};

export type RendererFile = { body: Buffer<ArrayBuffer>; headers: Record<string, string> };

/** The built renderer's file for a URL's path, or null. The pattern admits no way out of `folder`. */
export async function readRendererFile(folder: string, urlPath: string): Promise<RendererFile | null> {
  const name = urlPath === "/" ? "/index.html" : urlPath;
  const type = TYPES[extname(name)];
  if (!type || !/^(\/assets)?\/[\w-][\w.-]{0,150}$/.test(name)) return null;
  const body = await ifExists(readFile(join(folder, name)));
  return (
    body && {
      body,
      headers: {
        "content-type": type,
        "content-security-policy": CONTENT_SECURITY_POLICY,
        "x-content-type-options": "nosniff",
        "referrer-policy": "no-referrer",
      },
    }
  );
}
