import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { listFolder } from "../../platform/files.ts";

export type ProjectFile = { file: string; id: string; text: string };

/** The step and view files as they are on disk, comments and all. */
export async function readProjectFiles(projectFolder: string): Promise<ProjectFile[]> {
  const files: ProjectFile[] = [];
  for (const folder of ["steps", "views"]) {
    for (const name of await listFolder(join(projectFolder, folder))) {
      if (!/^[^.].*\.ya?ml$/i.test(name)) continue;
      const text = await readFile(join(projectFolder, folder, name), "utf8");
      const id = parseDocument(text, { schema: "failsafe" }).get("id");
      files.push({ file: `${folder}/${name}`, id: typeof id === "string" ? id : "", text });
    }
  }
  return files;
}

/** Finds a draft's file after the operator has changed either its name or its id. */
export function findFile(files: ProjectFile[], draft: { id: string; file: string }): ProjectFile | undefined {
  const folder = (file: string): string | undefined => file.split("/")[0];
  return (
    files.find(({ id, file }) => id === draft.id && folder(file) === folder(draft.file)) ??
    files.find(({ file }) => file.toLowerCase() === draft.file.toLowerCase())
  );
}
