import { describe, expect, test } from "vitest";
import { AGGREGATES, whyRefused } from "../../../../electron/engine/compiler/expression/functions.ts";
import { eventsProject, observations, problemsIn, rejectsOf, runProject } from "../../../support/project.js";
import { testQueryContext } from "../../../support/query-context.js";

/** What each expression gives for the rows of a CSV, as text. */
async function evaluate(csv, expressions, field = "value_as_string", settings = {}) {
  const maps = expressions.map((expression) => observations({ [field]: expression }));
  const run = await runProject(eventsProject(csv, maps, {}, settings));
  expect(run.problem).toBeNull();
  const values = run.rows("observation", field);
  const each = values.length / expressions.length;
  return Object.fromEntries(
    expressions.map((text, n) => [text, values.slice(n * each, (n + 1) * each).join("|")]),
  );
}

const expectValues = async (csv, expected, ...rest) =>
  expect(await evaluate(csv, Object.keys(expected), ...rest)).toEqual(expected);

describe("expressions", () => {
  test("mean what they mean in DuckDB", () =>
    expectValues(
      " Code ,N,End,two words\n 007 ,5,x,it's\n",
      {
        CODE: "007",
        end: "x",
        '"two words"': "it's",
        "007": "007",
        "'a''b' || code": "a'b007",
        "n::int * 2 - -1": "11",
        "-(n::int) // 2": "-2",
        "code like '0%' and not code ilike 'X%'": "true",
        "code not in ('1', '2')": "true",
        "n::int not between 1 and 4": "true",
        "code is distinct from null": "true",
        "case code when '007' then 'bond' else 'other' end": "bond",
        "code[2:]": "07",
        "code[-1]": "7",
        "string_split('a;b', ';')[2]": "b",
        "list_transform([1, 2], lambda x: x::double + n::int)[2]": "7.0",
        "({'a': code}).a": "007",
        "date '2020-01-31' + interval 1 day": "2020-02-01 00:00:00",
        "date '2020-01-31' + n::int": "2020-02-05",
        "extract(month from date '2020-03-01')": "3",
        "trim(leading '0' from code)": "7",
        "substring(code from 2 for 1)": "0",
        "'A' collate nocase = 'a'": "true",
        "nullif(code, '007')": "",
        "try(strptime(code, '%d.%m.%Y'))": "",
        "(7 / 2)::decimal(4, 1)": "3.5",
        "upper(code) -- a comment": "007",
        _key: "events.csv:1",
        "cdm_version() || param('site') || coalesce(param('constructor'), '!')": "5.4O'Hare!",
      },
      "value_as_string",
      { params: { site: "O'Hare" } },
    ));

  test("read a column in its own spelling wherever it becomes a date, and leave it as written as text", () =>
    expectValues("day,other\n15.03.1980,\n01.04.1981,NA\n", {
      day: "15.03.1980|01.04.1981",
      "month(day::date)": "3|4",
      "coalesce(nullif(other, 'NA'), day)::date": "1980-03-15|1981-04-01",
      "(case when other is null then day end)::date": "1980-03-15|",
      "day > date '1981-01-01'": "false|true",
      "try_cast(other as date)": "|",
    }));

  test("do the same for numbers, and never compare them rounded or as text", () =>
    expectValues("dose;code\n139,5;10939881000119104\n5,4;10939881000119105\n", {
      "dose::double * 2": "279.0|10.8",
      "dose > 20": "true|false",
      "dose = 5": "false|false",
      "code = 10939881000119104": "true|false",
    }));

  test("compare and sort dates by the calendar, however they are spelt, and other text by the alphabet", async () => {
    const csv = "start,stop,code\n15.03.1980,01.04.1980,E11\n02.04.1981,30.03.1981,20200101\n";
    await expectValues(csv, {
      "start > '1981-01-01'": "false|true",
      "start between '1980-01-01' and '1980-12-31'": "true|false",
      "max(start) over ()": "02.04.1981|02.04.1981",
      "nullif(start, '1980-03-15')": "|02.04.1981",
      "start in ('0000-00-00', '1981-04-02')": "false|true",
      "(lag(start) over (order by start))::date": "|1980-03-15",
      "stop >= start": "true|false",
      "row_number() over (order by start)": "1|2",
      "string_agg(distinct start, ' ' order by start) over () is null": "false|false",
      "code between '2' and '3'": "false|true",
      "trim(start)::date": "1980-03-15|1981-04-02",
    });
    const unique = { key: "1", keep: "last", order_by: "start" };
    const run = await runProject(eventsProject(csv, observations({ value_as_string: "start" }, { unique })));
    expect(run.rows("observation", "value_as_string")).toEqual(["02.04.1981"]);
  });

  test("lose no digit to numeric or float", () =>
    expectValues(
      "n\n0.1\n0.0004\n",
      { "n::numeric": "0.1|0.0004", "n::float": "0.1|0.0004" },
      "value_as_number",
    ));

  test("read times of day and instants as datetime fields do", () =>
    expectValues(
      "clock,instant\n10:30 PM,2020-10-25T00:30:00Z\n09:05,15.03.1980 08:00\n",
      {
        "clock::time": "22:30:00|09:05:00",
        "instant::time": "03:30:00|08:00:00",
        "instant::timestamptz at time zone 'UTC'": "2020-10-25 00:30:00|1980-03-15 06:00:00",
      },
      "value_as_string",
      { environment: { time_zone: "Europe/Helsinki" } },
    ));

  test("mean what was meant once YAML has had its way", async () => {
    const step = `id: events
maps:
  - from: events.csv
    to: observation
    columns:
      person_id: 1
      observation_date: "Date of visit"
      observation_source_value: 8480-6
      value_as_string: { map: 8480-6, values: { 8480-6: found } }
      qualifier_source_value: { map: 08, values: { 08: NULL } }
      unit_source_value: { value: null }
      value_source_value: ~
`;
    const run = await runProject(
      eventsProject("id,Date of visit\n1,2020-01-31\n", [], { "steps/events.yaml": step }),
    );
    const fields = ["qualifier", "unit", "value", "observation"].map((name) => `${name}_source_value`);

    expect(run.rows("observation", ...fields, "value_as_string", "observation_date")).toEqual([
      ["", "", "", "8480-6", "found", "2020-01-31"],
    ]);
  });

  test("keep instants as written, or turn them into the environment's time zone", async () => {
    const csv = "at\n2020-06-30T23:30:00-05:00\n2020-06-30 23:30:00.999\n";
    await expectValues(csv, { at: "2020-06-30 23:30:00|2020-06-30 23:30:00" }, "observation_datetime");
    await expectValues(csv, { at: "2020-06-30|2020-06-30" }, "observation_date");
    const helsinki = { environment: { time_zone: "Europe/Helsinki" } };
    await expectValues(
      csv,
      { at: "2020-07-01 07:30:00|2020-06-30 23:30:00" },
      "observation_datetime",
      helsinki,
    );
  });

  test("break the ties of windows by source order, and keep the meaning of ranks and ranges", () =>
    expectValues("g,n\nx,2\nx,1\nx,1\ny,9\n", {
      "row_number() over (partition by g)": "1|2|3|1",
      "row_number() over (order by n)": "3|1|2|4",
      "rank() over (order by n)": "3|1|1|4",
      "sum(n::int) over (order by n)": "4|2|2|13",
      "sum(n::int) over (order by n rows unbounded preceding)": "4|1|2|13",
      "lag(n, 1, 'none') over (partition by g)": "none|2|1|none",
      "string_agg(n, '') over (partition by g)": "211|211|211|9",
      "last_value(_row) over (partition by g)": "3|3|3|4",
      "count(*) filter (where n = '1') over ()": "2|2|2|2",
    }));

  test("try a branch or a later term only for the rows that reach it", async () => {
    const csv = "kind,value\nn,5\nt,high\nn,junk\nn,1\n";
    const columns = { value_as_number: "case when kind = 'n' then value end", value_as_string: "value" };
    const where = "kind = 't' or (kind = 'n' and value::double > 2)";
    const run = await runProject(eventsProject(csv, observations(columns, { where, tolerate: 1 })));

    expect(run.rows("observation", "value_as_number", "value_as_string")).toEqual([
      ["5.0", "5"],
      ["", "high"],
    ]);
    expect(run.step("events").rows).toMatchObject({ read: 4, written: 2, filtered: 1, rejected: 1 });
    expect(await rejectsOf(run.folder, "events")).toMatchObject([
      { line: 4, column: "value", value: "junk" },
    ]);
  });
});

describe("a step from a colleague", () => {
  const refusals = {
    "now()": /not repeatable/,
    current_date: /not repeatable/,
    "year(current_timestamp)": /not repeatable/,
    "random() < 0.5": /not repeatable/,
    "main.uuid()": /not repeatable/,
    "age(code::date)": /not repeatable/,
    "list_transform([1], lambda x: random())": /not repeatable/,
    "current_setting('threads')": /not repeatable/,
    "(select content from read_text('../warren.yaml'))": /subquery/,
    "code in (from 'other.csv')": /subquery/,
    "code from read_csv('other.csv')": /not one SQL expression/,
    "1; copy (select 1) to 'data/x.csv'": /not one SQL expression/,
    "1; load httpfs": /not one SQL expression/,
    "1 union select 2": /not one SQL expression/,
    "code, code": /not one SQL expression/,
    "code) or (1": /not one SQL expression/,
    "unnest([1, 2])": /not allowed/,
    "getenv('HOME')": /not allowed/,
    "columns(*)": /not allowed/,
    $1: /not allowed/,
    "max(code)": /aggregate/,
    "read_text('x')": /read_text/,
    "uper(code)": /Did you mean "upper"/,
    "code * 2": /cast them/,
    [`${"(1 + ".repeat(150)}1${")".repeat(150)}`]: /nested over 100/,
    [`${"nullif(".repeat(40)}code${", 'x')".repeat(40)}`]: /too intricate/,
  };

  test("is refused, at its line, for anything unrepeatable or unconfined", async () => {
    const maps = Object.keys(refusals).map((expression) => observations({ value_as_string: expression }));
    const problems = await problemsIn(eventsProject("code\n1\n", maps));

    expect(problems.map(({ message }) => message)).toEqual(
      Object.values(refusals).map((pattern) => expect.stringMatching(pattern)),
    );
    expect(problems.map(({ line }) => line)).toEqual(maps.map((_, position) => 8 + position * 6));
  });

  test.each([
    "../warren.yaml",
    "/etc/hosts",
    "C:\\other\\x.csv",
    "https://example.invalid/x.csv",
    "a/../../x.csv",
  ])("cannot name %s as a source", async (from) => {
    expect(await problemsIn(eventsProject("code\n1\n", observations({}, { from })))).toMatchObject([
      { code: "path_outside" },
    ]);
  });

  test("meets a list of functions that is as long as DuckDB's catalog makes necessary", async () => {
    const { db } = await testQueryContext();
    const catalog = await db.all(`
      SELECT DISTINCT function_name AS name, function_type AS type, stability, macro_definition AS body
      FROM duckdb_functions() WHERE function_type IN ('scalar', 'macro', 'aggregate')`);
    const refused = (name) => whyRefused(name, 0) !== null;
    const callsRefused = (body) =>
      [...(body ?? "").matchAll(/(\w+)"?\(|\b(current_\w+)/g)].some(
        (call) => refused(call[1] ?? call[2]) && call[1] !== "error",
      );
    const unsafe = catalog.filter(
      ({ stability, body }) =>
        (stability ?? "CONSISTENT") !== "CONSISTENT" || callsRefused(body) || /\bFROM duckdb_/.test(body),
    );

    expect(unsafe.length).toBeGreaterThan(20);
    expect(unsafe.map(({ name }) => name).filter((name) => !refused(name))).toEqual([]);
    expect(
      catalog.filter(({ type, name }) => type === "aggregate" && !AGGREGATES.has(name) && !refused(name)),
    ).toEqual([]);
  });
});
