import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cdmFiles, warren } from "../../../support/cli.js";
import { designApi } from "../../../support/design.js";
import { tempFolder, writeFiles } from "../../../support/folders.js";
import { projectOf } from "../../../support/project.js";
import { clinic, writeSpec } from "../../../support/riah.js";

const places = (id, city) =>
  `id: ${id} # by hand\r\nmaps:\r\n  - from: patients.csv\r\n    to: location\r\n    columns: { city: { value: ${city} } }\r\n`;

function renaming(folder) {
  const ask = designApi(folder);
  return {
    ask,
    text: (file) => readFileSync(join(folder, file), "utf8"),
    async rename(file, id) {
      const { version } = await ask("readDesignFile", { file });
      return ask("renameDesignFile", { file, version, id });
    },
    async stale() {
      const { steps } = await ask("getStatus", {});
      return steps.filter(({ stale }) => stale.length > 0).map(({ id }) => id);
    },
  };
}

test("a renamed step keeps its rows and its runs, and is stale only if the run order changed", async () => {
  const folder = projectOf({ "steps/a.yaml": places("a", "Oulu"), "steps/m.yaml": places("m", "Turku") });
  await warren(folder, "run");
  await warren(folder, "rerun", "a", "--yes");
  const { ask, text, rename, stale } = renaming(folder);

  expect(await rename("steps/a.yaml", "b")).toEqual({ file: "steps/b.yaml", edited: [] });
  await rename("steps/person.yaml", "Person");
  expect(readdirSync(join(folder, "steps")).sort()).toEqual(["Person.yaml", "b.yaml", "m.yaml"]);
  expect(text("steps/b.yaml")).toBe(places("b", "Oulu"));
  expect(await stale()).toEqual([]);
  expect(await ask("getStepOutput", { stepId: "b" })).toMatchObject({
    tables: [{ name: "location", rows: 3 }],
  });
  expect(await ask("listStepRuns", { stepId: "b", limit: 5 })).toMatchObject([
    { run: { id: 2, target: "b", cascadeStepIds: ["b", "m"] } },
    { run: { id: 1 } },
  ]);

  await rename("steps/b.yaml", "z");
  expect(await stale()).toEqual(["m", "z"]);
  await warren(folder, "rerun", "--stale", "--yes");
  const fresh = projectOf({ "steps/z.yaml": places("z", "Oulu"), "steps/m.yaml": places("m", "Turku") });
  await warren(fresh, "run");
  expect(cdmFiles(folder)).toEqual(cdmFiles(fresh));

  // The rows of a deleted step must not pass for another's.
  const { version } = await ask("readDesignFile", { file: "steps/z.yaml" });
  await ask("deleteDesignFile", { file: "steps/z.yaml", version });
  await expect(rename("steps/m.yaml", "z")).rejects.toThrow(/still holds the rows of a deleted step 'z'/);
});

test("a renamed view is followed by every map, part and join that reads it, and by nothing else", async () => {
  const reader = (view) => `id: places
maps:
  - from: ${view} # the people
    to: location
    with:
      other: &other { from: [${view}], on: { id: id } }
    columns:
      city: { map: id, values: { from: rows }, default: rows }
  - from: patients.csv
    to: location
    with: { other: *other }
    columns: { city: other.id }
`;
  const union = (view) => `id: both\nunion:\n  - { from: ${view}, columns: { id: id } }\n`;
  const folder = projectOf({
    "views/rows.yml": "id: rows\nfrom: patients.csv\ncolumns: { id: id }\n",
    "views/both.yaml": union("rows"),
    "steps/places.yaml": reader("rows"),
  });
  const { ask, text, rename } = renaming(folder);
  for (const [id, message] of [
    ["BOTH", /views\/both.yaml has the name 'BOTH' already/],
    ["patients.csv", /reads a source named 'patients.csv'/],
    ["../x", /cannot be a name/],
  ])
    await expect(rename("views/rows.yml", id)).rejects.toThrow(message);
  await expect(
    ask("renameDesignFile", { file: "views/rows.yml", version: "old", id: "x" }),
  ).rejects.toMatchObject({
    code: "changed_on_disk",
  });

  expect(await rename("views/rows.yml", "people")).toEqual({
    file: "views/people.yml",
    edited: ["steps/places.yaml", "views/both.yaml"],
  });
  expect([text("steps/places.yaml"), text("views/both.yaml")]).toEqual([reader("people"), union("people")]);
  expect((await ask("getStatus", {})).problems).toEqual([]);

  writeFiles(folder, { "steps/broken.yaml": "maps: [{ from: people" });
  await expect(rename("views/people.yml", "folk")).rejects.toThrow(/steps\/broken.yaml mentions 'people'/);
  expect(text("steps/places.yaml")).toBe(reader("people"));
});

test("the next import of a spec follows a renamed step", async () => {
  const folder = join(tempFolder(), "clinic");
  const spec = writeSpec(tempFolder(), clinic());
  await warren(folder, "import-riah", spec);
  await renaming(folder).rename("steps/person.yaml", "people");
  const { json } = await warren(folder, "import-riah", spec);
  expect(json.files).toContainEqual(expect.objectContaining({ id: "people", change: "unchanged" }));
  expect(readdirSync(join(folder, "steps"))).not.toContain("person.yaml");
});
