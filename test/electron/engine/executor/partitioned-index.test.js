import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { editFile, writeFiles } from "../../../support/folders.js";
import { outcomeOf } from "../../../support/partitions.js";
import { eventsProject, observations, runProject } from "../../../support/project.js";
import { rerun } from "../../../support/runs.js";

beforeEach(() => vi.stubEnv("WARREN_FILE_ROWS", "30"));
afterEach(() => vi.unstubAllEnvs());

const patientOf = (visit) => "abc"[visit % 3];
const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");

const visitsFrom = (from) => ({
  from,
  to: "visit_occurrence",
  store_index_map: "id",
  index_carries: ["person_id"],
  columns: {
    person_id: { lookup: "person", key: "patient" },
    visit_start_date: "2020-01-01",
    visit_end_date: "2020-01-01",
  },
});

/** The second file is too small for its index map to be shared out. */
const VISITS = {
  "source/visits.csv": `id,patient\n${lines(60, (n) => [`v${n}`, patientOf(n)])}`,
  "source/transfers.csv": "id,patient\nt1,a\n",
  "steps/admissions.yaml": { id: "admissions", maps: ["visits.csv", "transfers.csv"].map(visitsFrom) },
};

/** Most visits are the patient's own. The rest are another's, unknown, empty or in capitals. */
const EVENTS = `patient,visit,next,number\n${lines(12, (n) => [patientOf(n), `v${n}`, `v${n + 3}`, n])}${[
  "a,v1,v2,1",
  "b,v2,v0,2",
  "c,v0,v1,0",
  "d,v0,v58,3",
  "a,nowhere,v40,none",
  "b,,v41,4",
  "c,t1,,5",
  "c,V7,v3,6",
].join("\n")}\n`;

const sources = { "{events,visits,transfers}.csv": { patient: "patient" } };
const project = (maps, partitions, events = EVENTS) =>
  eventsProject(events, maps, VISITS, { environment: { partitions }, sources });

const visit = (key, missing = "empty", rest = {}) => ({ lookup: "visit_occurrence", key, missing, ...rest });
const lookingUp = (joins, columns) =>
  observations({ visit_occurrence_id: "found.id", ...columns }, { with: joins, tolerate: 99 });

const cached = (folder, name) =>
  readdirSync(join(folder, "data/cache"), { recursive: true }).filter((path) => path.endsWith(name));

test("a partition that reads only its share of an index map still finds other patients' keys", async () => {
  const person = { lookup: "person", key: "patient", missing: "empty" };
  const maps = [
    lookingUp({ found: visit("visit", "reject") }),
    lookingUp({ person, found: visit("visit", "empty", { on: { person_id: "person.id" } }) }),
    lookingUp({ first: visit("visit", "skip"), found: visit("next") }),
    lookingUp({ first: visit("visit"), found: visit("'v' || first.id") }),
    // The number is unreadable only in a row that the first lookup drops.
    lookingUp({ first: visit("visit", "skip"), found: visit("'v' || number::integer") }),
    lookingUp({ found: visit("visit COLLATE nocase") }),
  ];
  const whole = await outcomeOf(await runProject(project(maps)));
  expect(whole.problem).toBeNull();
  const run = await runProject(project(maps, 5));
  expect(await outcomeOf(run)).toEqual(whole);
  expect(cached(run.folder, "foreign-0.parquet")).not.toEqual([]);
});

test("a value that a lookup cannot compare is reported even where the partition's share is empty", async () => {
  const map = lookingUp({ found: visit("visit", "empty", { on: { person_id: "number" } }) });
  const events = "patient,visit,number\na,v0,1\nd,,none\n";
  const whole = await outcomeOf(await runProject(project(map, undefined, events)));
  expect(whole.rejects).toHaveLength(1);
  expect(await outcomeOf(await runProject(project(map, 8, events)))).toEqual(whole);
});

test("lookups are the same once the cached entries are gone, or are made again by another column", async () => {
  const folder = project(lookingUp({ found: visit("visit") }), 5);
  writeFiles(folder, { "source/transfers.csv": "id,patient\n" });
  const { rows } = await runProject(folder);
  const found = () => rows("observation", "visit_occurrence_id");
  const before = found();
  const shares = cached(folder, "by-partition.parquet");
  expect(shares).toHaveLength(2);
  for (const path of shares) rmSync(join(folder, "data/cache", path));
  await rerun(folder, "events");
  expect(found()).toEqual(before);

  editFile(
    folder,
    "warren.yaml",
    /"\{events,visits,transfers\}.csv":/,
    "visits.csv: { patient: id }\n  events.csv:",
  );
  expect((await rerun(folder, "admissions")).status).toBe("succeeded");
  expect((await rerun(folder, "events")).status).toBe("succeeded");
  expect(cached(folder, "by-partition.parquet")).toHaveLength(2);
  expect(found()).toEqual(before);
});
