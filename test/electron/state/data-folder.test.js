import { chmodSync, existsSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { syncServiceOf } from "../../../electron/platform/synced-folders.ts";
import { chainProject, startWarren, warren } from "../../support/cli.js";
import { AT, editedChain, RERUN_PERSON, reached, startWithFaults } from "../../support/faults.js";
import { editFile, tempFolder } from "../../support/folders.js";
import { runProject } from "../../support/project.js";
import { published } from "../../support/published.js";
import { copyOf, publishedChain, staleIn, statusOf } from "../../support/runs.js";

test("'data' keeps the data folder elsewhere, for one project only", async () => {
  const [project, elsewhere] = [await publishedChain(), join(tempFolder(), "kept")];
  editFile(project, "warren.yaml", /$/, `data: ${elsewhere}\n`);
  await expect(statusOf(project)).rejects.toThrow("but it is still in");
  renameSync(join(project, "data"), elsewhere);
  expect(await staleIn(project)).toEqual({});
  await runProject(project);
  await expect(statusOf(copyOf(project))).rejects.toThrow(`holds the data of the project in ${project}`);

  editFile(project, "warren.yaml", "name: chain", "name: [");
  await expect(statusOf(project)).rejects.toThrow("warren.yaml");
  editFile(project, "warren.yaml", "name: [", "name: chain");
  expect(existsSync(join(project, "data"))).toBe(false);
  const moved = join(tempFolder(), "moved");
  renameSync(project, moved);
  expect((await statusOf(moved)).publishedRunId).toBe(2);
  editFile(moved, "warren.yaml", elsewhere, "source");
  await expect(statusOf(moved)).rejects.toThrow("already holds other files");
});

test("a new project in a synced folder keeps its data outside it", async () => {
  const home = tempFolder({ "Work/.dropbox": "{}", ".dropbox/info.json": "{}" });
  const services = [
    "OneDrive - Example Trust/a",
    "Library/Mobile Documents/b",
    "Work/c",
    "Projects/OneDriveTools",
  ];
  expect(await Promise.all(services.map((path) => syncServiceOf(join(home, path))))).toEqual([
    "OneDrive",
    "iCloud",
    "Dropbox",
    null,
  ]);

  const [project, env] = [join(home, "OneDrive", "etl"), { HOME: home, USERPROFILE: home }];
  await startWarren(["demo", project, "--patients", "1"], { env }).done;
  expect((await startWarren(["status", "--project", project], { env }).done).code).toBe(0);
  const [, data] = readFileSync(join(project, "warren.yaml"), "utf8").match(/^data: ~\/(.*)/m);
  expect([existsSync(join(home, data, "history.sqlite")), existsSync(join(project, "data"))]).toEqual([
    true,
    false,
  ]);

  const old = join(home, "OneDrive", "old");
  renameSync(chainProject(), old);
  expect((await warren(old, "validate")).stderr).toContain("OneDrive copies it off this machine");
});

test.each([
  ["^mkdir .*/data$", "EACCES"],
  ["^mkdir .*/cache/scratch/", "EROFS"],
  ["INSERT INTO pipeline_run", "SQLITE_READONLY"],
])("a read-only project is named as such (%s)", async (at, action) => {
  const { code, stderr } = await startWithFaults(chainProject(), ["run"], { at, action }).done;
  expect(code).toBe(1);
  expect(stderr).toContain("The project is read-only");
});

test("brief locks on renamed files, and changes to a source's attributes, do not fail a run", async () => {
  const { project, newer } = await editedChain();
  // The project is a copy, so its files have not been hashed at this path yet.
  await staleIn(project);
  const { child, output, done } = startWithFaults(project, RERUN_PERSON, [
    { at: "^rename .*/cache/rows/", action: "EACCES", once: true },
    { at: AT.moveOut("person.csv"), action: "EBUSY", once: true },
    { at: AT.moveIn("person.csv"), action: "EPERM", once: true },
    { at: "^query .*read_csv.*patients.csv", action: "hold" },
  ]);
  await reached(output);
  chmodSync(join(project, "source/patients.csv"), 0o444);
  utimesSync(join(project, "source/labs.csv"), new Date(), new Date(0));
  child.kill("SIGUSR2");
  const { code, stderr } = await done;
  expect(code, stderr).toBe(0);
  expect(published(project)).toEqual(newer);
});

test("a lasting lock on a staged file names the user's file", async () => {
  const { project } = await editedChain();
  const { stderr } = await startWithFaults(project, RERUN_PERSON, {
    at: AT.moveIn("person.csv"),
    action: "EPERM",
  }).done;
  expect(stderr).toContain(`${join(project, "data/csv_cdm/dev/person.csv")} is open in another program`);
});
