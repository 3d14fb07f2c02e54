import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLINIC_PROJECT, designApi } from "../../../support/design.js";
import { editFile, tempFolder } from "../../../support/folders.js";

const file = "steps/person.yaml";

async function opened(files = {}) {
  const folder = tempFolder({ ...CLINIC_PROJECT, ...files });
  const ask = designApi(folder);
  const onDisk = (name = file) => readFileSync(join(folder, name), "utf8");
  return { folder, ask, onDisk, ...(await ask("readDesignFile", { file })) };
}

test("what is saved is the text, byte for byte, and nothing is left beside it", async () => {
  const original = `\uFEFF${CLINIC_PROJECT[file].replaceAll("\n", "\r\n")}# Määttä`;
  const { folder, ask, onDisk, text, version } = await opened({ [file]: original });
  const saved = await ask("saveDesignFile", { file, text: `${text}!`, version });
  expect(onDisk()).toBe(`${original}!`);
  expect(await ask("readDesignFile", { file })).toEqual(saved);
  expect(readdirSync(join(folder, "steps"))).toEqual(["person.yaml"]);
});

test("an outside edit is neither overwritten nor deleted, and a new file replaces no old one", async () => {
  const { folder, ask, onDisk, version } = await opened();
  editFile(folder, file, "Everyone", "Everybody");
  for (const [method, input] of [
    ["saveDesignFile", { text: "mine", version }],
    ["saveDesignFile", { text: "mine", version: null }],
    ["deleteDesignFile", { version }],
  ]) {
    await expect(ask(method, { file, ...input })).rejects.toMatchObject({ code: "changed_on_disk" });
  }
  expect(onDisk()).toContain("Everybody");
});

test("of two saves from one version, only the first is made", async () => {
  const { ask, onDisk, version } = await opened();
  const saves = await Promise.allSettled(
    ["one", "two"].map((text) => ask("saveDesignFile", { file, text, version })),
  );
  expect(saves.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  expect(onDisk()).toBe("one");
});

test("a view is created, with its folder, and deleted", async () => {
  const { folder, ask } = await opened();
  const view = "views/new.yaml";
  const { version } = await ask("saveDesignFile", { file: view, text: "id: new\n", version: null });
  await ask("deleteDesignFile", { file: view, version });
  expect(readdirSync(join(folder, "views"))).toEqual([]);
});

test("only YAML files directly in steps/ and views/ are read or written", async () => {
  const { ask } = await opened();
  for (const other of [
    "warren.yaml",
    "steps/../warren.yaml",
    "steps/a/b.yaml",
    "steps/..\\a.yaml",
    "steps/a.txt",
    "/steps/a.yaml",
  ]) {
    await expect(ask("saveDesignFile", { file: other, text: "", version: null })).rejects.toMatchObject({
      code: "bad_request",
    });
    await expect(ask("readDesignFile", { file: other })).rejects.toMatchObject({ code: "bad_request" });
  }
});

test.skipIf(process.platform === "win32")("nothing is written through a link", async () => {
  const { folder, ask } = await opened();
  const elsewhere = tempFolder();
  symlinkSync(elsewhere, join(folder, "views"));
  await expect(
    ask("saveDesignFile", { file: "views/a.yaml", text: "", version: null }),
  ).rejects.toMatchObject({ code: "path_outside" });
  expect(existsSync(join(elsewhere, "a.yaml"))).toBe(false);
});

test("a file that is not UTF-8, or is too large, is refused by name", async () => {
  const { ask, version } = await opened({ "steps/old.yaml": Buffer.from("# Määttä", "latin1") });
  await expect(ask("readDesignFile", { file: "steps/old.yaml" })).rejects.toThrow(
    /steps\/old.yaml has an encoding other than UTF-8/,
  );
  await expect(ask("saveDesignFile", { file, text: "#".repeat(2 ** 20 + 1), version })).rejects.toMatchObject(
    { code: "limit" },
  );
});

test("unsaved work is kept for the next window, in its own project only", async () => {
  const { folder, ask, text, version } = await opened();
  const draft = { id: "one", file, text: "mine", base: { text, version } };
  const second = { ...draft, id: "two", text: "another window's" };
  await ask("keepDraft", { folder, draft, replaces: [] });
  await ask("keepDraft", { folder, draft: second, replaces: [] });
  await expect(
    ask("keepDraft", { folder: tempFolder(), draft: null, replaces: ["one"] }),
  ).rejects.toMatchObject({
    code: "project_closed",
  });
  expect(await designApi(folder)("listKeptDrafts", {})).toEqual([draft, second]);
  await ask("keepDraft", { folder, draft: null, replaces: ["one"] });
  expect(await ask("listKeptDrafts", {})).toEqual([second]);
});

test("a draft that 0.1.0 kept is listed", async () => {
  const draft = { text: "mine", base: null };
  const { ask } = await opened({ "data/drafts/0a1b.json": JSON.stringify([file, draft]) });
  expect(await ask("listKeptDrafts", {})).toEqual([{ ...draft, file, id: "0a1b" }]);
});
