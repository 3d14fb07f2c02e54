import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addCodeMap } from "../../../../electron/features/unmapped/add-code-map.ts";
import { readUnmapped, saveConcept } from "../../../../electron/services/use-cases/published-cdm.ts";
import { readStatus } from "../../../../electron/services/use-cases/status.ts";
import { afterRun, textOf } from "../../../support/after-run.js";
import { cdmRows, parseCsv, warren } from "../../../support/cli.js";
import { writeFiles } from "../../../support/folders.js";
import { eventsProject, inSnapshot, observations, projectOf } from "../../../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const list = (snapshot) => readUnmapped(snapshot, { limit: 50 });
const counts = ({ codes }) => codes.map(({ system, code, rows, leftOut }) => [system, code, rows, leftOut]);
const pick = (folder, system, code, conceptId) =>
  inSnapshot(folder, (snapshot) => saveConcept(snapshot, { system, code, conceptId }));
const coded = (csv, maps) => eventsProject(csv, maps, SMALL_VOCABULARY, WITH_VOCABULARY);

const VIEW = `id: coded
union:
  - from: a.csv
    with:
      target: &target # shared
        concept: code
        description: text
        vocabulary: S # ours
    columns: &columns { code: code, id: target.concept_id, domain: "coalesce(target.domain, 'Observation')" }
  - from: b.csv
    with: { target: *target }
    columns: *columns
`;

const PICKED_VIEW = VIEW.replace("# ours\n", "# ours\n        code_map: code-maps/s.csv\n");

function routedProject() {
  const map = (where) => observations({ observation_concept_id: "id" }, { from: "coded", where });
  const files = {
    "source/a.csv": "code,text\none,One\nx,Ex\nx,Ex\nx,Typo\nnone,None\nvoid,Void\n",
    "source/b.csv": "code,text\nx,Ex\ntwo,Two\n",
    "views/coded.yaml": VIEW,
    "steps/first.yaml": { id: "first", maps: [map("domain = 'Condition'")] },
    "steps/second.yaml": {
      id: "second",
      maps: [map("domain = 'Observation' and code <> 'void'"), map("code = 'x'")],
    },
  };
  return projectOf({ ...SMALL_VOCABULARY, ...files }, WITH_VOCABULARY);
}

test("a source row counts once however many maps read its view, and one that no map writes is left out", async () => {
  const unmapped = await afterRun(routedProject(), list);
  expect(counts(unmapped)).toEqual([
    ["S", "x", 4, 0],
    ["S", "none", 1, 0],
    ["S", "void", 0, 1],
  ]);
  expect(unmapped.codes[0]).toMatchObject({ description: "Ex", tables: ["observation"], people: 1 });
  expect(unmapped.totals).toEqual({ codes: 3, rows: 5, leftOut: 1 });
});

test("rows that a map drops for being unmapped are listed, and those that are another map's are not", async () => {
  const map = (vocabulary, where) =>
    observations(
      { observation_concept_id: "t.concept_id" },
      { with: { t: { concept: "code", vocabulary } }, where },
    );
  const folder = coded("kind,code\ns,one\ns,lost\nrx,pill\nvoid,skipped\n", [
    map("S", "t.domain = 'Condition' and code <> 'skipped'"),
    map("RxNorm", "kind = 'rx'"),
  ]);
  const found = counts(await afterRun(folder, list));
  expect(found).toContainEqual(["S", "lost", 0, 1]);
  expect(found.filter(([system, code]) => code === "pill" && system === "S")).toEqual([]);
  expect(found.filter(([system, code]) => code !== "pill" && system === "RxNorm")).toEqual([]);
});

test("picking a concept adds one line to the anchor, makes the steps stale, and maps the rows on the next run", async () => {
  const folder = await afterRun(routedProject());
  await expect(pick(folder, "S", "x", 1)).rejects.toThrow(/not a standard concept/);
  expect(await pick(folder, "S", "x", 11)).toEqual({
    codeMaps: ["code-maps/s.csv"],
    edited: ["views/coded.yaml"],
  });
  expect(textOf(folder, "views/coded.yaml")).toBe(PICKED_VIEW);
  const { steps } = await inSnapshot(folder, readStatus);
  expect(steps.filter(({ stale }) => stale.length > 0).map(({ id }) => id)).toEqual(["first", "second"]);

  expect(await pick(folder, "S", "none", 0)).toEqual({ codeMaps: ["code-maps/s.csv"], edited: [] });
  const { codes } = await afterRun(folder, list);
  expect(codes.map(({ code, settled }) => [code, settled])).toEqual([
    ["none", true],
    ["void", false],
  ]);
  expect(cdmRows(folder, "observation").filter((row) => row.observation_concept_id === "11")).toHaveLength(9);
});

test("a file saved on Windows keeps its mark and its line ends", async () => {
  const folder = routedProject();
  const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  writeFiles(folder, { "views/coded.yaml": saved(VIEW) });
  await pick(await afterRun(folder), "S", "x", 11);
  expect(textOf(folder, "views/coded.yaml")).toBe(saved(PICKED_VIEW));
});

test("a pick that would also map the same code of another system is refused, and writes nothing", async () => {
  const concept = { concept: "code", system: "system" };
  const folder = coded(
    "system,code\nS,one\nRxNorm,one\nRxNorm,own\n",
    observations({ observation_concept_id: concept, value_as_concept_id: { ...concept } }),
  );
  await afterRun(folder);
  const before = textOf(folder, "steps/events.yaml");
  await expect(pick(folder, "RxNorm", "one", 20)).rejects.toThrow(/also a code of S/);
  expect([textOf(folder, "steps/events.yaml"), existsSync(join(folder, "code-maps"))]).toEqual([
    before,
    false,
  ]);

  await pick(folder, "RxNorm", "own", 20);
  await afterRun(folder);
  expect(
    cdmRows(folder, "observation").map((row) => row.observation_concept_id + row.value_as_concept_id),
  ).toEqual(["1010", "00", "2020"]);
});

test.each([
  [
    "t: { concept: a, vocabulary: [S] } # note\n",
    "t: { concept: a, vocabulary: [S], code_map: m.csv } # note\n",
  ],
  [
    "t:\r\n  concept: a\r\n  system: >-\r\n    b\r\n\r\nu: 1\r\n",
    "t:\r\n  concept: a\r\n  system: >-\r\n    b\r\n  code_map: m.csv\r\n\r\nu: 1\r\n",
  ],
  [
    "t:\n  concept: a\n  vocabulary:\n    - S\n# next\nu: 1\n",
    "t:\n  concept: a\n  vocabulary:\n    - S\n  code_map: m.csv\n# next\nu: 1\n",
  ],
  ["T:\n  concept: a", "T:\n  concept: a\n  code_map: m.csv"],
])("adding a code map keeps the rest of %j", (before, after) => {
  expect(addCodeMap(before, [{ name: "t", line: 1 }], "m.csv")).toBe(after);
});

test("the export keeps formulas as text, the CDM keeps them verbatim, and no source is overwritten", async () => {
  const concept = { concept: "code", description: "text", vocabulary: "S" };
  const csv = 'code,text\n=1+1,"@SUM(1,2)"\n=1+1,\n-5,+ve\n007,\n';
  const folder = await afterRun(
    coded(csv, observations({ observation_concept_id: concept, observation_source_value: "code" })),
  );
  const { json } = await warren(folder, "unmapped", "--out", join(folder, "out/codes.csv"));
  expect(json.codes[0]).toMatchObject({ code: "=1+1", rows: 2 });
  expect(parseCsv(textOf(folder, "out/codes.csv")).map(Object.values)).toEqual([
    ["'=1+1", "'@SUM(1,2)", "2", "S"],
    ["-5", "'+ve", "1", "S"],
    ["007", "007", "1", "S"],
  ]);
  expect(cdmRows(folder, "observation")[0].observation_source_value).toBe("=1+1");

  expect((await warren(folder, "unmapped", "--out", join(folder, "source/events.csv"))).code).toBe(2);
  expect(textOf(folder, "source/events.csv")).toBe(csv);
});
