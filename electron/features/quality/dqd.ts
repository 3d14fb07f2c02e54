// The results file of OHDSI's DataQualityDashboard, as its version 2.8 writes it and its viewer reads it.
import manifest from "../../../package.json" with { type: "json" };
import type { CheckName, CheckResult } from "../../../shared/model/check.ts";
import { identifier } from "../../platform/sql.ts";
import type { CdmUnderCheck } from "./subject.ts";

const CATEGORIES = ["Plausibility", "Conformance", "Completeness"] as const;

type Classification = [
  context: "Verification" | "Validation",
  category: (typeof CATEGORIES)[number],
  subcategory?: string,
];

/** Each check type's place in the Kahn framework, by which the viewer sums them up. */
const KAHN: Record<CheckName, Classification> = {
  cdmTable: ["Verification", "Conformance", "Relational"],
  cdmField: ["Verification", "Conformance", "Relational"],
  isPrimaryKey: ["Verification", "Conformance", "Relational"],
  isForeignKey: ["Verification", "Conformance", "Relational"],
  isRequired: ["Validation", "Conformance", "Relational"],
  cdmDatatype: ["Verification", "Conformance", "Value"],
  fkDomain: ["Verification", "Conformance", "Value"],
  isStandardValidConcept: ["Verification", "Conformance", "Value"],
  fkClass: ["Verification", "Conformance", "Computational"],
  measurePersonCompleteness: ["Validation", "Completeness"],
  measureConditionEraCompleteness: ["Validation", "Completeness"],
  measureValueCompleteness: ["Verification", "Completeness"],
  standardConceptRecordCompleteness: ["Verification", "Completeness"],
  sourceConceptRecordCompleteness: ["Verification", "Completeness"],
  sourceValueCompleteness: ["Verification", "Completeness"],
  measureObservationPeriodOverlap: ["Verification", "Plausibility", "Temporal"],
  plausibleAfterBirth: ["Verification", "Plausibility", "Temporal"],
  plausibleBeforeDeath: ["Verification", "Plausibility", "Temporal"],
  plausibleStartBeforeEnd: ["Verification", "Plausibility", "Temporal"],
  plausibleValueLow: ["Verification", "Plausibility", "Atemporal"],
  plausibleValueHigh: ["Verification", "Plausibility", "Atemporal"],
  plausibleUnitConceptIds: ["Verification", "Plausibility", "Atemporal"],
  withinVisitDates: ["Verification", "Plausibility"],
  plausibleGenderUseDescendants: ["Validation", "Plausibility", "Atemporal"],
};

/** R leaves out a missing value, as JSON.stringify does an undefined one. */
function resultOf(check: CheckResult) {
  const { name, table, field, concept, status, violations, denominator, threshold } = check;
  const [context, category, subcategory] = KAHN[name];
  const level = concept ? "CONCEPT" : field ? "FIELD" : "TABLE";
  const share = (count: number): number => (denominator ? count / denominator : 0);
  return {
    numViolatedRows: violations ?? undefined,
    pctViolatedRows: violations === null ? undefined : share(violations),
    numDenominatorRows: denominator ?? undefined,
    executionTime: "Not timed separately",
    queryText: "-- Warren counts many checks in one query.",
    checkName: name,
    checkLevel: level,
    // The viewer puts this into its page as HTML.
    checkDescription: check.description.replace(/</g, "&lt;"),
    cdmTableName: table.toUpperCase(),
    cdmFieldName: field?.toUpperCase(),
    conceptId: concept?.ids.join(", "),
    category,
    subcategory,
    context,
    // The reason can quote a damaged file, and this file is sent on.
    error: status === "error" ? "The check could not run. 'warren check' says why." : undefined,
    checkId: [level, name, table, field, concept?.ids].filter(Boolean).join("_").toLowerCase(),
    failed: Number(status === "failed"),
    passed: Number(status === "passed"),
    isError: Number(status === "error"),
    notApplicable: Number(status === "not_applicable"),
    notApplicableReason: status === "not_applicable" ? check.reason : undefined,
    thresholdValue: "percent" in threshold ? threshold.percent : Math.min(100, share(threshold.count) * 100),
    notesValue: "count" in threshold ? `The threshold is set as a count: ${threshold.count}.` : undefined,
  };
}

/** As in DataQualityDashboard, the overall `countPassed` is every check that did not fail. */
function overviewOf(results: ReturnType<typeof resultOf>[]): Record<string, number> {
  const sum = (key: "failed" | "passed" | "isError", some = results): number =>
    some.filter((result) => result[key]).length;
  const [total, failed] = [results.length, sum("failed")];
  const percent = (count: number): number => Math.round((count * 10_000) / total) / 100;
  const byCategory = CATEGORIES.flatMap((category) => {
    const own = results.filter((result) => result.category === category);
    return [
      [`countTotal${category}`, own.length],
      [`countFailed${category}`, sum("failed", own)],
      [`countPassed${category}`, sum("passed", own)],
    ];
  });
  return {
    countTotal: total,
    countPassed: total - failed,
    countErrorFailed: sum("isError"),
    countThresholdFailed: failed,
    countOverallFailed: failed,
    percentPassed: percent(total - failed),
    percentFailed: percent(failed),
    ...Object.fromEntries(byCategory),
  };
}

/** The first row of cdm_source, under camel-case names. It is empty if there is none that can be read. */
export async function readCdmSource(subject: CdmUnderCheck): Promise<Record<string, unknown>> {
  const table = await subject.table("cdm_source").catch(() => null);
  if (!table) return {};
  const columns = Object.keys(table.columns).map(
    (name) =>
      `${identifier(name)} AS ${identifier(name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()))}`,
  );
  const [row = {}] = await subject.context.db.all<object>(
    `SELECT ${columns} FROM ${table.sql} ORDER BY _row LIMIT 1`,
  );
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));
}

/** R writes a single value as a list of one, and readers of the file expect that. */
const boxed = (values: object): object =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, [value]]));

export function dqdResults(
  checks: CheckResult[],
  cdmSource: object,
  started: Date,
  ended = new Date(),
): object {
  const results = checks.map(resultOf);
  const seconds = (ended.getTime() - started.getTime()) / 1000;
  const timestamp = (date: Date): string => date.toISOString().slice(0, 19).replace("T", " ");
  return {
    ...boxed({
      startTimestamp: timestamp(started),
      endTimestamp: timestamp(ended),
      executionTime: `${Math.round(seconds)} secs`,
      executionTimeSeconds: seconds,
    }),
    CheckResults: results,
    Metadata: [{ ...cdmSource, dqdVersion: `Warren ${manifest.version}` }],
    Overview: boxed(overviewOf(results)),
  };
}
