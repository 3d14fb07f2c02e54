import { describe, expect, test } from "vitest";
import { eventsProject, observations, problemsIn, rejectsOf, runProject } from "../../../support/project.js";

const text = (expression, rest) => observations({ value_as_string: expression }, rest);
const written = (run) => run.rows("observation", "value_as_string");

describe("a join to another file", () => {
  const sites = {
    "source/sites.csv":
      "id,name,since\n1,old,2001-01-01\n2,only,2001-01-01\n1,new,2020-01-01\n1,mid,2010-01-01\n",
  };
  const joined = (join, rest) =>
    runProject(
      eventsProject(
        "site\n1\n2\n3\n",
        text("place.name", { with: { place: { from: "sites.csv", on: { id: "site" }, ...join } }, ...rest }),
        sites,
      ),
    );

  test.each([
    [{ keep: "first" }, ["old", "only", ""]],
    [{ keep: "last", missing: "skip" }, ["mid", "only"]],
    [{ keep: "last", order_by: "since::date" }, ["new", "only", ""]],
  ])("with %j takes the stated row", async (join, names) => {
    expect(written(await joined(join))).toEqual(names);
  });

  test("never multiplies a row: an unsettled match is a problem, as is a required one that is missing", async () => {
    const run = await joined({ missing: "reject" }, { tolerate: 2 });

    expect(written(run)).toEqual(["only"]);
    expect((await rejectsOf(run.folder, "events")).map(({ reason }) => reason)).toEqual([
      expect.stringContaining("matches several rows of sites.csv"),
      "matches no row of sites.csv",
    ]);
  });

  test("reports the other file's ragged lines and unreadable keys, which would silently match nothing", async () => {
    const map = text("rate.name", { with: { rate: { from: "rates.csv", on: { day: "day::date" } } } });
    const run = await runProject(
      eventsProject("day\n2020-01-31\n", map, {
        "source/rates.csv": "day,name\n31.01.2020,a\nsoon,b\n1,2,3\n",
      }),
    );

    expect(run.problem.causes.map(({ file, line }) => [file, line])).toEqual([
      ["rates.csv", 3],
      ["rates.csv", 4],
    ]);
  });
});

describe("unique", () => {
  const csv = "id,stay,at\ne1,s,3\ne2,s,1\ne3,,9\ne4,,9\ne5,s,1\n";

  test.each([
    [{}, ["e1", "e3", "e4"]],
    [{ keep: "last" }, ["e3", "e4", "e5"]],
    [{ order_by: "at" }, ["e2", "e3", "e4"]],
  ])("with %j keeps the stated winner, and every row with no key", async (rule, ids) => {
    const run = await runProject(
      eventsProject(csv.replace("at", '"at"'), text("id", { unique: { key: "stay", ...rule } })),
    );

    expect(written(run)).toEqual(ids);
    expect(run.step("events").rows).toMatchObject({ read: 5, written: 3, filtered: 2 });
  });

  test("leads the keys of the dropped rows to the survivor's id", async () => {
    const merged = text("id", { unique: { key: "stay", keep: "last" }, store_index_map: "id" });
    const reading = observations({ observation_event_id: { lookup: "observation", key: "id" } });
    const run = await runProject(eventsProject(csv, [merged, reading]));

    expect(run.rows("observation", "observation_event_id").slice(3)).toEqual(["3", "3", "1", "2", "3"]);
  });
});

test("unpivoting makes a row of each filled cell, counted apart from the source rows", async () => {
  const map = observations(
    { observation_source_value: "test", value_as_number: "result" },
    { unpivot: { columns: ["Na", "K"], name: "test", value: "result" } },
  );
  const run = await runProject(eventsProject("id;na;k\n1;139,5;4,1\n2;;\n3;;3,9\n", map));

  expect(run.rows("observation", "observation_source_value", "value_as_number").join(" ")).toBe(
    "Na,139.5 K,4.1 K,3.9",
  );
  expect(run.step("events").rows).toMatchObject({ read: 3, written: 2, filtered: 1, added: 1 });
});

test("several files and globs are one source, and absent optional files and columns are empty", async () => {
  const maps = [
    text("_key || coalesce(extra, '')", { from: ["events.csv", "more/*.csv"], optional_columns: ["extra"] }),
    text("anything", { from: "absent.csv", optional: true }),
  ];
  const run = await runProject(
    eventsProject("id\n1\n", maps, { "source/more/b.csv": "ID\n1\n2\n", "source/more/a.csv": "id\n1\n" }),
  );

  expect(written(run)).toEqual(["events.csv:1", "more/a.csv:1", "more/b.csv:1", "more/b.csv:2"]);
});

test("the files of a glob each have their own spelling, and only an optional column may be in some alone", async () => {
  const files = {
    "source/more/a.csv": "day;note\n13/4/2020;x\n1/2/2020;y\n",
    "source/more/b.csv": "day\n4/13/2020\n1/2/2020\n",
  };
  const map = (rest) => text("concat(day::date, note)", { from: "more/*.csv", ...rest });

  expect(written(await runProject(eventsProject("", map({ optional_columns: ["note"] }), files)))).toEqual([
    "2020-04-13x",
    "2020-02-01y",
    "2020-04-13",
    "2020-01-02",
  ]);
  expect(await problemsIn(eventsProject("", map(), files))).toMatchObject([
    { file: "more/b.csv", column: "note" },
  ]);
});

describe("a view", () => {
  const stem = {
    "source/other.csv": "who,when\nc,2/14/2020\n",
    "views/stem.yaml": {
      id: "stem",
      union: [
        { from: "events.csv", columns: { who: "patient", day: "day::date", dose: "dose::double" } },
        { from: "other.csv", columns: { who: "who", day: '"when"::date' } },
      ],
    },
  };

  test("unites files of different spellings, and a bad value counts only where its column is used", async () => {
    const maps = [
      text("_key || ' ' || day", { from: "stem" }),
      observations({ value_as_number: "dose" }, { from: "stem", where: "dose is not null", tolerate: 1 }),
    ];
    const run = await runProject(
      eventsProject("patient,day,dose\na,13.02.2020,1\nb,14.02.2020,lots\n", maps, stem),
    );

    expect(written(run).slice(0, 3)).toEqual([
      "events.csv:1 2020-02-13",
      "events.csv:2 2020-02-14",
      "other.csv:1 2020-02-14",
    ]);
    expect(run.step("events").maps[1]).toMatchObject({ read: 3, written: 1, filtered: 1, rejected: 1 });
    expect(await rejectsOf(run.folder, "events")).toMatchObject([
      { file: "events.csv", line: 3, column: "dose", value: "lots" },
    ]);
  });

  test("passes its files' ragged lines on to the maps that read it", async () => {
    const run = await runProject(
      eventsProject("patient,day,dose\na,2020-01-01,1\nb,2020-01-01\n", text("who", { from: "stem" }), stem),
    );

    expect(run.problem).toMatchObject({ file: "events.csv", line: 3 });
  });

  test("groups rows in source order, and a group with a bad value is a problem row", async () => {
    const columns = {
      who: "upper(who)",
      codes: "string_agg(code, '+')",
      total: "sum(n::int) * 2",
      place: "row_number() over ()",
    };
    const view = { "views/totals.yaml": { id: "totals", from: "events.csv", group_by: "who", columns } };
    const map = text("concat_ws(' ', _key, who, codes, total, place)", { from: "totals", tolerate: 1 });
    const run = await runProject(eventsProject("who,code,n\nz,b,1\na,x,5\nz,a,2\nq,x,1\nq,x,?\n", map, view));

    expect(written(run)).toEqual(["events.csv:1 Z b+a 6 1", "events.csv:2 A x 10 2"]);
    expect(await rejectsOf(run.folder, "events")).toMatchObject([{ column: "n", value: "?" }]);
  });

  test.each([
    [{ from: "v", columns: { a: "a" } }, /cycle: v → v/],
    [{ from: "events.csv", group_by: "a", columns: { a: "b" } }, /'b' must be in 'group_by'/],
    [{ from: "events.csv", columns: { a: { lookup: "person", key: "a" } } }, /A view cannot look up ids/],
    [
      {
        union: [
          { from: "events.csv", columns: { a: "a" } },
          { from: "events.csv", columns: { a: "a::date" } },
        ],
      },
      /text in one part/,
    ],
  ])("%j is refused", async (view, message) => {
    const problems = await problemsIn(
      eventsProject("a,b\n1,2\n", text("a", { from: "v" }), { "views/v.yaml": { id: "v", ...view } }),
    );

    expect(problems).toMatchObject([
      { file: "views/v.yaml", stepId: "events", message: expect.stringMatching(message) },
    ]);
  });
});

describe("an index map that carries fields", () => {
  const storing = observations(
    { person_id: "who", qualifier_concept_id: 7 },
    { where: "kind = 'visit'", store_index_map: "id", index_carries: ["person_id", "qualifier_concept_id"] },
  );
  const reading = (value) =>
    text(value, {
      where: "kind = 'event'",
      with: { visit: { lookup: "observation", key: "id", on: { person_id: "who" }, missing: "empty" } },
    });
  const csv = "kind,id,who\nvisit,v,2\nvisit,w,3\nevent,w,3\nevent,v,3\n";

  test("gives them with the id, for the keys whose row meets `on`", async () => {
    const run = await runProject(
      eventsProject(csv, [
        storing,
        reading("concat_ws(' ', visit.id, visit.person_id, visit.qualifier_concept_id)"),
      ]),
    );

    expect(written(run).slice(2)).toEqual(["2 3 7", ""]);
  });

  test("gives no others", async () => {
    expect(await problemsIn(eventsProject(csv, [storing, reading("visit.provider_id")]))).toMatchObject([
      { message: expect.stringContaining("but no 'provider_id'") },
    ]);
  });
});
