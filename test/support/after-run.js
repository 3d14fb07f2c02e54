import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { readOrigin } from "../../electron/services/use-cases.ts";
import { partsOf } from "../../electron/state/store/output.ts";
import { writeFiles } from "./folders.js";
import { inSnapshot, runProject } from "./project.js";

export const textOf = (folder, file) => readFileSync(join(folder, file), "utf8");

/** Runs the project, which must succeed, and gives what `read` then finds in it. */
export async function afterRun(folder, read = () => folder) {
  const { status, problem } = await runProject(folder);
  expect(status, problem?.message).toBe("succeeded");
  return inSnapshot(folder, read);
}

/** The origin of a row of the first part that was stored for a table. */
export const originOf = (snapshot, table, index) =>
  readOrigin(snapshot, { part: partsOf(snapshot.manifest.outputs, table)[0].file, index });

export function reverseRows(folder, file) {
  const [header, ...rows] = textOf(folder, file).trimEnd().split("\n");
  writeFiles(folder, { [file]: `${[header, ...rows.reverse()].join("\n")}\n` });
}
