import { createWriteStream, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import yauzl from "yauzl";
import { cdmRows } from "../../support/cli.js";
import { startWithFaults } from "../../support/faults.js";
import { editFile, filesHolding, repository, tempFolder } from "../../support/folders.js";
import { runProject } from "../../support/project.js";
import { published } from "../../support/published.js";
import {
  freshlyPublished,
  planOf,
  rerun,
  restore,
  staleIn,
  statusOf,
  stepsThatRan,
} from "../../support/runs.js";

async function oldProject(name) {
  const folder = tempFolder();
  const zip = await yauzl.openPromise(join(repository, "test/fixtures/from-0.1.0", `${name}.zip`));
  for await (const entry of zip.eachEntry()) {
    const path = join(folder, entry.fileName);
    mkdirSync(dirname(path), { recursive: true });
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(path));
  }
  return folder;
}

const STEPS = ["person", "billing", "diagnoses", "labs", "prescriptions", "post-automation"];

test("after an upgrade from 0.1.0 every step is stale, and even a one-step cascade reuses nothing", async () => {
  const project = await oldProject("published");
  const [older, oldEntries] = [published(project), readdirSync(join(project, "data/cache/rows"))];
  const stale = await staleIn(project);
  for (const id of STEPS) expect(stale[id], id).toEqual(["this version of Warren maps rows differently"]);
  expect(await planOf(project, "prescriptions")).toMatchObject({ upgrade: true, steps: STEPS.slice(0, 5) });

  const log = join(tempFolder(), "events");
  const { json } = await startWithFaults(project, ["rerun", "prescriptions", "--yes"], [], { EVENT_LOG: log })
    .done;
  expect([json.status, stepsThatRan(json)]).toEqual(["succeeded", STEPS]);
  const events = readFileSync(log, "utf8");
  // The old rows are read only to count the people whose ids moved.
  const oldReads = events.match(/^(query|copyFile) .*\/store\/2\/.*/gm);
  expect(oldReads).toEqual([expect.stringContaining("AS moved")]);
  expect(events).not.toMatch(new RegExp(`^query .*(${oldEntries.join("|")})`, "m"));
  expect(events).toMatch(/^query COPY .*\/staging\/3\/csv_cdm\/dev\/person.csv/m);
  expect(await staleIn(project)).toEqual({});
  expect(published(project)).toEqual(await freshlyPublished(project));

  const history = new Sqlite(join(project, "data/history.sqlite"));
  expect(history.pragma("journal_mode", { simple: true })).not.toBe("wal");
  history.close();

  expect((await restore(project)).restoredRunId).toBe(2);
  expect(published(project)).toEqual(older);
  expect(Object.keys(await staleIn(project))).toEqual(STEPS);
  expect(filesHolding(join(project, "data"), "QXZ-positive")).toEqual([]);
});

test("a source that shrank since a publish by 0.1.0 stops the run", async () => {
  const project = await oldProject("published");
  editFile(project, "source/labs.csv", /\n.*/s, "\n");
  const { problem } = await runProject(project);
  expect(problem.causes[0].message).toBe("labs.csv has 0 rows, and had 40 at the last publish.");
});

test("a publish in which 0.1.0 was killed is finished on opening, and is then stale", async () => {
  const project = await oldProject("killed");
  expect(existsSync(join(project, "data/csv_cdm/dev/measurement.csv"))).toBe(false);
  expect(await statusOf(project)).toMatchObject({ activeRun: null, publishedRunId: 3 });
  expect(cdmRows(project, "person")).toHaveLength(4);
  expect(cdmRows(project, "measurement")[0].person_id).toBe("3");
  expect(Object.keys(await staleIn(project))).toEqual(STEPS);
  await rerun(project, null);
  expect(published(project)).toEqual(await freshlyPublished(project));
});
