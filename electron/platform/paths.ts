import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { ifExists } from "./files.ts";

/** Where a path really leads, though its last parts, or its whole drive, may not exist. */
export async function realPlace(path: string): Promise<string> {
  const parent = dirname(path);
  return (
    (await ifExists(realpath(path))) ??
    (parent === path ? path : join(await realPlace(parent), basename(path)))
  );
}

/** Whether `path` is `folder` or lies in it, going by the names alone. Pass `realPlace`s to allow for links. */
export function isWithin(path: string, folder: string): boolean {
  const route = relative(folder, path);
  return !isAbsolute(route) && route.split(sep)[0] !== "..";
}

/** The way from `folder` to `path`, with forward slashes on every system. */
export const relativePath = (folder: string, path: string): string =>
  relative(folder, path).replaceAll(sep, "/");

/** Reads a leading `~` as the home folder, since PowerShell, cmd and `--out=~/x` pass it on unexpanded. */
export const expandHome = (path: string): string => path.replace(/^~(?=$|[/\\])/, () => homedir());
