import { expect, test } from "vitest";
import { eventsProject, observations, problemsIn, runProject } from "../../../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const CODES = "id,code\ne1,two\ne2,none\ne3,valued\ne4,unheard of\ne5,\n";
const target = { concept: "code", vocabulary: "S" };
const project = (csv, maps, files) =>
  eventsProject(csv, maps, { ...SMALL_VOCABULARY, ...files }, WITH_VOCABULARY);

test("a code makes a row for each target, 0 when it has none, and the index keeps the first id", async () => {
  const storing = observations(
    { observation_concept_id: target, qualifier_concept_id: target },
    { store_index_map: "id", with: { same: target } },
  );
  const reading = observations({ observation_event_id: { lookup: "observation", key: "id" } });
  const run = await runProject(project(CODES, [storing, reading]));

  expect(
    run.rows("observation", "observation_concept_id", "qualifier_concept_id").slice(0, 6).join(" "),
  ).toBe("10,10 11,11 0,0 11,11 0,0 0,");
  expect(run.rows("observation", "observation_event_id").slice(6)).toEqual(["1", "3", "4", "5", "6"]);
  expect(run.step("events").maps[0]).toMatchObject({ read: 5, written: 5, added: 1, filtered: 0 });
});

test("a view routes each target by its domain, with its source concept and its value", async () => {
  const columns = {
    domain: "coalesce(t.domain, 'Observation')",
    id: "t.concept_id",
    source: "t.source_concept_id",
    value: "t.value_concept_id",
  };
  const view = { "views/stem.yaml": { id: "stem", from: "events.csv", with: { t: target }, columns } };
  const maps = [
    observations(
      {
        observation_concept_id: "coalesce(id, 0)",
        observation_source_concept_id: "source",
        value_as_concept_id: "value",
      },
      { from: "stem", where: "domain <> 'Condition'" },
    ),
    {
      from: "stem",
      to: "condition_occurrence",
      where: "domain = 'Condition'",
      columns: { person_id: 1, condition_start_date: "2020-01-01", condition_concept_id: "id" },
    },
    observations({}, { from: "stem", store_index_map: "_key" }),
  ];
  const run = await runProject(project(CODES, maps, view));

  expect(
    run
      .rows("observation", "observation_concept_id", "observation_source_concept_id", "value_as_concept_id")
      .slice(0, 5)
      .join(" "),
  ).toBe("11,2, 0,4, 11,3,12 0,0, 0,,");
  expect(run.rows("condition_occurrence", "condition_concept_id")).toEqual(["10"]);
  expect(
    run.step("events").maps.map(({ read, written, filtered, added }) => [read, written, filtered, added]),
  ).toEqual([
    [5, 5, 0, 0],
    [5, 1, 4, 0],
    [5, 5, 0, 1],
  ]);
});

test("unique keeps both targets of the row that wins", async () => {
  const run = await runProject(
    project(
      "id,code\nx,one\nx,two\n",
      observations({ observation_concept_id: target }, { unique: { key: "id", keep: "last" } }),
    ),
  );

  expect(run.rows("observation", "observation_concept_id")).toEqual(["10", "11"]);
});

test("a code system that the vocabulary lacks is an error, whether a step or a row names it", async () => {
  const named = await problemsIn(
    project(CODES, observations({ observation_concept_id: { concept: "code", vocabulary: "RxNorn" } })),
  );
  const byRow = await runProject(
    project(
      "system,code\nS,one\nLOINC,1-1\n",
      observations({ observation_concept_id: { concept: "code", system: "system" } }),
    ),
  );
  const none = await problemsIn(eventsProject(CODES, observations({ observation_concept_id: target })));

  expect(named).toMatchObject([
    { code: "unknown_code_system", message: expect.stringContaining("Did you mean 'RxNorm'?") },
  ]);
  expect(byRow.step("events").failureReason).toMatch(/steps\/events.yaml:\d+: .*code system 'LOINC'/);
  expect(none).toMatchObject([{ code: "no_vocabulary" }]);
});

test("a constant concept that is absent or not standard is a warning, and the run goes on", async () => {
  const columns = {
    observation_concept_id: "case when id = 'e1' then 10 else 1 end",
    observation_type_concept_id: 32020,
    observation_source_concept_id: 1,
  };
  const folder = project(CODES, observations(columns));

  expect(
    (await problemsIn(folder)).map(({ warning, message }) => [warning, message.replace(/^\S+ /, "")]),
  ).toEqual([
    [true, "Concept 1 (one) is not standard."],
    [true, "The vocabulary has no concept 32020."],
  ]);
  expect((await runProject(folder)).status).toBe("succeeded");
});

test("a code map of which no row is approved is refused", async () => {
  const files = { "codes.csv": "sourceCode,mappingStatus,conceptId\none,UNCHECKED,10\n" };
  const map = observations({ observation_concept_id: { concept: "code", code_map: "codes.csv" } });

  expect(await problemsIn(project(CODES, map, files))).toMatchObject([{ code: "bad_code_map" }]);
});
