import { formatCount } from "../format.ts";
import { describePlace, type PublishedRowSource } from "./lineage.ts";
import { percent } from "./report.ts";

export const SEVERITIES = ["fatal", "convention", "characterization"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const CHECK_STATUSES = ["failed", "error", "passed", "not_applicable"] as const;
export type CheckStatus = (typeof CHECK_STATUSES)[number];

type CheckType = {
  severity: Severity;
  /** What its violations and denominator count. */
  unit: "tables" | "columns" | "rows" | "people" | "values";
  /** Why a violation matters, and where to look first. */
  advice: string;
};

const type = (severity: Severity, unit: CheckType["unit"], advice: string): CheckType => ({
  severity,
  unit,
  advice,
});

/** The names and severities are those of OHDSI's DataQualityDashboard. */
export const CHECK_TYPES = {
  cdmTable: type(
    "fatal",
    "tables",
    "OHDSI tools expect every table, even an empty one. A full run writes them all again.",
  ),
  cdmField: type(
    "fatal",
    "columns",
    "OHDSI tools expect every column, even an empty one. A full run writes them all again.",
  ),
  cdmDatatype: type(
    "fatal",
    "rows",
    "A database would refuse to load these rows. Warren never writes such a value, so look for an edit made after the run.",
  ),
  isRequired: type("fatal", "rows", "A database with the CDM's constraints would refuse to load these rows."),
  isPrimaryKey: type(
    "fatal",
    "rows",
    "A repeated key multiplies rows in every join. If a step maps the key itself, let Warren number the rows instead.",
  ),
  isForeignKey: type(
    "fatal",
    "rows",
    "These rows drop out of any analysis that joins on the field. Look for a constant or copied id where a lookup belongs, or a concept from another vocabulary release.",
  ),
  measureObservationPeriodOverlap: type(
    "fatal",
    "people",
    "Cohorts count such people twice, or cut their follow-up short. Merge the periods into one.",
  ),
  measurePersonCompleteness: type(
    "convention",
    "people",
    "Everyone needs an observation period. Elsewhere, a very high share suggests a source that is not mapped yet.",
  ),
  measureConditionEraCompleteness: type(
    "convention",
    "people",
    "Analyses built on eras miss these people. Post-automation derives eras unless a step maps them itself.",
  ),
  fkDomain: type(
    "convention",
    "rows",
    "Analysts look for a concept in the table of its domain, and will not find these. Route the rows by the concept's domain.",
  ),
  fkClass: type("convention", "rows", "Eras are kept by ingredient, so a search by ingredient misses these."),
  isStandardValidConcept: type(
    "convention",
    "rows",
    "Concept sets hold standard concepts, so they miss these rows. Map the code with `concept`, or replace an outdated constant.",
  ),
  standardConceptRecordCompleteness: type(
    "convention",
    "rows",
    "Standard analyses cannot see unmapped rows. Map the commonest codes first, with a code map.",
  ),
  sourceConceptRecordCompleteness: type(
    "convention",
    "rows",
    "This is expected of local codes. For a public code system, check the code's spelling and that the vocabulary holds the system.",
  ),
  sourceValueCompleteness: type(
    "convention",
    "values",
    "Each value counts once, however many rows have it, so this is the mapping work that is left.",
  ),
  measureValueCompleteness: type(
    "characterization",
    "rows",
    "An optional field may be empty. The share tells analysts what they can rely on.",
  ),
  plausibleValueLow: type(
    "characterization",
    "rows",
    "Look for a placeholder that stands for 'unknown', such as 0 or 1900-01-01.",
  ),
  plausibleValueHigh: type(
    "characterization",
    "rows",
    "Look for a placeholder that stands for 'open-ended', such as 999 or 9999-12-31.",
  ),
  plausibleStartBeforeEnd: type(
    "characterization",
    "rows",
    "Durations come out negative. Look for swapped columns, or raise the end with `not_before`.",
  ),
  plausibleAfterBirth: type(
    "characterization",
    "rows",
    "Look for a wrong birth date, a placeholder date, or a mother's records filed under her child.",
  ),
  plausibleBeforeDeath: type(
    "characterization",
    "rows",
    "Paperwork can trail a death by some weeks. Beyond that, suspect the death date or the link to the person.",
  ),
  withinVisitDates: type(
    "characterization",
    "rows",
    "The row may be linked to the wrong visit, or carry the date of a report instead of the event.",
  ),
  plausibleUnitConceptIds: type(
    "characterization",
    "rows",
    "Values in such a unit cannot be compared with the rest. Check the mapping of both the unit and the test.",
  ),
  plausibleGenderUseDescendants: type(
    "characterization",
    "rows",
    "A few such rows can be right. Many suggest swapped gender concepts, or rows linked to the wrong people.",
  ),
} satisfies Record<string, CheckType>;

export type CheckName = keyof typeof CHECK_TYPES;

/** The most violations that still pass. */
export type Threshold = { percent: number } | { count: number };

/** It holds counts only: nothing in it tells of any one patient. */
export type CheckResult = {
  /** Unique, and the same from run to run. */
  id: string;
  name: CheckName;
  table: string;
  field: string | null;
  /** For the checks of one measurement, or of one family of concepts. */
  concept: { ids: number[]; name: string } | null;
  severity: Severity;
  status: CheckStatus;
  /** What counts as a violation, in a sentence. */
  description: string;
  /** Both are null when the check could not run, and 0 when it had nothing to check. */
  violations: number | null;
  denominator: number | null;
  threshold: Threshold;
  /** Why it is not applicable or could not run, or a remark on what it found. */
  reason: string | null;
  /**
   * Who wrote the violating rows, and how many. If no particular row violates it, these are the table's writers, with
   * null counts.
   */
  steps: { id: string; violations: number | null }[];
  /** Whether there are violating rows to show. */
  hasSamples: boolean;
};

export type CheckReport = {
  checks: CheckResult[];
  /** How many checks were worked out now, and of which tables. The others' inputs had not changed. */
  rechecked: { count: number; tables: string[] };
};

export const MOST_SAMPLES = 1000;

/** The first violating rows. This is patient data. */
export type CheckSamples = {
  /** The table that they are rows of: for people missing from a table, `person`. */
  table: string;
  columns: string[];
  /** `row` counts the published table's rows from 1. `source` is null for a row that Warren did not write. */
  rows: { row: number; step: string | null; values: (string | null)[]; source: PublishedRowSource | null }[];
};

export const describeSource = (source: PublishedRowSource | null): string =>
  source ? `${describePlace(source)}${source.edited ? " (edited since)" : ""}` : "unknown";

export const needsAttention = ({ status }: CheckResult): boolean => status === "failed" || status === "error";

/** A fatal check that could not run blocks as one that failed does. */
export const isBlocking = (check: CheckResult): boolean =>
  check.severity === "fatal" && needsAttention(check);

const urgency = (check: CheckResult): number => {
  const status = CHECK_STATUSES.indexOf(check.status);
  return (needsAttention(check) ? 0 : 100 * status) + 10 * SEVERITIES.indexOf(check.severity) + status;
};

/** Sorts what needs attention first, and within that by severity. */
export const byUrgency = (a: CheckResult, b: CheckResult): number => urgency(a) - urgency(b);

/** The columns of a sample that are worth showing: the checked field first, then those that hold something. */
export function tellingColumns(
  { columns, rows }: CheckSamples,
  field: string | null,
): { name: string; index: number }[] {
  return columns
    .map((name, index) => ({ name, index }))
    .filter(({ name, index }) => name === field || rows.some(({ values }) => values[index] !== null))
    .sort((a, b) => Number(b.name === field) - Number(a.name === field));
}

export function countByStatus(checks: CheckResult[]): Record<CheckStatus, number> {
  const counts = { failed: 0, error: 0, passed: 0, not_applicable: 0 };
  for (const check of checks) counts[check.status]++;
  return counts;
}

export function placeOf({ table, field }: { table: string; field: string | null }): string {
  return field ? `${table}.${field}` : table;
}

export function describeThreshold(threshold: Threshold): string {
  return "percent" in threshold ? `${threshold.percent}%` : formatCount(threshold.count);
}

/** Such as "3 of 1,200 rows (0.3%)". */
export function describeViolations({ name, violations, denominator }: CheckResult): string {
  if (violations === null || !denominator) return "";
  const { unit } = CHECK_TYPES[name];
  if (unit === "tables" || unit === "columns") return violations > 0 ? "missing" : "present";
  return `${formatCount(violations)} of ${formatCount(denominator)} ${unit} (${percent(violations, denominator)})`;
}
