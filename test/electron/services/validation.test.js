import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import { cdmFiles, parseCsv } from "../../support/cli.js";
import { hasSharedData, sharedData } from "../../support/folders.js";
import { eventsProject, observations, problemsIn, projectOf, runProject } from "../../support/project.js";

const STEP = `id: events
maps:
  - from: events.csv
    to: observation
    columns:
      person_id: { lookup: person, key: patient }
      observation_date: day
`;
const withStep = (step, files) =>
  projectOf({ "source/events.csv": "patient,day\na,2020-01-01\n", "steps/events.yaml": step, ...files });

test.each([
  [
    "to: observation",
    "to: observaton",
    "4: CDM 5.4 has no table 'observaton' that a step can write. Did you mean 'observation'?",
  ],
  [
    "observation_date: day",
    "observation_date: dya",
    "7: events.csv has no column 'dya'. Did you mean 'day'?",
  ],
  [
    "day\n",
    "day\n      value_as_numbr: 1\n",
    "8: observation has no field 'value_as_numbr'. Did you mean 'value_as_number'?",
  ],
  ["events.csv", "event.csv", "Did you mean 'events.csv'?"],
  ["columns", "colums", "5: 'colums' is not a key here. Did you mean 'columns'?"],
  [
    "lookup: person",
    "lokup: person",
    "6: One of todo, lookup, concept, first_of, map, expr, value is needed here. Did you mean 'lookup'?",
  ],
  ["key: patient", "key: coalesce(patient, day)", "an expression with a comma goes in double quotes"],
  ["lookup: person", "lookup: provider", "6: No other step or earlier map stores an index map for provider."],
  [
    "      observation_date: day\n",
    "",
    "3: observation.observation_date is required, and nothing is mapped to it.",
  ],
  [
    "observation_date: day",
    "observation_date: 5",
    "7: This gives INTEGER, but observation_date needs a date.",
  ],
  [
    "observation_date: day",
    "observation_date: { todo: ask the lab }",
    "7: To do for observation_date: ask the lab",
  ],
  ["day\n", "day\n      Observation_Date: day\n", "8: 'Observation_Date' is given twice."],
  ["    columns", "    where: day\n    columns", "5: 'where' must be true or false"],
  ["    columns", "    where: ! (day is null)\n    columns", "5: YAML reads a leading ! as a tag."],
  [
    "key: patient }",
    "key: patient }\n      provider_id:",
    "7: 'provider_id' needs a value. To leave it empty",
  ],
  ["date: day", "date: '20' || day", "If an expression begins with a quote"],
  ["id: events", "id:\u00a0events", "1: This line has a no-break space"],
  ["    columns", "    tolerate: lots\n    columns", "5: 'tolerate' must be a count such as 10"],
  ["    columns", "    store_sequence: ../x\n    columns", "5: '../x' cannot be a name."],
  ["id: events", "id: post-automation", "1: 'post-automation' is Warren's own step."],
  ["    to:", "   to:", "4: This is not valid YAML"],
])("%j changed to %j is refused with its file and line", async (from, to, message) => {
  const problems = await problemsIn(withStep(STEP.replace(from, to)));

  expect(problems).toMatchObject([{ file: "steps/events.yaml", message: expect.stringContaining(message) }]);
});

test("a cycle names its steps", async () => {
  const step = (id, to, lookup) => ({
    id,
    maps: [{ from: "events.csv", to, store_index_map: "day", with: { x: { lookup, key: "day" } } }],
  });
  const problems = await problemsIn(
    withStep(STEP, {
      "steps/a.yaml": step("a", "location", "provider"),
      "steps/b.yaml": step("b", "provider", "location"),
    }),
  );

  expect(problems).toMatchObject([{ code: "cycle", message: expect.stringContaining("a → b → a") }]);
});

test("two files with one id, and two sequences for one table, are refused", async () => {
  const twin = await problemsIn(withStep(STEP, { "steps/twin.yaml": STEP }));
  const sequences = await problemsIn(
    eventsProject("a\n1\n", [observations(), observations({}, { store_sequence: "facts" })]),
  );

  expect(twin).toMatchObject([{ code: "duplicate_id", file: "steps/twin.yaml" }]);
  expect(sequences.map(({ code }) => code)).toEqual(["two_sequences", "two_sequences"]);
});

test("a named sequence numbers the rows of several tables in turn", async () => {
  const places = { from: "events.csv", to: "location", store_sequence: "facts" };
  const { rows } = await runProject(
    eventsProject("a\n1\n2\n", [observations({}, { store_sequence: "facts" }), places]),
  );

  expect([rows("observation", "observation_id"), rows("location", "location_id")]).toEqual([
    ["1", "2"],
    ["3", "4"],
  ]);
});

test("anchors, merge keys, a byte-order mark and Windows line ends change nothing", async () => {
  const shared = `${STEP.replace("columns:", "columns: &both")}  - from: events.csv\n    to: Observation\n    columns: { <<: *both, observation_date: 2021-01-01 }\n`;
  const { rows } = await runProject(withStep(`\uFEFF${shared.replaceAll("\n", "\r\n")}`));

  expect(rows("observation", "person_id", "observation_date")).toEqual([
    ["1", "2020-01-01"],
    ["1", "2021-01-01"],
  ]);
});

describe("past a limit", () => {
  const doubling = Array.from({ length: 30 }, (_, n) => `  a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join(
    "\n",
  );

  test.each([
    ["size", `${STEP}#${"x".repeat(2 ** 20)}`, /over 1 MiB/],
    ["nesting", `id: events\nmaps: ${"[".repeat(40)}${"]".repeat(40)}`, /nested over 32/],
    ["far deeper nesting", `id: events\nmaps: ${"[".repeat(100_000)}`, /nested over 32/],
    ["aliases", `id: &a events\nmaps: [${"*a, ".repeat(1001)}]`, /over 1000 aliases/],
    ["an alias in its own anchor", "id: events\nmaps: &a [*a]", /inside its own anchor/],
  ])("of %s a step file is refused", async (_, step, message) => {
    expect(await problemsIn(withStep(step))).toMatchObject([{ message: expect.stringMatching(message) }]);
  });

  test("aliases that multiply are refused before they are spelt out", async () => {
    const settings = `format: 1\nname: x\ncdm: 5.4\nenvironments: { dev: { source: source } }\nchecks:\n  a0: &a0 x\n${doubling}\n`;

    await expect(problemsIn(withStep(STEP, { "warren.yaml": settings }))).rejects.toThrow(
      /over 100000 values/,
    );
  });
});

test("a project of a newer format is refused by name", async () => {
  await expect(problemsIn(projectOf({}, { format: 2, novelty: true }))).rejects.toThrow(/has format 2/);
});

test.each(["5.3", "5.4"])("CDM %s gets a file for every table, with its own columns", async (cdm) => {
  const files = cdmFiles((await runProject(projectOf({}, { cdm }))).folder);

  expect(Object.keys(files).sort()).toEqual(
    cdmDefinition(cdm)
      .tables.map(({ name }) => `${name}.csv`)
      .sort(),
  );
  expect(files["visit_occurrence.csv"].includes("admitting_source_value")).toBe(cdm === "5.3");
  expect(files["person.csv"].split("\n")[1]).toBe("1,0,1980,,,1980-03-15 00:00:00,0,0,,,,a,,,,,,");
});

test.skipIf(!hasSharedData).each(["5.3", "5.4"])(
  "the definition of CDM %s is the official field list's",
  (version) => {
    const official = parseCsv(
      readFileSync(sharedData("cdm", `OMOP_CDMv${version}_Field_Level.csv`), "latin1"),
    );
    const { tables, vocabularyTables } = cdmDefinition(version);
    const yes = (flag) => (flag ? "yes" : "no");
    const type = ({ type, length }) => (type === "text" ? `varchar(${length ?? "max"})` : type);

    expect(
      [...tables, ...vocabularyTables]
        .flatMap(({ fields }) => fields)
        .map((field) =>
          [field.table, field.name, type(field), yes(field.required), yes(field.primaryKey)].join(),
        )
        .sort(),
    ).toEqual(
      official
        .filter((row) => row.cdmTableName)
        .map((row) =>
          [
            row.cdmTableName,
            row.cdmFieldName.replaceAll('"', ""),
            row.cdmDatatype,
            row.isRequired,
            row.isPrimaryKey,
          ]
            .join()
            .toLowerCase(),
        )
        .sort(),
    );
  },
);
