import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { cdmRows, parseCsv, startWarren, warren } from "../../../support/cli.js";
import { editFile, hasSharedData, sharedData, tempFolder, writeFiles } from "../../../support/folders.js";
import { clinic, clinicSource, readYaml, writeSpec } from "../../../support/riah.js";

const pick = (rows, ...fields) => rows.map((row) => fields.map((field) => row[field]));

async function succeeds(project, ...args) {
  const result = await warren(project, ...args);
  expect(result.code, result.stderr).toBe(0);
  return result.json;
}

function editYaml(project, file, edit) {
  const content = readYaml(project, file);
  for (const selection of content.maps ?? content.union) edit(selection);
  writeFileSync(join(project, file), stringify(content));
}

test("a spec of certain arrows runs as imported; a change to it marks one step stale until it is merged", async () => {
  const [project, specs, design] = [tempFolder(clinicSource), tempFolder(), clinic()];
  expect(await succeeds(project, "import-riah", writeSpec(specs, design))).toMatchObject({
    tableMaps: 3,
    arrows: 12,
    todos: 0,
  });
  await succeeds(project, "run");
  const conditions = cdmRows(project, "condition_occurrence");
  expect(pick(conditions, "person_id", "visit_occurrence_id", "condition_source_value")).toEqual([
    ["1", "2", "J45"],
    ["2", "1", "I10"],
  ]);
  expect(pick(cdmRows(project, "person"), "year_of_birth")).toEqual([["1980"], ["1975"]]);

  design.maps["diagnoses > condition_occurrence"].push("day > condition_end_date: a week later");
  writeSpec(specs, design);
  const stale = (await succeeds(project, "status")).steps.filter((step) => step.stale.length > 0);
  expect(stale.map(({ id }) => id)).toEqual(["condition-occurrence"]);
  expect(JSON.stringify(stale[0].stale)).toContain("Rabbit-in-a-Hat");

  expect(await succeeds(project, "import-riah")).toMatchObject({ arrows: 13, todos: 1 });
  const refused = await warren(project, "rerun", "condition-occurrence", "--yes");
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("a week later")]);
  editFile(project, "steps/condition-occurrence.yaml", /\{ todo.*/, "day::date + 7");
  await succeeds(project, "rerun", "--stale", "--yes");
  expect(cdmRows(project, "condition_occurrence")[0].condition_end_date).toBe("2021-02-08");
});

test("a file that is no spec is refused, and no project is made", async () => {
  const folder = tempFolder({ "scan.json": "[]" });
  const result = await startWarren(["import-riah", "scan.json", "--project", "new"], { cwd: folder }).done;
  expect([result.code, result.stderr]).toEqual([2, expect.stringContaining("not a Rabbit-in-a-Hat spec")]);
  expect(existsSync(join(folder, "new"))).toBe(false);
});

test("a stem table routes rows by domain, and what has no table goes to observation", async () => {
  const project = tempFolder({
    ...clinicSource,
    "source/events.csv":
      'patient,day,code,kind,result\na1,14.02.2020,e1,Condition,\nb7,15.02.2020,e2,Measurement,"1,5"\na1,16.02.2020,e3,,\nb7,17.02.2020,e4,Drug,\n',
  });
  const out = (prefix, date) => [
    "person_id > person_id",
    `concept_id > ${prefix}_concept_id`,
    `start_date > ${prefix}_${date}`,
    `source_value > ${prefix}_source_value`,
    `type_concept_id > ${prefix}_type_concept_id`,
    "provider_id > provider_id",
  ];
  const spec = writeSpec(tempFolder(), {
    maps: {
      "patients > person": clinic().maps["patients > person"],
      "events > stem_table": [
        "patient > person_id",
        "day > start_date",
        "code > concept_id",
        "code > source_value",
        "result > value_as_number",
      ],
      "stem_table > condition_occurrence": [
        ...out("condition", "start_date"),
        "id > condition_occurrence_id",
      ],
      "stem_table > measurement": [...out("measurement", "date"), "value_as_number > value_as_number"],
      "stem_table > observation": out("observation", "date"),
    },
    comments: {
      ...Object.fromEntries(Object.entries(clinic().comments).filter(([key]) => key.startsWith("person"))),
      "stem_table.type_concept_id": "32817",
    },
  });
  expect(await succeeds(project, "import-riah", spec)).toMatchObject({ tableMaps: 5, arrows: 29, todos: 2 });
  expect((await warren(project, "run")).code).toBe(2);

  editYaml(project, "views/stem_table.yaml", ({ columns }) =>
    Object.assign(columns, { concept_id: "0", domain_id: "kind" }),
  );
  await succeeds(project, "run");
  expect(
    pick(
      cdmRows(project, "condition_occurrence"),
      "person_id",
      "condition_start_date",
      "condition_type_concept_id",
    ),
  ).toEqual([["2", "2020-02-14", "32817"]]);
  expect(pick(cdmRows(project, "measurement"), "person_id", "value_as_number")).toEqual([["1", "1.5"]]);
  expect(pick(cdmRows(project, "observation"), "observation_source_value")).toEqual([["e3"], ["e4"]]);
});

const VOCABULARY_OF = {
  "observations.csv": "LOINC",
  "medications.csv": "RxNorm",
  "immunizations.csv": "CVX",
};
const DOMAIN_OF = {
  condition_occurrence: "Condition",
  drug_exposure: "Drug",
  measurement: "Measurement",
  observation: "Observation",
  procedure_occurrence: "Procedure",
};

/** What an operator would write for the Synthea spec's to-dos, by field. */
const ANSWERS = {
  gender_concept_id: { map: "gender", values: { M: 8507, F: 8532 } },
  race_concept_id: { map: "race", values: { white: 8527, black: 8516, asian: 8515 }, default: 0 },
  ethnicity_concept_id: { map: "ethnicity", values: { hispanic: 38003563 }, default: 0 },
  visit_concept_id: {
    map: "encounterclass",
    values: { inpatient: 9201, emergency: 9203, urgentcare: 9203 },
    default: 9202,
  },
  visit_occurrence_id: { lookup: "visit_occurrence", key: "encounter", missing: "empty" },
  observation_period_start_date: "earliest",
  observation_period_end_date: "latest",
  days_supply: "stop::date - start::date",
  preceding_visit_occurrence_id: undefined,
  measurement_time: undefined,
  verbatim_end_date: undefined,
};

function answer(field) {
  if (field in ANSWERS) return ANSWERS[field];
  if (field.endsWith("_type_concept_id")) return 32817;
  if (field.endsWith("_source_concept_id")) return "target.source_concept_id";
  if (field.endsWith("_concept_id")) return "target.concept_id";
  throw new Error(`No answer for ${field}`);
}

function completeSynthea(map) {
  const { from, to, columns } = map;
  delete map.todo;
  for (const [field, value] of Object.entries(columns)) if (value.todo) columns[field] = answer(field);
  if (to === "visit_occurrence") map.store_index_map = "id";
  if (DOMAIN_OF[to]) map.with = { target: { concept: "code", vocabulary: VOCABULARY_OF[from] ?? "SNOMED" } };
  if (/^(conditions|procedures)/.test(from)) map.where = `target.domain = '${DOMAIN_OF[to]}'`;
  if (to === "observation_period") map.from = "periods";
  // The spec was drawn in 2019. Since then procedures have gained START, and observations hold text too.
  for (const field of Object.keys(columns))
    if (from === "procedures.csv" && columns[field] === "date") columns[field] = "start";
  if (columns.value_as_number) columns.value_as_number = "try_cast(value as double)";
  if (columns.drug_exposure_end_date === "stop") columns.drug_exposure_end_date = "coalesce(stop, start)";
}

test.skipIf(!hasSharedData)(
  "the Synthea spec, with its to-dos completed, runs on the real export",
  async () => {
    const project = tempFolder();
    const [source, vocabulary] = ["source", "vocabulary"].map((name) => sharedData("synthea-3.0-27", name));
    const spec = sharedData("riah/synthea-cdm531-2019.json.gz");
    const imported = await succeeds(
      project,
      "import-riah",
      spec,
      "--source",
      source,
      "--vocabulary",
      vocabulary,
    );
    expect(imported).toMatchObject({ tableMaps: 12, arrows: 107, todos: 42 });
    expect((await warren(project, "run")).code).toBe(2);

    for (const name of readdirSync(join(project, "steps")))
      editYaml(project, `steps/${name}`, completeSynthea);
    const columns = { patient: "patient", earliest: "min(start::date)", latest: "max(stop::date)" };
    writeFiles(project, {
      "views/periods.yaml": stringify({
        id: "periods",
        from: "encounters.csv",
        group_by: "patient",
        columns,
      }),
    });
    expect(await succeeds(project, "import-riah")).toMatchObject({ todos: 0, conflicts: [] });
    const run = await succeeds(project, "run");
    expect(run.steps.filter(({ rows }) => rows?.rejected)).toEqual([]);

    const sourceRows = (name) => parseCsv(readFileSync(join(source, `${name}.csv`), "utf8"));
    const people = cdmRows(project, "person");
    expect(pick(people, "person_source_value", "birth_datetime")).toEqual(
      sourceRows("patients").map((row) => [row.Id, `${row.BIRTHDATE} 00:00:00`]),
    );
    const patientOf = (row) => people[row.person_id - 1].person_source_value;
    const [visits, encounters] = [cdmRows(project, "visit_occurrence"), sourceRows("encounters")];
    expect(visits.map(patientOf)).toEqual(encounters.map((row) => row.PATIENT));
    expect(cdmRows(project, "observation_period")).toHaveLength(new Set(visits.map(patientOf)).size);
    const drugs = cdmRows(project, "drug_exposure").map((row) => [
      patientOf(row),
      encounters[row.visit_occurrence_id - 1].Id,
      row.drug_source_value,
    ]);
    expect(drugs).toEqual(
      pick([...sourceRows("medications"), ...sourceRows("immunizations")], "PATIENT", "ENCOUNTER", "CODE"),
    );

    // The same design was built by hand as OHDSI's ETL-Synthea.
    const reference = parseCsv(
      readFileSync(sharedData("synthea-3.0-27/expected-etl-synthea/condition_occurrence.csv"), "utf8"),
    );
    const conditions = (rows) =>
      pick(rows, "condition_source_value", "condition_concept_id", "condition_start_date").sort();
    expect(conditions(cdmRows(project, "condition_occurrence"))).toEqual(conditions(reference));
  },
);
