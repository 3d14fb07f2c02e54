// A code with several targets or values makes several rows of one source row.
import { expect, test, vi } from "vitest";
import { eventsProject, observations, runProject } from "../../../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const EVENTS = `patient,code,day,cost
a,two,2020-01-01,10
b,two,2020-02-01,1
a,one,2020-06-01,5
`;
const target = { concept: "code", vocabulary: "S" };
const SPREADS = [
  ["in one query", {}, {}],
  ["in partitions", { partitions: 3 }, { sources: { "events.csv": { patient: "patient" } } }],
];

test.each(SPREADS)(
  "a window counts a source row once, unless it tells the targets apart, %s",
  async (_, spread, settings) => {
    vi.stubEnv("WARREN_FILE_ROWS", "1");
    const windows = [
      "sum(cost::int) over (partition by patient)",
      "lead(day, 1, 'none') over (partition by patient order by day)",
      "max(cost) over (partition by patient)",
      "sum(cost::int) over (partition by patient, target.domain)",
      "sum(target.concept_id) over (partition by patient)",
      "row_number() over (partition by patient order by day)",
    ];
    const map = observations({ value_as_string: `concat_ws(' ', ${windows})` }, { with: { target } });
    const environment = { ...WITH_VOCABULARY.environment, ...spread };
    const run = await runProject(eventsProject(EVENTS, map, SMALL_VOCABULARY, { environment, ...settings }));
    expect(run.rows("observation", "value_as_string")).toEqual([
      "15 2020-06-01 10 15 31 1",
      "15 2020-06-01 10 10 31 2",
      "1 none 1 1 21 1",
      "1 none 1 1 21 2",
      "15 none 10 15 31 3",
    ]);
  },
);

test("a code's several values add no rows to a table that holds no value", async () => {
  const links = [1, 3, 4].flatMap((code) =>
    [12, 20].map((value) => [code, value, "Maps to value", 19700101, 20991231, ""]),
  );
  const name = "vocabulary/CONCEPT_RELATIONSHIP.csv";
  const columns = {
    person: 1,
    concept: "target.concept_id",
    value_concept: "target.value_concept_id",
    start: "2020-01-01",
    type: 32817,
    source_value: "code",
  };
  const files = {
    ...SMALL_VOCABULARY,
    [name]: `${SMALL_VOCABULARY[name]}${links.map((link) => link.join("\t")).join("\n")}\n`,
    "macros/event.yaml": { blocks: { event: { with: { target }, columns } } },
  };
  const maps = [
    { from: "events.csv", to: "by_domain", unmapped: "procedure_occurrence", use: "event" },
    { from: "events.csv", to: "device_exposure", use: "event" },
    {
      from: "events.csv",
      to: "by_domain",
      unmapped: "specimen",
      where: "code <> 'valued'",
      use: "event",
      columns: { concept: "nullif(target.concept_id, 10)" },
    },
  ];
  const run = await runProject(eventsProject("code\none\nvalued\nnone\n", maps, files, WITH_VOCABULARY));
  expect(run.rows("condition_occurrence", "condition_source_value")).toEqual(["one"]);
  expect(run.rows("procedure_occurrence", "procedure_source_value")).toEqual(["none"]);
  expect(run.rows("observation", "value_as_concept_id")).toEqual(["12", "20"]);
  expect(run.rows("device_exposure", "device_source_value")).toEqual(["one", "valued", "none"]);
  expect(run.rows("specimen", "specimen_source_value")).toEqual(["one", "none"]);
});

const RESULTS = `patient,code,result
a,one,two
a,valued,two
b,two,two
`;
const answer = { concept: "result", vocabulary: "S" };
const event = { person: 1, concept: target, start: "2020-01-01", source_value: "code" };
const routed = (columns, more) => ({
  from: "events.csv",
  to: "by_domain",
  unmapped: "procedure_occurrence",
  columns: { ...event, ...columns },
  ...more,
});
const routedProject = (maps, files) =>
  eventsProject(RESULTS, maps, { ...SMALL_VOCABULARY, ...files }, WITH_VOCABULARY);

test.each(SPREADS)(
  "a concept adds no rows to a table that does not read it, %s",
  async (_, spread, settings) => {
    vi.stubEnv("WARREN_FILE_ROWS", "1");
    const block = { with: { answer }, columns: { ...event, value_concept: "answer.concept_id" } };
    const maps = [
      routed({ value_concept: answer }),
      routed({ value_concept: { first_of: [{ ...answer, concept: "'none'" }, answer] } }),
      { from: "events.csv", to: "device_exposure", use: "event" },
    ];
    const files = { ...SMALL_VOCABULARY, "macros/event.yaml": { blocks: { event: block } } };
    const environment = { ...WITH_VOCABULARY.environment, ...spread };
    const run = await runProject(eventsProject(RESULTS, maps, files, { environment, ...settings }));
    expect(run.rows("condition_occurrence", "condition_source_value").join(" ")).toBe("one two one two");
    expect(run.rows("observation", "value_as_concept_id").join(" ")).toBe("10 11 10 11 10 11 10 11");
    expect(run.rows("device_exposure", "device_source_value").join(" ")).toBe("one valued two two");
    expect(run.step("events").maps[0]).toMatchObject({ read: 3, written: 3, added: 3, filtered: 0 });
  },
);

test("rows that their table cannot tell apart are written once, whatever else read the concept", async () => {
  const more = { with: { target, answer } };
  const maps = [
    routed({}, { ...more, where: "answer.concept_id > 0" }),
    routed({}, { ...more, unique: { key: ["code", "answer.concept_id"] } }),
    routed({ concept: "coalesce(nullif(target.concept_id, 0), answer.concept_id)" }, more),
  ];
  const run = await runProject(routedProject(maps));
  expect(run.rows("condition_occurrence", "condition_source_value").join(" ")).toBe(
    "one two one two one two",
  );
  expect(run.step("events").maps.map(({ added }) => added)).toEqual([1, 1, 1]);
});

test("a problem in a repeated row still rejects its source row", async () => {
  const known = { from: "known.csv", on: { id: "answer.concept_id" }, missing: "reject" };
  const map = routed({}, { with: { answer, known }, tolerate: 3 });
  const run = await runProject(routedProject(map, { "source/known.csv": "id\n10\n" }));
  expect(run.step("events").maps[0]).toMatchObject({ read: 3, written: 0, rejected: 3 });
});

test.each([
  ["where", { with: { answer }, where: "answer.nth = 2" }],
  [
    "a join that skips",
    { with: { answer, wanted: { from: "wanted.csv", on: { id: "answer.concept_id" }, missing: "skip" } } },
  ],
])(
  "a row stays when %s has chosen a later target of a concept that its table does not read",
  async (_, more) => {
    const run = await runProject(routedProject(routed({}, more), { "source/wanted.csv": "id\n11\n" }));
    expect(run.rows("condition_occurrence", "condition_source_value")).toEqual(["one", "two"]);
  },
);

const WITH_CODED_VIEW = {
  ...SMALL_VOCABULARY,
  "views/coded.yaml": {
    id: "coded",
    from: "events.csv",
    with: { target },
    pass_through: true,
    columns: { concept: "target.concept_id" },
  },
};

test.each(SPREADS)(
  "a window counts once the rows that a view added, through unions and unpivots, %s",
  async (_, spread, settings) => {
    vi.stubEnv("WARREN_FILE_ROWS", "1");
    const plain = { from: "events.csv", where: "code = 'one'", pass_through: true, columns: { concept: 0 } };
    const files = {
      ...WITH_CODED_VIEW,
      "views/both.yaml": { id: "both", union: [{ from: "coded", pass_through: true }, plain] },
    };
    const overPatient = (call) => ({ value_as_string: `${call} over (partition by patient)` });
    const unpivot = { columns: ["cost", "day"], name: "what", value: "cell" };
    const maps = [
      observations(overPatient("sum(cost::int)"), { from: "coded" }),
      observations(overPatient("sum(cost::int)"), { from: "both" }),
      observations(overPatient("count(*)"), { from: "coded", unpivot, where: "patient = 'b'" }),
    ];
    const environment = { ...WITH_VOCABULARY.environment, ...spread };
    const run = await runProject(eventsProject(EVENTS, maps, files, { environment, ...settings }));
    expect(run.rows("observation", "value_as_string").join(" ")).toBe("15 15 1 1 15 20 20 1 1 20 20 2 2 2 2");
  },
);

test("unique keeps a survivor's targets, and with the concept in its key drops only a repeated one", async () => {
  const kept = (concept, more) => observations({ value_as_string: `cost || ':' || ${concept}` }, more);
  const maps = [
    kept("target.concept_id", { with: { target }, unique: { key: "patient" } }),
    kept("target.concept_id", {
      with: { target },
      unique: { key: ["patient", "target.concept_id"], keep: "last" },
    }),
    kept("concept", { from: "coded", unique: { key: ["patient", "concept"], keep: "last" } }),
  ];
  const run = await runProject(eventsProject(EVENTS, maps, WITH_CODED_VIEW, WITH_VOCABULARY));
  const byConcept = ["10:11", "1:10", "1:11", "5:10"];
  expect(run.rows("observation", "value_as_string")).toEqual([
    "10:10",
    "10:11",
    "1:10",
    "1:11",
    ...byConcept,
    ...byConcept,
  ]);
});
