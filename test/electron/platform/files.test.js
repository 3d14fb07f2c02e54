import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { flushWhile } from "../../../electron/platform/files.ts";
import { tempFolder } from "../../support/folders.js";

test("a slow write gives its own result or error, though its file is not there to flush at first", async () => {
  const path = join(tempFolder(), "late.csv");
  const write = async () => {
    await setTimeout(500);
    await writeFile(path, "a\n");
    return setTimeout(500, 1);
  };
  expect([await flushWhile(path, write()), await readFile(path, "utf8")]).toEqual([1, "a\n"]);
  await expect(flushWhile(path, Promise.reject(new Error("full")))).rejects.toThrow("full");
});
