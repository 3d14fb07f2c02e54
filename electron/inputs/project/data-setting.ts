import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import { ifExists } from "../../platform/files.ts";
import { expandHome } from "../../platform/paths.ts";

/** The absolute path of a project's data folder, given warren.yaml's `data`. `~` is the user's home folder. */
export function resolveDataFolder(project: string, setting = "data"): string {
  return resolve(project, expandHome(setting));
}

/** Reads only the `data` line, so that the history can be opened while the rest of warren.yaml has a fault. */
export async function readDataFolder(project: string): Promise<string> {
  const text = (await ifExists(readFile(join(project, PROJECT_FILE), "utf8"))) ?? "";
  const read = (yaml: string): unknown => parseDocument(yaml, { schema: "failsafe" }).get("data");
  const setting = read(text) ?? read(text.match(/^data:.*/m)?.[0] ?? "");
  return resolveDataFolder(project, typeof setting === "string" && setting ? setting.trim() : undefined);
}
