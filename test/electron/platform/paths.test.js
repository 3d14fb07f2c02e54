import { realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { isWithin, realPlace } from "../../../electron/platform/paths.ts";

vi.mock("node:fs/promises", { spy: true });

test("a path on a drive that does not exist stays as it is", async () => {
  const path = resolve("/exports/cdm");
  realpath.mockRejectedValue(Object.assign(new Error("no such drive"), { code: "ENOENT" }));
  onTestFinished(() => realpath.mockRestore());
  expect(await realPlace(path)).toBe(path);
});

test.each([
  [".", true],
  ["steps/a.yaml", true],
  ["..notes", true],
  ["..", false],
  ["../project-copy", false],
])("whether %s is within a folder goes by whole names", (route, within) => {
  const folder = resolve("/project");
  expect(isWithin(join(folder, route), folder)).toBe(within);
});
