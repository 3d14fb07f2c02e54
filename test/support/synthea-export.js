import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseCsv } from "./cli.js";
import { tempFolder } from "./folders.js";

/** A folder's CSV files as rows, by name without `.csv`. */
export function readTables(folder) {
  const files = readdirSync(folder).filter((name) => name.endsWith(".csv"));
  return Object.fromEntries(
    files.map((name) => [name.slice(0, -4), parseCsv(readFileSync(join(folder, name), "utf8"))]),
  );
}

/** Writes tables, as `readTables` gives them, to a new folder. Each has the columns of its first row. */
export function writeTables(tables) {
  const cell = (text = "") => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const csv = (rows) => {
    const columns = Object.keys(rows[0]);
    const lines = [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
    return lines.map((line) => `${line.join(",")}\n`).join("");
  };
  return tempFolder(
    Object.fromEntries(Object.entries(tables).map(([name, rows]) => [`${name}.csv`, csv(rows)])),
  );
}

function athenaRows(folder, name) {
  const file = join(folder, `${name}.csv`);
  if (!existsSync(file)) return [];
  const [header, ...lines] = readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean);
  const columns = header.split("\t");
  return lines.map((line) => Object.fromEntries(line.split("\t").map((cell, at) => [columns[at], cell])));
}

/** An Athena folder, read without the engine. */
export function readVocabulary(folder) {
  const concepts = new Map(athenaRows(folder, "CONCEPT").map((row) => [row.concept_id, row]));
  const byCode = new Map(
    [...concepts.values()].map((row) => [`${row.vocabulary_id} ${row.concept_code}`, row]),
  );
  const links = Map.groupBy(
    athenaRows(folder, "CONCEPT_RELATIONSHIP").filter((link) => !link.invalid_reason),
    (link) => `${link.concept_id_1} ${link.relationship_id}`,
  );
  const ancestors = Map.groupBy(athenaRows(folder, "CONCEPT_ANCESTOR"), (row) => row.descendant_concept_id);
  const follow = (concept, relationship) =>
    (links.get(`${concept?.concept_id} ${relationship}`) ?? [])
      .map((link) => concepts.get(link.concept_id_2))
      .filter((target) => target?.standard_concept === "S")
      .sort((a, b) => a.concept_id - b.concept_id);
  return {
    concepts,
    resolve(system, code) {
      const own = byCode.get(`${system} ${code}`);
      const targets = follow(own, "Maps to");
      if (targets.length === 0 && own?.standard_concept === "S") targets.push(own);
      return {
        own: own?.concept_id ?? "0",
        targets,
        value: follow(own, "Maps to value")[0]?.concept_id ?? "",
      };
    },
    ingredientsOf: (drug) =>
      [...new Set([drug, ...(ancestors.get(drug) ?? []).map((row) => row.ancestor_concept_id)])].filter(
        (id) => concepts.get(id)?.concept_class_id === "Ingredient",
      ),
  };
}
