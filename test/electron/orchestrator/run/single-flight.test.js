import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, symlinkSync, truncateSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { abortRun } from "../../../../electron/orchestrator/run/abort.ts";
import { startFullRun } from "../../../../electron/orchestrator/run/start.ts";
import { chainProject, warren } from "../../../support/cli.js";
import {
  AT,
  editedChain,
  latestRun,
  RERUN_PERSON,
  reached,
  startWithFaults,
} from "../../../support/faults.js";
import { editFile, repository, tempFolder } from "../../../support/folders.js";
import { eventsProject, inSnapshot, observations } from "../../../support/project.js";
import { published } from "../../../support/published.js";
import { publishedChain, statusOf, stepIn } from "../../../support/runs.js";

/** A re-run of person that waits at an event until `release`, which gives its result. */
async function heldAt(project, at) {
  const { child, output, done } = startWithFaults(project, RERUN_PERSON, { at, action: "hold" });
  await reached(output);
  return { release: () => child.kill("SIGUSR2") && done };
}

test("eight runs started together give one run and seven refusals", async () => {
  const project = chainProject();
  const results = await Promise.all(Array.from({ length: 8 }, () => warren(project, "run")));
  expect(results.map(({ code }) => code).sort()).toEqual([0, 3, 3, 3, 3, 3, 3, 3]);
  for (const { stderr } of results.filter(({ code }) => code === 3))
    expect(stderr).toContain("Run 1 (full, environment dev)");
  expect(await latestRun(project)).toMatchObject({ id: 1, status: "succeeded" });
});

test("a run in flight refuses runs in every environment, and shows only its members as running", async () => {
  const { project, newer } = await editedChain();
  editFile(project, "warren.yaml", "  pg:", "  other: { source: source }\n  pg:");
  const { release } = await heldAt(project, AT.stepFolder("person"));

  const commands = [["run", "--env", "other"], ["rerun", "labs", "--yes"], ["restore", "--yes"], ["resume"]];
  const refusals = await Promise.all(commands.map((command) => warren(project, ...command)));
  const { steps, activeRun } = await statusOf(project);
  expect((await release()).code).toBe(0);

  expect(refusals.map(({ code, json }) => [code, json.error.code])).toEqual(
    Array(4).fill([3, "run_in_flight"]),
  );
  expect(activeRun).toMatchObject({ id: 2, orphaned: false });
  expect(steps.filter(({ state }) => state !== "succeeded")).toMatchObject([
    { id: "person", state: "running" },
  ]);
  expect(published(project)).toEqual(newer);
});

test("a source that is edited during a run fails it", async () => {
  const { project, older } = await editedChain();
  const { release } = await heldAt(project, AT.stepFolder("person"));
  editFile(project, "source/labs.csv", "6.1", "6.2");
  const { code, json } = await release();
  expect([code, json.problem.code]).toEqual([1, "input_changed"]);
  expect(published(project)).toEqual(older);
});

test.each([
  ["before the commit wins", "^writeFile .*/staging/2/indexes/", "aborted", "older"],
  ["after the commit is too late", AT.moveIn("person.csv"), "succeeded", "newer"],
])("an abort just %s", async (_, at, status, cdm) => {
  const chain = await editedChain();
  const { release } = await heldAt(chain.project, at);
  const aborting = inSnapshot(chain.project, ({ workspace }) => abortRun(workspace));
  await expect
    .poll(async () => (await latestRun(chain.project)).abortRequested, { timeout: 60_000 })
    .toBe(true);
  await release();
  expect((await aborting).status).toBe(status);
  expect(published(chain.project)).toEqual(chain[cdm]);
});

/** Its one query would outlast the test's timeout several times over. */
const endlessProject = () =>
  eventsProject(
    `code\n${"x\n".repeat(3_000_000)}`,
    observations({ value_as_number: "levenshtein(repeat(code, 300) || _row, repeat('ab', 150))" }),
  );

test("abort, from another process, interrupts a long query", async () => {
  const project = endlessProject();
  const running = startWithFaults(project, ["run"], { at: "^query CREATE .*levenshtein", action: "tell" });
  await reached(running.output);
  const aborted = await warren(project, "abort");
  const { code, json } = await running.done;

  expect([aborted.code, code]).toEqual([0, 1]);
  expect(aborted.json).toEqual(json);
  expect(json).toMatchObject({ status: "aborted", abortRequested: true });
  expect(stepIn(await statusOf(project), "events").state).toBe("aborted");
  expect(published(project)).toEqual({});
});

test("abort does not wait for a vast published file to be compared", async () => {
  const project = await publishedChain();
  // Sparse, so it takes no room; reading it would outlast the test.
  truncateSync(join(project, "data/csv_cdm/dev/note.csv"), 2 ** 40);
  const run = await inSnapshot(project, async (snapshot) => {
    const { id, done } = await startFullRun(snapshot);
    const { history } = snapshot.workspace;
    await expect.poll(() => history.stepRun(id, "person").status, { timeout: 60_000 }).toBe("succeeded");
    await abortRun(snapshot.workspace);
    return done;
  });
  expect(run.status).toBe("aborted");
});

const olderNode = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "node"))
  .find(
    (path) =>
      existsSync(path) && Number.parseInt(execFileSync(path, ["-p", "process.versions.node"]), 10) < 24,
  );

/** Starts a run through the launcher, in a process group of its own as at a terminal, and waits for its long step. */
async function launch(node) {
  const installed = tempFolder();
  const launcher = join(installed, "electron/hosts/cli/launcher.cjs");
  cpSync(join(repository, "electron/hosts/cli/launcher.cjs"), launcher);
  symlinkSync(inject("dist"), join(installed, "dist"));
  symlinkSync(join(repository, "node_modules"), join(installed, "node_modules"));
  const project = endlessProject();
  const child = spawn(node, [launcher, "run", "--project", project], { detached: true });
  onTestFinished(() => child.kill("SIGKILL"));
  // The pipes close only when every process that holds them has gone.
  const closed = once(child, "close");
  const state = async () => stepIn((await latestRun(project)) ?? { steps: [] }, "events")?.status;
  await expect.poll(state, { timeout: 100_000 }).toBe("running");
  return { project, child, closed };
}

describe("through the launcher", () => {
  test.for([
    ["this Node", process.execPath],
    ["an older Node", olderNode],
  ])("Ctrl-C aborts under %s", async ([, node], { skip }) => {
    skip(!node, "there is no older Node on the PATH");
    const { project, child, closed } = await launch(node);
    process.kill(-child.pid, "SIGINT");
    expect(await closed).toEqual([1, null]);
    expect((await latestRun(project)).status).toBe("aborted");
  });

  test.skipIf(!olderNode)("the child does not outlive a killed launcher", async () => {
    const { project, child, closed } = await launch(olderNode);
    child.kill("SIGKILL");
    await closed;
    await expect
      .poll(() => latestRun(project), { timeout: 60_000 })
      .toMatchObject({ status: "running", orphaned: true });
  });
});
