import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

function findResources(): string {
  // Packaged, they lie beside the asar (extraResources), where DuckDB can read them too.
  const packaged = (process as { resourcesPath?: string }).resourcesPath;
  if (packaged && existsSync(join(packaged, "templates"))) return packaged;
  let folder = import.meta.dirname;
  while (!existsSync(join(folder, "package.json")) && dirname(folder) !== folder) folder = dirname(folder);
  return join(folder, "resources");
}

export function resourcePath(...parts: string[]): string {
  return join(findResources(), ...parts);
}
