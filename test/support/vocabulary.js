import { crc32, deflateRawSync } from "node:zlib";
import { resolveCodes } from "../../electron/inputs/vocabulary/resolve.ts";
import { openVocabulary } from "../../electron/inputs/vocabulary/vocabulary.ts";
import { tempFolder } from "./folders.js";
import { testQueryContext } from "./query-context.js";

export const tsv = (...rows) => rows.map((row) => `${row.join("\t")}\n`).join("");

const VALIDITY = ["valid_start_date", "valid_end_date", "invalid_reason"];

/** Each concept is [id, name, domain, vocabulary, standard, code, invalid reason, class, start, end]. */
export const conceptFile = (concepts) =>
  tsv(
    "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code"
      .split(" ")
      .concat(VALIDITY),
    ...concepts.map(
      ([
        id,
        name,
        domain,
        system,
        standard,
        code,
        invalid = "",
        conceptClass = "Term",
        start = "19700101",
        end = "20991231",
      ]) => [...[id, name, domain, system, conceptClass, standard, code], ...[start, end, invalid]],
    ),
  );

/** Each link is [from, to, relationship, invalid reason]. */
export const relationshipFile = (links) =>
  tsv(
    ["concept_id_1", "concept_id_2", "relationship_id", ...VALIDITY],
    ...links.map(([from, to, kind = "Maps to", invalid = ""]) => [
      from,
      to,
      kind,
      19700101,
      20991231,
      invalid,
    ]),
  );

/** A download with one case of each rule. Its ids and codes are made up. */
export const ATHENA = {
  "CONCEPT.csv": conceptFile([
    [1, "Diabetes", "Condition", "SNOMED", "S", "100"],
    [2, "Kidney disease", "Condition", "SNOMED", "S", "200"],
    [3, "History of event", "Observation", "SNOMED", "S", "300"],
    [4, "Retired disease", "Condition", "SNOMED", "S", "400", "D"],
    [10, "Diabetes with kidney disease", "Condition", "ICD10CM", "", "E11.2"],
    [11, "History of diabetes", "Observation", "ICD10CM", "", "Z86.3"],
    [12, "\"Open quote, 5' tall", "Condition", "ICD10CM", "", "R69"],
    [13, "NA", "Condition", "ICD10CM", "", "NA"],
    [14, "Same digits", "Condition", "ICD10CM", "", "100"],
    [20, "Reused code, old", "Condition", "ICD10CM", "", "X1", "U"],
    [22, "Reused code, later", "Condition", "ICD10CM", "", "X1"],
    [21, "Reused code, new", "Condition", "ICD10CM", "", "X1"],
    [30, "megagram", "Unit", "UCUM", "S", "Mg"],
    [31, "milligram", "Unit", "UCUM", "S", "mg"],
    [40, "metformin", "Drug", "RxNorm", "S", "007", "", "Ingredient"],
    [41, "sitagliptin", "Drug", "RxNorm", "S", "7", "", "Ingredient"],
    [42, "metformin / sitagliptin Oral Tablet", "Drug", "RxNorm", "S", "42"],
    [50, "", "Condition", "SNOMED", "S", "500"],
    [51, "Ménière's disease", "Condition", "SNOMED", "S", "510"],
  ]),
  "CONCEPT_RELATIONSHIP.csv": relationshipFile([
    [1, 1],
    [10, 2],
    [10, 1],
    [10, 1],
    [11, 3],
    [11, 2, "Maps to value"],
    [11, 1, "Maps to value"],
    [11, 31, "Maps to unit"],
    [12, 1, "Maps to", "D"],
    [12, 4],
    [12, 10],
    [12, 999],
    [12, 2, "Is a"],
    [998, 1],
    [13, 2],
    [14, 2],
    [20, 1],
    [21, 2],
    [22, 3],
  ]),
  "CONCEPT_ANCESTOR.csv": tsv(
    ["ancestor_concept_id", "descendant_concept_id", "min_levels_of_separation", "max_levels_of_separation"],
    [40, 42, 1, 1],
    [41, 42, 1, 1],
    [40, 40, 0, 0],
    [1, 2, 1, 1],
  ),
  "VOCABULARY.csv": tsv(
    [
      "vocabulary_id",
      "vocabulary_name",
      "vocabulary_reference",
      "vocabulary_version",
      "vocabulary_concept_id",
    ],
    ["SNOMED", "SNOMED", "", "2024", 0],
    ["None", "OMOP", "", "v5.0 01-JAN-25", 0],
  ),
};

/** Opens a download made of `files`; `inside` is its path among them, if it is not the folder itself. */
export async function testVocabulary(files = ATHENA, inside = "") {
  const folder = tempFolder(files);
  const context = await testQueryContext([folder]);
  const path = inside ? `${folder}/${inside}` : folder;
  return { context, folder, vocabulary: await openVocabulary(context, path, context.cache) };
}

/** Resolves codes, each `code` or `[system, code]`, and gives the rows in order with `fansOut`. */
export async function resolved({ context, vocabulary, folder }, codes, request = {}) {
  const text = (value) => (value === null ? "NULL" : `'${value.replaceAll("'", "''")}'`);
  const pairs = codes.map((code) => `(${(Array.isArray(code) ? code : [null, code]).map(text)})`);
  const table = await resolveCodes(context, {
    codesSql: `SELECT DISTINCT system, code FROM (VALUES ${pairs}) AS given(system, code)`,
    vocabulary,
    vocabularies: [],
    projectFolder: folder,
    ...request,
  });
  const rows = await context.db.all(`
    SELECT * REPLACE (valid_from::VARCHAR AS valid_from, valid_to::VARCHAR AS valid_to) FROM ${table}
    ORDER BY code, system, valid_from, nth`);
  return { fansOut: rows.some(({ nth }) => nth > 1), rows };
}

/** A deflated zip of `files`. `declare` may overrule the size and checksum that it states for each. */
export function zipOf(files, declare = {}) {
  const little = (...fields) =>
    Buffer.concat(
      fields.map(([value, bytes]) => {
        const field = Buffer.alloc(bytes);
        field.writeUIntLE(value, 0, bytes);
        return field;
      }),
    );
  const [bodies, directory] = [[], []];
  let offset = 0;
  for (const [fileName, contents] of Object.entries(files)) {
    const [name, data] = [Buffer.from(fileName), Buffer.from(contents)];
    const packed = deflateRawSync(data);
    const { size = data.length, checksum = crc32(data) } = declare;
    const facts = little([20, 2], [0x800, 2], [8, 2], [0, 4], [checksum, 4], [packed.length, 4], [size, 4]);
    const shared = Buffer.concat([facts, little([name.length, 2], [0, 2])]);
    bodies.push(Buffer.concat([little([0x04034b50, 4]), shared, name, packed]));
    directory.push(little([0x02014b50, 4], [20, 2]), shared, little([0, 6], [0, 4], [offset, 4]), name);
    offset += bodies.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const count = [bodies.length, 2];
  const end = little([0x06054b50, 4], [0, 4], count, count, [listing.length, 4], [offset, 4], [0, 2]);
  return Buffer.concat([...bodies, listing, end]);
}
