import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readCodeMap } from "../../../../electron/inputs/vocabulary/code-map.ts";
import { saveCodeMapping } from "../../../../electron/inputs/vocabulary/save-mapping.ts";
import { ProblemError } from "../../../../shared/model/problem.ts";
import { hasSharedData, sharedData, tempFolder, writeFiles } from "../../../support/folders.js";
import { testQueryContext } from "../../../support/query-context.js";
import { ATHENA, resolved, testVocabulary } from "../../../support/vocabulary.js";

const MAP = { file: "map.csv", statuses: ["APPROVED"] };
const SAVE = "sourceCode,sourceName,mappingStatus,conceptId,mappingType,ADD_INFO:sourceConceptId\n";
const STCM = "source_code,source_concept_id,source_vocabulary_id,target_concept_id,invalid_reason\n";

async function project(text) {
  const folder = tempFolder(text === undefined ? {} : { "map.csv": text });
  const context = await testQueryContext([folder]);
  return {
    folder,
    text: () => readFileSync(join(folder, "map.csv"), "utf8"),
    save: (code, id, more) =>
      saveCodeMapping(context, folder, { file: "map.csv", code, concept: { id }, ...more }),
    async targets(options) {
      const { sql } = await readCodeMap(context, folder, { ...MAP, ...options });
      return (await context.db.all(`FROM ${sql}`)).map((row) => `${row.code}>${row.concept_id}`);
    },
  };
}

test("only rows with a listed status count", async () => {
  const map = await project(
    `${SAVE}a,,APPROVED,1,,\nb,,UNCHECKED,2,,\nc,,semi-approved,3,,\nd,,FLAGGED,?,,\ne,,,5,,\n`,
  );
  expect(await map.targets()).toEqual(["a>1"]);
  expect(await map.targets({ statuses: ["APPROVED", "SEMI-APPROVED"] })).toEqual(["a>1", "c>3"]);
});

test.each([
  ["a review export", "sourceCode,sourceName,matchScore,targetConceptId\n007,x,1,1\n007,x,1,2\n7,y,1,3\n"],
  ["a source_to_concept_map", `${STCM}007,0,L,2,\n007,0,L,1,NA\n7,0,L,3,\n7,0,L,4,D\n`],
  [
    "a save from a spreadsheet",
    "\uFEFFOur codes;;\r\n\r\nCONCEPTID;SourceCode;mappingstatus\r\n1.0; 007 ;Approved\r\n2;007;APPROVED\r\n;;\r\n3;7;APPROVED",
  ],
])("%s is recognised by its header", async (_kind, text) => {
  expect(await (await project(text)).targets()).toEqual(["007>1", "007>2", "7>3"]);
});

test("Usagi's escapes are undone, and a backslash that it did not write stays", async () => {
  const codes = String.raw`a\\b a\\n b\nc c\d`.split(" ");
  const map = await project(SAVE + codes.map((code) => `${code},,APPROVED,1,,\n`).join(""));
  expect(await map.targets()).toEqual(["a\\b>1", "a\\n>1", "b\nc>1", "c\\d>1"]);
});

test("a value code is part of the key", async () => {
  const map = await project(
    "sourceCode,sourceValueCode,mappingStatus,conceptId\nq,1,APPROVED,1\nq,2,APPROVED,2\n",
  );
  expect(await map.targets()).toEqual(["q|1>1", "q|2>2"]);
});

test("a code in two source vocabularies needs one to be chosen", async () => {
  const map = await project(`${STCM}a,0,LABS,1,\na,0,DRUGS,2,\n`);
  await expect(map.targets()).rejects.toThrow("has the code 'a' in both DRUGS and LABS");
  await expect(map.targets({ sourceVocabulary: "LAB" })).rejects.toThrow("Did you mean 'LABS'?");
  expect(await map.targets({ sourceVocabulary: "DRUGS" })).toEqual(["a>2"]);
});

test.each([
  ["line 4, has 'see note' in conceptid", `${SAVE}a,"two\nlines",APPROVED,1,,\nb,,APPROVED,see note,,\n`],
  ["line 2, has '4.05E+06' in conceptid", `${SAVE}a,,APPROVED,4.05E+06,,\n`],
  ["line 2, has '' in conceptid", `${SAVE}a,,APPROVED,,,\n`],
  ["line 2, has 'IS_A' in mappingtype", `${SAVE}a,,APPROVED,1,IS_A,\n`],
  ["line 3, has 7 fields", `${SAVE}a,,APPROVED,1,,\nb,x,y,APPROVED,1,,\n`],
  ["is not a Usagi save", "code,concept\na,1\n"],
  ["has a column 'status'", "sourceCode,conceptId,Status\na,1,UNCHECKED\n"],
  ["does not exist", undefined],
  ["has no rows", SAVE],
  ["has no usable row among its 2 rows", `${SAVE}a,,UNCHECKED,1,,\nb,,APPROVED,1,MAPS_TO_OPERATOR,\n`],
  ["has no usable row among its 1 row", `${STCM}a,0,L,1,D\n`],
  [
    "line 4, has '01/02/2016' in valid_start_date",
    "source_code,target_concept_id,valid_start_date\na,1,1/1/1970\nb,1,\nb,2,01/02/2016\n",
  ],
  [
    "line 2, has '1/1/1970' in valid_start_date",
    "source_code,target_concept_id,valid_start_date,valid_end_date,invalid_reason\na,1,1/1/1970,12/31/2015,U\na,2,1/1/2016,12/31/2099,\n",
  ],
  [
    "has the code 'a' in both LAB and Lab",
    "source_code,source_vocabulary_id,target_concept_id,valid_start_date,valid_end_date,invalid_reason\na,LAB,1,,20151231,U\na,Lab,2,20160101,,\n",
  ],
  ["line 3, has 'Aproved' in mappingstatus", `${SAVE}a,,UNAPPROVED,1,,\nb,,Aproved,1,,\n`],
  ["has a column 'valid_from'", "source_code,target_concept_id,valid_from\na,1,2016-01-01\n"],
])("a code map is refused with: %s", async (message, text) => {
  await expect((await project(text)).targets()).rejects.toThrow(message);
});

describe("with a mapping's codes", () => {
  const files = {
    ...ATHENA,
    "map.csv": `${SAVE}E11.2,,APPROVED,3,MAPS_TO,
NA,,APPROVED,0,MAPS_TO,
X1,,UNCHECKED,1,MAPS_TO,
local,,APPROVED,2,EVENT,2000000001
local,,APPROVED,1,,2000000001
local,,APPROVED,0,,2000000001
local,,APPROVED,51,VALUE,2000000001
local,,APPROVED,31,MAPS_TO_UNIT,2000000001
local,,APPROVED,77,MAPS_TO_OPERATOR,2000000001
`,
  };
  const request = { vocabularies: ["ICD10CM"], codeMap: MAP };
  const values = ({ rows }) => rows.map((row) => Object.values(row).slice(1, 8));

  test("the map wins, its 0 is final, and the vocabulary does the rest", async () => {
    const result = await resolved(
      await testVocabulary(files),
      ["E11.2", "NA", "X1", ["OURS", "local"]],
      request,
    );
    expect(result.fansOut).toBe(true);
    expect(values(result)).toEqual([
      ["E11.2", 1, 3, 10, "Observation", null, null],
      ["NA", 1, 0, 13, null, null, null],
      ["X1", 1, 2, 21, "Condition", null, null],
      ["local", 1, 1, 2000000001, "Condition", 51, 31],
      ["local", 2, 2, 2000000001, "Condition", 51, 31],
    ]);
  });

  test("it works with no vocabulary, and gives no domain", async () => {
    const folder = tempFolder(files);
    const opened = { folder, context: await testQueryContext([folder]), vocabulary: null };
    expect(values(await resolved(opened, ["E11.2", "X1"], request))).toEqual([
      ["E11.2", 1, 3, 0, null, null, null],
      ["X1", 1, 0, 0, null, null, null],
    ]);
  });
});

describe("saving a picked concept", () => {
  test("replaces the code's targets, and leaves every other line as it was", async () => {
    const head =
      "\uFEFFTitle;;;;\r\nsourceCode;ADD_INFO:Ward;mappingStatus;conceptId;mappingType\r\n A ; é ;APPROVED;5;\r\n";
    const map = await project(
      `${head}a;"x;\r\ny";UNCHECKED;6;EVENT\r\na;;APPROVED;9;UNIT\r\na;;UNCHECKED;7;EVENT`,
    );
    await map.save("a", 1);
    await map.save("b", 0);
    expect(map.text()).toBe(
      `${head}a;"x;\ny";APPROVED;1;EVENT\r\na;;APPROVED;9;UNIT\r\nb;;APPROVED;0;MAPS_TO\r\n`,
    );
  });

  test("creates the file, and saves made at once all arrive, whatever the codes", async () => {
    const map = await project();
    const codes = ['"q', "=1", "a\nb", "a,b", "a\\n", "µ'"];
    await Promise.all(codes.map((code, index) => map.save(code, index, { description: "=SUM(A1)" })));
    expect(await map.targets()).toEqual(codes.map((code, index) => `${code}>${index}`));
    expect(map.text()).toContain('"a,b",\'=SUM(A1),-1,,0,APPROVED,UNREVIEWED,');
  });

  test.each([
    ["is not a plain Usagi save", `${STCM}a,0,L,1,\n`],
    ["UTF-8", Buffer.from(`${SAVE}a,é,APPROVED,1,,\n`, "latin1")],
    ["is outside the project", SAVE, { file: "../map.csv" }],
    ["1.5 is not a concept id", SAVE, { concept: { id: 1.5 } }],
  ])("changes nothing when refused with: %s", async (message, text, more) => {
    const map = await project(text);
    await expect(map.save("a", 1, more)).rejects.toThrow(message);
    expect(map.text()).toBe(text.toString());
  });
});

test("a damaged code map is read or refused, and never crashes", async () => {
  const map = await project();
  const original = `${SAVE}a,"x, y",APPROVED,1,MAPS_TO,5\nb\\\\,z,APPROVED,2,VALUE,\n`;
  const edit = fc.tuple(fc.nat(original.length), fc.nat(4), fc.constantFrom(..."\0\t\n\r\",;\\'9é"));
  const outcomes = new Set();
  const damaged = async (edits) => {
    const characters = [...original];
    for (const change of edits) characters.splice(...change);
    writeFiles(map.folder, { "map.csv": characters.join("") });
    const outcome = await map
      .targets()
      .catch((error) => (error instanceof ProblemError ? null : Promise.reject(error)));
    outcomes.add(outcome ? "read" : "refused");
  };
  await fc.assert(fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), damaged), {
    seed: 5,
    numRuns: 60,
  });
  expect(outcomes).toEqual(new Set(["read", "refused"]));
});

test.skipIf(!hasSharedData).each([
  ["save-2017-kva-nomesco.csv", { layout: "Usagi save", rows: 103 }, ["AUTO_MAPPED_TO_1"]],
  ["stcm-2017-kva-nomesco.csv", { layout: "source_to_concept_map", rows: 103, counted: 103 }],
  ["save-modern-unitfi.csv", { layout: "Usagi save", codes: 177 }],
])("the published %s is read as its notes say", async (file, facts, statuses = MAP.statuses) => {
  const context = await testQueryContext([sharedData("usagi")]);
  expect(await readCodeMap(context, sharedData("usagi"), { file, statuses })).toMatchObject(facts);
});
