import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  createDemoProject,
  createEmptyProject,
  createSyntheaProject,
} from "../../../../electron/features/templates/create.ts";
import { startWarren } from "../../../support/cli.js";
import { tempFolder } from "../../../support/folders.js";

const INPUTS = { "csv/patients.csv": "Id,BIRTHDATE\n", "athena/CONCEPT.csv": "" };
const inputsIn = (folder) => ({ source: join(folder, "csv"), vocabulary: join(folder, "athena") });
const read = (folder, name) => readFileSync(join(folder, name), "utf8");
const projectFile = (folder) => parse(read(folder, "warren.yaml"));

test("init takes paths from the working folder, and names the environment dev", async () => {
  const cwd = tempFolder(INPUTS);
  const args = [
    "init",
    "new/etl",
    "--template",
    "synthmas",
    "--source",
    "csv",
    "--vocabulary",
    "athena",
    "--json",
  ];
  const { code, json } = await startWarren(args, { cwd }).done;
  expect([code, json]).toEqual([0, { folder: join(cwd, "new/etl") }]);
  expect(projectFile(json.folder)).toEqual({
    format: 1,
    name: "etl",
    cdm: "5.4",
    environments: { dev: inputsIn(cwd) },
    sources: expect.objectContaining({ "patients.csv": { patient: "id" } }),
  });
  expect(readdirSync(json.folder).sort()).toEqual([".gitignore", "macros", "steps", "views", "warren.yaml"]);
  expect(read(json.folder, ".gitignore")).toContain("\n/data/\n");
});

test.each([
  ["init", "p", "--template", "other", "--source", "csv", "--vocabulary", "athena"],
  ["init", "p", "--source", "csv"],
  ["init", "p", "--source", "athena", "--vocabulary", "athena"],
  ["demo", "p", "--patients", "0"],
  ["demo", "p", "--patients", "1.5"],
  ["demo", "p", "--patients", "99999999999"],
  ["demo", "p", "--seed", "x"],
])("bad usage exits 2 and creates nothing: %s %s %s %s", async (...args) => {
  const cwd = tempFolder(INPUTS);
  expect((await startWarren(args, { cwd }).done).code).toBe(2);
  expect(existsSync(join(cwd, "p"))).toBe(false);
});

test("a project may be made around its own inputs, and adds to a .gitignore that is there", async () => {
  const folder = tempFolder({ ...INPUTS, ".gitignore": "*.log" });
  await createSyntheaProject({ folder, ...inputsIn(folder) });
  expect(projectFile(folder).environments.dev).toEqual({ source: "csv", vocabulary: "athena" });
  expect(read(folder, ".gitignore")).toMatch(/^\*\.log\n.*\n\/data\/\n$/);
});

test.each(["#1 [a], {b} & 'c' é", "null", "007", "- x", "..dots"])(
  "the name %s stays text in warren.yaml",
  async (name) => {
    const folder = join(tempFolder(), name);
    await createEmptyProject({ folder, source: join(folder, name), cdm: "5.3" });
    expect(projectFile(folder)).toEqual({
      format: 1,
      name,
      cdm: "5.3",
      environments: { dev: { source: name } },
    });
  },
);

test("a demo runs in a folder with quotes and glob characters in its name", async () => {
  const folder = await createDemoProject({ folder: join(tempFolder(), "it's [a]=1 é"), patients: 2 });
  expect((await startWarren(["run", "--project", folder]).done).code).toBe(0);
});

test.each(["warren.yaml", "steps/mine.yaml", "data/notes.txt", "source/patients.csv"])(
  "a folder with %s is left as it was",
  async (name) => {
    const folder = tempFolder({ [name]: "mine" });
    await expect(createDemoProject({ folder })).rejects.toMatchObject({
      problem: { code: "folder_not_empty" },
    });
    expect(readdirSync(folder)).toEqual([name.split("/")[0]]);
    expect(read(folder, name)).toBe("mine");
  },
);

test("a demo that is interrupted leaves nothing, not even the folders made for it", async () => {
  const parent = tempFolder();
  const signal = AbortSignal.abort(new Error("stopped"));
  await expect(createDemoProject({ folder: join(parent, "a/b"), signal })).rejects.toThrow("stopped");
  expect(readdirSync(parent)).toEqual([]);
});

test.each([
  ["source", "nowhere", /does not exist/],
  ["source", "csv/patients.csv", /is not a folder/],
  ["source", ".", /no patients\.csv.*Did you mean .*csv\?/],
  ["source", "clinic", /no BIRTHDATE column/],
  ["source", "parts", /split into numbered files/],
  ["vocabulary", "clinic", /no vocabulary at/],
])("a %s of %s is refused, with the cause", async (key, path, cause) => {
  const inputs = tempFolder({ ...INPUTS, "clinic/patients.csv": "id,born\n", "parts/patients-1.csv": "" });
  const request = { folder: join(inputs, "p"), ...inputsIn(inputs), [key]: join(inputs, path) };
  const { problem } = await createSyntheaProject(request).catch((error) => error);
  expect(`${problem.message} ${problem.remedy}`).toMatch(cause);
  expect(existsSync(request.folder)).toBe(false);
});

test("an export saved as UTF-16, with its names in another case, is recognised", async () => {
  const inputs = tempFolder({
    "csv/Patients.CSV": Buffer.from("\uFEFFid;Birthdate\r\n", "utf16le"),
    "athena/CONCEPT.csv": "",
  });
  const folder = await createSyntheaProject({ folder: join(inputs, "p"), ...inputsIn(inputs) });
  expect(existsSync(join(folder, "warren.yaml"))).toBe(true);
});
