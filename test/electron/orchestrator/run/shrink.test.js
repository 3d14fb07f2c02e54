import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { warren } from "../../../support/cli.js";
import { AT, killAt } from "../../../support/faults.js";
import { writeFiles } from "../../../support/folders.js";
import { observations, projectOf, runProject } from "../../../support/project.js";
import { published } from "../../../support/published.js";
import { rerun, restore } from "../../../support/runs.js";

const rows = (count) => `code\n${"x\n".repeat(count)}`;
const counts = (run) => run.problem?.causes.map(({ message }) => message);

/** One step reads a glob, through a view. */
const eventsIn = (files) =>
  projectOf({
    ...files,
    "views/all.yaml": { id: "all", from: "events/*.csv", columns: { code: "code" } },
    "steps/events.yaml": { id: "events", maps: [observations({ value_as_string: "code" }, { from: "all" })] },
  });

test.each([
  [200, 160, "succeeded"],
  [200, 159, "failed"],
  [30, 10, "succeeded"],
  [30, 9, "failed"],
])("a run whose source went from %i rows to %i has %s", async (before, after, status) => {
  const project = eventsIn({ "source/events/a.csv": rows(before) });
  await runProject(project);
  writeFiles(project, { "source/events/a.csv": rows(after) });
  expect((await runProject(project)).status).toBe(status);
});

test("a glob's files count together, against the last publish that read them", async () => {
  const project = eventsIn({ "source/events/a.csv": rows(100), "source/events/b.csv": rows(100) });
  await runProject(project);
  writeFiles(project, { "source/events/a.csv": rows(10), "source/events/b.csv": rows(190) });
  expect((await runProject(project)).status).toBe("succeeded");

  rmSync(join(project, "source/events/b.csv"));
  const [older, shrank] = [
    published(project),
    ["events/*.csv has 10 rows, and had 200 at the last publish."],
  ];
  expect((await rerun(project, "person")).status).toBe("succeeded");
  expect(counts(await rerun(project, "events"))).toEqual(shrank);
  expect(counts(await rerun(project, "events", { acceptShrink: { "events/*.csv": 11 } }))).toEqual(shrank);

  await killAt(project, ["run"], AT.stepStart("post-automation"));
  const resumed = await warren(project, "resume");
  expect([resumed.code, counts(resumed.json)]).toEqual([1, shrank]);
  expect(resumed.stderr).toContain("--accept-shrink");
  expect(published(project)).toEqual(older);

  await killAt(project, ["run", "--accept-shrink"], AT.stepStart("post-automation"));
  expect((await warren(project, "resume")).code).toBe(0);
  await restore(project);
  expect(counts(await runProject(project))).toEqual(shrank);
});

test("a lookup that fails on a short extract says so", async () => {
  const people = (count) =>
    `id,born\n${Array.from({ length: count }, (_, n) => `p${n},1980-01-01\n`).join("")}`;
  const project = projectOf({
    "source/patients.csv": people(50),
    "source/events.csv": "patient\np49\n",
    "steps/events.yaml": {
      id: "events",
      maps: [observations({ person_id: { lookup: "person", key: "patient" } })],
    },
  });
  await runProject(project);
  writeFiles(project, { "source/patients.csv": people(5) });
  expect((await runProject(project)).problem.message).toMatch(/'p49'.*patients.csv has 5 rows, and had 50/);
});
