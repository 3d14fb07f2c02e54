import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportIds, importIds, resetIds } from "../../../../electron/features/ids/backup.ts";
import { warren } from "../../../support/cli.js";
import { startWithFaults } from "../../../support/faults.js";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import { FEED_STEPS, stepFiles } from "../../../support/monthly-feed.js";
import { inSnapshot, projectOf, runProject } from "../../../support/project.js";
import { staleIn } from "../../../support/runs.js";

const people = (...ids) => ({
  "source/patients.csv": `id,born\n${ids.map((id) => `${id},1980\n`).join("")}`,
});
const site = (settings) =>
  projectOf({ ...stepFiles({ person: FEED_STEPS.person }), ...people("mrn-a", "mrn-b") }, settings);
const idsOf = async (project) => (await runProject(project)).rows("person", "person_id").join();
const importing = (project, path, options) =>
  inSnapshot(project, (snapshot) => importIds(snapshot, path, options));
const refusal = (work) =>
  work.then(
    () => "not refused",
    (error) => error.problem ?? error,
  );

test("a lost, damaged or older register is refused, and its backup brings it back", async () => {
  const [project, old, latest] = [site(), tempFolder(), join(tempFolder(), "ids")];
  const register = join(project, "data/ids/dev");
  await idsOf(project);
  for (const path of [old, latest]) await inSnapshot(project, (snapshot) => exportIds(snapshot, path));
  writeFiles(project, people("mrn-c", "mrn-a"));
  expect(await idsOf(project)).toBe("3,1");
  expect((await warren(project, "ids", "export", "--out", latest)).json.tables).toContainEqual({
    table: "person",
    ids: 3,
    lastId: "3",
  });
  for (const name of readdirSync(latest))
    expect(readFileSync(join(latest, name), "latin1")).not.toContain("mrn-");

  writeFileSync(
    join(
      register,
      readdirSync(register).find((name) => name.startsWith("person")),
    ),
    "x",
  );
  expect(await refusal(runProject(project))).toMatchObject({ code: "register_missing" });
  rmSync(register, { recursive: true });
  expect(await refusal(runProject(project))).toMatchObject({ code: "register_missing" });
  expect(await refusal(importing(project, old))).toMatchObject({ code: "ids_conflict" });
  expect((await warren(project, "ids", "import", latest)).json.changed).toBe(true);
  expect(await staleIn(project)).toEqual({});
  expect(await importing(project, old)).toMatchObject({ changed: false });

  // The older backup has forgotten mrn-c, whose id is not given out again.
  await importing(project, old, { replace: true });
  expect((await staleIn(project)).person).toEqual(["the register of stable ids changed"]);
  writeFiles(project, people("mrn-d", "mrn-a"));
  expect(await idsOf(project)).toBe("4,1");
  await inSnapshot(project, resetIds);
  expect(await idsOf(project)).toBe("5,6");
  expect(await refusal(inSnapshot(project, (snapshot) => exportIds(snapshot, latest)))).toMatchObject({
    code: "bad_destination",
  });
});

test("a site keeps the ids in its CSV, however large, and new keys follow them", async () => {
  const project = site();
  const keys = tempFolder({
    "person.csv": "Key;ID\r\nmrn-b;2147483647\r\ngone;70.0\r\nmrn-b;2147483647\r\n",
  });
  await importing(project, keys);
  expect((await runProject(project)).problem.code).toBe("ids_exhausted");
  editFile(project, "warren.yaml", "format: 1", "format: 1\nids: bigint");
  expect(await idsOf(project)).toBe("2147483648,2147483647");

  const other = join(tempFolder({ "old.csv": "mrn,person_id\nmrn-a,9007199254740993\n" }), "old.csv");
  expect(await refusal(importing(project, other, { table: "person" }))).toMatchObject({
    code: "ids_conflict",
  });
  await importing(project, other, { table: "person", replace: true });
  expect(Object.keys(await staleIn(project))).toEqual(["person", "post-automation"]);
  expect(await idsOf(project)).toBe("9007199254740993,9007199254740994");
  expect(await staleIn(project)).toEqual({});
});

test("a brief lock on the register does not fail an import", async () => {
  const project = site();
  const keys = tempFolder({ "person.csv": "key,id\nmrn-a,7\n" });
  const lock = { at: "^rename .*register.json", action: "EBUSY", once: true };
  const { code, stderr } = await startWithFaults(project, ["ids", "import", keys], lock).done;
  expect(code, stderr).toBe(0);
  expect(await idsOf(project)).toContain("7");
});

test("a run says so when none of the imported keys is in the source", async () => {
  const project = site();
  const warningsAfter = async (text) => {
    await importing(project, tempFolder({ "person.csv": text }), { replace: true });
    return (await runProject(project)).warnings.map(({ code }) => code);
  };
  expect(await warningsAfter("key,id\nMRN-A,7\n")).toContain("imported_ids_unused");
  expect(await warningsAfter("key,id\nmrn-a,7\n")).not.toContain("imported_ids_unused");
});

test("a CSV that could mean two things is refused at its line", async () => {
  const project = site();
  for (const [text, message] of [
    ["key,id\na,1\nb,2\na,3\n", "Line 4 of person.csv gives a second id to the key of line 2."],
    ["key,id\na,1\nb,1\n", "Line 3 of person.csv gives a second key the id of line 2."],
    ["key,id\na,1.5\n", "not a whole number"],
    ["key,id\n,1\n", "has no key"],
    ["key,id\n", "has no rows"],
    ["key,id\n1.23457E+08,1\n", "rounded"],
    ["key,id\na,2147483648\n", "ids: bigint"],
    ["mrn,name,id\na,b,1\n", "has the columns mrn, name, id"],
    ["key_1,key_2,id\na,b,1\n", "none would match"],
  ])
    expect((await refusal(importing(project, tempFolder({ "person.csv": text })))).message).toContain(
      message,
    );
  expect(await idsOf(project)).toBe("1,2");
});
