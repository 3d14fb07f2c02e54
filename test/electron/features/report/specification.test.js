import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import { afterRun, textOf } from "../../../support/after-run.js";
import { warren } from "../../../support/cli.js";
import { editFile, writeFiles } from "../../../support/folders.js";
import { projectOf } from "../../../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const VIEW = `id: labs
from: labs.csv
with:
  item: { from: items.csv, on: { id: item } }
columns: { who: patient, day: taken, label: item.title || ' ' || unit }
`;

const STEP = `id: labs
maps:
  - from: labs
    to: measurement
    columns:
      person_id: { lookup: person, key: who }
      measurement_date: day
      measurement_source_value: label
      unit_concept_id: { value: 0 }
`;

test("the specification traces every field to its source, with notes that make nothing stale, and reads no data", async () => {
  const folder = await afterRun(
    projectOf({
      "source/patients.csv": "id,born\nA,1950-01-01\n",
      "source/labs.csv": "patient,taken,item,unit\nA,2020-01-01,1,mg\n",
      "source/items.csv": "id,title\n1,Sodium\n",
      "views/labs.yaml": VIEW,
      "steps/labs.yaml": STEP,
    }),
  );
  editFile(folder, "steps/labs.yaml", "    columns:", "    note: One row for each result.\n    columns:");
  editFile(folder, "steps/labs.yaml", "key: who", "key: who, note: Every result has a patient");
  editFile(folder, "steps/labs.yaml", ": day", ": { expr: day, note: 'Drawn | not <b>reported</b>' }");
  editFile(folder, "views/labs.yaml", "{ id: item }", "{ id: item }, note: The lab's dictionary");
  expect((await warren(folder, "status")).json.steps.flatMap(({ stale }) => stale)).toEqual([]);

  rmSync(join(folder, "source"), { recursive: true });
  const written = async (name) => {
    expect((await warren(folder, "document", "--out", join(folder, name))).json.warnings).toEqual([]);
    return textOf(folder, name);
  };
  const markdown = await written("etl.md");
  for (const line of [
    "One row for each result.",
    "| `measurement_date` | labs.csv: `taken` | `day` | Drawn \\| not \\<b\\>reported\\</b\\> |",
    "| `measurement_source_value` | items.csv: `title`; labs.csv: `unit` | `label` |  |",
    "| `person_id` | labs.csv: `patient` | The person stored for `who`; with none, the row is rejected | Every result has a patient |",
    "| `measurement_concept_id` |  | 0, No matching concept |  |",
    "`item.title \\|\\| ' ' \\|\\| unit`",
    "The lab's dictionary",
    "### drug_era",
  ])
    expect(markdown).toContain(line);
  const names = cdmDefinition("5.4").tables.flatMap(({ name, fields }) => [
    name,
    ...fields.map((field) => field.name),
  ]);
  expect(names.filter((name) => !markdown.includes(name))).toEqual([]);
  expect(await written("etl.html")).toContain("not &lt;b&gt;reported");
  expect(await written("etl.md")).toBe(markdown);
  writeFiles(folder, { "README.md": "# Ours" });
  for (const name of ["warren.yaml", "README.md"])
    expect((await warren(folder, "document", "--out", join(folder, name))).json.error.code).toBe(
      "bad_destination",
    );
});

const MACROS = `expressions:
  withdrawn: { params: [id], expr: "try_cast(id as integer) in (5550100, 5550101)" }
blocks:
  event:
    params: [who]
    columns:
      person: { lookup: person, key: who }
      source_value: concat(code, who)
`;

const EVENTS = `id: events
maps:
  - from: all-events
    to: by_domain
    unmapped: observation
    use: { event: { who: "nullif(patient, 'MRN7003')" } }
    with:
      stay: { from: stays.csv, on: { patient: patient }, where: day >= stay.began, keep: first }
    where: not withdrawn(patient)
    columns:
      concept: { first_of: [{ concept: code, vocabulary: S }, { concept: stay.reason, vocabulary: S }] }
      start: day
      type: 32817
`;

test("the specification and the masked report describe by_domain, join conditions, fallbacks and shared logic", async () => {
  const files = {
    "source/events.csv": "patient,day,code\na,2020-01-02,one\n",
    "source/stays.csv": "patient,began,reason\na,2020-01-01,one\n",
    "macros/shared.yaml": MACROS,
    "views/all-events.yaml": "id: all-events\nfrom: events.csv\npass_through: true\n",
    "steps/events.yaml": EVENTS,
  };
  const folder = await afterRun(projectOf({ ...SMALL_VOCABULARY, ...files }, WITH_VOCABULARY));
  await warren(folder, "document", "--out", join(folder, "etl.md"));
  const markdown = textOf(folder, "etl.md");
  for (const line of [
    "| `drug_concept_id` | events.csv: `code`; stays.csv: `reason` | The standard concept for `code` in S; failing that, for `stay.reason` in S |",
    "| `condition_start_datetime` | events.csv: `day` | `day` |",
    "| `drug_exposure_end_date` |  | The start date |",
    "`concat(code, who)` (`who` is `nullif(patient, 'MRN7003')`)",
    "whose `patient` is `patient`, where `day >= stay.began`; the first is kept",
    "with no concept, observation",
    "Every other column of its input",
    "**withdrawn(id):** `try_cast(id as integer) in (5550100, 5550101)`",
  ])
    expect(markdown).toContain(line);
  expect(markdown).not.toContain("by_domain");

  await warren(folder, "report", "--out", join(folder, "report.html"));
  const html = textOf(folder, "report.html");
  expect(html).not.toMatch(/55501|MRN/);
  for (const shown of ["<code>32817</code>", "try_cast(id as integer) in (…, …)"])
    expect(html).toContain(shown);
});

test("the specification says which ids last, and what the privacy policy does to each field", async () => {
  const privacy = { secret_env: "NOT_SET", pseudonymize: true, shift_dates: 30, exclude: "optouts.csv" };
  const folder = projectOf({}, { environment: { privacy } });
  editFile(folder, "steps/person.yaml", "    columns:", "    stable_id: id\n    columns:");
  await warren(folder, "document", "--out", join(folder, "etl.md"));
  for (const line of [
    "Shifted by 1 to 30 days either way",
    "| `person_id` |  | Numbered by Warren; a key keeps its id in every later run |",
    "| `id`. Published as a pseudonym |",
    "| `born`. Shifted by the person's offset |",
  ])
    expect(textOf(folder, "etl.md")).toContain(line);
});
