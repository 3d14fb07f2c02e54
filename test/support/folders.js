import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";

export const repository = join(import.meta.dirname, "../..");

/** The public data beside the checkout. Tests on it use `skipIf(!hasSharedData)`; CI must have it. */
export const sharedData = (...parts) => join(repository, "../shared/data", ...parts);
export const hasSharedData = existsSync(sharedData());
if (!hasSharedData && process.env.CI) throw new Error("../shared/data is missing, and CI needs it.");

const made = [];
afterAll(() => {
  for (const folder of made.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/** A new folder holding `files` (path to contents), removed when the test file ends. */
export function tempFolder(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "warren-test-")));
  made.push(folder);
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
}

export function editFile(folder, name, from, to) {
  const before = readFileSync(join(folder, name), "utf8");
  const after = before.replace(from, to);
  if (after === before) throw new Error(`${name} does not hold ${from}`);
  writeFileSync(join(folder, name), after);
}

/** The paths of the files under a folder whose bytes hold some text. */
export const filesHolding = (folder, text) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));
