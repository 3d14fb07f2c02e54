import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { createMimicProject } from "../../../../electron/features/templates/create.ts";
import { cdmFiles, cdmRows, parseCsv, startWarren } from "../../../support/cli.js";
import { editFile, hasSharedData, sharedData, tempFolder } from "../../../support/folders.js";
import { problemsIn, projectOf, runProject } from "../../../support/project.js";
import { complaints, succeed } from "../../../support/synthmas.js";

const demo = (...parts) => sharedData("mimic-iv-demo", ...parts);
const unzipped = (...parts) => gunzipSync(readFileSync(demo(...parts))).toString();
const countOf = (rows, matches) => rows.filter(matches).length;

/** A copy of the demo's files, each as `[name, content]` from `change(name, text)`. */
const changedDemo = (change) =>
  tempFolder(
    Object.fromEntries(
      ["hosp", "icu"].flatMap((module) =>
        readdirSync(demo("source", module)).map((name) =>
          change(`${module}/${name}`, unzipped("source", module, name)),
        ),
      ),
    ),
  );

const newProject = (source) =>
  createMimicProject({
    folder: tempFolder(),
    source,
    vocabulary: demo("vocabulary"),
    codeMaps: demo("code-maps"),
  });

test.each([
  ["--template mimic-iv --source mimic", "needs --code-maps"],
  ["--source mimic --code-maps maps", "takes no --code-maps"],
  ["--template mimic-iv --source mimic/hosp --code-maps maps", "has no hosp/patients.csv.gz"],
  ["--template mimic-iv --source mimic --code-maps athena", "has no gcpt_drug_ndc.csv"],
])("init %s is refused, and creates nothing", async (options, message) => {
  const cwd = tempFolder({ "mimic/hosp/patients.csv.gz": "", "athena/CONCEPT.csv": "" });
  const args = ["init", "p", "--vocabulary", "athena", ...options.split(" ")];
  const { code, stderr } = await startWarren(args, { cwd }).done;
  expect([code, stderr, existsSync(join(cwd, "p"))]).toEqual([2, expect.stringContaining(message), false]);
});

test.skipIf(!hasSharedData)("an unzipped download without icu/ is valid", async () => {
  const source = changedDemo((name, text) => [
    name.replace(".gz", "").replace("icu/", "unused/"),
    text.split("\n", 3).join("\n"),
  ]);
  expect(await problemsIn(await newProject(source))).toEqual([]);
});

test.skipIf(!hasSharedData)("OHDSI's conditions give exactly its eras", async () => {
  const kept = ["person_id", "condition_concept_id", "condition_start_date", "condition_end_date"];
  const columns = {
    ...Object.fromEntries(kept.map((field) => [field, field])),
    condition_type_concept_id: 32817,
  };
  const files = {
    "source/conditions.csv": unzipped("expected-ohdsi", "condition_occurrence.csv.gz"),
    "steps/conditions.yaml": {
      id: "conditions",
      maps: [{ from: "conditions.csv", to: "condition_occurrence", columns }],
    },
  };
  const project = projectOf(files, { ids: "bigint" });
  expect((await runProject(project)).status).toBe("succeeded");
  const eras = (rows) => rows.map(({ condition_era_id, ...era }) => Object.values(era).join()).sort();
  expect(eras(cdmRows(project, "condition_era"))).toEqual(
    eras(parseCsv(unzipped("expected-ohdsi", "condition_era.csv.gz"))),
  );
});

describe.skipIf(!hasSharedData)("the demo, run without one patient and then whole", () => {
  const ADDED = "10014729"; // the first in patients.csv
  let project;
  let before;
  let run;
  let subjectOf;
  const rows = (table) => cdmRows(project, table);

  beforeAll(async () => {
    const theirLines = new RegExp(`^(\\d+,)?${ADDED},.*\\n`, "gm");
    const source = changedDemo((name, text) => [name, gzipSync(text.replace(theirLines, ""), { level: 1 })]);
    project = await newProject(source);
    await succeed(project, "run");
    before = cdmFiles(project);
    editFile(project, "warren.yaml", source, demo("source"));
    run = await succeed(project, "run");
    subjectOf = new Map(rows("person").map((row) => [row.person_id, row.person_source_value]));
  }, 240_000);

  test("the new patient changes no other row", () => {
    const [id] = [...subjectOf].find(([, subject]) => subject === ADDED);
    const gained = [];
    for (const [name, text] of Object.entries(cdmFiles(project))) {
      const [old, now] = [before[name], text].map((csv) => new Set(csv.split("\n")));
      expect([...old.difference(now)], name).toEqual([]);
      const added = parseCsv([text.split("\n", 1), ...now.difference(old), ""].join("\n"));
      // A provider or a ward that only this patient had belongs to no person.
      expect(
        added.filter((row) => (row.person_id ?? id) !== id),
        name,
      ).toEqual([]);
      if (added.length > 0) gained.push(name);
    }
    expect(gained).toEqual(expect.arrayContaining(["person.csv", "measurement.csv", "condition_era.csv"]));
  });

  test("every source row is written or filtered, and none is rejected", () => {
    const ledgers = run.steps.flatMap(({ id, rows }) =>
      id.startsWith("mimic-") ? [[id.slice(6), [rows.written, rows.filtered, rows.rejected]]] : [],
    );
    expect(Object.fromEntries(ledgers)).toMatchObject({
      person: [100, 0, 0],
      death: [31, 69, 0],
      visits: [275, 0, 0],
      "ward-stays": [861, 275 + 54, 0],
      "icd-codes": [4506 + 722, 0, 0],
      drgs: [454, 0, 0],
      labs: [107_727, 0, 0],
      microbiology: [1336 + 1989 + 1036, 4336, 0],
      prescriptions: [18_087, 0, 0],
      icu: [20_404 + 9362 + 1468, 0, 0],
      outpatient: [2964, 0, 0],
    });
  });

  test("a lab has the visit that it names, or the one that covers its time", () => {
    const labs = rows("measurement").filter((row) => /^5\d{4}$/.test(row.measurement_source_value));
    expect([labs.length, countOf(labs, (row) => row.visit_occurrence_id)]).toEqual([107_727, 79_307 + 796]);
  });

  test("OHDSI's billed diagnoses are all there, ten of them as observations", () => {
    const theirs = (table) => parseCsv(unzipped("expected-ohdsi", `${table}.csv.gz`));
    const theirSubjects = new Map(theirs("person").map((row) => [row.person_id, row.person_source_value]));
    const billed = (table, subjects, domain, date) =>
      table
        .filter((row) => row[`${domain}_type_concept_id`] === "32821")
        .map((row) =>
          [
            subjects.get(row.person_id),
            row[date],
            row[`${domain}_source_value`].trim(),
            row[`${domain}_concept_id`],
          ].join(),
        );
    const expected = billed(
      theirs("condition_occurrence"),
      theirSubjects,
      "condition",
      "condition_start_date",
    );
    const conditions = new Set(
      billed(rows("condition_occurrence"), subjectOf, "condition", "condition_start_date"),
    );
    const observations = new Set(billed(rows("observation"), subjectOf, "observation", "observation_date"));
    expect([conditions, observations].map((ours) => countOf(expected, (row) => ours.has(row)))).toEqual([
      3823, 10,
    ]);
  });

  test("no fatal check fails", async () => {
    expect(await complaints(project)).toEqual([]);
  });

  test("the template's own tests pass", async () => {
    const { tests } = await succeed(project, "test");
    expect(tests.map(({ status }) => status)).toEqual(Array(15).fill("passed"));
  });
});
