import { readFile } from "node:fs/promises";
import manifest from "../../../package.json" with { type: "json" };
import {
  CHECK_TYPES,
  type CheckReport,
  type CheckResult,
  type CheckSamples,
} from "../../../shared/model/check.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { digestOf } from "../../platform/digest.ts";
import { writeWhole } from "../../platform/files.ts";
import type { Outcome } from "./applicability.ts";
import { listChecks } from "./catalogue.ts";
import { type Check, checkId } from "./check.ts";
import { count } from "./count.ts";
import { sampleRows } from "./samples.ts";
import { type CdmUnderCheck, memoized } from "./subject.ts";
import { exceeds, type Thresholds, thresholdFor } from "./thresholds.ts";

export type CheckOptions = {
  thresholds: Thresholds;
  /** Where the last outcomes are kept. Safe to delete. */
  memoFile: string;
};

/** For each check, a SHA-256 digest of all that its outcome depends on. */
async function inputKeys(subject: CdmUnderCheck, checks: Check[]): Promise<string[]> {
  const { vocabulary, writers, cdm } = subject.published;
  const versions = [manifest.version, await subject.context.db.one("SELECT version()"), cdm.settings];
  const tableKey = memoized(async (table) => {
    // A file that cannot be read matches no earlier outcome, and its checks then say why.
    const digest = await subject.digestOf(table).catch(() => "unreadable");
    return digestOf([digest, writers(table), subject.context.timeZone]);
  });
  return Promise.all(
    checks.map(async (check) => {
      const { probe } = check;
      const tables = new Set([
        check.table,
        ...(probe?.needs ?? []).map((place) => place.replace(/\..*/, "")),
      ]);
      const vocabularyKey = probe?.needsVocabulary && vocabulary ? [vocabulary.digest] : [];
      return digestOf([versions, check, await Promise.all([...tables].map(tableKey)), vocabularyKey]);
    }),
  );
}

function judge(subject: CdmUnderCheck, check: Check, outcome: Outcome, thresholds: Thresholds): CheckResult {
  const { name, table, field, description } = check;
  const base: CheckResult = {
    id: checkId(check),
    name,
    table,
    field,
    concept: check.concept ?? null,
    severity: CHECK_TYPES[name].severity,
    status: "not_applicable",
    description,
    violations: 0,
    denominator: 0,
    threshold: thresholdFor(check, thresholds),
    reason: null,
    steps: subject.stepsOf(table).map((id) => ({ id, violations: null })),
    hasSamples: false,
  };
  if ("error" in outcome)
    return { ...base, status: "error", violations: null, denominator: null, reason: outcome.error };
  if ("notApplicable" in outcome) return { ...base, reason: outcome.notApplicable };
  const { violations, denominator, whyMeaningless, remark } = outcome;
  if (denominator === 0) return { ...base, reason: "It applies to none of the rows." };
  const failed = exceeds(base.threshold, violations, denominator);
  if (whyMeaningless && !failed) return { ...base, reason: whyMeaningless };
  // Violating rows of another table, such as people with no visit, are not attributed to the step that wrote them.
  const violatingSteps = check.probe?.table === table ? (outcome.steps ?? []) : [];
  return {
    ...base,
    status: failed ? "failed" : "passed",
    violations,
    denominator,
    reason: remark ?? whyMeaningless ?? null,
    steps:
      violatingSteps.length > 0
        ? violatingSteps.map(([id, count]) => ({ id, violations: count }))
        : base.steps,
    hasSamples: Boolean(check.probe) && violations > 0,
  };
}

/** Runs every check, but for those whose files are as they were the last time. */
export async function checkCdm(subject: CdmUnderCheck, options: CheckOptions): Promise<CheckReport> {
  const checks = listChecks(subject.published.cdm, subject.today);
  const keys = await inputKeys(subject, checks);
  const memo: Record<string, Outcome> = await readFile(options.memoFile, "utf8")
    .then((text) => ({ ...JSON.parse(text) }))
    .catch(() => ({}));
  const entries = checks.map((check, index) => ({ check, key: keys[index] as string }));
  const stale = entries.filter(({ key }) => !memo[key]).map(({ check }) => check);
  const fresh = await count(subject, stale);
  const outcomes = entries.map((entry) => ({
    ...entry,
    outcome: (fresh.get(entry.check) ?? memo[entry.key]) as Outcome,
  }));

  if (stale.length > 0) {
    // Errors are not cached, since one such as a full disk may be temporary. A failure to write the cache is ignored.
    const kept = outcomes
      .filter(({ outcome }) => !("error" in outcome))
      .map(({ key, outcome }) => [key, outcome]);
    await writeWhole(options.memoFile, JSON.stringify(Object.fromEntries(kept)), 0o600).catch(() => {});
  }
  return {
    checks: outcomes.map(({ check, outcome }) => judge(subject, check, outcome, options.thresholds)),
    rechecked: { count: stale.length, tables: [...new Set(stale.map(({ table }) => table))] },
  };
}

/** The first violating rows of checks, by the checks' ids. */
export function sampleChecks(subject: CdmUnderCheck, ids: string[], limit: number): Promise<CheckSamples[]> {
  const checks = new Map(
    listChecks(subject.published.cdm, subject.today).map((check) => [checkId(check), check]),
  );
  const probes = ids.map((id) => {
    const probe = checks.get(id)?.probe;
    if (probe) return probe;
    throw new ProblemError({
      code: "unknown_check",
      message: `No check '${id}' has rows to show.`,
      remedy: "Run the checks again, and pick one with violations.",
    });
  });
  return sampleRows(subject, probes, limit);
}
