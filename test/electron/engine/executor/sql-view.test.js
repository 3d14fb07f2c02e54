import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { inputRows } from "../../../../electron/engine/executor/views.ts";
import { renameViewIn } from "../../../../electron/features/design/view-references.ts";
import { withEngine } from "../../../../electron/orchestrator/with-engine.ts";
import { testMappings } from "../../../../electron/services/use-cases/mapping-tests.ts";
import { warren } from "../../../support/cli.js";
import { inSnapshot, observations, projectOf, rejectsOf, runProject } from "../../../support/project.js";

const LABS = "patient;day;dose;unit\na;03/04/2020;1.250;mg\nb;05/04/2020;2,5;g\na;01/04/2020;4;mg\n";
const SETTINGS = {
  params: { site: "north" },
  sources: { "labs.csv": { decimal: "comma", date_order: "dmy" } },
};
const typed = { from: "labs.csv", columns: { day: "day::date", dose: "dose::double" } };

/** Each view's rows as lists of text, or the message that refuses it. */
function results(queries, inputs, files = { "source/labs.csv": LABS }) {
  const views = queries.map((sql, index) => [`views/v${index}.yaml`, { id: `v${index}`, inputs, sql }]);
  const folder = projectOf({ ...files, ...Object.fromEntries(views) }, SETTINGS);
  const read = async (engine, id) => {
    const { relation, sql } = await inputRows(engine, { kind: "view", id }, new Set(), false);
    const names = [...relation.columns.keys()].map((name) => `"${name}"`);
    const rows = await engine.context.db.all(
      `SELECT concat_ws(' ', ${names.map((name) => `${name}::VARCHAR`)}) AS cells FROM ${sql(new Set(names))} ORDER BY _k`,
    );
    return rows.map(({ cells }) => cells).join("|");
  };
  return inSnapshot(folder, (snapshot) =>
    withEngine(snapshot, (engine) =>
      Promise.all(
        views.map(([, { id }]) => read(engine, id).catch((error) => error.problem?.message ?? error)),
      ),
    ),
  );
}

async function expectResults(cases, inputs, files) {
  const found = await results(
    cases.map(([sql]) => sql),
    inputs,
    files,
  );
  expect(cases.map(([sql], index) => [sql, found[index]])).toEqual(
    cases.map(([sql, result]) => [sql, typeof result === "string" ? result : expect.stringMatching(result)]),
  );
}

test("SQL may not join or group by keys that a spreadsheet has changed", () =>
  expectResults(
    [
      [
        "select count(*) as n from k a join k b using (rounded)",
        /by k\.rounded, and '1\.23457E\+11' there is an id/,
      ],
      ["select count(*) as n from k group by rounded", /rounded to scientific notation/],
      ["select b.plain from k a left join k b on a.padded = b.plain", /such as '007' and '7'/],
      ["select plain from k where plain in (select padded from k)", /such as '7' and '007'/],
      ["select count(*) as n from k a join k b on a.padded::varchar = b.plain", "0"],
      ["select count(*) as n from k a join k b on a.mixed = b.plain", "1"],
      ["select count(*) as n from k a join k b on ltrim(a.padded, '0') = b.plain", "2"],
      [
        "select count(*) as n from k a join k b on a.rounded::bigint = b.plain::bigint",
        /rounded to scientific/,
      ],
      ["select distinct rounded from k", "1.23457E+11"],
    ],
    { k: "k.csv" },
    {
      "source/labs.csv": LABS,
      "source/k.csv": "rounded,padded,plain,mixed\n1.23457E+11,007,7,7\n1.23457E+11,008,8,007\n",
    },
  ));

test("formats that only some of a column's values show are not misread", () =>
  expectResults(
    [
      ["select v::double as v from t where v = '1.250'", /would not read '1\.250'/],
      ["select max(clock) as latest from t", /holds '2020-01-01 9:00'/],
      ["select max(mixed) as latest from t", /holds '31\/01\/2019'/],
      ["select max(sas) as latest from t", /holds '01APR2020:10:00:00'/],
      ["select max(iso) as latest from t", "2020-01-01 10:00"],
    ],
    { t: "t.csv" },
    {
      "source/labs.csv": LABS,
      "source/t.csv": `v|clock|mixed|sas|iso
2,5|2020-01-01 10:00|2020-01-01|01APR2020:10:00:00|2020-01-01 10:00
1.250|2020-01-01 9:00|31/01/2019|02JAN2020|2020-01-01T09:00
`,
    },
  ));

test("dates are compared as dates, and numbers stay numbers through if, ltrim, REPLACE and several keys", () =>
  expectResults(
    [
      ["select n from t where stamp <= day", "100"],
      ["select n from t where day >= '2020-6-1'", "100"],
      ["select n from t where day >= '2020-06'", "100"],
      ["select n from t where day >= '20200601'", /dates that are written differently/],
      ["select n from t where compact >= '2020-06-01'", /dates that are written differently/],
      ["select n from t where compact <= day", /dates that are written differently/],
      ["select n from t where day >= left(stamp, 7) order by n", "9|100"],
      ["select max(greatest(day, stamp)) as latest from t", "2020-07-05 00:00:00"],
      ["select n from t where day <= '2020-02-31'", "9"],
      ["select max(zoned) as latest from t", /would sort 'zoned'/],
      ["select max(if(true, ltrim(n, '<>'), null)) as most from (select * replace (1 as day) from t)", "100"],
      ["select arg_max(n, (1, n)) as most from t", "100"],
      ["select n from t order by (1, n) desc limit 1", "100"],
    ],
    { t: "t.csv" },
    {
      "source/labs.csv": LABS,
      "source/t.csv": `n,day,stamp,compact,zoned
9,2020-01-05,2020-01-05 10:00:00,20200105,2020-10-25T02:30:00+02:00
100,2020-07-05,2020-07-05 00:00:00,20200705,2020-10-25T02:10:00+01:00
`,
    },
  ));

test("a view's SQL is ordinary DuckDB over its inputs", () =>
  expectResults(
    [
      ["select patient, sum(dose) as total from labs group by all", "a 1254.0|b 2.5"],
      [
        "select * from labs order by day desc;",
        "b 2020-04-05 2.5 g|a 2020-04-03 1250.0 mg|a 2020-04-01 4.0 mg",
      ],
      [
        "select patient, dose from labs qualify row_number() over (partition by patient order by day) = 1",
        "a 4.0|b 2.5",
      ],
      ["select p.id, year(born::date) as born from people p anti join labs on patient = p.id", "c 2001"],
      ["select id, (select count(*) from labs where patient = id) as n from people", "a 2|b 1|c 0"],
      [
        "with labs as (select unit from labs) select distinct unit, param('site') as site, '' as no from labs",
        "g north |mg north ",
      ],
      [
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 2) select i, unnest([i, 7]) as j from n",
        "1 1|1 7|2 2|2 7",
      ],
      [
        "select patient, rank() over (order by count(*)) as r, lag(patient) over (order by count(*)) as p from labs group by 1",
        "a 2 b|b 1",
      ],
      ["select string_agg(unit, '+' order by _row) as units from labs", "mg+g+mg"],
      ["select unit from labs union select id from people order by 1 limit 2", "a|b"],
    ],
    { labs: typed, people: "patients.csv" },
  ));

test("it is confined and repeatable, and never misreads a file's dates or numbers", () =>
  expectResults(
    [
      ["select * from 'source/patients.csv'", /not among the view's 'inputs'/],
      ["select * from read_csv('source/patients.csv')", /no table function/],
      ["select (select count(*) from duckdb_tables) as n from labs", /not among/],
      ["select * from (with duckdb_tables as (select 1) select 1), duckdb_tables", /not among/],
      ["with duckdb_tables as (from duckdb_tables) select * from duckdb_tables", /not among/],
      ["from labs; from labs", /not one SQL SELECT/],
      ["delete from labs", /not one SQL SELECT/],
      ["describe labs", /only its 'inputs'/],
      ["select unit from labs where exists (select random())", /not repeatable/],
      ["select current_date as day from labs", /not repeatable/],
      ["select unit from labs using sample 1", /not repeatable/],
      ["select unit from labs limit 1", /LIMIT needs an ORDER BY/],
      ["select first(unit) as unit from labs", /needs an ORDER BY/],
      ["select a.unit from labs a asof join labs b on a.day >= b.day", /ASOF joins/],
      ["select count(distinct hash(unit)) as n from labs", /one hash/],
      ["select upper(unit) from labs", /a name, with AS/],
      ["select dos from labs", /v16.yaml:\d+: .*dos/],
      ["select dose::double as dose from labs where _row = 1", /would not read '1.250'/],
      ["select try_cast(dose as double) as dose from labs where _row = 2", /would not read '2,5'/],
      ["select unit from labs where dose = 1.25", /would not read/],
      ["select try_cast(day as date) as day from labs", /would not read '0\d\/04\/2020'/],
      ["select unit from labs where day = date '2020-04-03'", /'day' is text, but is used as DATE/],
      [
        "select unit from labs join (select 3 as dose) using (dose)",
        /'dose' is text, but is used as INTEGER/,
      ],
      [
        "select nullif(trim(dose), _row) as n from labs qualify rank() over (order by unit) = 1",
        /'dose' is text/,
      ],
      ["select unit from labs where _row = 3 and dose = 4 and _row in ('3') and dose::int = _row + 1", "mg"],
      ["select strptime(day, '%m/%d/%Y') as day from labs", /date_order: dmy/],
      ["select strptime(day, '%d/%m/%Y')::date as day from labs where _row = 1", "2020-04-03"],
    ],
    { labs: "labs.csv" },
  ));

test("columns of numbers are in the order of their values, also through CTEs and subqueries", () =>
  expectResults(
    [
      ["select max(n) as most, min(n::varchar) as first, arg_min(id, n) as id from e", "100 100 p"],
      ["select id from e where n > '10' and n between '3' and high", "r"],
      ["select n as m from e order by m desc limit 2", "100|20"],
      ["select distinct n from e order by 1", "9|20|100|NA"],
      ["select id from e qualify row_number() over (order by n desc) = 1", "q"],
      ["select id, max(n) as most from e group by id order by most limit 1", "p 9"],
      [
        "with a(m) as (select n from e), b as (from a union all from a) select max(m) over () as m from (from b) order by 1 limit 1",
        "100",
      ],
      ["with a as (select id as n from e) select max(n) as n from a", "s"],
      ["select string_agg(id, '' order by coalesce(n, '0')) as ids from e", "prqs"],
      ["select id from e where n = (select max(n) from e as other where other.n < e.high)", "p|r"],
      ["select id from e qualify rank() over (order by high::integer) = 1", "s"],
      ["select max(iso) as iso from e", "2020-02-01"],
      ["select max(day) as day from e", /sort 'day' by the alphabet/],
      ["select max(clock) as clock from e", /holds '9:30'/],
      ["select max(long) as n from e", /too long to sort/],
      ["select max(float) as n from e", "10.300000000000001"],
      ["select greatest(n, high) as n from e", /greatest would sort/],
    ],
    { e: "e.csv" },
    {
      "source/labs.csv": LABS,
      "source/e.csv":
        "id,n,high,day,iso,clock,long,float\np,9,10,13/01/2020,2020-01-01,9:30,9007199254740992,9.5\nq,100,20,02/02/2021,NA,10:00,9007199254740993,10.300000000000001\nr,20,100,,2020-02-01,,5.0,\ns,NA,5,,,,,\n",
    },
  ));

test("ties give the same rows on any number of threads", async () => {
  const rows = Array.from(
    { length: 130_000 },
    (_, n) => `${n % 7},${(n * 7919) % 100_003},${((n * 31) % 1000) / 7}\n`,
  );
  const queries = [
    "select k, sum(x::double) as s, any_value(v) as a, arg_min(v, k) as m, md5(string_agg(v)) as l from t group by k",
    "select k, v from t qualify row_number() over (partition by k order by k) = 5",
    "select distinct k, first_value(v) over (partition by k order by k) as v from t",
    "select * from (select distinct on (k) k, v from t order by k) order by k limit 3",
  ];
  const on = (threads) => {
    vi.stubEnv("WARREN_THREADS", threads);
    const ordered = threads === "1" ? rows : rows.toReversed();
    return results(queries, { t: "t.csv" }, { "source/t.csv": `k,v,x\n${ordered.join("")}` }).finally(
      vi.unstubAllEnvs,
    );
  };
  const one = await on("1");
  expect(one[3]).toMatch(/^0 \d+\|1 \d+\|2 \d+$/);
  expect(await on("4")).toEqual(one);
});

const mapped = (inputs, sql, files = {}) =>
  projectOf(
    {
      "source/labs.csv": LABS,
      "views/doses.yaml": { id: "doses", inputs, sql },
      "steps/doses.yaml": {
        id: "doses",
        maps: [
          observations({ value_as_number: "dose", value_as_string: "_key" }, { from: "doses", tolerate: 1 }),
        ],
      },
      ...files,
    },
    SETTINGS,
  );

test("a step reads the view, an input's problem rows are rejected, and tests may leave columns out", async () => {
  const folder = mapped(
    { labs: typed, people: "patients.csv" },
    "select dose, unit, born, labs._file, labs._row from labs join people on id = patient order by labs._row",
    {
      "source/labs.csv": `${LABS}b;01/04/2020;much;g\n`,
      "tests/doses.yaml": {
        given: { "patients.csv": [{ id: "x" }], "labs.csv": [{ patient: "x", dose: "0,5" }] },
        expect: { observation: [{ value_as_number: 0.5 }] },
      },
    },
  );
  expect((await runProject(folder)).rows("observation", "value_as_number", "value_as_string")).toEqual([
    ["1250.0", "labs.csv:1"],
    ["2.5", "labs.csv:2"],
    ["4.0", "labs.csv:3"],
  ]);
  expect(await rejectsOf(folder, "doses")).toMatchObject([{ file: "labs.csv", line: 5, value: "much" }]);
  await warren(folder, "document", "--out", join(folder, "spec.md"));
  expect(readFileSync(join(folder, "spec.md"), "utf8")).toMatch(
    /view doses: `dose`[\s\S]*```sql\nselect dose, unit/,
  );
  expect(await testMappings(folder)).toMatchObject([{ failures: [] }]);
});

test("text from a file with decimal commas is not read as a number after the SQL either", async () => {
  const run = await runProject(mapped({ labs: "labs.csv" }, "select dose from labs where unit = 'mg'"));
  expect(JSON.stringify(run)).toMatch(/gives 'dose' as text from a file with decimal commas/);
});

test("renaming a view follows a SQL view's inputs and a block's joins, and nothing else", () => {
  const view = (name) =>
    `inputs:\n  old: ${name}\n  b: { from: ${name}, columns: { from: old } }\nsql: from old\n`;
  const macros = (name) =>
    `blocks:\n  values:\n    with: { a: { from: ${name}, on: { from: old } } }\nexpressions: { from: old }\n`;
  for (const file of [view, macros]) expect(renameViewIn(file("old"), "old", "new")).toBe(file("new"));
});

test("an enum is stored as text", async () => {
  const view = { id: "v", inputs: { labs: typed }, sql: "select 'b)'::enum('a', 'b)') as kind from labs" };
  const folder = projectOf({ "source/labs.csv": LABS, "views/v.yaml": view }, SETTINGS);
  const { relation } = await inSnapshot(folder, (snapshot) =>
    withEngine(snapshot, (engine) => inputRows(engine, { kind: "view", id: "v" }, new Set(), false)),
  );
  expect(relation.columns.get("kind").type).toBe("VARCHAR");
});

test("SQL may match uncast dates only where they are all written alike", () => {
  const refused = /would match the dates in .* as text/;
  const count = (rest) => `select count(*) as n from ${rest}`;
  return expectResults(
    [
      [
        count("iso join dmy on iso.day = dmy.day"),
        /iso\.day and dmy\.day .* '2020-01-13' and '03\/02\/2020'/,
      ],
      [count("dmy join mdy using (day)"), refused],
      [count("dmy natural join mdy"), refused],
      [count("iso where day in (select day from dmy)"), refused],
      [count("iso, dmy where iso.day is distinct from dmy.day"), refused],
      [count("(select day from iso except select day from dmy)"), refused],
      [count("(select day from iso union all select day from dmy) group by day"), refused],
      [count("glob_ group by day"), refused],
      [count("dmy where day = '2020-01-13'"), refused],
      [count("iso where day in ('2020-01-13', '2020-1-14')"), refused],
      [count("iso where time = '2020-01-13'"), refused],
      [count("iso a join iso b on a.day = b.time"), refused],
      [count("iso a join iso b on a.day = b.other"), "1"],
      [count("iso where day = '2020-01-13'"), "1"],
      [count("dmy where day = '13/01/2020'"), "1"],
      [count("dmy a join dmy b using (day)"), "2"],
      [count("glob_ where day <> 'NA'"), "4"],
      [count("dmy join mdy on dmy.day::varchar = mdy.day::varchar"), "1"],
      [count("iso join cast_ on iso.day::date = cast_.day"), "1"],
    ],
    {
      iso: "iso.csv",
      dmy: "local_d.csv",
      mdy: "local_m.csv",
      glob_: "local_*.csv",
      cast_: { from: "local_d.csv", columns: { day: "day::date" } },
    },
    {
      "source/iso.csv": "day,time,other\n2020-01-13,2020-01-13 00:00:00,NA\n2020-01-14,,2020-01-14\n",
      "source/local_d.csv": "day\n13/01/2020\n03/02/2020\n",
      "source/local_m.csv": "day\n01/13/2020\n03/02/2020\n",
    },
  );
});

test("a named expression in the SQL is refused, also where DuckDB has a function of its name", () =>
  expectResults(
    [["select lower(unit) as unit from labs", /lower is a named expression/]],
    { labs: "labs.csv" },
    {
      "source/labs.csv": LABS,
      "macros/text.yaml": { expressions: { lower: { params: "text", expr: "text" } } },
    },
  ));
