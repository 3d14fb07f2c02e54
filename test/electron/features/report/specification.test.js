import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import { warren } from "../../../support/cli.js";
import { editFile, writeFiles } from "../../../support/folders.js";
import { projectOf } from "../../../support/project.js";
import { afterRun, textOf } from "../../../support/trust.js";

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
