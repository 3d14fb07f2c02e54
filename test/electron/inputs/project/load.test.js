import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadProject } from "../../../../electron/inputs/project/load.ts";
import { tempFolder } from "../../../support/folders.js";
import { eventsProject, observations, problemsIn } from "../../../support/project.js";

const SETTINGS = 'format: 1\nname: a\ncdm: "5.4"\nenvironments: { dev: { source: source } }\n';
const step = (id) => `id: ${id}\nmaps: []\n`;
const projectWith = (files) => tempFolder({ "warren.yaml": SETTINGS, ...files });
const faults = async (folder, drafts) =>
  (await loadProject(folder, drafts)).problems.map(({ code, file, line }) => `${code} ${file}:${line}`);

test("a taken id is refused in the file that took it, whichever sorts first", async () => {
  const named = projectWith({ "steps/labs.yaml": step("person"), "steps/person.yaml": step("person") });
  expect(await faults(named)).toEqual(["duplicate_id steps/labs.yaml:1"]);

  const numbered = projectWith({ "steps/1.yaml": step("person"), "steps/2.yaml": step("Person") });
  utimesSync(join(numbered, "steps/2.yaml"), 1, 1);
  expect(await faults(numbered)).toEqual(["duplicate_id steps/1.yaml:1"]);

  const typing = projectWith({ "steps/a.yaml": step("b"), "steps/z.yaml": step("a") });
  const drafts = { "steps/a.yaml": step("a"), "steps/z.yaml": step("a") };
  expect(await faults(typing, drafts)).toEqual(["duplicate_id steps/a.yaml:1"]);
});

test("git conflict markers are named at their line, and text that resembles them is not", async () => {
  const conflict = "<<<<<<< HEAD\r\ndescription: a\r\n=======\r\ndescription: b\r\n>>>>>>> main\r\n";
  const folder = projectWith({
    "steps/a.yaml": step("a") + conflict,
    "steps/b.yaml": `${step("b")}description: |\n  Title\n  =======\n`,
    "views/c.yaml": "id: c\n=======\nfrom: a.csv\n",
  });
  expect(await faults(folder)).toEqual(["merge_conflict views/c.yaml:2", "merge_conflict steps/a.yaml:3"]);
  await expect(loadProject(folder, { "warren.yaml": SETTINGS + conflict })).rejects.toThrow(
    /warren.yaml:5: .*git conflict/,
  );
});

test("git conflict markers in a code map are named too", async () => {
  const codes =
    "sourceCode,conceptId,mappingStatus\n<<<<<<< HEAD\na,1,APPROVED\n=======\na,2,APPROVED\n>>>>>>> main\n";
  const map = observations({ observation_concept_id: { concept: "code", code_map: "codes.csv" } });
  const problems = await problemsIn(eventsProject("code\na\n", map, { "codes.csv": codes }));
  expect(problems).toMatchObject([{ code: "merge_conflict", file: "codes.csv", line: 2 }]);
});
