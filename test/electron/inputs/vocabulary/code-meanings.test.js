import { beforeEach, expect, test } from "vitest";
import {
  ATHENA,
  conceptFile,
  relationshipFile,
  resolved,
  testVocabulary,
} from "../../../support/vocabulary.js";

const drg = (id, code, start, end, invalid = "") => [
  ...[id, "Group", "Observation", "DRG", invalid ? "" : "S", code, invalid, "DRG", start, end],
];
const icd = (id, system, code) => [id, "Coded", "Condition", system, "", code];

const FILES = {
  "CONCEPT.csv": conceptFile([
    [1, "Diabetes", "Condition", "SNOMED", "S", "100"],
    [2, "Kidney disease", "Condition", "SNOMED", "S", "200"],
    [3, "History of event", "Observation", "SNOMED", "S", "300"],
    [4, "Retired disease", "Condition", "SNOMED", "", "400", "U"],
    [5, "Has a dot", "Condition", "SNOMED", "S", "a.1"],
    drg(20, "001", "19941001", "20050930", "D"),
    drg(21, "001", "20071001", "20991231"),
    drg(22, "002", "19941001", "20050930", "D"),
    drg(23, "003", "19700101", "20050930", "U"),
    drg(24, "003", "19700101", "20991231"),
    icd(30, "ICD10CM", "E11.9"),
    icd(31, "ICD9CM", "401.9"),
    icd(32, "ICD9Proc", "40.19"),
    icd(33, "ICD9CM", "E849.0"),
    icd(34, "ICD10CM", "I10"),
    icd(35, "ICD10CM", "X1.23"),
    icd(36, "ICD10CM", "X12.3"),
    icd(37, "ICD10CM", "Z99"),
  ]),
  "CONCEPT_RELATIONSHIP.csv": relationshipFile([
    [20, 3],
    [37, 3],
    [37, 5],
    [37, 1, "Maps to value"],
    [37, 2, "Maps to value"],
  ]),
  "dated.csv": `source_code,target_concept_id,valid_start_date,valid_end_date,invalid_reason
changed,1,2000-01-01,2015-12-31,
changed,2,20160101,2099-12-31,null
changed,3,2016-01-01 00:00:00,,
shifted,1,1970-01-01,2150-06-30,U
shifted,2,2150-07-01,2099-12-31,
expired,1,2000-01-01,2001-01-01,
corrected,1,1970-01-01,2020-01-01,D
corrected,2,1970-01-01,2099-12-31,
001,1,,,
`,
  "stale.csv": `sourceCode,conceptId,mappingType
good,1,
none,0,
absent,999,
retired,4,
value,3,
value,1,VALUE
value,998,VALUE
`,
};

const mapped = (file, more) => ({ codeMap: { file, statuses: [] }, ...more });
const periods = ({ rows }) =>
  rows.map((row) => [row.code, row.valid_from, row.valid_to, row.source_concept_id, row.concept_id, row.nth]);

let opened;
beforeEach(async () => {
  opened = await testVocabulary(FILES);
});

test("a reused code's meanings cover all time, and dates play no part for any other code", async () => {
  const result = await resolved(opened, ["001", "002", "003"], { vocabularies: ["DRG"] });
  expect(result.fansOut).toBe(false);
  expect(periods(result)).toEqual([
    ["001", "-infinity", "2007-09-30", 20, 3, 1],
    ["001", "2007-10-01", "infinity", 21, 21, 1],
    ["002", null, null, 22, 0, 1],
    ["003", null, null, 24, 24, 1],
  ]);
});

test("a code map's dates choose among a code's rows", async () => {
  const codes = ["changed", "shifted", "expired", "corrected", "001"];
  const request = mapped("dated.csv", { vocabularies: ["DRG"] });
  expect(periods(await resolved(opened, codes, request))).toEqual([
    ["001", "-infinity", "2007-09-30", 20, 1, 1],
    ["001", "2007-10-01", "infinity", 21, 1, 1],
    ["changed", "-infinity", "2015-12-31", 0, 1, 1],
    ["changed", "2016-01-01", "infinity", 0, 2, 1],
    ["changed", "2016-01-01", "infinity", 0, 3, 2],
    ["corrected", null, null, 0, 2, 1],
    ["expired", null, null, 0, 1, 1],
    ["shifted", "-infinity", "2150-06-30", 0, 1, 1],
    ["shifted", "2150-07-01", "infinity", 0, 2, 1],
  ]);
});

test.each([
  [["ICD10CM"], { E119: 30, "e11.9": 30, e119: 30, "E1.19": 0, i10: 34, "I10.": 34, X123: 0, "x12.3": 36 }],
  [["ICD9CM"], { 4019: 31, 40.19: 0, E8490: 33 }],
  [["ICD9CM", "ICD9Proc"], { 4019: 0, 40.19: 32, 401.9: 31, e8490: 33 }],
  [["SNOMED"], { a1: 0, "A.1": 0, "a.1": 5 }],
])("in %s, only an ICD code that leaves one candidate matches without its dot", async (vocabularies, own) => {
  const { rows } = await resolved(opened, Object.keys(own), { vocabularies });
  expect(rows.map((row) => [row.code, row.source_concept_id]).sort()).toEqual(Object.entries(own).sort());
});

test("each value gives a row where the value is used, but repeats no condition", async () => {
  const { rows } = await resolved(opened, ["Z99", "I10"], { vocabularies: ["ICD10CM"], usesValue: true });
  expect(rows.map((row) => [row.nth, row.concept_id, row.value_concept_id])).toEqual([
    [1, 0, null],
    [1, 3, 1],
    [2, 3, 2],
    [3, 5, 1],
  ]);
});

test("a code map's target that is missing or retired is a problem, if the mapping uses it", async () => {
  const problems = async (more) => {
    const { rows } = await resolved(
      opened,
      ["good", "none", "absent", "retired", "value"],
      mapped("stale.csv", more),
    );
    return [...new Set(rows.filter((row) => row.problem).map((row) => `${row.code} ${row.problem}`))];
  };
  const always = [
    "absent is mapped by stale.csv to concept 999, which the vocabulary lacks",
    "retired is mapped by stale.csv to concept 4, which the vocabulary has retired",
  ];
  expect(await problems()).toEqual(always);
  expect(await problems({ usesValue: true })).toEqual([...always, expect.stringContaining("concept 998")]);
});

test("an Athena delta, and a single CSV, are named for what they are", async () => {
  const delta = ATHENA["CONCEPT.csv"].replaceAll("\n", "\tI\n").replace("\tI\n", "\trow_change_type\n");
  await expect(testVocabulary({ ...ATHENA, "CONCEPT.csv": delta })).rejects.toThrow("is an Athena delta");
  await expect(testVocabulary(ATHENA, "CONCEPT.csv")).rejects.toThrow("is a single CSV file");
});
