import type { StepShape } from "../../../shared/model/plan.ts";
import { DERIVED_TABLES } from "../../../shared/model/project.ts";
import type { Fingerprint } from "../../inputs/input-resolver.ts";
import { digestOf } from "../../platform/digest.ts";
import {
  contentOf,
  hasStableIds,
  lookupIndexesOf,
  nextId,
  type Part,
  partsOf,
  policyFilesOf,
  type StepOutput,
} from "./output.ts";

/** The tables whose dates bound an observation period. */
export const EVENT_TABLES = [
  "visit_occurrence",
  "visit_detail",
  "condition_occurrence",
  "drug_exposure",
  "procedure_occurrence",
  "device_exposure",
  "measurement",
  "observation",
  "specimen",
  "note",
  "episode",
  "death",
];

export { DERIVED_TABLES };

/** The columns that post-automation fills in tables that steps write. */
export const FILLED_COLUMNS = [
  { table: "visit_occurrence", column: "preceding_visit_occurrence_id" },
  { table: "visit_detail", column: "preceding_visit_detail_id" },
];

/** The derived tables and filled columns that steps map themselves, and post-automation leaves alone. */
export function mappedBySteps(outputs: StepOutput[]): string[] {
  const parts = outputs.flatMap((output) => output.parts);
  const mappedColumns = FILLED_COLUMNS.filter(({ table, column }) =>
    parts.some((part) => part.table === table && (part.columns.includes(column) || column in part.constants)),
  );
  return [
    ...DERIVED_TABLES.filter((table) => outputs.some(({ shape }) => shape.writes.includes(table))),
    ...mappedColumns.map(({ column }) => column),
  ];
}

/** The columns that are left for post-automation to fill. */
export function columnsToFill(outputs: StepOutput[]): typeof FILLED_COLUMNS {
  const mapped = mappedBySteps(outputs);
  return FILLED_COLUMNS.filter(({ column }) => !mapped.includes(column));
}

/** Splits a fingerprint's key into its kind and its name. */
export function splitKey(key: string): [string, string] {
  const [kind = "", ...name] = key.split(":");
  return [kind, name.join(":")];
}

/** Unlike a part's digest, this covers the source file and row of each row too, which a step that reads it passes on. */
export const rowsAndOrigins = (parts: Part[]): string =>
  digestOf(parts.map(({ checksum, digest }) => [checksum, digest]));

function observe(key: string, earlier: StepOutput[]): string {
  const [kind, name] = splitKey(key);
  if (kind === "index") {
    const people = name === "person" ? policyFilesOf(earlier, "people") : [];
    return contentOf([...lookupIndexesOf(earlier, name), ...people]);
  }
  if (kind === "read") return rowsAndOrigins(partsOf(earlier, name));
  if (kind === "sequence") return String(nextId(earlier, name));
  if (kind === "stable") return String(hasStableIds(earlier, name));
  if (kind === "mapped") return digestOf(mappedBySteps(earlier));
  return contentOf(partsOf(earlier, name));
}

const observeAll = (keys: string[], earlier: StepOutput[]): Fingerprint =>
  Object.fromEntries(keys.map((key) => [key, observe(key, earlier)]));

/** What a step takes from the steps before it in the run order. */
export function consumedBy(step: StepShape, earlier: StepOutput[]): Fingerprint {
  const keys = [
    // Storing a key reads the index too, to see that no earlier step holds it.
    ...[...step.looksUp, ...step.stores].map((table) => `index:${table}`),
    ...(step.reads ?? []).map((table) => `read:${table}`),
    ...step.sequences.map((sequence) => `sequence:${sequence}`),
    ...step.writes.map((table) => `before:${table}`),
  ];
  return observeAll(keys, earlier);
}

export function consumedByPostAutomation(outputs: StepOutput[]): Fingerprint {
  return observeAll(
    ["mapped", "stable:person", ...["person", ...EVENT_TABLES].map((table) => `table:${table}`)],
    outputs,
  );
}

/** The things that an output recorded as consumed, and that `earlier` no longer gives it. */
export function outdatedKeys(output: StepOutput, earlier: StepOutput[]): string[] {
  return Object.keys(output.consumed).filter((key) => output.consumed[key] !== observe(key, earlier));
}
