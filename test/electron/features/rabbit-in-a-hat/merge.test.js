import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { specDrift } from "../../../../electron/features/rabbit-in-a-hat/drift.ts";
import { importSpec } from "../../../../electron/features/rabbit-in-a-hat/import.ts";
import { FileDigests } from "../../../../electron/platform/file-digests.ts";
import { warren } from "../../../support/cli.js";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import { clinic, readYaml, writeSpec } from "../../../support/riah.js";

const CONDITIONS = "steps/condition-occurrence.yaml";
const DIAGNOSES = "diagnoses > condition_occurrence";

async function linked(change = () => {}) {
  const [folder, specs, design] = [tempFolder(), tempFolder(), clinic()];
  change(design);
  const spec = writeSpec(specs, design);
  await importSpec({ folder, spec });
  const redraw = (edit) => {
    edit(design);
    writeSpec(specs, design);
  };
  return {
    folder,
    spec,
    redraw,
    again: (edit = () => {}) => {
      redraw(edit);
      return importSpec({ folder });
    },
    edit: (from, to, file = CONDITIONS) => editFile(folder, file, from, to),
    text: (file = CONDITIONS) => readFileSync(join(folder, file), "utf8"),
    maps: (file = CONDITIONS) => readYaml(folder, file).maps,
    drift: async () => [...(await specDrift(folder, await FileDigests.load(join(specs, "digests.json"))))],
  };
}

const drawEnd = (design) => design.maps[DIAGNOSES].push("until > condition_end_date");
const changes = ({ files }) => Object.fromEntries(files.map(({ id, change }) => [id, change]));

test("a changed spec marks just the steps that it affects, until it is imported again", async () => {
  const project = await linked();
  expect(await project.drift()).toEqual([]);
  project.redraw((design) => Object.assign(design, { deleted: { "patients > death": ["id > person_id"] } }));
  expect(await project.drift()).toEqual([]);
  project.redraw(drawEnd);
  expect(await project.drift()).toEqual([
    ["condition-occurrence", expect.stringContaining("spec.json.gz changed")],
  ]);
  expect(changes(await project.again())).toEqual({
    person: "unchanged",
    "visit-occurrence": "unchanged",
    "condition-occurrence": "updated",
  });
  expect(await project.drift()).toEqual([]);
});

test("an unreadable spec marks all its steps; a missing one, or no link, marks none", async () => {
  const project = await linked();
  writeFileSync(project.spec, "{");
  expect((await project.drift()).map(([, reason]) => reason)).toEqual(
    Array(3).fill(expect.stringContaining("cannot be read")),
  );
  rmSync(project.spec);
  expect(await project.drift()).toEqual([]);
  expect((await specDrift(tempFolder(), await FileDigests.load("none"))).size).toBe(0);
});

test("the operator's edits, comments, order and line ends survive the spec's changes", async () => {
  const project = await linked();
  project.edit("      condition_source_value: code\n", "");
  project.edit(
    "    columns:\n",
    "    tolerate: 2%\n    columns:\n      # Codes come padded.\n      condition_source_value: upper(code)\n",
  );
  project.edit("32817", "32817 # agreed in March");
  project.edit(
    "person_id: { lookup: person, key: patient }",
    "person_id: { lookup: person, key: patient, missing: skip }",
  );
  project.edit(/\n/g, "\r\n");
  const before = project.text();
  const result = await project.again((design) => {
    drawEnd(design);
    design.comments["condition_occurrence.condition_type_concept_id"] = "32827";
  });
  expect(result).toMatchObject({ conflicts: [], todos: 0 });
  expect(project.text()).toBe(
    before.replace("32817", "32827").replace(": day\r\n", ": day\r\n      condition_end_date: until\r\n"),
  );
});

test("importing an unchanged spec leaves an edited file byte for byte", async () => {
  const project = await linked();
  project.edit("code\n", "code     #   mine\n\n\n");
  const before = project.text();
  await project.again();
  expect(project.text()).toBe(before);
});

test("a conflict keeps the operator's version, and stays in the step as a to-do", async () => {
  const project = await linked((design) => design.maps[DIAGNOSES].push("why > stop_reason: first word"));
  project.edit(/stop_reason: .*/, "stop_reason: split_part(why, ' ', 1)");
  const result = await project.again((design) =>
    design.maps[DIAGNOSES].splice(-1, 1, "why > stop_reason: last word"),
  );
  expect(result.conflicts).toEqual([
    {
      file: CONDITIONS,
      place: "diagnoses.csv, stop_reason",
      yours: "split_part(why, ' ', 1)",
      spec: "to do: From why: last word",
    },
  ]);
  expect(project.maps()[0]).toMatchObject({
    todo: [expect.stringMatching(/^Conflict in stop_reason.*last word$/s)],
    columns: { stop_reason: "split_part(why, ' ', 1)" },
  });
  expect(await project.again()).toMatchObject({ conflicts: [], todos: 1 });
});

test("finished to-dos stay finished, new table logic arrives, and withdrawn logic is a conflict", async () => {
  const project = await linked((design) => Object.assign(design.logic, { [DIAGNOSES]: "No voids" }));
  project.edit(/todo:\n.*/, "where: code <> 'void'");
  expect(await project.again(drawEnd)).toMatchObject({ todos: 0, conflicts: [] });
  await project.again((design) => Object.assign(design.logic, { [DIAGNOSES]: "No voids or blanks" }));
  expect(project.maps()[0]).toMatchObject({ where: "code <> 'void'", todo: ["No voids or blanks"] });
  project.edit(/ +todo:\n.*\n/, "");
  const result = await project.again((design) => delete design.logic[DIAGNOSES]);
  expect(result).toMatchObject({ todos: 1, conflicts: [{ yours: "done: No voids or blanks", spec: null }] });
});

test("a removed arrow goes, unless the operator's comment or anchor would go with it", async () => {
  const project = await linked(drawEnd);
  project.edit("code\n", "code # needed for audits\n");
  project.edit("until", "&until until\n      condition_end_datetime: *until");
  const result = await project.again((design) =>
    Object.assign(design.maps, { [DIAGNOSES]: ["patient > person_id", "day > condition_start_date"] }),
  );
  expect(result.conflicts.map(({ place }) => place)).toEqual([
    "diagnoses.csv, condition_end_date",
    "diagnoses.csv, condition_source_value",
  ]);
  expect(project.maps()[0].columns).not.toHaveProperty("visit_occurrence_id");
  expect(project.text()).toContain("# needed for audits");
});

test("a step is followed through a new file name or id, and a map through a new source or a split", async () => {
  const project = await linked();
  project.edit("id: condition-occurrence", "id: diagnoses");
  project.edit("diagnoses.csv", "diagnoses_*.csv");
  project.edit(/( {2}- from.*)/s, "$1$1", "steps/person.yaml");
  renameSync(join(project.folder, "steps/person.yaml"), join(project.folder, "steps/people.yaml"));
  project.redraw(drawEnd);
  expect((await project.drift()).map(([id]) => id)).toEqual(["diagnoses"]);
  const result = await project.again((design) =>
    design.maps["patients > person"].push("sex > gender_source_value"),
  );
  expect(result.conflicts).toEqual([]);
  expect(project.maps()).toMatchObject([
    { from: "diagnoses_*.csv", columns: { condition_end_date: "until" } },
  ]);
  expect(project.maps("steps/people.yaml").map(({ columns }) => columns.gender_source_value)).toEqual([
    "sex",
    "sex",
  ]);
});

test("maps come and go with the spec, and an edited one is never deleted", async () => {
  const history = "history > condition_occurrence";
  const project = await linked();
  project.edit("code\n", "upper(code)\n");
  await project.again((design) => Object.assign(design.maps, { [history]: ["patient > person_id"] }));
  expect(project.maps().map(({ from }) => from)).toEqual(["diagnoses.csv", "history.csv"]);
  await project.again((design) => delete design.maps[history]);
  expect(project.maps().map(({ from }) => from)).toEqual(["diagnoses.csv"]);

  const result = await project.again((design) => {
    delete design.maps[DIAGNOSES];
    delete design.maps["visits > visit_occurrence"];
  });
  expect(changes(result)).toMatchObject({ "visit-occurrence": "removed", "condition-occurrence": "updated" });
  expect(result.conflicts).toMatchObject([{ file: CONDITIONS, spec: null }]);
  expect(project.maps()[0].columns.condition_source_value).toBe("upper(code)");
});

test("a step that the operator deleted stays deleted until it is asked back", async () => {
  const project = await linked();
  rmSync(join(project.folder, CONDITIONS));
  expect((await project.again()).conflicts).toEqual([]);
  expect((await project.again(drawEnd)).conflicts).toMatchObject([{ file: CONDITIONS, yours: null }]);
  const restore = ["import-riah", "--restore", "condition-occurrence"];
  const { json } = await warren(project.folder, ...restore, "--dry-run");
  expect(json.diffs).toEqual([
    { file: CONDITIONS, lines: expect.arrayContaining(["+      condition_end_date: until"]) },
  ]);
  expect(existsSync(join(project.folder, CONDITIONS))).toBe(false);
  expect(changes((await warren(project.folder, ...restore)).json)["condition-occurrence"]).toBe("restored");
  expect(project.maps()[0].columns.condition_end_date).toBe("until");
  await expect(importSpec({ folder: project.folder, restore: ["person"] })).rejects.toThrow(
    /'person' is not/,
  );
});

test("a merge leaves the layout of a CRLF file alone, and the draft's own comments follow the spec", async () => {
  const type = "condition_occurrence.condition_type_concept_id";
  const project = await linked((design) => Object.assign(design.comments, { [type]: "32817 - EHR" }));
  project.edit("    columns:", "    where: >-\n      a\n      and b\n    # One.\n    # Two.\n    columns:");
  project.edit("{ lookup: person, key: patient }", "{lookup: person,   key: patient}");
  for (const file of [CONDITIONS, "riah.lock.json"]) project.edit(/\n/g, "\r\n", file);
  const before = project.text();
  await project.again((design) => Object.assign(design.comments, { [type]: "32810 - Claim" }));
  expect(project.text()).toBe(before.replace("32817 # 32817 - EHR", "32810 # 32810 - Claim"));
  expect(project.text()).toContain("Claim");
  expect(project.text("riah.lock.json")).not.toMatch(/(?<!\r)\n/);
});

test("a step file that does not parse stops the import before anything is written", async () => {
  const project = await linked();
  project.edit("columns:", "columns: [");
  const before = [project.text("steps/person.yaml"), project.text("riah.lock.json")];
  project.redraw((design) => design.maps["patients > person"].push("sex > gender_source_value"));
  await expect(project.again(drawEnd)).rejects.toThrow(/condition-occurrence.yaml:\d+/);
  expect([project.text("steps/person.yaml"), project.text("riah.lock.json")]).toEqual(before);
});

test("a step file that is not UTF-8 is refused, not written back garbled", async () => {
  const project = await linked();
  const bytes = Buffer.from(`# café\n${project.text()}`, "latin1");
  writeFiles(project.folder, { [CONDITIONS]: bytes });
  await expect(project.again(drawEnd)).rejects.toThrow(/not UTF-8/);
  expect(readFileSync(join(project.folder, CONDITIONS))).toEqual(bytes);
});

test("a table that is new in the spec counts as a change", async () => {
  const project = await linked();
  project.redraw((design) => Object.assign(design.maps, { "patients > death": ["id > person_id"] }));
  expect((await project.drift()).map(([id]) => id)).toEqual(["death"]);
});

test("steps that were there before the first import are merged into, or named as rivals", async () => {
  const project = await linked();
  rmSync(join(project.folder, "riah.lock.json"));
  project.edit("code\n", "upper(code)\n");
  writeFiles(project.folder, {
    "steps/mine.yaml": project.text("steps/person.yaml").replace("id: person", "id: mine"),
  });
  rmSync(join(project.folder, "steps/person.yaml"));
  const result = await importSpec({ folder: project.folder, spec: project.spec });
  expect(result.conflicts).toMatchObject([{ yours: "upper(code)", spec: "code" }]);
  expect(result.warnings).toEqual([expect.stringContaining("The step mine writes person too")]);
});

test("a spec or source folder inside the project is kept out of git", async () => {
  const folder = tempFolder();
  await importSpec({ folder, spec: writeSpec(folder, clinic()) });
  await importSpec({ folder });
  const ignored = readFileSync(join(folder, ".gitignore"), "utf8").match(/^\/.*/gm);
  expect(ignored).toEqual(["/data/", "/source/", "/spec.json.gz"]);
});
