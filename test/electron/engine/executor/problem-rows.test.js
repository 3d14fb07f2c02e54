import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventsProject, observations, projectOf, rejectsOf, runProject } from "../../../support/project.js";

const ofPerson = { person_id: { lookup: "person", key: "patient" }, observation_date: "day" };

const TROUBLED = `patient,day,n,note
a,2020-01-01,1,"two
lines"
a,2020-02-30,2,
nobody,2020-01-01,3,
b,,4,
b,2020-01-01,2.5,
b,2020-01-01,6,stray,separator
,2020-01-01,7,
c,2020-01-01,99999999999,
c,2020-01-01,9.0,
c,never,10,void
`;
const troubled = (tolerate) =>
  eventsProject(
    TROUBLED,
    observations(
      { ...ofPerson, qualifier_concept_id: "n" },
      { where: "note is distinct from 'void'", tolerate },
    ),
  );

test("within tolerate, each kind of problem row is kept with its line, column and value, and ids have no gaps", async () => {
  const run = await runProject(troubled("70%"));

  expect(run.step("events").rows).toMatchObject({ read: 10, written: 2, filtered: 1, rejected: 7 });
  expect(run.rows("observation", "observation_id", "qualifier_concept_id")).toEqual([
    ["1", "1"],
    ["2", "9"],
  ]);
  expect(
    (await rejectsOf(run.folder, "events")).map(({ line, column, value, reason }) => [
      line,
      column,
      value,
      reason,
    ]),
  ).toEqual([
    [4, "day", "2020-02-30", expect.stringContaining("is not a date")],
    [5, "patient", "nobody", "is not a known key of person"],
    [6, "day", null, "cannot fill the required field observation_date"],
    [7, "n", "2.5", expect.stringContaining("is not a whole number")],
    [8, null, "b,2020-01-01,6,stray,separator", "has 5 fields where 4 are expected"],
    [9, "patient", null, "cannot fill the required field person_id"],
    [10, "n", "99999999999", expect.stringContaining("is not a whole number that fits")],
  ]);
});

test("beyond tolerate the step fails, naming file, line, column and value, and nothing is published", async () => {
  const run = await runProject(troubled(6));

  expect(run.step("events")).toMatchObject({
    status: "failed",
    failureReason: expect.stringMatching(
      /^events.csv line 4, column day: '2020-02-30' is not a date.* 7 problem row\(s\) in 10, and tolerates 6/,
    ),
    problem: { file: "events.csv", line: 4, column: "day", value: "2020-02-30" },
  });
  expect(existsSync(join(run.folder, "data/csv_cdm"))).toBe(false);
});

test("an error in any function is a problem of its row alone", async () => {
  const columns = {
    observation_date: "strptime(day, '%d %m %Y')",
    value_as_number: "1 / n::double",
    qualifier_concept_id: "n::int / 2",
  };
  const run = await runProject(
    eventsProject(
      "day,n\n31 01 2020,2\nsoon,2\n31 01 2020,0\n31 01 2020,3\n",
      observations(columns, { tolerate: 3 }),
    ),
  );

  expect(run.rows("observation", "observation_date", "value_as_number")).toEqual([["2020-01-31", "0.5"]]);
  expect((await rejectsOf(run.folder, "events")).map(({ line, value }) => [line, value])).toEqual([
    [3, "soon"],
    [4, "0"],
    [5, "3"],
  ]);
});

test("beside rows that fail, a bad value that its row never reaches is no problem", async () => {
  const spared = [
    "coalesce(a, b)",
    "if(a = '1', a, b)",
    "coalesce(try(b::double), a::double)",
    "if(a = '1' or b::double > 0, 1, 0)",
    "coalesce(nullif(b, 'junk'), a)",
  ];
  const maps = spared.map((value) => observations({ value_as_number: value }, { tolerate: 1 }));
  const run = await runProject(eventsProject("a,b\n1,junk\nbad,bad\n", maps));

  expect(run.rows("observation", "value_as_number")).toEqual(spared.map(() => "1.0"));
  expect((await rejectsOf(run.folder, "events")).map(({ line }) => line)).toEqual(spared.map(() => 3));
});

test("long free text is cut by characters and counted, and a long code is rejected", async () => {
  const map = {
    from: "places.csv",
    to: "location",
    tolerate: 1,
    columns: { county: "county", state: "state" },
  };
  const run = await runProject(
    projectOf({
      "source/places.csv": `county,state\n${"é".repeat(25)},MA\n${"é".repeat(20)},\nx,Mass\n`,
      "steps/places.yaml": { id: "places", maps: [map] },
    }),
  );

  expect(run.rows("location", "county")).toEqual(["é".repeat(20), "é".repeat(20)]);
  expect(run.step("places").rows).toMatchObject({ written: 2, cut: 1, rejected: 1 });
});

test("a date before its not_before is raised and counted, and a missing one stays missing", async () => {
  const columns = { observation_datetime: { expr: "stop", not_before: "start" } };
  const run = await runProject(
    eventsProject(
      "start,stop\n2020-02-01,2020-01-01\n2020-02-01,\n2020-02-01,2020-03-01\n",
      observations(columns),
    ),
  );

  expect(run.rows("observation", "observation_datetime")).toEqual([
    "2020-02-01 00:00:00",
    "",
    "2020-03-01 00:00:00",
  ]);
  expect(run.step("events").rows.raised).toBe(1);
});

test("a lookup's missing key rejects, skips or empties the row as told, and a null key gives null", async () => {
  const maps = ["reject", "skip", "empty"].map((missing) =>
    observations(
      { provider_id: { lookup: "person", key: "who", missing }, value_as_string: { value: missing } },
      { tolerate: 1 },
    ),
  );
  const run = await runProject(eventsProject("who,x\nb,1\nnobody,1\n,1\n", maps));

  expect(run.rows("observation", "value_as_string", "provider_id").join(" ")).toBe(
    "reject,2 reject, skip,2 skip, empty,2 empty, empty,",
  );
  expect(run.step("events").maps.map(({ filtered, rejected }) => [filtered, rejected])).toEqual([
    [0, 1],
    [1, 0],
    [0, 0],
  ]);
});

test("a key stored twice is a problem of the later row, in one map, a later map or a later step", async () => {
  const storing = (where) =>
    observations({ value_as_string: "id" }, { store_index_map: "id", where, tolerate: 1 });
  const reading = observations(
    { observation_event_id: { lookup: "observation", key: "id" } },
    { to: "measurement", where: "part = '1'" },
  );
  reading.columns = {
    person_id: 1,
    measurement_date: "2020-01-01",
    measurement_event_id: reading.columns.observation_event_id,
  };
  const run = await runProject(
    eventsProject("id,part\nx,1\ny,1\nx,1\ny,2\nz,2\nz,3\n", [storing("part = '1'"), storing("part = '2'")], {
      "steps/more.yaml": { id: "more", maps: [storing("part = '3'"), reading] },
    }),
  );

  expect(run.rows("observation", "value_as_string")).toEqual(["x", "y", "z"]);
  expect(run.rows("measurement", "measurement_event_id")).toEqual(["1", "2", "1"]);
  expect((await rejectsOf(run.folder, "events")).map(({ line }) => line)).toEqual([4, 5]);
  expect(await rejectsOf(run.folder, "more")).toMatchObject([{ line: 7, value: "z" }]);
});

test("ids that a mapping gives come out in order, and a repeat is a problem row", async () => {
  const map = (where) =>
    observations({ observation_id: "id" }, { where, tolerate: 1, store_index_map: "_key" });
  const run = await runProject(
    eventsProject("id,part\n30,1\n10,1\n30,1\n20,2\n10,2\n", [map("part = '1'"), map("part = '2'")]),
  );

  expect(run.rows("observation", "observation_id")).toEqual(["10", "20", "30"]);
  expect((await rejectsOf(run.folder, "events")).map(({ line, value }) => [line, value])).toEqual([
    [4, "30"],
    [6, "10"],
  ]);
});

test("a value map gives its default, and without one an unlisted value is a problem row", async () => {
  const values = { "007": 8507, "it's": 8532, none: null };
  const maps = [
    observations({ value_as_concept_id: { map: "code", values, default: 0 } }),
    observations({ value_as_concept_id: { map: "code", values } }, { tolerate: 1 }),
  ];
  const run = await runProject(eventsProject("code,x\n007,1\n7,1\nit's,1\nnone,1\n,1\n", maps));

  expect(run.rows("observation", "value_as_concept_id").join()).toBe("8507,0,8532,,0,8507,8532,,");
  expect(await rejectsOf(run.folder, "events")).toMatchObject([{ line: 3, column: "code", value: "7" }]);
});

test("quotes, commas, line breaks and other scripts reach the CDM verbatim", async () => {
  const run = await runProject(
    eventsProject('note\n"a ""b"", c\nd"\n=1+1\n#患者\\.\n', observations({ value_as_string: "note" })),
  );

  expect(run.rows("observation", "value_as_string")).toEqual(['a "b", c\nd', "=1+1", "#患者\\."]);
});
