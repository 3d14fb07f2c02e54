import { expect, test } from "vitest";
import { withEngine } from "../../../../electron/orchestrator/with-engine.ts";
import { parquet } from "../../../../electron/platform/sql.ts";
import { editFile } from "../../../support/folders.js";
import { eventsProject, inSnapshot, runProject } from "../../../support/project.js";
import { rerun, staleIn } from "../../../support/runs.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const person_id = { lookup: "person", key: "who" };
const run = (csv, to, columns, more = []) =>
  runProject(
    eventsProject(
      csv,
      [{ from: "events.csv", to, columns: { person_id, ...columns } }, ...more],
      SMALL_VOCABULARY,
      WITH_VOCABULARY,
    ),
  );
const lines = (rows) => rows.map((row) => row.join(" "));

const conditions = {
  condition_concept_id: "concept",
  condition_start_date: "start",
  condition_end_date: "stop",
};
const visits = { visit_start_date: "start", visit_start_datetime: "start", visit_end_date: "start" };

test("conditions of one concept join an era across gaps of up to 30 days, and no further", async () => {
  const { rows } = await run(
    `who,concept,start,stop
a,10,2020-01-01,2020-06-30
a,10,2020-02-01,2020-02-02
a,10,2020-07-30,
a,10,2020-08-31,2020-09-01
a,11,2020-01-05,2020-01-06
a,11,2020-01-05,2020-01-09
a,0,2020-01-01,
b,10,2020-01-02,
`,
    "condition_occurrence",
    conditions,
  );

  // 30 June to 30 July is 30 days. That one ends a day later, and 31 July to 31 August is 31.
  expect(
    lines(
      rows(
        "condition_era",
        "condition_era_id",
        "person_id",
        "condition_concept_id",
        "condition_era_start_date",
        "condition_era_end_date",
        "condition_occurrence_count",
      ),
    ),
  ).toEqual([
    "1 1 10 2020-01-01 2020-07-31 3",
    "2 1 10 2020-08-31 2020-09-01 1",
    "3 1 11 2020-01-05 2020-01-09 2",
    "4 2 10 2020-01-02 2020-01-03 1",
  ]);
});

test("drug eras go by ingredient, count their gaps, and leave out concept 0 and negative supply", async () => {
  const { rows } = await run(
    `who,concept,start,stop,supply
a,22,2020-01-01,2020-01-10,
a,23,2020-01-05,2020-01-20,
a,20,2020-01-30,2020-02-01,
a,23,2020-03-03,2020-03-04,
a,22,2021-01-01,2021-01-02,-5
a,0,2020-01-01,2020-01-02,
`,
    "drug_exposure",
    {
      drug_concept_id: "concept",
      drug_exposure_start_date: "start",
      drug_exposure_end_date: "stop",
      days_supply: "supply",
    },
  );

  expect(
    lines(
      rows(
        "drug_era",
        "drug_concept_id",
        "drug_era_start_date",
        "drug_era_end_date",
        "drug_exposure_count",
        "gap_days",
      ),
    ),
  ).toEqual([
    "20 2020-01-01 2020-02-01 3 10",
    "20 2020-03-03 2020-03-04 1 0",
    "21 2020-01-01 2020-01-10 1 0",
  ]);
});

const periods = ({ rows }) =>
  lines(
    rows("observation_period", "person_id", "observation_period_start_date", "observation_period_end_date"),
  );
const deathOfB = (death_date) => ({
  from: "events.csv",
  to: "death",
  where: "who = 'b'",
  unique: { key: "who" },
  columns: { person_id, death_date },
});

test.each([
  [
    "runs from first to last event, death included, or is the birth date",
    ["a,2020-03-01,2021-01-01", "a,2019-01-01,", "b,2020-01-01,"],
    "2022-02-02",
    ["1 2019-01-01 2021-01-01", "2 2020-01-01 2022-02-02", "3 2001-07-04 2001-07-04"],
  ],
  [
    "ends by 60 days after death, and by the latest start of any event",
    ["a,2022-12-01,2023-06-01", "b,2019-01-05,", "b,2023-01-05,", "c,2020-01-01,2020-02-01"],
    "2020-01-01",
    ["1 2022-12-01 2023-01-05", "2 2019-01-05 2020-03-01", "3 2020-01-01 2020-02-01"],
  ],
  [
    "is not stretched by a placeholder date, or by an end before its start",
    [
      "a,2020-01-01,9999-12-31",
      "a,2020-02-01,2099-12-31",
      "a,2020-01-15,4712-12-31",
      "b,2021-01-01,1900-01-01",
      "c,2020-05-05,2022-01-01",
      "c,9999-12-31,",
    ],
    "9999-12-31",
    ["1 2020-01-01 2020-02-01", "2 2021-01-01 2021-01-01", "3 2020-05-05 2021-01-01"],
  ],
  [
    "follows dates that de-identification moved past 2099",
    ["a,2150-01-01,2150-02-01", "b,2180-01-01,2099-12-31"],
    "2180-03-01",
    ["1 2150-01-01 2150-02-01", "2 2180-01-01 2180-03-01", "3 2001-07-04 2001-07-04"],
  ],
])("a person's one period %s", async (_, events, died, expected) => {
  const columns = { ...conditions, condition_concept_id: 0 };
  const csv = `who,start,stop\n${events.join("\n")}\n`;
  expect(periods(await run(csv, "condition_occurrence", columns, [deathOfB(died)]))).toEqual(expected);
});

test("extract_date ends the periods, and a change to it makes only post-automation stale", async () => {
  const csv = "who,concept,start,stop\na,0,2020-01-01,2021-01-01\nb,0,2020-09-01,\n";
  const result = await run(csv, "condition_occurrence", conditions);
  const { folder } = result;
  editFile(folder, "warren.yaml", "source: source", "source: source\n    extract_date: 2020-12-01");
  expect(await staleIn(folder)).toEqual({ "post-automation": ["the extract date changed"] });
  await rerun(folder, null);
  expect(periods(result).slice(0, 2)).toEqual(["1 2020-01-01 2020-12-01", "2 2020-09-01 2020-09-01"]);

  editFile(folder, "warren.yaml", "2020-12-01", "2020-06-30");
  await rerun(folder, null);
  expect(periods(result).slice(0, 2)).toEqual(["1 2020-01-01 2020-06-30", "2 2020-06-30 2020-06-30"]);

  editFile(folder, "warren.yaml", "2020-06-30", "2020-02-30");
  await expect(staleIn(folder)).rejects.toThrow("'2020-02-30' is not a day of the calendar");
});

const details = {
  from: "events.csv",
  to: "visit_detail",
  columns: {
    person_id,
    visit_occurrence_id: "_row",
    visit_detail_start_date: "start",
    visit_detail_start_datetime: "start",
    visit_detail_end_date: "start",
  },
};

test("each visit and visit detail points at the person's one before it in time", async () => {
  const { rows } = await run(
    "who,start\na,2020-01-02 09:00:00\nb,2020-01-01\na,2020-01-02 08:00:00\na,2020-01-02 09:00:00\n",
    "visit_occurrence",
    visits,
    [details],
  );

  expect(rows("visit_occurrence", "preceding_visit_occurrence_id")).toEqual(["3", "", "", "1"]);
  expect(rows("visit_detail", "preceding_visit_detail_id")).toEqual(["3", "", "", "1"]);
});

test("preceding visits are stored in id order, so that an unchanged table is not published again", async () => {
  const csv = `who,start\n${"a,2020-01-02\nb,2020-01-01\nc,2020-01-01\n".repeat(2)}`;
  const { folder } = await run(csv, "visit_occurrence", visits);

  const stored = await inSnapshot(folder, (snapshot) =>
    withEngine(snapshot, ({ store, context }) => {
      const [fill] = snapshot.manifest.outputs.at(-1).fills;
      return context.db.all(`SELECT visit_occurrence_id AS id FROM ${parquet(store.path(fill.file))}`);
    }),
  );
  expect(stored.map(({ id }) => id)).toEqual([1, 2, 3, 4, 5, 6]);
});

test("what a step maps itself is left alone", async () => {
  const period = {
    from: "events.csv",
    to: "observation_period",
    where: "_row = 1",
    columns: { person_id, observation_period_start_date: "1999-01-01", observation_period_end_date: "start" },
  };
  const { rows } = await run(
    "who,start\na,2020-01-01\na,2020-01-02\n",
    "visit_occurrence",
    { ...visits, preceding_visit_occurrence_id: "null" },
    [period, details],
  );

  expect(rows("observation_period", "observation_period_start_date")).toEqual(["1999-01-01"]);
  expect(rows("visit_occurrence", "preceding_visit_occurrence_id")).toEqual(["", ""]);
  expect(rows("visit_detail", "preceding_visit_detail_id")).toEqual(["", "1"]);
});
