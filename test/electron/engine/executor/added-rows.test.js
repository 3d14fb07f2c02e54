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

test.each([
  ["in one query", {}, {}],
  ["in partitions", { partitions: 3 }, { sources: { "events.csv": { patient: "patient" } } }],
])(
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
  ];
  const run = await runProject(eventsProject("code\none\nvalued\nnone\n", maps, files, WITH_VOCABULARY));
  expect(run.rows("condition_occurrence", "condition_source_value")).toEqual(["one"]);
  expect(run.rows("procedure_occurrence", "procedure_source_value")).toEqual(["none"]);
  expect(run.rows("observation", "value_as_concept_id")).toEqual(["12", "20"]);
  expect(run.rows("device_exposure", "device_source_value")).toEqual(["one", "valued", "none"]);
});

const viewOf = (more) => ({
  from: "events.csv",
  with: { target },
  pass_through: true,
  columns: { concept: "target.concept_id" },
  ...more,
});

test.each([
  ["in one query", {}, {}],
  ["in partitions", { partitions: 3 }, { sources: { "events.csv": { patient: "patient" } } }],
])(
  "a window counts once the rows that a view added, through unions and unpivots, %s",
  async (_, spread, settings) => {
    vi.stubEnv("WARREN_FILE_ROWS", "1");
    const plain = { from: "events.csv", where: "code = 'one'", pass_through: true, columns: { concept: 0 } };
    const files = {
      ...SMALL_VOCABULARY,
      "views/coded.yaml": { id: "coded", ...viewOf() },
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
  const files = { ...SMALL_VOCABULARY, "views/coded.yaml": { id: "coded", ...viewOf() } };
  const kept = (concept, more) => observations({ value_as_string: `cost || ':' || ${concept}` }, more);
  const maps = [
    kept("target.concept_id", { with: { target }, unique: { key: "patient" } }),
    kept("target.concept_id", {
      with: { target },
      unique: { key: ["patient", "target.concept_id"], keep: "last" },
    }),
    kept("concept", { from: "coded", unique: { key: ["patient", "concept"], keep: "last" } }),
  ];
  const run = await runProject(eventsProject(EVENTS, maps, files, WITH_VOCABULARY));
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
