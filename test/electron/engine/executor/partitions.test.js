import { afterEach, expect, test, vi } from "vitest";
import { sliceBounds } from "../../../../electron/engine/executor/partitioned/slices.ts";
import { explainStep } from "../../../../electron/services/use-cases/explain.ts";
import { readDiff, readFlow } from "../../../../electron/services/use-cases/published-cdm.ts";
import { planText } from "../../../../shared/model/plan.ts";
import { editFile, writeFiles } from "../../../support/folders.js";
import { awkwardProject, outcomeOf } from "../../../support/partitions.js";
import {
  eventsProject,
  inSnapshot,
  observations,
  problemsIn,
  rejectsOf,
  runProject,
} from "../../../support/project.js";
import { followUps, rerun, staleIn } from "../../../support/runs.js";
import { SMALL_VOCABULARY } from "../../../support/small-vocabulary.js";

afterEach(() => vi.unstubAllEnvs());

const outcome = async (environment, options) =>
  outcomeOf(await runProject(awkwardProject(environment, options)));

test("rows, ids, index maps, ledgers and rejects are the same for any number of partitions", async () => {
  const whole = await outcome({});
  expect(whole.problem).toBeNull();
  expect(new Set(whole.rejects.map(({ reason }) => reason.slice(0, 20))).size).toBeGreaterThan(5);
  expect(await outcome({ partitions: 3 })).toEqual(whole);
  // With small files, the rows are checked and numbered by tasks too.
  vi.stubEnv("WARREN_FILE_ROWS", "9");
  for (const partitions of [1, 4]) expect(await outcome({ partitions })).toEqual(whole);
});

test("a map by domain numbers each table's rows alike, though a code has several concepts", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "9");
  const codes = ["one", "two", "valued", "none", "two"];
  const rows = Array.from({ length: 50 }, (_, n) => `${"abc"[n % 3]},${codes[n % 5]},2020-01-01\n`);
  const columns = {
    person: { lookup: "person", key: "patient" },
    concept: { concept: "code", vocabulary: "S" },
    start: "day",
  };
  const map = {
    from: "events.csv",
    to: "by_domain",
    unmapped: "observation",
    store_index_map: "_key",
    columns,
  };
  const outcomeIn = async (partitions) => {
    const settings = {
      environment: { vocabulary: "vocabulary", partitions },
      sources: { "events.csv": { patient: "patient" } },
    };
    return outcomeOf(
      await runProject(eventsProject(`patient,code,day\n${rows.join("")}`, map, SMALL_VOCABULARY, settings)),
    );
  };
  const whole = await outcomeIn(undefined);
  expect([whole.origins.condition_occurrence.length, whole.origins.observation.length]).toEqual([30, 40]);
  expect(await outcomeIn(3)).toEqual(whole);
});

test("a quoted line break where a file is cut into pieces is still part of its value", async () => {
  // A piece ends at the first line feed after 128 bytes.
  vi.stubEnv("WARREN_FILE_ROWS", "1");
  const csv = `patient,note\na,"${"x".repeat(140)}\nb,looks like a row"\nc,plain\n`;
  const map = observations({ value_as_string: "right(note, 5)" });
  const run = await runProject(
    eventsProject(csv, map, {}, { environment: { partitions: 2, quotes: "trust" } }),
  );
  expect(run.rows("observation", "value_as_string")).toEqual(["a row", "plain"]);
});

test("stable ids and a privacy policy give the same rows in partitions", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "9");
  vi.stubEnv("WARREN_SECRET", "correct horse battery staple");
  const privacy = {
    secret_env: "WARREN_SECRET",
    shift_dates: 30,
    exclude: "optouts.csv",
  };
  const outcomeWith = async (environment) => {
    const project = awkwardProject(environment);
    writeFiles(project, { "optouts.csv": "id\np3\n", "source/optouts.csv": "id\np3\n" });
    editFile(project, "steps/visits.yaml", "store_index_map: id", "$&\n    stable_id: number");
    return outcomeOf(await runProject(project));
  };
  for (const environment of [{}, { privacy }]) {
    const whole = await outcomeWith(environment);
    expect(whole.problem).toBeNull();
    expect(await outcomeWith({ ...environment, partitions: 3 })).toEqual(whole);
  }
});

test("a diff and the row flow read tables of several slices as they read others", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "9");
  const [whole, sliced] = await Promise.all(
    [{}, { partitions: 2 }].map(async (environment) => {
      const { folder } = await runProject(awkwardProject(environment));
      editFile(folder, "source/patients.csv", "\n", "\nstranger,1990-01-01\n");
      await runProject(folder);
      return inSnapshot(folder, async (snapshot) => [
        (await readDiff(snapshot)).tables,
        await readFlow(snapshot),
      ]);
    }),
  );
  const withoutPlaces = (found) =>
    JSON.stringify(found, (key, value) => (/^(part|index)$/.test(key) ? undefined : value));
  expect(JSON.parse(withoutPlaces(sliced))).toEqual(JSON.parse(withoutPlaces(whole)));
});

test("a map fails on the same row, counted over all partitions", async () => {
  const { problem } = await outcome({}, { tolerate: 2 });
  expect(problem).toMatchObject({ code: "problem_rows", file: "visits.csv", line: expect.any(Number) });
  vi.stubEnv("WARREN_FILE_ROWS", "9");
  expect((await outcome({ partitions: 4 }, { tolerate: 2 })).problem).toEqual(problem);
});

test("a join's unreadable bound is reported even where its partition has nothing to join", async () => {
  const files = {
    "source/events.csv": "patient,day\na,2020-02-01\n",
    "source/weights.csv": "patient,taken\na,2020-01-01\nb,never\nc,never\nd,never\n",
  };
  const weight = {
    from: "weights.csv",
    on: { patient: "patient" },
    where: "weight.taken::date <= day::date",
    keep: "last",
  };
  const map = observations({ value_as_string: "weight.taken" }, { with: { weight }, tolerate: 9 });
  const sources = { "{events,weights}.csv": { patient: "patient" } };
  const { folder } = await runProject(
    eventsProject("", map, files, { environment: { partitions: 8 }, sources }),
  );
  expect((await rejectsOf(folder, "events")).map(({ line }) => line)).toEqual([3, 4, 5]);
});

test("neither patient nor partitions makes a step stale, and a cascade over files of slices stops early", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "9");
  const project = awkwardProject({ partitions: 2 });
  await runProject(project);
  editFile(project, "warren.yaml", "partitions: 2", "partitions: 3");
  editFile(project, "warren.yaml", /^ {2}weights.csv:\n.*\n/m, "");
  expect(await staleIn(project)).toEqual({});
  expect(followUps(await rerun(project, "visits"))).toEqual(["post-automation"]);
});

test("explain says what stays within a patient, and why the rest does not", async () => {
  const plans = await inSnapshot(awkwardProject({}), (snapshot) => explainStep(snapshot, "labs"));
  const said = Object.fromEntries(plans.map(({ title, partitioning }) => [title, partitioning]));
  expect(said).toEqual({
    "results → measurement": {
      withinPatient: true,
      reasons: [
        "units.csv, as reference data",
        "visits.csv, since its join does not include the patient",
        "the index of person",
        "the index of visit_occurrence",
      ],
    },
    "ranked → observation": { withinPatient: true, reasons: ["the index of person"] },
    "per_patient → observation": { withinPatient: true, reasons: ["the index of person"] },
    "view results, part 1": { withinPatient: true, reasons: [] },
    "view results, part 2": { withinPatient: true, reasons: [] },
    "view per_patient": { withinPatient: true, reasons: [] },
    "view ranked": {
      withinPatient: false,
      reasons: ["a window or 'unique' by visit does not include the patient"],
    },
  });
  expect(planText(plans.find(({ title }) => title === "view ranked"))).toContain(
    "Runs once, over all patients",
  );
});

test("a patient column or file that does not exist is refused", async () => {
  const project = awkwardProject({});
  editFile(project, "warren.yaml", "patient: id", "patient: idd");
  editFile(project, "warren.yaml", "weights.csv", "wieghts.csv");
  const messages = JSON.stringify(await problemsIn(project));
  expect(messages).toContain("patients.csv has no column 'idd' to name its patient");
  expect(messages).toContain("'wieghts.csv' under 'sources' matches no file");
});

test("partitions with no patient column are warned of", async () => {
  const project = eventsProject("id\n", observations({}), {}, { environment: { partitions: 2 } });
  expect(await problemsIn(project)).toMatchObject([{ code: "no_patient_column", warning: true }]);
});

test("a slice reads only the buckets that hold its rows", () => {
  const buckets = [3, 9, 1, 2].map((rows, position) => ({
    from: position * 10,
    to: position * 10 + 10,
    rows,
  }));
  expect(sliceBounds(buckets, 4).map(({ from, to, before }) => [from, to, before])).toEqual([
    [0, 20, 0],
    [10, 20, 3],
    [10, 20, 3],
    [20, 40, 12],
  ]);
});
