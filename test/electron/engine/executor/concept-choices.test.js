import { expect, test } from "vitest";
import { readUnmapped, saveConcept } from "../../../../electron/services/use-cases.ts";
import { textOf } from "../../../support/after-run.js";
import { eventsProject, inSnapshot, observations, rejectsOf, runProject } from "../../../support/project.js";
import { conceptFile, relationshipFile } from "../../../support/vocabulary.js";

const VOCABULARY = {
  "vocabulary/CONCEPT.csv": conceptFile([
    ...[1, 2, 3].map((id) => [id, `Standard ${id}`, "Observation", "S", "S", `s${id}`]),
    [4, "Retired", "Observation", "S", "", "s4", "U"],
    [10, "Maps twice", "Observation", "A", "", "twice"],
    [11, "Maps nowhere", "Observation", "A", "", "dead"],
    [12, "Two values", "Observation", "A", "", "valued"],
    [13, "Values alone", "Observation", "A", "", "hollow"],
    [20, "Old group", "Observation", "DRG", "", "001", "D", "DRG", "19941001", "20070930"],
    [21, "New group", "Observation", "DRG", "S", "001", "", "DRG", "20071001", "20991231"],
    [22, "Only group", "Observation", "DRG", "S", "002", "", "DRG", "20071001", "20991231"],
  ]),
  "vocabulary/CONCEPT_RELATIONSHIP.csv": relationshipFile([
    [10, 1],
    [10, 2],
    [12, 3],
    ...[12, 13].flatMap((id) => [1, 2].map((value) => [id, value, "Maps to value"])),
  ]),
  "map.csv": "sourceCode,conceptId\ntext,3\nboth,2\nboth,3\nabsent,999\nretired,4\n",
};

const project = (csv, maps, files = {}) =>
  eventsProject(csv, maps, { ...VOCABULARY, ...files }, { environment: { vocabulary: "vocabulary" } });

async function run(folder) {
  const result = await runProject(folder);
  expect(result.status, result.problem?.message).toBe("succeeded");
  return {
    ...result,
    lines: (...fields) => result.rows("observation", ...fields).map((row) => [row].flat().join(" ")),
  };
}

const unmappedIn = async (folder) =>
  (await inSnapshot(folder, (snapshot) => readUnmapped(snapshot, { limit: 50 }))).codes.map(
    ({ system, code, rows, leftOut }) => `${system} ${code} ${rows} ${leftOut}`,
  );

const DRG = { concept: "code", vocabulary: "DRG" };

test("a code's meaning goes by the row's start date, even one from a later join, or by `date`", async () => {
  const csv = "stay,code,coded\na,001,2150-01-01\nb,001,2007-09-30\nc,001,1980-01-01\na,002,\n";
  const stays = "id,day\na,2007-09-30\nb,2007-10-01\nc,2150-01-01\n";
  const map = observations(
    {
      observation_date: "stay.day",
      observation_source_concept_id: "t.source_concept_id",
      value_as_concept_id: "own.source_concept_id",
    },
    {
      with: { t: DRG, own: { ...DRG, date: "coded" }, stay: { from: "stays.csv", on: { id: "stay" } } },
      where: "t.nth = 1",
    },
  );
  const { lines } = await run(project(csv, map, { "source/stays.csv": stays }));
  expect(lines("observation_source_concept_id", "value_as_concept_id")).toEqual([
    "20 21",
    "21 20",
    "21 20",
    "22 22",
  ]);
});

test("with no date, only a code with several meanings is a problem row", async () => {
  const view = { id: "coded", from: "events.csv", with: { t: DRG }, columns: { id: "t.concept_id" } };
  const map = observations({ observation_concept_id: "id" }, { from: "coded", tolerate: 1 });
  const { folder, lines } = await run(project("code\n002\n001\n", map, { "views/coded.yaml": view }));
  expect(lines("observation_concept_id")).toEqual(["22"]);
  expect(await rejectsOf(folder, "events")).toMatchObject([
    { line: 3, column: "code", value: "001", reason: expect.stringContaining("set 'date'") },
  ]);
});

test("a code map's missing or retired target is a problem row, though routing would drop it", async () => {
  const map = observations(
    { observation_concept_id: "t.concept_id" },
    { with: { t: { concept: "code", code_map: "map.csv" } }, where: "t.domain = 'Observation'", tolerate: 2 },
  );
  const { folder, lines } = await run(project("code\ntext\nabsent\nretired\n", map));
  expect(lines("observation_concept_id")).toEqual(["3"]);
  expect((await rejectsOf(folder, "events")).map(({ value, reason }) => `${value} ${reason}`)).toEqual([
    "absent is mapped by map.csv to concept 999, which the vocabulary lacks",
    "retired is mapped by map.csv to concept 4, which the vocabulary has retired",
  ]);
});

test("only a map that reads the value gets a row for each", async () => {
  const map = (columns) =>
    observations(
      { observation_concept_id: "t.concept_id", ...columns },
      { with: { t: { concept: "code", vocabulary: "A" } } },
    );
  const { lines } = await run(
    project("code\nvalued\n", [map({ value_as_concept_id: "t.value_concept_id" }), map({})]),
  );
  expect(lines("observation_concept_id", "value_as_concept_id")).toEqual(["3 1", "3 2", "3 "]);
});

const FIRST_OF = {
  first_of: [
    { concept: "code", vocabulary: "A" },
    { concept: "text", code_map: "map.csv" },
  ],
};
const FALLBACKS = "code,text\ntwice,both\ndead,both\nhollow,text\n,text\ntwice,absent\ndead,other\n";

test("first_of takes the first alternative that gives a concept, and only that one adds rows", async () => {
  const map = observations(
    {
      observation_concept_id: FIRST_OF,
      observation_source_concept_id: "t.source_concept_id",
      value_as_concept_id: "t.value_concept_id",
      observation_source_value: "concat(_row, '.', t.nth)",
    },
    { with: { t: FIRST_OF } },
  );
  const { folder, lines } = await run(project(FALLBACKS, map));
  expect(
    lines("observation_source_value", "observation_concept_id", "observation_source_concept_id"),
  ).toEqual([
    ...[
      "1.1 1 10",
      "1.2 2 10",
      "2.1 2 0",
      "2.2 3 0",
      "3.1 3 0",
      "4.1 3 0",
      "5.1 1 10",
      "5.2 2 10",
      "6.1 0 11",
    ],
  ]);
  expect(await unmappedIn(folder)).toEqual(["A dead 1 0", "map.csv other 1 0"]);

  await inSnapshot(folder, (snapshot) => saveConcept(snapshot, { system: "A", code: "dead", conceptId: 1 }));
  expect(textOf(folder, "steps/events.yaml")).toMatch(
    /vocabulary: A\n +code_map: code-maps\/a.csv\n +- concept: text/,
  );
  expect(await unmappedIn(folder)).toEqual([]);
});

test("a fallback written as an expression is no miss, even across a view", async () => {
  const joins = { a: FIRST_OF.first_of[0], b: FIRST_OF.first_of[1] };
  const view = {
    id: "coded",
    from: "events.csv",
    with: joins,
    columns: { one: "a.concept_id", other: "b.concept_id" },
  };
  const map = observations({ observation_concept_id: "coalesce(nullif(one, 0), other)" }, { from: "coded" });
  const csv = "code,text\nvalued,other\ndead,text\nnew,lost\n";
  const { folder, lines } = await run(project(csv, map, { "views/coded.yaml": view }));
  expect(lines("observation_concept_id")).toEqual(["3", "3", "0"]);
  expect(await unmappedIn(folder)).toEqual(["A new 1 0", "map.csv lost 1 0"]);
});
