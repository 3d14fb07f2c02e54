import { expect, test, vi } from "vitest";
import { findSourceFiles } from "../../../electron/inputs/sources/files.ts";
import { listFilesBelow } from "../../../electron/platform/folder-entries.ts";
import { tempFolder } from "../../support/folders.js";

// On Windows, libuv lists everything in a OneDrive folder as a link.
vi.mock("node:fs/promises", async (original) => {
  const fs = await original();
  const asLink = ({ name }) => ({
    name,
    isSymbolicLink: () => true,
    isFile: () => false,
    isDirectory: () => false,
  });
  const readdir = async (folder, options) =>
    options?.withFileTypes ? (await fs.readdir(folder, options)).map(asLink) : fs.readdir(folder, options);
  return { ...fs, readdir };
});

test("files in OneDrive's folders are all found", async () => {
  const names = ["2023/q1/labs.csv", "2024/labs.csv", "labs.csv"];
  const folder = tempFolder(Object.fromEntries(names.map((name) => [name, "a\n"])));
  const found = await findSourceFiles(folder, { patterns: ["**/labs.csv"] });
  expect(found.map(({ name }) => name)).toEqual(names);
  expect(await listFilesBelow(folder)).toEqual(found.map(({ path }) => path));
});
