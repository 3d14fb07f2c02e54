import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ignorePaths } from "../../../electron/platform/git-ignore.ts";
import { tempFolder } from "../../support/folders.js";

test("paths are added once, escaped, and with the file's own line ends", async () => {
  const folder = tempFolder({ ".gitignore": "*.log\r\n*.tmp" });
  const paths = ["specs/a[1]*.gz", "ends ", "two\nlines"];
  await ignorePaths(folder, paths, { why: "Private." });
  await ignorePaths(folder, paths, { why: "Private." });
  expect(readFileSync(join(folder, ".gitignore"), "utf8")).toBe(
    "*.log\r\n*.tmp\r\n# Private.\r\n/specs/a\\[1]\\*.gz\r\n/ends\\ \r\n/two?lines\r\n",
  );
});
