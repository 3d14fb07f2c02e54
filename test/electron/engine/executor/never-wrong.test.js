import { expect, test } from "vitest";
import { requireBalanced } from "../../../../electron/engine/executor/ledger.ts";
import { writeFiles } from "../../../support/folders.js";
import { eventsProject, observations, projectOf, rejectsOf, runProject } from "../../../support/project.js";

// DuckDB's hash() gives these two the same value.
const [ONE, OTHER] = ["SITE0002-0001000", "SITE0005-0001007"];
const problemOf = async (folder) => (await runProject(folder)).problem;
const view = (id, body) => ({ [`views/${id}.yaml`]: { id, ...body } });
const fromView = (columns, rest) => observations(columns, { from: "v", ...rest });

test("swapping two patients whose ids hash alike moves their events with them", async () => {
  const people = (ids) => ({
    "source/patients.csv": `id,born\n${ids.map((id) => `${id},1980-01-01\n`).join("")}`,
  });
  const folder = eventsProject(
    `id\n${ONE}\n`,
    observations({ person_id: { lookup: "person", key: "id" } }),
    people([ONE, OTHER]),
  );
  expect((await runProject(folder)).rows("observation", "person_id")).toEqual(["1"]);
  writeFiles(folder, people([OTHER, ONE]));
  const run = await runProject(folder);
  expect(run.rows("person", "person_source_value")).toEqual([OTHER, ONE]);
  expect(run.rows("observation", "person_id")).toEqual(["2"]);
});

test("hash() joins, groups, partitions and compares by what was hashed, and is itself as a value", async () => {
  const totals = view("totals", {
    from: "events.csv",
    group_by: "hash(id)",
    columns: { item: "hash(id)", n: "sum(n::integer)" },
  });
  const map = observations(
    {
      value_as_number: "t.n",
      qualifier_concept_id: "count(*) over (partition by hash(id))",
      unit_concept_id: `if(hash(id) = hash('${ONE}'), 1, 0)`,
      value_as_concept_id: "count(distinct hash(id)::varchar || 'x') over ()",
      value_as_string: "hash(id)",
      observation_source_value: "t.item % 1000",
    },
    {
      with: { t: { from: "totals", on: { item: "hash(id)" } } },
      unique: { key: "hash(id)" },
      store_index_map: "hash(id)",
    },
  );
  const run = await runProject(eventsProject(`id,n\n${ONE},1\n${OTHER},20\n`, map, totals));
  expect(
    run.rows(
      "observation",
      "value_as_number",
      "qualifier_concept_id",
      "unit_concept_id",
      "value_as_concept_id",
    ),
  ).toEqual([
    ["1.0", "1", "1", "2"],
    ["20.0", "1", "0", "2"],
  ]);
  const [[hash, rest], second] = run.rows("observation", "value_as_string", "observation_source_value");
  expect([second[0], rest]).toEqual([hash, String(BigInt(hash) % 1000n)]);
});

test("a value is read in its own file's format through unions, joins, groups, windows, choices and cuts", async () => {
  const part = (from) => ({ from, columns: { id: "id", day: "day", n: "n" } });
  const files = {
    "source/uk.csv": "id;day;n\na;03/04/2020;1.200\n",
    "source/us.csv": "id,day,n\nb,03/04/2020,1.200\n",
    ...view("both", {
      union: [
        part("uk.csv"),
        part("us.csv"),
        { from: "us.csv", columns: { id: "'c'", day: "'2020-01-02'", n: "'1.5'" } },
      ],
    }),
    ...view("grouped", {
      from: "both",
      group_by: "id",
      columns: { id: "id", day: "max(day)", n: "first(n)" },
    }),
    ...view("v", {
      from: "events.csv",
      with: { g: { from: "grouped", on: { id: "id" } } },
      columns: { day: "coalesce(late, g.day)", n: "'<' || g.n", before: "lag(g.n) over ()" },
    }),
  };
  const sources = { "uk.csv": { date_order: "dmy", decimal: "comma" }, "us.csv": { date_order: "mdy" } };
  const map = fromView({
    observation_date: "day",
    value_as_number: "try_cast(ltrim(n, '<>') as double)",
    value_as_string: "before::double",
  });
  const run = await runProject(eventsProject("id,late\na,\nb,\nc,\nb,25/12/2020\n", map, files, { sources }));
  expect(
    run.rows("observation", "observation_date", "value_as_number", "value_as_string").map(String),
  ).toEqual(["2020-04-03,1200.0,", "2020-03-04,1.2,1200.0", "2020-01-02,1.5,1.2", "2020-12-25,1.2,1.5"]);
});

test("text cut from a column keeps its decimal comma, and text that the mapping reformats does not", async () => {
  const map = observations({
    value_as_number: "try_cast(ltrim(n, '<>') as double)",
    value_as_string: "replace(replace(ltrim(n, '<>'), '.', ''), ',', '.')::double",
  });
  const run = await runProject(eventsProject("id;n\n1;<1.250\n2;>7,2\n", map));
  expect(run.rows("observation", "value_as_number", "value_as_string").map(String)).toEqual([
    "1250.0,1250.0",
    "7.2,7.2",
  ]);
});

test("columns of numbers are ordered as numbers and keep their spelling; = and ::varchar stay text", async () => {
  const map = observations({
    value_as_string:
      "concat_ws(' ', n > high, n > '20', n::varchar > high, n = '9', greatest(n, high), max(n) over (), rank() over (order by n))",
  });
  const run = await runProject(eventsProject("n,high\n09,100\n150.0,20\n", map));
  expect(run.rows("observation", "value_as_string")).toEqual([
    "false false false false 100 150.0 1",
    "true true false false 150.0 150.0 2",
  ]);
});

test("a column that is nine-tenths numbers is refused until it is cast", async () => {
  const csv = `id,n\n${[1, 2, 3, 4, 5, 6, 7, 8, 100, "<5"].map((n) => `a,${n}\n`).join("")}`;
  const latest = (order_by) =>
    eventsProject(
      csv,
      observations({ value_as_string: "n" }, { unique: { key: "id", keep: "last", order_by } }),
    );
  expect(await problemOf(latest("n"))).toMatchObject({
    code: "ambiguous_order",
    message: expect.stringContaining("'<5' is not"),
  });
  expect((await runProject(latest("try_cast(n as double)"))).rows("observation", "value_as_string")).toEqual([
    "100",
  ]);
});

test("columns that are partly numbers are not compared by an alphabet that misorders those", async () => {
  const above = (csv, value_as_string = "n > high") =>
    runProject(eventsProject(`n,high\npos,neg\n${csv}\n`, observations({ value_as_string })));
  expect((await above("9,100")).problem.message).toMatch(/the alphabet puts 9 after 100/);
  expect((await above("10,20")).rows("observation", "value_as_string")).toEqual(["true", "false"]);
  expect((await above("9,100", "n::varchar > high")).rows("observation", "value_as_string")).toEqual([
    "true",
    "true",
  ]);
});

test("a rounded id is a problem row as a key on either side and in an id field, but 3E04305 is a code", async () => {
  const maps = [
    observations({}, { store_index_map: "id", tolerate: 9 }),
    observations({ observation_event_id: "nullif(id, '3E04305')" }, { tolerate: 9 }),
    observations(
      { value_as_string: "o.id" },
      { with: { o: { from: "events.csv", on: { id: "'3E04305'" } } }, tolerate: 9 },
    ),
  ];
  const folder = eventsProject("id\n1.23457E+08\n3E04305\n", maps);
  expect((await runProject(folder)).step("events").maps.map(({ rejected }) => rejected)).toEqual([1, 1, 1]);
  for (const reject of await rejectsOf(folder, "events"))
    expect(reject).toMatchObject({
      line: 2,
      value: "1.23457E+08",
      reason: expect.stringContaining("spreadsheet"),
    });
});

test("missed keys are counted, and refused where they differ only by .0 or leading zeros", async () => {
  const people = { "source/patients.csv": "id,born\n007,1980-01-01\n8,1980-01-01\n" };
  const lookUp = (missing, more) =>
    observations({ observation_event_id: { lookup: "person", key: "id", missing, ...more } });
  const counted = await runProject(
    eventsProject("id\n8\n9\n10\n7\n", [lookUp("empty"), lookUp("skip")], people),
  );
  expect(counted.step("events").maps.map(({ missed, filtered }) => [missed, filtered])).toEqual([
    [3, 0],
    [3, 3],
  ]);
  const near = (map, files) => eventsProject("id\n7\n8.0\n9\n", map, { ...people, ...files });
  const inView = view("v", {
    from: "events.csv",
    with: { p: { from: "patients.csv", on: { id: "id" } } },
    columns: { born: "p.born" },
  });
  for (const folder of [
    near(lookUp("empty")),
    near(lookUp("skip")),
    near(fromView({ value_as_string: "born" }), inView),
  ])
    expect(await problemOf(folder)).toMatchObject({
      code: "key_form",
      remedy: expect.stringContaining("exact_keys"),
    });
  expect((await runProject(near(lookUp("empty", { exact_keys: true })))).step("events").rows.missed).toBe(3);
});

test("strptime takes a two-digit year's century from the setting, and keeps a time as written", async () => {
  const map = observations({
    observation_date: "strptime(day, '%d-%b-%y')",
    observation_datetime: "strptime(seen, '%d.%m.%Y %H:%M %z')",
  });
  const project = (settings) =>
    eventsProject("day,seen\n14-FEB-45,01.01.1980 00:30 +02:00\n01-DEC-29,\n", map, {}, settings);
  expect((await problemOf(project())).remedy).toContain("two_digit_years_from");
  const run = await runProject(project({ sources: { "events.csv": { two_digit_years_from: 1930 } } }));
  expect(run.rows("observation", "observation_date", "observation_datetime").map(String)).toEqual([
    "1945-02-14,1980-01-01 00:30:00",
    "2029-12-01,",
  ]);
});

test("a problem names its own file, line, column and cell through a group, a union and a join", async () => {
  const part = (from) => ({
    from,
    columns: { id: "id", first: "coalesce(early, seen)::date", text: "seen" },
  });
  const files = {
    "source/a.csv": "id,early,seen\nx,,2020-01-01\n",
    "source/b.csv": "id,early,seen\ny,,2020-01-01\nx,,soon\n",
    ...view("both", { union: [part("a.csv"), part("b.csv")] }),
    ...view("v", {
      from: "both",
      group_by: "id",
      columns: { id: "id", first: "min(first)", last: "last(text)" },
    }),
  };
  const joining = observations(
    { observation_date: "g.last" },
    { with: { g: { from: "v", on: { id: "id" } } }, tolerate: 1 },
  );
  const folder = eventsProject(
    "id\ny\nx\n",
    [fromView({ observation_date: "first" }, { tolerate: 1 }), joining],
    files,
  );
  await runProject(folder);
  const place = { file: "b.csv", line: 3, column: "seen", value: "soon" };
  expect(await rejectsOf(folder, "events")).toMatchObject([place, place]);
});

test("a second death for one person is a problem row, in the same map or a later one", async () => {
  const death = {
    from: "deaths.csv",
    to: "death",
    tolerate: 9,
    columns: { person_id: { lookup: "person", key: "id" }, death_date: "day" },
  };
  const folder = projectOf({
    "source/deaths.csv": "id,day\na,2020-01-01\nb,2020-01-01\na,2021-01-01\n",
    "steps/deaths.yaml": { id: "deaths", maps: [death, death] },
  });
  const run = await runProject(folder);
  expect(run.rows("death", "person_id", "death_date").map(String)).toEqual(["1,2020-01-01", "2,2020-01-01"]);
  expect(run.step("deaths").maps.map(({ rejected }) => rejected)).toEqual([1, 3]);
  expect((await rejectsOf(folder, "deaths"))[0]).toMatchObject({ column: "id", value: "a" });
});

test("a ledger that does not add up is an error", () => {
  const ledger = { read: 1, written: 1, filtered: 0, rejected: 0, added: 0 };
  expect(() => requireBalanced(ledger, false)).not.toThrow();
  expect(() => requireBalanced({ ...ledger, written: 2, filtered: -1 }, true)).toThrow(/does not add up/);
  expect(() => requireBalanced({ ...ledger, written: 0, filtered: 1 }, false)).toThrow(/does not add up/);
});
