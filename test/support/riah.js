import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "yaml";

export const SCANNED = "Jane Doe 1961-04-12";

/**
 * A spec as Rabbit-in-a-Hat saves it. `maps` has an entry "source > target" for each table map, listing its
 * arrows as "from > to" or "from > to: logic". `comments` is by "table.field" of the target.
 */
export function specJson({ maps, deleted = {}, logic = {}, comments = {}, types = {}, cdm = "CDMV5.4" }) {
  let lastId = 0;
  const wrap = (items) => ({ "@type": "java.util.ArrayList", ...(items.length > 0 && { "@items": items }) });
  const ref = (object) => ({ "@ref": object["@id"] });
  const sides = { source: new Map(), target: new Map() };
  const table = (side, name) => {
    const made = { "@id": ++lastId, name, comment: "", isStem: name === "stem_table", fields: [] };
    return sides[side].get(name) ?? sides[side].set(name, made).get(name);
  };
  const field = (owner, name) => {
    const known = owner.fields.find((one) => one.name === name);
    if (known) return known;
    const key = `${owner.name}.${name}`;
    const scanned = { valueCounts: [[SCANNED, "12.0"]], type: types[key] ?? "varchar" };
    owner.fields.push({ "@id": ++lastId, table: ref(owner), name, comment: comments[key] ?? "", ...scanned });
    return owner.fields.at(-1);
  };
  const drawn = Object.entries({ ...maps, ...deleted }).map(([pair, arrows]) => {
    const [from, to] = pair.split(" > ");
    const [source, target] = [table("source", from), table("target", to)];
    const items = arrows.map((arrow) => {
      const [, column, name, words = ""] = /^(.*?) > (.*?)(?:: (.*))?$/s.exec(arrow);
      return {
        sourceItem: ref(field(source, column)),
        cdmItem: ref(field(target, name)),
        logic: words,
        comment: "",
      };
    });
    return { pair, items, ends: { sourceItem: ref(source), cdmItem: ref(target) } };
  });
  for (const key of Object.keys(comments)) field(table("target", key.split(".")[0]), key.split(".")[1]);
  return {
    tableToTableMaps: wrap(
      drawn
        .filter(({ pair }) => pair in maps)
        .map(({ pair, ends }) => ({ ...ends, logic: logic[pair] ?? "" })),
    ),
    tableMapToFieldToFieldMaps: {
      "@keys": drawn.map(({ ends }) => ends),
      "@items": drawn.map(({ items }) => wrap(items)),
    },
    sourceDb: { tables: wrap([...sides.source.values()]) },
    cdmDb: { dbName: cdm, tables: wrap([...sides.target.values()]) },
  };
}

export function writeSpec(folder, design, name = "spec.json.gz") {
  writeFileSync(join(folder, name), gzipSync(JSON.stringify(specJson(design))));
  return join(folder, name);
}

export const readYaml = (folder, file) =>
  parse(readFileSync(join(folder, file), "utf8"), { schema: "failsafe" });

/** A small clinic whose every arrow is certain. */
export const clinic = () => ({
  maps: {
    "patients > person": [
      "id > person_id",
      "id > person_source_value",
      "born > year_of_birth",
      "born > birth_datetime",
    ],
    "visits > visit_occurrence": [
      "id > visit_occurrence_id",
      "patient > person_id",
      "start > visit_start_date",
      "end > visit_end_date",
    ],
    "diagnoses > condition_occurrence": [
      "patient > person_id",
      "visit > visit_occurrence_id",
      "day > condition_start_date",
      "code > condition_source_value",
    ],
  },
  logic: {},
  comments: {
    "person.gender_concept_id": "0",
    "person.race_concept_id": "0",
    "person.ethnicity_concept_id": "0",
    "visit_occurrence.visit_concept_id": "9202 - Outpatient Visit",
    "visit_occurrence.visit_type_concept_id": "concept_id: 32817",
    "condition_occurrence.condition_concept_id": "0",
    "condition_occurrence.condition_type_concept_id": "32817",
  },
});

export const clinicSource = {
  "source/patients.csv": "id,born\nb7,1980-03-15\na1,1975-11-02\n",
  "source/visits.csv": "id,patient,start,end\nv9,a1,2020-01-05,2020-01-06\nv3,b7,2021-02-01,2021-02-01\n",
  "source/diagnoses.csv": "patient,visit,day,code\nb7,v3,2021-02-01,J45\na1,v9,2020-01-05,I10\n",
};
