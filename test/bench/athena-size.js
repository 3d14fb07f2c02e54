import { copyFile, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileNameOf, folderTables } from "../../electron/inputs/vocabulary/files.ts";
import { Database } from "../../electron/platform/database.ts";
import { literal, readPath } from "../../electron/platform/sql.ts";

const ROWS = { concept: 6e6, concept_relationship: 40e6, concept_ancestor: 70e6 };

/** Generated ids are spread below this, among the real ones. It is prime, so multiplying shuffles. */
const ID_SPACE = 46_000_003;

/** Vocabulary, share in thousandths, domain, class, whether standard, and the shape of its codes. */
const KINDS = [
  ["RxNorm", 3, "Drug", "Ingredient", true, "{}"],
  ["RxNorm", 47, "Drug", "Clinical Drug", true, "{}"],
  ["RxNorm Extension", 320, "Drug", "Marketed Product", true, "OMOP{}"],
  ["SNOMED", 50, "Condition", "Disorder", true, "{}05"],
  ["SNOMED", 30, "Procedure", "Procedure", true, "{}06"],
  ["SNOMED", 50, "Observation", "Clinical Finding", true, "{}07"],
  ["LOINC", 45, "Measurement", "Lab Test", true, "{}-1"],
  ["ICD10PCS", 35, "Procedure", "ICD10PCS", true, "0{}"],
  ["SNOMED", 55, "Condition", "Disorder", false, "{}08"],
  ["ICD10CM", 20, "Condition", "7-char billing code", false, "S{}.1"],
  ["NDC", 225, "Drug", "11-digit NDC", false, "000{}"],
  ["SPL", 120, "Drug", "Prescription Drug", false, "{}-4a1c-9e0b-7d52"],
];
const SHARE = { ingredient: 0.003, drug: 0.37, standard: 0.58 };

const TSV = "delim '\t', quote '', escape '', header";
const readTsv = (path) =>
  `read_csv(${readPath(path)}, delim = '\t', quote = '', escape = '', header = true, all_varchar = true)`;

/** A repeatable number from 0 up to 1. */
const chance = (seed, salt) => `((hash((${seed}) * 64 + ${salt}) >> 11) / ${2 ** 53})`;
const pick = (list, share) => `${list}[1 + floor(len(${list}) * ${share})::INTEGER]`;

function conceptRows(count, words) {
  let below = 0;
  const kinds = KINDS.map(([vocabulary, share, ...rest]) => {
    below += share;
    const range = [below - share, below].map((edge) => Math.floor((count * edge) / 1000));
    return { vocabulary, rest, range };
  });
  // As in real names, a few words are very common and most are rare.
  const word = (salt) => pick(words, `pow(${chance("n", salt)}, 4)`);
  const syllables = "['ra','mi','to','ce','lo','van','pra','zol','fen','di','ta','xin','bu','ne','sar','co']";
  const coined = `concat(${[1, 2, 3, 4].map((salt) => pick(syllables, chance("n", salt)))})`;
  const form = pick(
    "['Oral Tablet','Oral Tablet','Oral Capsule','Injectable Solution','Topical Cream']",
    chance("n", 5),
  );
  const names = {
    Drug: `concat_ws(' ', ${coined}, floor(pow(1000, ${chance("n", 6)}))::INTEGER, 'MG', ${form}, 'Box of', 10 + n % 90, 'by', ${word(7)})`,
    other: `concat_ws(' ', ${[8, 9, 10, 11].map(word)}, if(n % 2 = 0, ${word(12)}, NULL), if(n % 5 = 0, ${coined}, NULL))`,
  };
  return kinds
    .map(
      ({ vocabulary, rest: [domain, conceptClass, standard, code], range }) => `
      SELECT id_of(n), ${names[domain] ?? names.other}, '${domain}', '${vocabulary}', '${conceptClass}',
        ${standard ? "'S'" : "NULL"}, format('${code}', 100000 + id_of(n)), '19700101', '20991231',
        ${standard ? "NULL" : "if(n % 7 = 0, 'U', NULL)"}
      FROM range(${range}) AS numbers(n)`,
    )
    .join(" UNION ALL ");
}

function relationshipRows(count, concepts) {
  const standards = Math.floor(concepts * SHARE.standard);
  const other = pick(
    "['Is a','Subsumes','RxNorm has ing','Has brand name','Has dose form','Has finding site']",
    chance("n", 1),
  );
  const target = `id_of(if(n < ${standards}, n, floor(${chance("n", 2)} * ${standards})::BIGINT))`;
  const rest = `'19700101', '20991231', if(n >= ${standards} AND n % 50 = 0, 'D', NULL)`;
  return `
    SELECT id_of(n), ${target}, 'Maps to', ${rest} FROM range(${concepts}) AS numbers(n)
    UNION ALL SELECT ${target}, id_of(n), 'Mapped from', ${rest} FROM range(${concepts}) AS numbers(n)
    UNION ALL SELECT id_of(n % ${concepts}), id_of((n + 1 + n // ${concepts} * 97) % ${concepts}),
      if(n % 500 = 0, 'Maps to value', ${other}), ${rest}
    FROM range(${Math.max(0, count - 2 * concepts)}) AS numbers(n)`;
}

function ancestorRows(count, concepts) {
  const [ingredients, drugs, standards] = Object.values(SHARE).map((share) => Math.ceil(concepts * share));
  const others = standards - ingredients;
  const withIngredient = Math.floor((drugs - ingredients) * 1.6);
  return `
    SELECT id_of(n), id_of(n), 0, 0 FROM range(${standards}) AS numbers(n)
    UNION ALL SELECT id_of(floor(${chance("n", 1)} * ${ingredients})::BIGINT),
      id_of(${ingredients} + n % ${drugs - ingredients}), 2, 3 FROM range(${withIngredient}) AS numbers(n)
    UNION ALL SELECT id_of(${ingredients} + (n + 1 + n // ${others} * 97) % ${others}),
      id_of(${ingredients} + n % ${others}), 1 + n % 4, 4 + n % 3
    FROM range(${Math.max(0, count - standards - withIngredient)}) AS numbers(n)`;
}

/**
 * Pads a vocabulary with generated rows to `scale` times Athena's size: 6 million concepts, 40 million
 * relationships and 70 million ancestors. Every real code keeps its meaning. Returns the rows written.
 */
export async function generateAthenaSize(baseFolder, outFolder, scale = 1) {
  const [base, out] = [resolve(baseFolder), resolve(outFolder)];
  if (base === out) throw new Error("The padded vocabulary needs a folder of its own.");
  await mkdir(out, { recursive: true });
  const files = await folderTables(base);
  const spillFolder = await mkdtemp(join(tmpdir(), "warren-athena-"));
  const db = await Database.open({ folders: [base, out], spillFolder });
  try {
    const count = Math.round(ROWS.concept * scale);
    await db.run(`
      CREATE TABLE real AS FROM ${readTsv(files.get("concept"))};
      CREATE MACRO id_of(n) AS 1 + (n + 1) * 7368787 % ${ID_SPACE}`);
    const common = await db.all(`
      SELECT word FROM (SELECT unnest(string_split(concept_name, ' ')) AS word FROM real)
      WHERE word <> '' GROUP BY word ORDER BY count(*) DESC, word LIMIT 20000`);
    await db.run(`CREATE MACRO words() AS [${common.map(({ word }) => literal(word))}]`);

    // Generated rows that would touch a real concept or code are left out.
    const isNew = (id) => `${id} NOT IN (SELECT concept_id::BIGINT FROM real)`;
    const padding = {
      concept: `FROM (${conceptRows(count, "words()")}) AS made(id, name, domain, vocabulary, class, standard, code)
        ANTI JOIN real ON vocabulary_id = vocabulary AND concept_code = code WHERE ${isNew("id")}`,
      concept_relationship: relationshipRows(Math.round(ROWS.concept_relationship * scale), count),
      concept_ancestor: ancestorRows(Math.round(ROWS.concept_ancestor * scale), count),
    };
    const written = {};
    for (const [table, file] of files) {
      const target = join(out, fileNameOf(table));
      if (!padding[table]) {
        await rm(target, { force: true });
        await copyFile(file, target);
        continue;
      }
      const rows =
        table === "concept"
          ? padding.concept
          : `FROM (${padding[table]}) AS made(one, other) WHERE ${isNew("one")} AND ${isNew("other")}`;
      written[table] = await db.run(
        `COPY (FROM ${readTsv(file)} UNION ALL ${rows}) TO ${literal(target)} (${TSV})`,
      );
    }
    return written;
  } finally {
    await db.close();
    await rm(spillFolder, { recursive: true, force: true });
  }
}
