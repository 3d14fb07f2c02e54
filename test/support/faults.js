import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished } from "vitest";
import { startWarren } from "./cli.js";
import { repository } from "./folders.js";
import { inSnapshot } from "./project.js";
import { published } from "./published.js";
import { addPatientAtTop, freshlyPublished, publishedChain } from "./runs.js";

export const RERUN_PERSON = ["rerun", "person", "--yes"];

/** Patterns for fault-preload.js: moments in the life of a second run. */
export const AT = {
  stepStart: (id) => `SET status = 'running'.*"${id}"`,
  stepEnd: (id) => `SET status = 'succeeded'.*"${id}"`,
  stepFolder: (id) => `^mkdir .*/store/\\d+/${id}$`,
  commit: "INSERT INTO publish_journal",
  moveOut: (file) => `^rename .*/data/csv_cdm/dev/${file} `,
  moveIn: (file) => `^rename .*/staging/\\d+/csv_cdm/dev/${file} `,
  moveBack: "^rename .*/replaced/.* .*/data/csv_cdm/",
  land: "INSERT INTO publication",
};

const faultEnvironment = (faults) => ({
  NODE_OPTIONS: `--import ${pathToFileURL(join(repository, "test/support/fault-preload.js"))}`,
  FAULTS: JSON.stringify([faults].flat()),
});

export function startWithFaults(project, command, faults, env = {}) {
  const started = startWarren([...command, "--project", project, "--json"], {
    env: { ...faultEnvironment(faults), ...env },
  });
  onTestFinished(() => started.child.kill("SIGKILL"));
  return started;
}

/** Runs a command that is killed with SIGKILL at an event, perhaps after `earlier` faults. */
export async function killAt(project, command, at, nth = 1, earlier = []) {
  const { signal, stderr } = await startWithFaults(project, command, [
    ...earlier,
    { at, nth, action: "kill" },
  ]).done;
  expect(signal, stderr).toBe("SIGKILL");
}

/** Resolves when a "tell" or a "hold" has been reached. */
export const reached = (output) =>
  expect.poll(() => output.stderr, { timeout: 100_000, interval: 10 }).toContain("[fault]");

export const latestRun = (project) =>
  inSnapshot(project, ({ workspace }) => workspace.history.runs({ limit: 1 })[0]);

let fresh;

/** A published chain with a patient added since, and the files before and after the re-run that this calls for. */
export async function editedChain() {
  const project = await publishedChain();
  addPatientAtTop(project);
  fresh ??= freshlyPublished(project);
  return { project, older: published(project), newer: await fresh };
}
