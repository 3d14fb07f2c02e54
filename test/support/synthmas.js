import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { createSyntheaProject } from "../../electron/features/templates/create.ts";
import { warren } from "./cli.js";
import { sharedData, tempFolder } from "./folders.js";
import { readTables, readVocabulary, writeTables } from "./synthea-export.js";

export const EXPORT_30 = sharedData("synthea-3.0-27/source");
export const EXPORT_32 = sharedData("synthea-3.2-11/source");
export const VOCABULARY = sharedData("synthea-3.0-27/vocabulary");

export const readCdm = (project) => readTables(join(project, "data/csv_cdm/dev"));

/** Runs a command that must succeed, and gives its JSON. */
export async function succeed(project, ...args) {
  const { code, stderr, json } = await warren(project, ...args);
  expect(code, stderr).toBe(0);
  return json;
}

/** Runs the template over a folder or over tables, and gives all that `audit` takes. */
export async function runSynthmas(source, vocabulary = VOCABULARY) {
  const folder = typeof source === "string" ? source : writeTables(source);
  const project = await createSyntheaProject({ folder: tempFolder(), source: folder, vocabulary });
  const run = await succeed(project, "run");
  return {
    project,
    run,
    source: readTables(folder),
    cdm: readCdm(project),
    vocabulary: readVocabulary(vocabulary),
  };
}

/** A copy of the test vocabulary that lacks the concepts of some code systems. */
export function vocabularyWithout(...systems) {
  const files = Object.fromEntries(
    readdirSync(VOCABULARY).map((name) => [name, readFileSync(join(VOCABULARY, name), "utf8")]),
  );
  const kept = files["CONCEPT.csv"].split("\n").filter((line) => !systems.includes(line.split("\t")[3]));
  return tempFolder({ ...files, "CONCEPT.csv": kept.join("\n") });
}

/** What validation warns of, and the fatal checks that did not pass. */
export async function complaints(project) {
  const { warnings } = await succeed(project, "validate");
  const { checks } = await succeed(project, "check");
  const fatal = checks.filter((check) => check.severity === "fatal");
  return [...warnings, ...fatal.filter((check) => ["failed", "error"].includes(check.status))];
}
