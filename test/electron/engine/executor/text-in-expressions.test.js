import { expect, test } from "vitest";
import { eventsProject, observations, rejectsOf, runProject } from "../../../support/project.js";

const viewOf = (body) => ({ "views/v.yaml": { id: "v", from: "events.csv", ...body } });

/** Computes each expression as a column of a view, and expects its values in a field, joined by bars. */
async function expectFromView(csv, view, expected, { field = "value_as_string", files, ...settings } = {}) {
  const expressions = Object.keys(expected);
  const columns = Object.fromEntries(expressions.map((expression, index) => [`c${index}`, expression]));
  const maps = expressions.map((_, index) =>
    observations({ [field]: `c${index}`, person_id: index + 1 }, { from: "v" }),
  );
  const run = await runProject(
    eventsProject(csv, maps, { ...viewOf({ ...view, columns }), ...files }, settings),
  );
  expect(run.step("events").failureReason).toBeFalsy();
  const rows = run.rows("observation", "person_id", field);
  const valuesOf = (index) => rows.filter(([id]) => id === `${index + 1}`).map(([, value]) => value);
  expect(
    Object.fromEntries(expressions.map((expression, index) => [expression, valuesOf(index).join("|")])),
  ).toEqual(expected);
}

const AS_NUMBER = { field: "value_as_number", sources: { "events.csv": { decimal: "comma" } } };

test("a decimal comma holds through aggregates, lists, lambdas and a pattern's group", () =>
  expectFromView(
    "k;x\na;1.200\na;1.200\n",
    { group_by: ["k", "x"] },
    {
      "string_agg(distinct x)": "1200.0",
      "split_part(string_agg(x, '|'), '|', 2)": "1200.0",
      "list(x)[2]": "1200.0",
      "mode(x)": "1200.0",
      "list_sum(list_transform(string_split(x, '-'), lambda part: part::double))": "1200.0",
      "list_sum(list(x)::double[])": "2400.0",
      "regexp_replace(x, '^<?(.*)', '\\1')": "1200.0",
    },
    AS_NUMBER,
  ));

test("text gathered from files of different formats is read only where they agree", async () => {
  const files = {
    "source/other.csv": "k;x\nb;1.200\nc;7,5\n",
    ...viewOf({ from: ["events.csv", "other.csv"], group_by: "k", columns: { x: "mode(x)" } }),
  };
  const sources = { "events.csv": { decimal: "point" }, "other.csv": { decimal: "comma" } };
  const map = observations({ value_as_number: "x" }, { from: "v", tolerate: 1 });
  const run = await runProject(eventsProject("k;x\na;2.5\n", map, files, { sources }));
  expect(run.rows("observation", "value_as_number")).toEqual(["2.5", "7.5"]);
  expect(await rejectsOf(run.folder, "events")).toMatchObject([{ file: "other.csv", value: "1.200" }]);
});

test("numbers, times and dates with gaps are in order wherever they are sorted", () =>
  expectFromView(
    "id,k,n,clock,day,result\np,a,9,9:30,2020-02-01,9\nq,a,100,1:15 PM,NA,100\nr,a,20,10:15,2020-01-01,pos\ns,a,NA,8:00,.,neg\n",
    { group_by: "k" },
    {
      "quantile_disc(n, 1.0)": "100",
      "median(n) filter (where id <> 'q')": "14.5",
      "list_sort(list(n))[1]": "9",
      "list_sort(list(n), 'DESC')[2]": "20",
      "list_max(list(n))": "100",
      "max(n, 2)[2]": "20",
      "arg_max(id, (k, n)) filter (where id <> 's')": "q",
      "max(result) filter (where id in ('p', 'q'))": "100",
      "string_agg(distinct n, '+' order by n) filter (where id <> 's')": "9+20+100",
      "list(distinct n order by n desc)[1]": "100",
      "list(distinct n::varchar order by n::varchar)[1]": "100",
      "max(clock)": "1:15 PM",
      "max(day)": "2020-02-01",
      "count_if(day > '2020-01-15')": "1",
      "count_if(n > '50')": "1",
    },
  ));

test("a hash that was cast or reshaped still tells ids apart, unless it was cut down to buckets", async () => {
  const ids = "id,n\nSITE0002-0001000,1\nSITE0005-0001007,2\n";
  const alike = (key) => `count(*) over (partition by ${key})`;
  await expectFromView(
    ids,
    {},
    {
      [alike("hash(id)::hugeint")]: "1|1",
      [alike("(hash(id) >> 1)::bigint")]: "1|1",
      [alike("md5(hash(id)::varchar)")]: "1|1",
      [alike("[hash(id)]")]: "1|1",
      [alike("(hash(id), 'x')")]: "1|1",
      [alike("(hash(id) % (2 ** 31 - 1)::bigint)::integer")]: "1|1",
      [alike("left(format('{}', hash(id)), 12)")]: "1|1",
      [alike("left(hash(id)::varchar, 2)")]: "2|2",
      [alike("hash(id) % 10")]: "2|2",
      "dense_rank() over (order by hash(id))": "1|2",
      "hash(id)::hugeint + 1": "17796301964365198134|17796301964365198134",
    },
  );
  const map = observations(
    { value_as_string: "v.n" },
    { with: { v: { from: "v", on: { h: "hash(id)::varchar" } } } },
  );
  const run = await runProject(eventsProject(ids, map, viewOf({ columns: { h: "hash(id)", n: "n" } })));
  expect(run.rows("observation", "value_as_string")).toEqual(["1", "2"]);
});

test("without a time_zone an offset moves a time only where the mapping asks for that, and %Y takes no short year", () =>
  expectFromView(
    "iso,later,unix,short\n1980-01-01T00:00:00+02:00,1980-01-01T00:00:00Z,Jan 01 00:00:00 +0200 1980,14-FEB-45\n",
    {},
    {
      "iso::timestamptz::date": "1980-01-01",
      "year(iso::timestamptz) >= 1980": "true",
      "iso::timestamptz::date = later::timestamptz::date": "true",
      "iso::timestamptz at time zone 'UTC'": "1979-12-31 22:00:00",
      "(later::timestamptz - iso::timestamptz)::varchar": "02:00:00",
      "strptime(unix, '%b %d %H:%M:%S %z %Y')": "1980-01-01 00:00:00",
      "strptime(iso, ['%Y-%m-%d', '%Y-%m-%dT%H:%M:%S%z'])": "1980-01-01 00:00:00",
      "try_strptime(short, '%d-%b-%Y')": "",
      "strptime(short, ['%d-%b-%Y', '%d-%b-%y'])": "1945-02-14 00:00:00",
    },
    { environment: { two_digit_years_from: 1930 } },
  ));

test("times with different offsets are in the order of their instants", () =>
  expectFromView(
    "id,at\np,2020-10-25T03:30:00+03:00\nq,2020-10-25T03:10:00+02:00\n",
    { group_by: [] },
    { 'arg_max(id, "at")': "q" },
  ));

test.each([
  ["2020-06-03 10:50:00 +02:00", "2020-06-03 09:10:00 +00:00"],
  ["2020-06-03T10:50+02:00", "2020-06-03T09:10Z"],
  ["20200413", "2020-12-01"],
  ["2020-01-15", "2020-06"],
  ["20200413103000", "20200414"],
])("%s comes before %s", (earlier, later) =>
  expectFromView(
    `id,at\nq,${later}\np,${earlier}\n`,
    { group_by: [] },
    { 'arg_max(id, "at")': "q", 'arg_min(id, "at")': "p" },
  ),
);

test("the hour that a time zone repeats does not turn the order of instants", () =>
  expectFromView(
    "id,at\np,2024-11-03T05:40:00Z\nq,2024-11-03 01:10:00-05\nr,2024-11-03 00:50:00\n",
    { group_by: [] },
    { "string_agg(id, '' order by \"at\")": "rpq" },
    { environment: { time_zone: "America/New_York" } },
  ));

test("a time whose offset a view has dropped is not converted later", async () => {
  const map = observations({ value_as_string: "t at time zone 'UTC'" }, { from: "v" });
  const view = viewOf({ columns: { t: "t::timestamptz" } });
  const converted = (time) => runProject(eventsProject(`t\n${time}\n`, map, view));
  expect((await converted("1980-01-01T00:00:00+02:00")).problem.message).toMatch(/'t' has lost its offset/);
  expect((await converted("1980-01-01T00:00:00+00:00")).rows("observation", "value_as_string")).toEqual([
    "1980-01-01 00:00:00",
  ]);
});

test("a date keeps its format with a time put after it, and _key is in source order", () =>
  expectFromView(
    `day,clock\n${"13/01/2020,9:00\n".repeat(9)}02/03/2021,1:30 PM\n`,
    { group_by: [] },
    {
      "max(day || ' ' || clock)": "02/03/2021 1:30 PM",
      "max(try_cast(concat_ws(' ', day, clock) as timestamp))": "2021-03-02 13:30:00",
      "max((day || ' 10:00')::timestamp)": "2021-03-02 10:00:00",
      "max(_key)": "events.csv:10",
      "max(least(_key, 'events.csv:9'))": "events.csv:9",
      "count_if(day >= '2021/03/02')": "1",
      "count_if(day >= '2021-03')": "1",
    },
  ));

test.each(["01/03/2020", "20200301"])("dates are not compared with %s, which is not ISO", async (date) => {
  const run = await runProject(
    eventsProject("day\n13/01/2020\n", observations({}, { where: `day < '${date}'` })),
  );
  expect(run.problem.message).toContain(`'${date}' would be compared by the alphabet`);
});

test("a source's marks for an empty value are empty for strptime and as a time of day", async () => {
  const expected = { "strptime(day, '%d%b%Y')::date": "|2020-01-31", "clock::time": "|10:30:00" };
  await expectFromView("day,clock\n.,NA\n31JAN2020,10:30\n", {}, expected);
  await expectFromView('day,clock\n"n/a","n/a"\n31JAN2020,10:30\n', {}, expected, {
    environment: { nulls: ["n/a"] },
  });
});

test("a source's own marks for an empty value have no place in the order, even in quotes", () =>
  expectFromView(
    'n,m\n"9","9"\n"n/a","-999"\n"100","100"\n',
    { group_by: [] },
    { "max(n)": "100", "min(m)": "9", "count_if(n > '50')": "1" },
    { environment: { nulls: ["n/a", "-999"] } },
  ));

test("in a view, coalesce passes over NA among numbers and dates, but not among other text", () =>
  expectFromView(
    "a,b,day,later,test,other\nNA,5,.,2020-05-05,NA,K\n<3,4,2020-01-02,NA,CL,K\nNA,,NA,,,K\n",
    {},
    {
      "coalesce(a, b)": "5|<3|NA",
      "try_cast(ltrim(coalesce(a, b), '<') as double)": "5.0|3.0|",
      "coalesce(day, later)": "2020-05-05|2020-01-02|NA",
      "coalesce(a, 'none')": "NA|<3|NA",
      "coalesce(test, other)": "NA|CL|K",
    },
  ));

test.each([
  ["7.0", "7", "id || '-x'", true],
  ["7,0", "7", "id", true],
  ["00A7", "A7", "id", true],
  ["E11.0", "E11", "upper(id)", false],
])("that %s misses %s by the key %s is refused: %s", async (ours, theirs, key, refused) => {
  const map = observations({ value_as_string: "v.id" }, { with: { v: { from: "v", on: { id: key } } } });
  const files = {
    "source/other.csv": `id\n${theirs}\n`,
    ...viewOf({ from: "other.csv", columns: { id: key } }),
  };
  const run = await runProject(eventsProject(`id;n\n${ours};1\n`, map, files));
  expect(run.problem?.code).toBe(refused ? "key_form" : undefined);
});

test.each([{ where: "kind.icu = 'yes'" }, { unique: { key: "one", keep: "first", order_by: "kind.icu" } }])(
  "keys that miss by their zeros are refused though %o drops their rows through another join",
  async (dropping) => {
    const joins = {
      ward: { from: "wards.csv", on: { id: "ward" } },
      kind: { from: "kinds.csv", on: { name: "ward.name" } },
    };
    const files = {
      "source/wards.csv": "id,name\n007,A\n008,A\n009,A\n",
      "source/kinds.csv": "name,icu\nA,yes\n",
    };
    const map = observations({}, { with: joins, ...dropping });
    const run = await runProject(eventsProject("ward,one\n7,1\n8,1\n009,1\n", map, files));
    expect(run.problem?.code).toBe("key_form");
  },
);

test("keys that a view's join does not find are counted in the maps that read it, unless that is expected", async () => {
  const joining = (join, rest) => ({
    with: { other: { from: "other.csv", on: { id: "id" }, ...join } },
    columns: { id: "id" },
    ...rest,
  });
  const views = {
    empty: joining(),
    grouped: joining({}, { group_by: "id" }),
    skip: joining({ missing: "skip" }),
    above: { from: "skip", columns: { id: "id" } },
    expected: joining({ expect_misses: true }),
  };
  const files = Object.entries(views).flatMap(([id, view]) => [
    [`views/${id}.yaml`, { id, from: "events.csv", ...view }],
    [`steps/${id}.yaml`, { id: `from-${id}`, maps: [observations({}, { from: id })] }],
  ]);
  const run = await runProject(
    eventsProject("id\na\nb\nb\n", observations(), {
      ...Object.fromEntries(files),
      "source/other.csv": "id\na\n",
    }),
  );
  expect(Object.keys(views).map((id) => run.step(`from-${id}`).rows.missed)).toEqual([2, 1, 2, 2, 0]);
});

test("a rounded id is a problem row after a cast or an edit, as a partition, and in a concept field", async () => {
  const maps = [
    observations({}, { from: "v", with: { same: { from: "v", on: { id: "id" } } }, unique: { key: "id" } }),
    observations({}, { unique: { key: "replace(id, '.', '')" } }),
    observations({ value_as_number: "count(*) over (partition by id)" }),
    observations({ value_as_concept_id: "id" }),
    observations({}, { from: "v", unique: { key: "pieced" } }),
    observations({}, { from: "v", unique: { key: "digest" } }),
  ].map((map) => ({ ...map, tolerate: 2 }));
  const view = viewOf({
    columns: { id: "id::bigint", pieced: "site || id || site", digest: "md5(id || site)" },
  });
  const run = await runProject(eventsProject("id,site\n1.23457E+08,x\n123456789,x\n", maps, view));
  expect(run.rows("observation", "person_id")).toHaveLength(6);
  for (const { line, reason } of await rejectsOf(run.folder, "events"))
    expect([Number(line), reason]).toEqual([2, expect.stringContaining("rounded")]);
});

test("a quoted mark that looks like a number or date is empty", () =>
  expectFromView(
    'n,day\n"5","2020-01-02"\n"999","9999-12-31"\n"<999","9999-12-31"\n',
    {},
    {
      n: "5||<999",
      "last_value(n ignore nulls) over (order by _row)": "5|5|<999",
      "try_cast(n as int)": "5||",
      "ltrim(n, '<')::double": "5.0||999.0",
      "day::date": "2020-01-02||",
      "left(day, 4)::int": "2020||",
    },
    { environment: { nulls: ["999", "9999-12-31"] } },
  ));

test("numbers that one double would stand for are kept apart", () =>
  expectFromView(
    `a,b\n1700000000000000002,1700000000000000001\n1700000000000000001,1700000000000000002\n0.1,0.10000000000000000\n9.000000000000000001,9\n`,
    {},
    {
      "a > b": "true|false|false|true",
      "a >= b": "true|false|true|true",
      "greatest(a, b) = a": "true|false|true|true",
      "row_number() over (order by a)": "4|3|1|2",
      "a = b::decimal(20, 1)": "false|false|true|false",
    },
  ));

test("a join's bound keeps long numbers apart", async () => {
  const next = { from: "events.csv", on: {}, where: "next.n > n", keep: "first", order_by: "n" };
  const map = observations({ value_as_string: "right(next.n, 1)" }, { with: { next } });
  const run = await runProject(eventsProject("n\n1700000000000000003\n1700000000000000002\n5.0\n", map));
  expect(run.rows("observation", "value_as_string")).toEqual(["", "3", "2"]);
});

test("the median of long numbers is a number, and 21 digits are kept apart beside a fraction", () =>
  expectFromView(
    `v,id\n0.1,0.5\n0.30000000000000004,${"1".repeat(20)}1\n10.7,${"1".repeat(20)}3\n20,${"1".repeat(20)}2\n`,
    { group_by: [] },
    { "median(v)": "5.5", "quantile_disc(v, 0.5)": "0.30000000000000004", "right(max(id), 1)": "3" },
  ));

test.each([
  "list_filter([a], lambda x: x > b)[1]",
  "list_reduce([a, b], lambda x, y: greatest(x, y))",
  "list_median([a, b])",
  "list_aggregate([a, b], 'max')",
])("%s is refused among numbers, which it would order by the alphabet", async (value_as_string) => {
  const run = await runProject(eventsProject("a,b\n9,10\n", observations({ value_as_string })));
  expect(run.problem.message).toMatch(/would order the numbers of 'a(, b)?' by the alphabet/);
});

test("a lambda orders words, and numbers that are cast", () =>
  expectFromView(
    "a,b,c,d\n9,10,x,y\n",
    {},
    {
      "list_filter([a, b], lambda x: x::double > 9)[1]": "10",
      "list_aggregate([a, b]::int[], 'max')": "10",
      "list_reduce([c, d], lambda x, y: greatest(x, y))": "y",
      "list_aggregate([a, b], 'string_agg', '+')": "9+10",
    },
  ));
