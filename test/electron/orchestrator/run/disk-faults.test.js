import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { warren } from "../../../support/cli.js";
import { AT, editedChain, latestRun, RERUN_PERSON, startWithFaults } from "../../../support/faults.js";
import { runProject } from "../../../support/project.js";
import { published } from "../../../support/published.js";
import { rerun, staleIn } from "../../../support/runs.js";

describe("a full disk", () => {
  test.each([
    ["while a source is cached", "^writeFile .*/cache/rows/", "ENOSPC"],
    ["while a step is stored", "^query COPY .*/store/2/labs/", "ENOSPC"],
    ["while a table is staged", "^query COPY .*/staging/", "ENOSPC"],
    ["at the commit", AT.commit, "SQLITE_FULL"],
    ["halfway through the publish", "^mkdir .*/replaced/2/indexes", "ENOSPC"],
  ])("%s fails the run, says so, and loses nothing", async (_, at, action) => {
    const { project, older, newer } = await editedChain();
    const { code, stderr } = await startWithFaults(project, RERUN_PERSON, { at, action }).done;
    expect(code).toBe(1);
    expect(stderr).toContain("The disk is full");
    expect(published(project)).toEqual(older);
    expect((await rerun(project, "person")).status).toBe("succeeded");
    expect(published(project)).toEqual(newer);
  });

  test("that keeps a publish from being recorded says so, and the next command records it", async () => {
    const { project, newer } = await editedChain();
    const { code, stderr } = await startWithFaults(project, RERUN_PERSON, {
      at: AT.land,
      action: "SQLITE_FULL",
    }).done;
    expect(code).toBe(1);
    expect(stderr).toMatch(/The disk is full.*Run 2 .*'warren resume'/s);
    expect(await staleIn(project)).toEqual({});
    expect(published(project)).toEqual(newer);
  });
});

test("a CDM file that another program holds is named, and the files already replaced are put back", async () => {
  const { project, older, newer } = await editedChain();
  const held = { at: AT.moveOut("person.csv"), action: "EBUSY" };
  const { code, json, stderr } = await startWithFaults(project, RERUN_PERSON, held).done;

  expect([code, json.status]).toEqual([1, "failed"]);
  expect(stderr).toContain("person.csv is open in another program");
  expect(published(project)).toEqual(older);
  expect(await staleIn(project)).toEqual({ person: ["patients.csv changed"] });
  await rerun(project, "person");
  expect(published(project)).toEqual(newer);
});

test("a scratch folder that cannot be removed does not fail a published run", async () => {
  const { project, newer } = await editedChain();
  const held = { at: "^rm .*/cache/scratch/[^/]+$", action: "EBUSY" };
  expect((await startWithFaults(project, RERUN_PERSON, held).done).code).toBe(0);
  expect(published(project)).toEqual(newer);
});

describe("a history", () => {
  async function expectRefusal(project, older, message) {
    const history = join(project, "data/history.sqlite");
    const bytes = readFileSync(history, "latin1");
    const { code, stderr } = await warren(project, "run");
    expect(code).toBe(2);
    expect(stderr).toMatch(message);
    expect(readFileSync(history, "latin1")).toBe(bytes);
    expect(published(project)).toEqual(older);
  }

  test.each([
    ["is not a database", () => "Dear diary\n".repeat(100)],
    ["was cut short", (bytes) => bytes.subarray(0, 6000)],
  ])("that %s is named and left alone; moved aside, it is started again", async (_, damage) => {
    const { project, older, newer } = await editedChain();
    const history = join(project, "data/history.sqlite");
    writeFileSync(history, damage(readFileSync(history)));
    await expectRefusal(project, older, /data\/history\.sqlite, cannot be used/);

    renameSync(history, `${history}.damaged`);
    await runProject(project);
    expect(await latestRun(project)).toMatchObject({ id: 1, status: "succeeded" });
    expect(published(project)).toEqual(newer);
  });

  test("of a newer format is refused by name", async () => {
    const { project, older } = await editedChain();
    const history = new Sqlite(join(project, "data/history.sqlite"));
    expect(history.pragma("user_version", { simple: true })).toBe(2);
    history.pragma("user_version = 99");
    history.close();
    await expectRefusal(project, older, /history format 99, and this Warren reads up to format 2\b/);
  });
});
