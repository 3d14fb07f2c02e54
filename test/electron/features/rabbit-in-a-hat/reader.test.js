import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { draftProject } from "../../../../electron/features/rabbit-in-a-hat/draft.ts";
import { readSpec } from "../../../../electron/features/rabbit-in-a-hat/spec.ts";
import { readSpecJson } from "../../../../electron/features/rabbit-in-a-hat/spec-file.ts";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../../shared/model/problem.ts";
import { tempFolder } from "../../../support/folders.js";
import { clinic, SCANNED, specJson } from "../../../support/riah.js";

const path = join(tempFolder(), "spec.json.gz");
const saved = (bytes) => {
  writeFileSync(path, bytes);
  return path;
};
const read = (json) => readSpec(saved(JSON.stringify(json)));
const arrowsOf = (spec) =>
  spec.tableArrows.flatMap((map) => map.arrows.map(({ from, to }) => `${from} > ${to}`));

test("plain, gzipped and Windows-saved files give the same spec", async () => {
  const text = JSON.stringify(specJson(clinic()), null, 2);
  const plain = await readSpec(saved(text));
  expect(arrowsOf(plain)).toHaveLength(12);
  expect(await readSpec(saved(gzipSync(text)))).toEqual(plain);
  expect(await readSpec(saved(`\ufeff${text.replaceAll("\n", "\r\n")}`))).toEqual(plain);
});

test("arrows that a deleted table map left behind are counted apart", async () => {
  const spec = await read(specJson({ ...clinic(), deleted: { "patients > death": ["id > person_id"] } }));
  expect([spec.tableArrows.length, arrowsOf(spec).length, spec.leftOver]).toEqual([3, 12, 1]);
});

test("field arrows are matched by name when their key points at discarded tables", async () => {
  const json = specJson({ maps: { "a > person": ["id > person_id"] }, logic: { "a > person": "Adults" } });
  json.tableMapToFieldToFieldMaps["@keys"] = [
    { sourceItem: { name: "a" }, cdmItem: { name: "PERSON" }, logic: "" },
  ];
  expect((await read(json)).tableArrows).toMatchObject([{ logic: "Adults", arrows: [{ from: "id" }] }]);
});

test("untidy names are tidied", async () => {
  const arrows = ['Pos > "offset"', "Made On > metadata date", "x > sponsor_source_concept_id*"];
  expect(arrowsOf(await read(specJson({ maps: { "a > b": arrows } })))).toEqual([
    "pos > offset",
    "made on > metadata_date",
    "x > sponsor_source_concept_id",
  ]);
});

test("a dangling reference is reported, and costs an arrow only its end", async () => {
  const json = specJson({ maps: { "a > person": ["id > person_id: keep me"] } });
  json.tableMapToFieldToFieldMaps["@items"][0]["@items"][0].cdmItem = { "@ref": 999 };
  expect(await read(json)).toMatchObject({
    danglingReferences: 1,
    tableArrows: [{ arrows: [{ from: "id", to: "", logic: "keep me" }] }],
  });
  json.tableMapToFieldToFieldMaps["@keys"][0].sourceItem = { "@ref": 999 };
  expect(arrowsOf(await read(json))).toEqual(["id > "]);
  json.tableToTableMaps["@items"][0].sourceItem = { "@ref": 998 };
  await expect(read(json)).rejects.toThrow(/lost one of its tables \(2 of its references/);
});

test("scanned values are dropped before parsing, whatever their shape and wherever the chunks end", async () => {
  const tricky = fc.constantFrom("valueCounts", '"valueCounts":', "\\", '\\"', "},]", "é");
  const design = fc.dictionary(
    fc.constantFrom("a", "valueCount", "valueCountsX"),
    fc.oneof(tricky, fc.jsonValue()),
  );
  await fc.assert(
    fc.asyncProperty(design, fc.oneof(tricky, fc.jsonValue()), fc.nat(60), async (rest, scanned, gap) => {
      const padding = "x".repeat(2 ** 16 - gap);
      const text = JSON.stringify({
        padding,
        field: { valueCounts: [scanned, SCANNED], ...rest },
        valueCounts: scanned,
      });
      const expected = JSON.parse(text, (key, value) => (key === "valueCounts" ? null : value));
      expect(await readSpecJson(saved(text))).toEqual(expected);
    }),
    { seed: 1, numRuns: 150 },
  );
});

const gzipRepeated = (head, piece, megabytes) =>
  Buffer.concat([gzipSync(head), ...Array(megabytes).fill(gzipSync(piece.repeat(2 ** 20 / piece.length)))]);

test.each([
  ["Java serialisation", () => gzipSync(Buffer.from([0xac, 0xed, 0, 5, 0x73])), /Java objects/],
  ["a cut-off download", () => gzipSync(JSON.stringify(specJson(clinic()))).subarray(0, 200), /cut short/],
  ["an empty file", () => "", /not JSON/],
  ["other JSON", () => '{"name": 1}', /not a Rabbit-in-a-Hat spec/],
  ["Latin-1", () => Buffer.from('{"name": "é"}', "latin1"), /not UTF-8/],
  ["deep nesting", () => "[".repeat(100_000), /more than 200 levels/],
  ["a bomb", () => gzipRepeated("[", "[], ", 4096), /more than 32 MB/],
  ["a bomb of scanned values", () => gzipRepeated('{"valueCounts":[', "1,", 4096), /more than 256 MB/],
])("%s is refused with its cause", async (_, bytes, message) => {
  await expect(readSpec(saved(bytes()))).rejects.toThrow(message);
});

test("references cannot multiply a small file into a huge one", async () => {
  const json = specJson({ maps: { "a > person": [`id > person_id: ${"word ".repeat(2000)}`] } });
  const arrows = json.tableMapToFieldToFieldMaps["@items"][0]["@items"];
  arrows[0]["@id"] = 900;
  arrows.push(...Array(1000).fill({ "@ref": 900 }));
  await expect(read(json)).rejects.toThrow(/more than 8000000 characters/);
});

async function draftsOrRefuses(bytes) {
  try {
    draftProject(await readSpec(saved(bytes)), cdmDefinition("5.4"));
    return "drafted";
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    return "refused";
  }
}

test("a damaged spec is drafted or refused, and never crashes", async () => {
  const stem = {
    "labs > stem_table": ["p > person_id"],
    "stem_table > measurement": ["person_id > person_id"],
  };
  const text = JSON.stringify(specJson({ ...clinic(), maps: { ...clinic().maps, ...stem } }));
  const slots = (value) =>
    typeof value === "object" && value
      ? Object.keys(value).flatMap((key) => [[value, key], ...slots(value[key])])
      : [];
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.record({ "@ref": fc.nat(60) }),
    fc.constant(undefined),
  );
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.nat(), junk), { minLength: 1, maxLength: 6 }), async (edits) => {
      const json = JSON.parse(text);
      const all = slots(json);
      for (const [index, value] of edits) Reflect.set(...all[index % all.length], value);
      seen.add(await draftsOrRefuses(JSON.stringify(json)));
      const bytes = edits.length % 2 ? Buffer.from(text) : gzipSync(text);
      for (const [index] of edits) bytes[index % bytes.length] = index >> 8;
      seen.add(await draftsOrRefuses(bytes));
    }),
    { seed: 2, numRuns: Number(process.env.FUZZ_RUNS ?? 200) },
  );
  expect([...seen].sort()).toEqual(["drafted", "refused"]);
});
