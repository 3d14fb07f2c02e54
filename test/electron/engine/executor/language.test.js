import { expect, test } from "vitest";
import { writeFiles } from "../../../support/folders.js";
import {
  eventsProject,
  observations,
  problemsIn,
  projectOf,
  rejectsOf,
  runProject,
} from "../../../support/project.js";
import { planOf, staleIn } from "../../../support/runs.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const messagesIn = async (folder) => (await problemsIn(folder)).map(({ message }) => message).join("\n");

test("a row that a join's where sets aside on its own is no miss", async () => {
  const stay = { from: "stays.csv", on: { id: "id" }, where: "ward is null and day >= stay.began" };
  const map = observations({ value_as_string: "coalesce(ward, stay.ward)" }, { with: { stay } });
  const events = "id,ward,day\n1,A,2020-02-01\n1,,2020-02-01\n1,,2020-01-01\n";
  const run = await runProject(
    eventsProject(events, map, { "source/stays.csv": "id,ward,began\n1,B,2020-01-15\n" }),
  );
  expect(run.rows("observation", "value_as_string")).toEqual(["A", "B", ""]);
  expect(run.step("events").rows.missed).toBe(1);
});

test("a join's where reads each side's dates in its own format, and several matches are a problem row", async () => {
  const stay = { from: "stays.csv", on: {}, where: "day between stay.began and stay.ended" };
  const files = {
    "source/stays.csv": "ward,began,ended\nA,25/01/2020,10/02/2020\nB,05/02/2020,20/02/2020\n",
  };
  const map = observations({ value_as_string: "stay.ward" }, { with: { stay }, tolerate: 1 });
  const folder = eventsProject("day\n2020-02-01\n2020-02-07\n2020-02-15\n2020-03-01\n", map, files);
  const run = await runProject(folder);
  expect(run.rows("observation", "value_as_string")).toEqual(["A", "B", ""]);
  expect(run.step("events").rows.missed).toBe(1);
  expect(await rejectsOf(folder, "events")).toMatchObject([
    { line: 3, reason: expect.stringContaining("several rows") },
  ]);
});

test("equal dates match however their files write them, and an id such as 01-02-03 is no date", async () => {
  const from = "stays.csv";
  const joins = {
    keyed: { from, on: { day: "day" }, keep: "last" },
    compared: { from, on: {}, where: "day = compared.day", keep: "last" },
    exact: { from, on: { day: "day" }, exact_keys: true },
    same: { from, on: { id: "id" } },
  };
  const wards = "concat_ws(' ', keyed.ward, compared.ward, exact.ward, same.ward)";
  const map = observations({ value_as_string: wards }, { with: joins });
  const stays = "id,ward,day\n01-02-03,A,04/25/2020\n,B,03/04/2020\n,C,4/3/2020\n,D,04/03/2020\n";
  const events = "id,day\n01-02-03,25/04/2020\n,03/04/2020\n";
  const run = await runProject(eventsProject(events, map, { "source/stays.csv": stays }));
  expect(run.rows("observation", "value_as_string")).toEqual(["A A A", "D D B"]);
});

const routed = (columns, rest) => ({
  from: "events.csv",
  to: "by_domain",
  unmapped: "procedure_occurrence",
  columns: {
    person: 1,
    concept: { concept: "code", vocabulary: ["S", "RxNorm"] },
    start: "day",
    type: 32817,
    source_value: "code",
    ...columns,
  },
  ...rest,
});
const routedProject = (csv, maps) => eventsProject(csv, maps, SMALL_VOCABULARY, WITH_VOCABULARY);

test("by_domain sends each row to its concept's table, in one ledger, and the cascade counts every table", async () => {
  const csv =
    "code,day,n\ntwo,2020-01-01,1.5\npill,2020-01-02,x\nnone,2020-01-03,x\ntwelve,2020-01-04,2\nten,,\n";
  const reading = observations({
    observation_event_id: { lookup: "drug_exposure", key: "code", missing: "skip" },
  });
  const map = routed(
    { value: "n", condition_type_concept_id: 32821 },
    { tolerate: 1, store_index_map: "code" },
  );
  const folder = routedProject(csv, [map, reading]);
  const run = await runProject(folder);
  expect(
    run
      .rows(
        "condition_occurrence",
        "condition_concept_id",
        "condition_type_concept_id",
        "condition_start_datetime",
      )
      .map(String),
  ).toEqual(["10,32821,2020-01-01 00:00:00"]);
  expect(
    run.rows("drug_exposure", "drug_exposure_id", "drug_concept_id", "drug_exposure_end_date").map(String),
  ).toEqual(["1,22,2020-01-02"]);
  expect(
    run.rows("procedure_occurrence", "procedure_concept_id", "procedure_source_value").map(String),
  ).toEqual(["0,none"]);
  expect(
    run
      .rows(
        "observation",
        "observation_id",
        "observation_concept_id",
        "value_as_number",
        "observation_event_id",
      )
      .map(String),
  ).toEqual(["1,11,1.5,", "2,12,2.0,", "3,0,,1"]);
  expect(run.step("events").maps[0]).toMatchObject({
    read: 5,
    written: 4,
    added: 1,
    rejected: 1,
    filtered: 0,
  });
  expect((await planOf(folder, "events")).tables).toHaveLength(7);
});

test("by_domain fits a value only to the tables that its rows go to", async () => {
  const folder = routedProject(
    "code,day,n\npill,2020-01-02,0.5\n",
    routed({ quantity: "n" }, { unmapped: "drug_exposure", tolerate: 1 }),
  );
  expect((await runProject(folder)).rows("drug_exposure", "quantity")).toEqual(["0.5"]);

  // A procedure's quantity is a whole number.
  writeFiles(folder, {
    "source/events.csv": "code,day,n\npill,2020-01-02,0.5\nnone,2020-01-02,2\nnone,2020-01-02,0.5\n",
    "steps/events.yaml": JSON.stringify({ id: "events", maps: [routed({ quantity: "n" }, { tolerate: 1 })] }),
  });
  const run = await runProject(folder);
  expect([run.rows("drug_exposure", "quantity"), run.rows("procedure_occurrence", "quantity")]).toEqual([
    ["0.5"],
    ["2"],
  ]);
  expect(await rejectsOf(folder, "events")).toMatchObject([{ line: 4, value: "0.5" }]);
});

test("by_domain finds the domain of any concept id, and rejects one that it has no table for", async () => {
  const map = routed(
    { concept: "code::integer" },
    { tables: ["condition_occurrence", "procedure_occurrence"], tolerate: 2 },
  );
  const folder = routedProject(
    "code,day\n10,2020-01-01\n22,2020-01-01\n99,2020-01-01\n0,2020-01-01\n,2020-01-01\n",
    map,
  );
  const run = await runProject(folder);
  expect([
    run.rows("condition_occurrence", "condition_concept_id"),
    run.rows("procedure_occurrence", "procedure_concept_id"),
  ]).toEqual([["10"], ["0", "0"]]);
  expect((await rejectsOf(folder, "events")).map(({ reason }) => /tables|lacks/.exec(reason)[0])).toEqual([
    "tables",
    "lacks",
  ]);
  expect(await messagesIn(routedProject("code,day\n", routed({ start: undefined, valeu: "1" })))).toMatch(
    /'valeu'.*'value'[\s\S]*'start'/,
  );
});

test("a neutral field never contradicts a date that is mapped by its own name", async () => {
  const csv = `code,day,other
one,2020-01-01 08:00,2020-01-01 09:00
one,2020-01-01 08:00,2020-03-03 09:00
pill,2020-01-01 08:00,2020-03-03 09:00
`;
  const map = routed({ condition_start_date: "other", drug_exposure_start_date: "other" });
  const run = await runProject(routedProject(csv, map));
  expect(run.rows("condition_occurrence", "condition_start_date", "condition_start_datetime")).toEqual([
    ["2020-01-01", "2020-01-01 08:00:00"],
    ["2020-03-03", ""],
  ]);
  expect(run.rows("drug_exposure", "drug_exposure_start_datetime", "drug_exposure_end_date")).toEqual([
    ["", "2020-03-03"],
  ]);
});

test("a date follows a datetime that is mapped by its own name, and a drug with no end ends when it starts", async () => {
  const csv = "code,day,stop\npill,2020-01-01,2020-01-30 11:00\npill,2020-01-01,\n";
  const columns = { person: 1, concept: 22, drug_exposure_start_date: "day", end: "stop" };
  const maps = [
    routed({ drug_exposure_end_datetime: "stop" }),
    routed({ end: "day", drug_exposure_end_datetime: "stop" }),
    { from: "events.csv", to: "drug_exposure", columns },
  ];
  const run = await runProject(routedProject(csv, maps));
  expect(run.rows("drug_exposure", "drug_exposure_end_date")).toEqual(
    maps.flatMap(() => ["2020-01-30", "2020-01-01"]),
  );
});

test("by_domain chooses no meaning of a code by a start that one of its tables overrides", async () => {
  const files = {
    ...SMALL_VOCABULARY,
    "code-maps/dated.csv": `source_code,target_concept_id,valid_start_date,valid_end_date
x,10,2000-01-01,2009-12-31
x,11,2010-01-01,2099-12-31
`,
  };
  const concept = { concept: "code", code_map: "code-maps/dated.csv" };
  const maps = [
    routed({ concept, observation_date: "other" }, { tolerate: 1 }),
    routed({ concept: { ...concept, date: "other" }, observation_date: "other" }),
  ];
  const folder = eventsProject("code,day,other\nx,2005-01-01,2015-01-01\n", maps, files, WITH_VOCABULARY);
  const run = await runProject(folder);
  expect(run.rows("observation", "observation_concept_id", "observation_date")).toEqual([
    ["11", "2015-01-01"],
  ]);
  expect(await rejectsOf(folder, "events")).toMatchObject([
    { reason: expect.stringContaining("set 'date'") },
  ]);
});

test("a visit takes neutral fields, but needs an end, and has none for its own id", async () => {
  const columns = { person: 1, concept: 9201, start: "day", visit: 1 };
  const folder = eventsProject("day\n", { from: "events.csv", to: "visit_occurrence", columns });
  expect((await messagesIn(folder)).split("\n").sort()).toEqual([
    expect.stringContaining("visit_end_date is required"),
    expect.stringContaining("has no field 'visit'"),
  ]);
});

const MACROS = {
  expressions: {
    twice: { params: "x", expr: "x * 2" },
    shifted: { params: ["list", "by_"], expr: "list_transform(list, lambda s: twice(s.n) + by_)" },
    unused: "1",
  },
  blocks: {
    who: {
      params: ["patient", "day"],
      with: { person: { lookup: "person", key: "patient" } },
      columns: { person: "person.id", start: "day", end: "day", type: 32817, source_value: "upper(patient)" },
    },
  },
};
const sharing = (macros, columns, use = { who: { patient: "lower(id)" } }) =>
  eventsProject(
    "id,day,n\nB,2020-01-01,3\n",
    { from: "events.csv", to: "observation", use, columns },
    { "macros/common.yaml": macros },
  );

test("named expressions and blocks expand on the tree, and an edit makes only their users stale", async () => {
  const columns = {
    type: 1,
    value: "twice(n::integer + 1)",
    value_as_string: "list_transform([5], lambda s: shifted([{n: 1}], s)[1])[1]",
  };
  const folder = sharing(MACROS, columns);
  const run = await runProject(folder);
  expect(
    run
      .rows(
        "observation",
        "person_id",
        "observation_date",
        "observation_type_concept_id",
        "observation_source_value",
        "value_as_number",
        "value_as_string",
      )
      .map(String),
  ).toEqual(["2,2020-01-01,1,B,8.0,7"]);
  const edit = (expressions) =>
    writeFiles(folder, {
      "macros/common.yaml": JSON.stringify({
        ...MACROS,
        expressions: { ...MACROS.expressions, ...expressions },
      }),
    });
  edit({ unused: "2" });
  expect(await staleIn(folder)).toEqual({});
  edit({ twice: { params: "x", expr: "x + x" } });
  expect(Object.keys(await staleIn(folder))).toEqual(["events"]);
});

test("a fault in shared logic names both places, and a cycle or a broken file stops the run", async () => {
  expect(await messagesIn(sharing(MACROS, {}, { who: { patient: "nobody" } }))).toMatch(
    /steps\/events.yaml:\d+: .*'nobody'.*the block who, macros\/common.yaml:\d+/,
  );
  expect(await messagesIn(sharing(MACROS, { value: "twice(n)" }))).toMatch(
    /steps\/events.yaml:\d+: .*the expression twice, macros\/common.yaml:2/,
  );
  expect(
    await messagesIn(sharing({ ...MACROS, expressions: { a: "b()", b: "a()" } }, { value: "a()" })),
  ).toContain("a → b → a");
  await expect(runProject(projectOf({ "macros/broken.yaml": "expressions: [" }))).rejects.toThrow(
    /macros\/broken.yaml/,
  );
});

test("a view passes its input's columns through, with their format, beneath its own", async () => {
  const files = {
    "views/inner.yaml": {
      id: "inner",
      from: "events.csv",
      pass_through: true,
      columns: { code: "upper(code)" },
    },
    "views/outer.yaml": { id: "outer", from: "inner", pass_through: true, where: "code <> 'X'" },
  };
  const map = observations({ value_as_string: "code", value_as_number: "Result Value" }, { from: "outer" });
  const run = await runProject(eventsProject("code;result value;other\na;1,5;\nx;2;\n", map, files));
  expect(run.rows("observation", "value_as_string", "value_as_number")).toEqual([["A", "1.5"]]);
});

test("text is compared with a 64-bit integer exactly, also in a join, and a fraction keeps its place", async () => {
  const ids = ["1234567890123456701", "1234567890123456702"];
  const texts = [...ids, "0.5", "-1e-30", "1e30"];
  const joined = (where, keep) => ({ from: "ids.csv", on: {}, where, keep });
  const joins = {
    equal: joined("equal.id::bigint = text", "last"),
    above: joined("above.id::bigint > text", "first"),
  };
  const values = `equal.name, above.name, text > ${ids[0]}, text in (0::bigint, 1::bigint), text < 0::bigint`;
  const map = observations({ value_as_string: `concat_ws(' ', ${values})` }, { with: joins });
  const files = { "source/ids.csv": `id,name\n0,zero\n${ids[0]},one\n${ids[1]},two\n` };
  const run = await runProject(eventsProject(`text\n${texts.join("\n")}\n`, map, files));
  expect(run.rows("observation", "value_as_string")).toEqual([
    "one two false false false",
    "two true false false",
    "one false false false",
    "zero false false true",
    "true false false",
  ]);
});

test("a join may be on the name of the file", async () => {
  const last = { from: "events.csv", on: { _file: "_file" }, keep: "last" };
  const run = await runProject(
    eventsProject("n\n1\n2\n", observations({ value_as_string: "last.n" }, { with: { last } })),
  );
  expect(run.rows("observation", "value_as_string")).toEqual(["2", "2"]);
});

test("a block is refused where a name in it could mean two things", async () => {
  const weight = (order_by) => ({
    from: "weights.csv",
    on: {},
    where: "weight.day <= day",
    keep: "last",
    order_by,
  });
  const block = (order) => ({
    params: ["day", "by"],
    with: { weight: weight(order) },
    columns: { value: "weight.kg" },
  });
  const files = {
    "source/weights.csv": "day,entered,kg\n2020-02-01,2020-02-02,80\n2020-01-01,2020-03-01,70\n",
    "macros/blocks.yaml": {
      blocks: {
        bare: block("day"),
        qualified: block("weight.day"),
        chosen: block("by"),
        typed: { columns: { observation_type_concept_id: 32817 } },
      },
    },
  };
  const project = (...maps) => eventsProject("entered\n2020-12-31\n", maps, files);
  const using = (name) => observations({}, { use: { [name]: { day: "entered", by: "entered" } } });
  expect(await messagesIn(project(using("bare")))).toMatch(/'day' in 'order_by' could be .* weight\.day/);
  const run = await runProject(project(using("qualified"), using("chosen")));
  expect(run.rows("observation", "value_as_number")).toEqual(["80.0", "70.0"]);
  expect(await messagesIn(project(observations({ type: 32821 }, { use: "typed" })))).toMatch(
    /'type' fills observation_type_concept_id, and so does the block typed/,
  );
});

test("a file in a subfolder is named in a warning, since it is not read", async () => {
  const files = ["steps/labs/a.yaml", "steps/labs/b.yaml", "steps/_old/a.yaml", "tests/labs/more/a.yml"];
  const problems = await problemsIn(projectOf(Object.fromEntries(files.map((file) => [file, "id: a\n"]))));
  expect(problems.map(({ message, warning }) => [message.split(" ")[0], warning])).toEqual([
    ["steps/labs/a.yaml", true],
    ["tests/labs/more/a.yml", true],
  ]);
});
