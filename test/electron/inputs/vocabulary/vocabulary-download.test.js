import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FAMILY_HEADS } from "../../../../electron/inputs/vocabulary/build-index.ts";
import { vocabularyDigest, vocabularyFiles } from "../../../../electron/inputs/vocabulary/files.ts";
import { openVocabulary } from "../../../../electron/inputs/vocabulary/vocabulary.ts";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../../shared/model/problem.ts";
import { editFile, tempFolder, writeFiles } from "../../../support/folders.js";
import { testQueryContext } from "../../../support/query-context.js";
import { ATHENA, conceptFile, resolved, testVocabulary, zipOf } from "../../../support/vocabulary.js";

const renamed = (rename) =>
  Object.fromEntries(Object.entries(ATHENA).map(([name, text]) => [rename(name), text]));
const rewritten = (edit) =>
  Object.fromEntries(Object.entries(ATHENA).map(([name, text]) => [name, edit(text)]));
const withRows = (write) =>
  rewritten((text) =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line, index) => `${write(line.split("\t"), index)}\n`)
      .join(""),
  );
const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
const withConcepts = (from, to) => ({ ...ATHENA, "CONCEPT.csv": ATHENA["CONCEPT.csv"].replace(from, to) });

async function contents({ context, vocabulary }) {
  const relations = [
    `${vocabulary.codes} ORDER BY ALL`,
    vocabulary.ingredients,
    await vocabulary.table("concept"),
  ];
  return [vocabulary.version, ...(await Promise.all(relations.map((sql) => context.db.all(`FROM ${sql}`))))];
}

describe("a download gives the same vocabulary", () => {
  let clean;
  test.each([
    ["zipped", { "athena.zip": zipOf({ ...ATHENA, "readme.txt": "hello" }) }, "athena.zip"],
    [
      "zipped in a folder on a Mac",
      { "a.zip": zipOf({ ...renamed((name) => `v5/${name}`), "__MACOSX/v5/._CONCEPT.csv": "x" }) },
      "a.zip",
    ],
    ["in a nested folder with glob characters", renamed((name) => `v5 [2025]/${name}`)],
    ["with lower-case names", renamed((name) => name.toLowerCase())],
    ["with a BOM and CRLF", rewritten((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`)],
    ["with mixed line ends", withRows((cells, index) => cells.join("\t") + (index % 3 === 1 ? "\r" : ""))],
    [
      "with empty rows and no final newline",
      rewritten((text) => text.replace("\n", "\n\n\t\t\n  \n").slice(0, -1)),
    ],
    ["with trailing tabs trimmed", rewritten((text) => text.replaceAll("\t\n", "\n"))],
    [
      "with columns reversed, in capitals",
      withRows((cells, row) =>
        cells
          .map((cell) => (row ? cell : cell.toUpperCase()))
          .reverse()
          .join("\t"),
      ),
    ],
    [
      "saved with commas",
      withRows((cells) => cells.map((cell) => (/[",]/.test(cell) ? quoted(cell) : cell)).join(",")),
    ],
    ["saved with semicolons, all quoted", withRows((cells) => cells.map(quoted).join(";"))],
    [
      "saved by R",
      rewritten((text) => text.replaceAll("19700101", "1970-01-01").replaceAll("\t\n", "\tNA\n")),
    ],
    ["with spaces around text", rewritten((text) => text.replace(/\t(SNOMED|Maps to|100)\t/g, "\t $1 \t"))],
    ["with blank dates", rewritten((text) => text.replaceAll("19700101\t20991231", "\t"))],
  ])("%s", async (_how, files, inside) => {
    clean ??= await contents(await testVocabulary());
    expect(await contents(await testVocabulary(files, inside))).toEqual(clean);
  });
});

test("stray quotes, NA and blank names are kept as they are", async () => {
  const { vocabulary } = await testVocabulary();
  const concepts = await vocabulary.concepts([50, 13, 12, 999, 2 ** 40]);
  expect(concepts.map((concept) => concept.name)).toEqual(["\"Open quote, 5' tall", "NA", ""]);
  expect(concepts[1]).toMatchObject({
    id: 13,
    code: "NA",
    vocabulary: "ICD10CM",
    standard: false,
    valid: true,
  });
  expect(vocabulary.version).toBe("v5.0 01-JAN-25");
  expect(vocabulary.systems).toEqual(["ICD10CM", "RxNorm", "SNOMED", "UCUM"]);
});

test("CPT4 maps before it is merged, and a merged concept is there once, with its name", async () => {
  const cpt4 = (id, name) => [id, name, "Procedure", "CPT4", "S", `992${id}`];
  const opened = await testVocabulary({
    ...ATHENA,
    "CONCEPT.csv": conceptFile([cpt4(61, "Office visit")]),
    "CONCEPT_CPT4.csv": conceptFile([cpt4(60, ""), cpt4(61, "")]),
  });
  expect(
    await opened.context.db.all(
      `SELECT concept_name AS name FROM ${await opened.vocabulary.table("concept")}`,
    ),
  ).toEqual([{ name: "" }, { name: "Office visit" }]);
  expect((await resolved(opened, [["CPT4", "99260"]])).rows).toMatchObject([
    { concept_id: 60, domain: "Procedure" },
  ]);
});

test("every table has the CDM's columns and types, and an absent one is empty", async () => {
  const { context, vocabulary } = await testVocabulary({ "a.zip": zipOf(ATHENA) }, "a.zip");
  for (const table of cdmDefinition("5.3").vocabularyTables) {
    const columns = await context.db.all(`DESCRIBE FROM ${await vocabulary.table(table.name)}`);
    expect(columns.map((column) => column.column_name)).toEqual(table.fields.map((field) => field.name));
  }
  expect(await context.db.all(`FROM ${await vocabulary.table("drug_strength")}`)).toEqual([]);
  const links = await context.db.all(`FROM ${await vocabulary.table("concept_relationship")}`);
  expect(links).toHaveLength(19);
  expect(links[0]).toMatchObject({ concept_id_1: 1, valid_end_date: "2099-12-31", invalid_reason: null });
  expect(readdirSync(context.scratchFolder)).toEqual([]);
});

test("a drug leads to each of its ingredients, and an ingredient to itself", async () => {
  const { context, vocabulary } = await testVocabulary();
  const rows = await context.db.all(`FROM ${vocabulary.ingredients}`);
  expect(rows.map((row) => `${row.drug_concept_id}>${row.ingredient_concept_id}`)).toEqual([
    "40>40",
    "41>41",
    "42>40",
    "42>41",
  ]);
});

test("the families that checks ask about are kept apart from ingredients", async () => {
  const ancestors = `${ATHENA["CONCEPT_ANCESTOR.csv"]}${FAMILY_HEADS[0]}\t2\t1\t1\n`;
  const { context, vocabulary } = await testVocabulary({ ...ATHENA, "CONCEPT_ANCESTOR.csv": ancestors });
  expect(await context.db.all(`FROM ${vocabulary.families}`)).toEqual([
    { ancestor_concept_id: FAMILY_HEADS[0], descendant_concept_id: 2 },
  ]);
  expect(await context.db.all(`FROM ${vocabulary.ingredients}`)).toHaveLength(4);
});

test("concepts and relationships alone will do, and what is absent is said", async () => {
  const { "CONCEPT_ANCESTOR.csv": _ancestors, "VOCABULARY.csv": _vocabularies, ...least } = ATHENA;
  const { vocabulary } = await testVocabulary(least);
  expect(vocabulary).toMatchObject({ version: null, absent: ["concept_ancestor", "vocabulary"] });
});

test("the same contents are indexed once, wherever they lie, and an edit is noticed", async () => {
  const folder = tempFolder({ ...renamed((name) => `a/${name}`), ...renamed((name) => `b/${name}`) });
  const context = await testQueryContext([folder]);
  const open = (name) => openVocabulary(context, join(folder, name), context.cache);
  const [first, copy] = [await open("a"), await open("b")];
  expect(copy.digest).toBe(first.digest);
  expect(readdirSync(context.cache.folder)).toHaveLength(1);

  editFile(folder, "a/CONCEPT.csv", "Kidney", "Kidnee");
  expect((await (await open("a")).concepts([2]))[0].name).toBe("Kidnee disease");
  await expect(first.table("concept_ancestor")).rejects.toThrow("changed while it was being read");
  expect(await vocabularyFiles(join(folder, "a"))).toHaveLength(4);
  expect(await vocabularyDigest(join(folder, "none"), context.digests)).toBeNull();
});

const tenTables = Object.fromEntries(
  cdmDefinition("5.4").vocabularyTables.map((table) => [`${table.name}.csv`, ""]),
);

test.each([
  ["does not exist", {}, "athena"],
  ["has no CONCEPT.csv", { "notes.txt": "" }],
  ["has no CONCEPT_RELATIONSHIP.csv", { "CONCEPT.csv": ATHENA["CONCEPT.csv"] }],
  ["holds both a/CONCEPT.csv and b/CONCEPT.csv", { "a/CONCEPT.csv": "", "b/CONCEPT.csv": "" }],
  ["has no concepts", { ...ATHENA, "CONCEPT.csv": conceptFile([]) }],
  ["CONCEPT.csv has no column concept_code", withConcepts("concept_code", "code")],
  ["row 2 below the header: it has more than the header's 10 fields", withConcepts("Kidney d", "Kidney\td")],
  ["row 19 below the header: it has fewer", withConcepts(/\t510.*\n/, "")],
  [
    "row 2 below the header: concept_id is '2.5', which is not a whole number",
    withConcepts("\n2\t", "\n2.5\t"),
  ],
  ["valid_start_date is '1/1/1970', which is not a date", withConcepts("19700101", "1/1/1970")],
  ["CONCEPT.csv is not UTF-8", { ...ATHENA, "CONCEPT.csv": Buffer.from(ATHENA["CONCEPT.csv"], "latin1") }],
  ["is not UTF-8", rewritten((text) => Buffer.from(`\uFEFF${text}`, "utf16le"))],
  ["has a line longer than 2 MB", withConcepts("Kidney", "k".repeat(5e6))],
  [
    "RELATIONSHIP.csv cannot be read at row 19",
    { ...ATHENA, "CONCEPT_RELATIONSHIP.csv": ATHENA["CONCEPT_RELATIONSHIP.csv"].slice(0, -24) },
  ],
  ["CONCEPT.csv cannot be read at row 7", rewritten((text) => text.replaceAll("\t", ";"))],
  ["cannot be read as a zip", { "a.zip": zipOf(ATHENA).subarray(0, 500) }, "a.zip"],
  ["is damaged", { "a.zip": zipOf(ATHENA, { checksum: 1 }) }, "a.zip"],
  ["too many bytes", { "a.zip": zipOf(ATHENA, { size: 10 }) }, "a.zip"],
  ["38 GiB unpacked, and the limit is 32 GiB", { "a.zip": zipOf(tenTables, { size: 4e9 }) }, "a.zip"],
])("a download is refused with: %s", async (message, files, inside) => {
  await expect(testVocabulary(files, inside)).rejects.toMatchObject({
    problem: { code: "bad_vocabulary", message: expect.stringContaining(message) },
  });
});

test("a damaged download is read or refused, and never crashes", async () => {
  const folder = tempFolder(ATHENA);
  const context = await testQueryContext([folder]);
  const originals = { "CONCEPT.csv": Buffer.from(ATHENA["CONCEPT.csv"]), "a.zip": zipOf(ATHENA) };
  const edit = fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom(0, 1, 9, 10, 13, 34, 39, 44, 48, 92, 255));
  const outcomes = new Set();
  const damaged = async (name, edits) => {
    const bytes = [...originals[name]];
    for (const [at, removed, byte] of edits)
      bytes.splice(at % bytes.length, name === "a.zip" ? 1 : removed, byte);
    writeFiles(folder, { [name]: Buffer.from(bytes) });
    try {
      await openVocabulary(context, name === "a.zip" ? join(folder, name) : folder, context.cache);
      outcomes.add("read");
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      outcomes.add("refused");
    }
  };
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.keys(originals)),
      fc.array(edit, { minLength: 1, maxLength: 3 }),
      damaged,
    ),
    { seed: 5, numRuns: 50 },
  );
  expect(outcomes).toEqual(new Set(["read", "refused"]));
});
