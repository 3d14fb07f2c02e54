// node test/bench/kills.js COUNT [SEED]
// Kills real `warren` processes at random moments, and checks that the CDM is always the old one or the new one.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { takeSnapshot } from "../../electron/orchestrator/cascade/snapshot.ts";
import { abortRun } from "../../electron/orchestrator/run/abort.ts";
import { resumeRun } from "../../electron/orchestrator/run/resume.ts";
import { buildCli, root } from "../../electron/scripts/bundles.js";
import { readStatus } from "../../electron/services/use-cases/status.ts";
import { Workspace } from "../../electron/state/workspace.ts";
import { differing, published } from "../support/published.js";
import { seeded } from "../support/seeded.js";

const [count = 500, seed = 1] = process.argv.slice(2).map(Number);
const random = seeded(seed);
mkdirSync(join(root, ".build"), { recursive: true });
const build = mkdtempSync(join(root, ".build", "kills-"));
const scratch = mkdtempSync(join(tmpdir(), "warren-kills-"));
const project = join(scratch, "chain");
const eventLog = join(scratch, "events.log");

const COMMANDS = [["run"], ["rerun", "person", "--yes"], ["rerun", "--stale", "--yes"], ["restore", "--yes"]];
const KINDS = [
  "^history",
  "^history",
  "^rename .*/(staging|replaced)/",
  "^query COPY",
  "^(rm|mkdir|writeFile|copyFile)",
];
const HELD = { at: "^rename \\S+/csv_cdm/dev/person.csv", action: "EBUSY" };

/** Resolves to whether the process was killed. */
function warren(command, faults, env = {}) {
  const preload = pathToFileURL(join(root, "test/support/fault-preload.js")).href;
  const child = spawn(
    process.execPath,
    ["--import", preload, join(build, "cli/main.js"), ...command, "--project", project],
    {
      env: {
        ...process.env,
        ...env,
        FAULTS: JSON.stringify(faults),
        NODE_COMPILE_CACHE: join(scratch, "compiled"),
      },
      stdio: ["ignore", "ignore", "pipe"],
    },
  );
  const delay = random.below(8);
  child.stderr.on(
    "data",
    (text) => text.includes("[fault]") && setTimeout(() => child.kill("SIGKILL"), delay),
  );
  return new Promise((resolve) => child.on("close", (_code, signal) => resolve(signal === "SIGKILL")));
}

const patients = (version) =>
  `id,born,sex\n${version ? "new,1990-01-01,M\n" : ""}007,1980-03-15,F\n7,1975-11-30,M\np3,2001-07-04,F\n`;
const supply = (version) => writeFileSync(join(project, "source/patients.csv"), patients(version));

async function opened(work) {
  const workspace = await Workspace.open(project);
  return Promise.resolve(work(workspace)).finally(() => workspace.close());
}

function phaseAfterKill({ history }, lastId) {
  const [run] = history.runs({ limit: 1 });
  if (run.id === lastId) return "before the run was recorded";
  if (run.status !== "running") return "after the run ended";
  const journal = history.sql("SELECT undo_problem_json AS undoing FROM publish_journal").get();
  if (journal)
    return journal.undoing
      ? "undoing a publish"
      : run.trigger === "restore"
        ? "publishing a restore"
        : "publishing";
  if (run.trigger === "restore") return "staging a restore";
  if (run.steps.some(({ status }) => status === "running")) return "in a step";
  if (run.steps.at(-1).status === "succeeded") return "staging the files";
  return run.steps.some(({ status }) => status === "succeeded") ? "between steps" : "cleanup";
}

async function soak() {
  const expected = [];
  for (const version of [0, 1]) {
    rmSync(project, { recursive: true, force: true });
    cpSync(join(root, "test/fixtures/chain"), project, { recursive: true });
    supply(version);
    await warren(["run"], []);
    expected.push(published(project));
  }
  // Each command once, unharmed, to learn how many events of each kind it has. This leaves version 1, over 0.
  const events = new Map();
  for (const [turn, command] of COMMANDS.entries()) {
    supply(turn % 2);
    writeFileSync(eventLog, "");
    await warren(command, [], { EVENT_LOG: eventLog });
    events.set(command, readFileSync(eventLog, "utf8").split("\n"));
  }
  // Half die exactly at an event, and half a moment after it, at the hand of this process.
  const randomKill = (command, at = random.pick(KINDS)) => {
    const total = events.get(command).filter((line) => new RegExp(at).test(line)).length;
    return { at, nth: 1 + random.below(total), action: random.pick(["kill", "tell"]) };
  };

  const tally = {};
  let held = 1;
  for (let kills = 0; kills < count; ) {
    const command = random.pick(COMMANDS);
    const lastId = await opened(({ history }) => history.runs({ limit: 1 })[0].id);
    supply(1 - held);
    const faults = random.chance(0.1)
      ? [HELD, randomKill(command, "^rename \\S+/replaced/")]
      : [randomKill(command)];
    if (faults.length > 1) faults[1].nth = 1 + random.below(5);
    const phases = [];
    let killed = await warren(command, faults);
    while (killed) {
      const [phase, orphaned] = await opened((workspace) => [
        phaseAfterKill(workspace, lastId),
        workspace.history.activeRun(),
      ]);
      phases.push(phase);
      const again = orphaned && kills + phases.length < count && random.chance(0.5);
      killed = again && (await warren(["resume"], [randomKill(command)]));
    }

    const outcome = await opened(async (workspace) => {
      await takeSnapshot(workspace);
      const found = published(project);
      assert.ok(
        expected.some((whole) => differing(whole, found).length === 0),
        `A mix after ${JSON.stringify([command, faults])}`,
      );
      if (random.chance(0.2)) await abortRun(workspace);
      else await (await resumeRun(workspace))?.done;
      const { latestRun, activeRun, steps } = await readStatus(await takeSnapshot(workspace));
      const status = latestRun.id === lastId ? "not started" : latestRun.status;
      if (status === "succeeded") held = 1 - held;
      if (status === "failed")
        assert.match(latestRun.problem.code, /^(file_in_use|died_too_often)$/, latestRun.problem.message);
      assert.equal(activeRun, null);
      assert.deepEqual(differing(expected[held], published(project)), []);
      const stale = steps.flatMap((step) => step.stale);
      assert.deepEqual(stale, status === "succeeded" ? [] : ["patients.csv changed"]);
      return status === "succeeded"
        ? "new CDM"
        : `old CDM (${latestRun.problem?.code && status === "failed" ? latestRun.problem.code : status})`;
    });
    for (const phase of phases) {
      tally[phase] ??= {};
      tally[phase][outcome] = (tally[phase][outcome] ?? 0) + 1;
      if (++kills % 25 === 0) console.error(`${kills} kills: ${JSON.stringify(tally)}`);
    }
  }
  console.table(tally);
  console.log(`${count} kills, seed ${seed}: never a mix.`);
}

try {
  await buildCli(build);
  await soak();
  rmSync(scratch, { recursive: true });
} catch (error) {
  console.error(`The project is kept in ${project}`);
  throw error;
} finally {
  rmSync(build, { recursive: true, force: true });
}
