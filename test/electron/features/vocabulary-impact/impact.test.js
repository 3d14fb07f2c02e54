import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readVocabularyImpact } from "../../../../electron/services/use-cases.ts";
import { describeSide } from "../../../../shared/model/vocabulary-impact.ts";
import { textOf } from "../../../support/after-run.js";
import { warren } from "../../../support/cli.js";
import { writeFiles } from "../../../support/folders.js";
import { inSnapshot, observations } from "../../../support/project.js";
import { CODE_MAP, twoReleases } from "../../../support/releases.js";

const impactOn = (folder) =>
  inSnapshot(folder, (snapshot) => readVocabularyImpact(snapshot, join(folder, "new"), 50));
const changesIn = ({ changes }) =>
  changes.map((change) => [
    change.kind,
    change.code,
    change.rows,
    describeSide(change, "before"),
    describeSide(change, "after"),
  ]);

test("before any run, each kind of change is shown by code, with its source rows", async () => {
  const folder = twoReleases();
  const impact = await impactOn(folder);
  expect(changesIn(impact)).toEqual([
    ["moved", "moves", 3, "1 Concept 1, in observation", "3 Concept 3, in condition_occurrence"],
    ["changed", "changes", 2, "1 Concept 1", "2 Concept 2"],
    ["problem", "ours", 2, "4 Concept 4", expect.stringContaining("which the vocabulary has retired")],
    ["newly_mapped", "gains", 1, "none", "2 Concept 2"],
    ["newly_unmapped", "loses", 1, "1 Concept 1", "none"],
  ]);
  expect(impact.totals.moved).toEqual({ codes: 1, rows: 3 });
  expect(impact.retired).toMatchObject([
    { file: "map.csv", code: "ours", rows: 2, status: "retired", replacements: [{ id: 2 }, { id: 6 }] },
    { code: "gone", rows: 0, target: { id: 5, name: "Concept 5" }, status: "missing", replacements: [] },
  ]);
  expect(existsSync(join(folder, "data/csv_cdm"))).toBe(false);
  expect(textOf(folder, "map.csv")).toBe(CODE_MAP);
});

test("accepting replacements edits only their rows, in code maps and local files", async () => {
  const folder = twoReleases();
  const header =
    "concept_name,source_concept_id,source_vocabulary_id,source_domain_id,concept_code,target_concept_id\n";
  const local = (...targets) =>
    header + targets.map((id) => `Ward,2000000001,L,Observation,w,${id}\n`).join("");
  writeFiles(folder, {
    "local/ward.csv": local(4),
    "warren.yaml": `${textOf(folder, "warren.yaml")}local_vocabulary: local\n`,
  });
  const { stdout } = await warren(folder, "vocabulary-impact", join(folder, "new"), "--accept-replacements");
  expect(JSON.parse(stdout).edited).toEqual(["map.csv", "local/ward.csv"]);
  const row = (id) => `ours;"Ours; local";APPROVED;${id};Concept ${id}\r\n`;
  expect(textOf(folder, "map.csv")).toBe(CODE_MAP.replace(row(4), row(2) + row(6)));
  expect(textOf(folder, "local/ward.csv")).toBe(local(2, 6));
  expect((await impactOn(folder)).retired.map(({ code }) => code)).toEqual(["gone"]);
});

test("a by_domain map's rows move with their domain, and those of a map to one table do not", async () => {
  const folder = twoReleases();
  const concept = { concept: "code", vocabulary: "A" };
  const movesWith = async (map) => {
    writeFiles(folder, { "steps/events.yaml": JSON.stringify({ id: "events", maps: [map] }) });
    return changesIn(await impactOn(folder)).find(([, code]) => code === "moves");
  };
  const columns = { person: 1, concept, start: "2020-01-01" };
  expect(await movesWith({ from: "events.csv", to: "by_domain", unmapped: "observation", columns })).toEqual([
    "moved",
    "moves",
    3,
    "1 Concept 1, in observation",
    "3 Concept 3, in condition_occurrence",
  ]);
  expect(await movesWith(observations({ observation_concept_id: concept }))).toEqual([
    "changed",
    "moves",
    3,
    "1 Concept 1 (domain Observation)",
    "3 Concept 3 (domain Condition)",
  ]);
});
