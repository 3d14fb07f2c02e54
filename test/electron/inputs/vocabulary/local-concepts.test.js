import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openVocabularyOf, vocabularyDigestOf } from "../../../../electron/inputs/vocabulary/environment.ts";
import { nextLocalId } from "../../../../electron/inputs/vocabulary/local/add-concept.ts";
import { Cache } from "../../../../electron/platform/cache.ts";
import { hasSharedData, sharedData, tempFolder, writeFiles } from "../../../support/folders.js";
import { testQueryContext } from "../../../support/query-context.js";
import { ATHENA, conceptFile, relationshipFile, resolved, tsv } from "../../../support/vocabulary.js";

const HEADER =
  "concept_name,source_concept_id,source_vocabulary_id,source_domain_id,standard_concept,concept_code,target_concept_id\n";

async function open(files, { addToIds = {}, athena = tempFolder(ATHENA), folder = tempFolder(files) } = {}) {
  const context = await testQueryContext([athena, folder]);
  const indexes = new Cache(join(context.scratchFolder, "indexes"));
  const settings = { vocabulary: athena, localVocabulary: { folder, addToIds } };
  const reopen = () => openVocabularyOf(context, settings, indexes);
  return { context, folder, indexes, settings, reopen, vocabulary: await reopen() };
}

const targets = async (opened, codes, vocabularies) =>
  (await resolved(opened, codes, { vocabularies })).rows.map((row) => [
    row.code,
    row.source_concept_id,
    row.concept_id,
  ]);

const BOTH_LAYOUTS = {
  "CONCEPT.csv": conceptFile([
    [2000000001, "Ward diabetes", "Condition", "Ours", "S", "W1"],
    [2000000002, "Ward tablet", "Drug", "Ours", "S", "W2"],
  ]),
  "CONCEPT_RELATIONSHIP.csv": relationshipFile([[10, 2000000001]]),
  "CONCEPT_ANCESTOR.csv": tsv(
    ["ancestor_concept_id", "descendant_concept_id", "min_levels_of_separation", "max_levels_of_separation"],
    [40, 2000000002, 1, 1],
  ),
  "labs.csv": `${HEADER}Sugar,2000000010,Labs,Condition,,007,1
Sugar,2000000010,Labs,Condition,,007,2000000001
Own,2000000011,Labs,Measurement,S,own,0
Lost,2000000012,Labs,Measurement,,lost,999
`,
  "usagi.csv": "sourceCode,conceptId\na,1\n",
};

test("local concepts of both layouts reach lookups, search, ancestry and the tables", async () => {
  const opened = await open(BOTH_LAYOUTS);
  const { vocabulary, context } = opened;
  expect(
    await targets(opened, ["007", "own", "lost", "W1", "e112", "NA"], ["Labs", "Ours", "ICD10CM"]),
  ).toEqual([
    ["007", 2000000010, 1],
    ["007", 2000000010, 2000000001],
    ["NA", 13, 2],
    ["W1", 2000000001, 2000000001],
    ["e112", 10, 1],
    ["e112", 10, 2],
    ["e112", 10, 2000000001],
    ["lost", 2000000012, 0],
    ["own", 2000000011, 2000000011],
  ]);
  const found = await vocabulary.search({ text: "diabetes", limit: 3 });
  expect(found.map(({ id }) => id)).toEqual([1, 2000000001, 10]);
  expect(await vocabulary.concepts([2000000011, 1])).toMatchObject([
    { id: 1 },
    { name: "Own", standard: true },
  ]);

  const rows = async (sql) =>
    (await context.db.all(`${sql} ORDER BY ALL`)).map((row) => Object.values(row).join(" "));
  expect(await rows(`FROM ${vocabulary.ingredients} WHERE ingredient_concept_id = 40`)).toEqual([
    "40 40",
    "42 40",
    "2000000002 40",
  ]);
  expect(await rows(`SELECT vocabulary_id FROM ${await vocabulary.table("vocabulary")}`)).toEqual([
    ...["Labs", "None", "Ours", "SNOMED"],
  ]);
  expect(
    await rows(`SELECT concept_id_1, relationship_id, concept_id_2 FROM ${await vocabulary.table("concept_relationship")}
      WHERE greatest(concept_id_1, concept_id_2) >= 2000000010`),
  ).toEqual([
    "1 Mapped from 2000000010",
    "2000000001 Mapped from 2000000010",
    "2000000010 Maps to 1",
    "2000000010 Maps to 2000000001",
    "2000000011 Mapped from 2000000011",
    "2000000011 Maps to 2000000011",
  ]);
  expect(
    await rows(
      `SELECT source_code, target_vocabulary_id FROM ${await vocabulary.table("source_to_concept_map")}`,
    ),
  ).toEqual(["007 Ours", "007 SNOMED"]);
});

test("an edit to a local file changes the digest, and adds one index without rebuilding Athena's", async () => {
  const opened = await open(BOTH_LAYOUTS);
  const before = readdirSync(opened.indexes.folder);
  writeFiles(opened.folder, { "labs.csv": `${HEADER}Sugar,2000000010,Labs,Condition,,007,2\n` });
  const vocabulary = await opened.reopen();
  expect(vocabulary.digest).not.toBe(opened.vocabulary.digest);
  expect(vocabulary.digest).toBe(await vocabularyDigestOf(opened.settings, opened.context.digests));
  expect(readdirSync(opened.indexes.folder)).toHaveLength(before.length + 1);
  expect(await targets({ ...opened, vocabulary }, ["007"], ["Labs"])).toEqual([["007", 2000000010, 2]]);
});

test.each([
  ["clash on the id 2000000001", "A,2000000001,L,Drug,,a,1\nB,2000000001,L,Drug,,b,1"],
  ["has the id 42, which is outside the range", "A,42,L,Drug,,a,1"],
  ["line 3, has '2.00E+09' in source_concept_id", "A,2000000001,L,Drug,,a,1\nB,2.00E+09,L,Drug,,b,1"],
  ["line 2, has nothing in source_domain_id", "A,2000000001,L,,,a,1"],
])("a local vocabulary is refused with: %s", async (message, rows) => {
  await expect(open({ "ours.csv": `${HEADER}${rows}\n` })).rejects.toThrow(message);
});

test("a standard concept's domain may be in any case, but must be one that is known", async () => {
  const domains = (name) => tsv(["domain_id", "domain_name", "domain_concept_id"], [name, name, 0]);
  const athena = tempFolder({ ...ATHENA, "DOMAIN.csv": domains("Meas Value") });
  const withDomains = (names, files) => {
    const rows = names.map((name, n) => `A,200000000${n},L,${name},S,${n},0\n`);
    return open({ "ours.csv": HEADER + rows.join(""), ...files }, { athena });
  };
  const opened = await withDomains(["measurement", "MEAS VALUE", "Ward"], { "DOMAIN.csv": domains("Ward") });
  const { rows } = await resolved(opened, ["0", "1", "2"], { vocabularies: ["L"] });
  expect(rows.map(({ domain }) => domain)).toEqual(["Measurement", "Meas Value", "Ward"]);
  await expect(withDomains(["Measurment"])).rejects.toThrow(
    /line 2\) has the domain .* Did you mean 'Measurement'/,
  );
});

test("a code that two local concepts map differently is a problem for the rows that have it", async () => {
  const rows = ["1,L,Drug,,same,1", "2,L,Drug,,same,1", "3,L,Drug,,torn,1", "4,L,Drug,,torn,2"];
  const opened = await open({ "ours.csv": HEADER + rows.map((row) => `A,200000000${row}\n`).join("") });
  expect((await resolved(opened, ["same", "torn"], { vocabularies: ["L"] })).rows).toMatchObject([
    { concept_id: 1, problem: null },
    { problem: expect.stringContaining("2000000003 and 2000000004") },
  ]);
});

test("an id that the download has, and a file of no known layout, are refused", async () => {
  const own = conceptFile([[2000000001, "Theirs", "Drug", "Site", "S", "x"]]);
  const athena = tempFolder({ ...ATHENA, "CONCEPT.csv": own });
  await expect(open({ "CONCEPT.csv": own }, { athena })).rejects.toThrow(
    "clashes with a concept of the main",
  );
  await expect(open({ "concepts.csv": own })).rejects.toThrow(
    "concepts.csv is not named after a vocabulary table",
  );
});

test.skipIf(!hasSharedData)(
  "OHDSI's MIMIC maps give 68 ids to two concepts each, until one file's are moved",
  async () => {
    const places = {
      athena: sharedData("mimic-iv-demo/vocabulary"),
      folder: sharedData("mimic-iv-demo/code-maps"),
    };
    await expect(open({}, places)).rejects.toThrow(/gcpt_outputevents.csv.*68 ids clash/);
    const opened = await open({}, { ...places, addToIds: { "gcpt_outputevents.csv": 1_000_000 } });
    expect(
      await targets(opened, ["50801", "226579"], ["mimiciv_meas_lab_loinc", "mimiciv_outputevents"]),
    ).toEqual([
      ["226579", 2001051001, expect.any(Number)],
      ["50801", 2000051001, 3007913],
    ]);
    const concept = await opened.vocabulary.table("concept");
    expect(
      await opened.context.db.one(`SELECT count(*) AS n FROM ${concept} WHERE concept_id >= 2e9`),
    ).toEqual({ n: 4851 });
  },
);

test("a new concept's id stays in range when the last one is taken", async () => {
  const rows = [2000000007, 2147483646, 2147483647].map((id) => `Own,${id},Labs,Drug,S,${id},0\n`);
  const { context, vocabulary } = await open({ "labs.csv": HEADER + rows.join("") });
  expect(await nextLocalId(context, vocabulary)).toBe(2000000008);
});
