import { expect, test } from "vitest";
import { openVocabulary } from "../../../../electron/inputs/vocabulary/vocabulary.ts";
import { generateAthenaSize } from "../../../bench/athena-size.js";
import { hasSharedData, sharedData, tempFolder } from "../../../support/folders.js";
import { testQueryContext } from "../../../support/query-context.js";
import { resolved, testVocabulary } from "../../../support/vocabulary.js";

const targets = ({ rows }) => rows.map((row) => [row.code, row.source_concept_id, row.concept_id]);
const ICD = { vocabularies: ["ICD10CM"] };

test("a code gives a row for each standard target, numbered by concept id", async () => {
  const result = await resolved(await testVocabulary(), ["E11.2"], ICD);
  const row = { system: null, code: "E11.2", source_concept_id: 10, domain: "Condition" };
  const plain = {
    value_concept_id: null,
    unit_concept_id: null,
    valid_from: null,
    valid_to: null,
    problem: null,
  };
  expect(result).toEqual({
    fansOut: true,
    rows: [
      { ...row, ...plain, nth: 1, concept_id: 1 },
      { ...row, ...plain, nth: 2, concept_id: 2 },
    ],
  });
});

test("withdrawn links, and links to retired, non-standard or absent concepts, give 0", async () => {
  const result = await resolved(await testVocabulary(), ["R69", "unknown"], ICD);
  expect(result).toMatchObject({
    fansOut: false,
    rows: [
      { code: "R69", nth: 1, concept_id: 0, source_concept_id: 12, domain: null },
      { code: "unknown", nth: 1, concept_id: 0, source_concept_id: 0, domain: null },
    ],
  });
});

test("a valid standard concept with no link maps to itself, and a retired one does not", async () => {
  expect(
    targets(await resolved(await testVocabulary(), ["200", "400"], { vocabularies: ["SNOMED"] })),
  ).toEqual([
    ["200", 2, 2],
    ["400", 4, 0],
  ]);
});

test("several value targets add no row where the mapping does not use the value", async () => {
  expect((await resolved(await testVocabulary(), ["Z86.3"], ICD)).rows).toMatchObject([
    { concept_id: 3, domain: "Observation", value_concept_id: 1, unit_concept_id: 31 },
  ]);
});

test("codes are case-sensitive text", async () => {
  const codes = ["007", "07", "7", "MG", "Mg", "NA", "mg"];
  const { rows } = await resolved(await testVocabulary(), codes, {
    vocabularies: ["RxNorm", "UCUM", "ICD10CM"],
  });
  expect(rows.map((row) => row.concept_id)).toEqual([40, 0, 41, 0, 30, 2, 31]);
});

test("of several concepts with one code, the valid one with the lowest id is the code's own", async () => {
  expect(targets(await resolved(await testVocabulary(), ["X1"], ICD))).toEqual([["X1", 21, 2]]);
});

test("the first listed vocabulary that holds a code is used, unless the row names its system", async () => {
  const opened = await testVocabulary();
  const codes = ["100", ["SNOMED", "100"], ["UCUM", "100"]];
  const own = async (vocabularies) =>
    (await resolved(opened, codes, { vocabularies })).rows.map((row) => [row.system, row.source_concept_id]);
  expect(await own(["UCUM", "ICD10CM", "SNOMED"])).toEqual([
    ["SNOMED", 1],
    ["UCUM", 0],
    [null, 14],
  ]);
  expect((await own(["SNOMED", "ICD10CM"])).at(-1)).toEqual([null, 1]);
  expect((await own([])).at(-1)).toEqual([null, 0]);
});

test("a code system that the vocabulary lacks is an error, not a table of zeros", async () => {
  const opened = await testVocabulary();
  await expect(resolved(opened, [["ICD10", "R69"]], ICD)).rejects.toThrow("'ICD10'. Did you mean 'ICD10CM'?");
  await expect(resolved(opened, ["100"], { vocabularies: ["SNOMED", "LOINC"] })).rejects.toThrow("'LOINC'");
  await expect(resolved({ ...opened, vocabulary: null }, ["R69"], ICD)).rejects.toThrow("need a vocabulary");
});

test("search finds words in any order, by their start, whatever their case and accents", async () => {
  const { vocabulary } = await testVocabulary();
  const found = async (text, more) =>
    (await vocabulary.search({ text, limit: 10, ...more })).map(({ id }) => id);
  expect(await found("DISEASE kidn")).toEqual([2, 10]);
  expect(await found("meniere")).toEqual([51]);
  expect(await found("e11.")).toEqual([10]);
  expect(await found("5' tall")).toEqual([12]);
  for (const nothing of ["", "  ", "%", "\0", "kidney metformin"]) expect(await found(nothing)).toEqual([]);

  // Exact, then standard, then those that start with the text.
  expect(await found("diabetes")).toEqual([1, 10, 11]);
  expect(await found("100")).toEqual([1, 14]);
  expect(await found("sitagliptin")).toEqual([41, 42]);
  expect(await found("diabetes", { standardOnly: true })).toEqual([1]);
  expect(await found("diabetes", { domain: "Observation" })).toEqual([11]);
  expect(await found("diabetes", { limit: 2 })).toEqual([1, 10]);
});

test.skipIf(!hasSharedData)(
  "the Synthea export's codes map as its notes say, however the vocabulary is padded",
  async () => {
    const [real, padded] = [sharedData("synthea-3.0-27/vocabulary"), tempFolder()];
    const written = await generateAthenaSize(real, padded, 0.002);
    expect(written.concept).toBeGreaterThan(18_000);
    const context = await testQueryContext([sharedData(), padded]);
    const files = [
      "conditions",
      "observations",
      "procedures",
      "medications",
      "immunizations",
      "allergies",
      "devices",
    ];
    const codes = await context.db.all(
      files
        .map(
          (name) =>
            `SELECT code FROM read_csv('${sharedData(`synthea-3.0-27/source/${name}.csv`)}', all_varchar = true)`,
        )
        .join(" UNION "),
    );
    const results = [];
    for (const path of [real, padded]) {
      const vocabulary = await openVocabulary(context, path, context.cache);
      const vocabularies = ["SNOMED", "LOINC", "RxNorm", "CVX"];
      results.push(
        await resolved(
          { context, vocabulary },
          codes.map((row) => row.CODE),
          { vocabularies },
        ),
      );
    }
    expect(results[1]).toEqual(results[0]);
    const unmapped = results[0].rows.filter((row) => row.concept_id === 0).map((row) => row.code);
    expect(unmapped).toEqual(["08", "10939881000119104", "66348005", "DALY", "QALY", "QOLS"]);

    // The index over many blocks must agree with reading every name.
    const vocabulary = await openVocabulary(context, padded, context.cache);
    const expected = await context.db.all(String.raw`
    SELECT concept_id AS id FROM ${await vocabulary.table("concept")}
    WHERE regexp_matches(concept_name, '(?i)\bcaps') AND regexp_matches(concept_name, '\b25\b') ORDER BY id`);
    const found = await vocabulary.search({ text: "25 caps", limit: 1000 });
    expect(expected.length).toBeGreaterThan(20);
    expect(found.map(({ id }) => id).sort((a, b) => a - b)).toEqual(expected.map(({ id }) => id));
  },
);
