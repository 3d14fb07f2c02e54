import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { CHECK_TYPES, placeOf, type Threshold } from "../../../shared/model/check.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { listChecks } from "./catalogue.ts";
import type { Check } from "./check.ts";

/** By check name, then by scope. */
export type Thresholds = Map<string, Map<string, Threshold>>;

const EVERYWHERE = "default";

/** The keys that may set a check's threshold, the most specific first. */
function scopesOf(check: Check): string[] {
  return [...(check.concept?.ids.map(String) ?? []), placeOf(check), check.table, EVERYWHERE];
}

const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function parseThreshold(setting: unknown): Threshold | null {
  const text = typeof setting === "object" ? "" : String(setting).trim();
  if (/^\d+$/.test(text)) return { count: Number(text) };
  const percent = Number(/^(\d*\.?\d+)\s*%$/.exec(text)?.[1]);
  return percent <= 100 ? { percent } : null;
}

function problem(message: string): Problem {
  return {
    code: "invalid_checks",
    message: `warren.yaml, checks: ${message}`,
    remedy:
      "Correct `checks` in warren.yaml. An entry reads `plausibleValueLow: 5%`, or `plausibleValueLow: { person: 3 }`.",
    file: PROJECT_FILE,
  };
}

/** Reads warren.yaml's `checks`, or throws a ProblemError. */
export function readThresholds(checks: unknown, cdm: CdmDefinition): Thresholds {
  const thresholds: Thresholds = new Map();
  if (checks === undefined || checks === null || checks === "") return thresholds;
  if (!isMapping(checks)) throw new ProblemError(problem("this must map check names to thresholds."));

  const known = listChecks(cdm, new Date());
  const faults: string[] = [];
  for (const [name, entry] of Object.entries(checks)) {
    const scopes = new Set(known.filter((check) => check.name === name).flatMap(scopesOf));
    if (scopes.size === 0) {
      faults.push(`there is no check named '${name}'.${didYouMean(name, Object.keys(CHECK_TYPES))}`);
      continue;
    }
    const byScope = new Map<string, Threshold>();
    thresholds.set(name, byScope);
    for (const [key, setting] of Object.entries(isMapping(entry) ? entry : { [EVERYWHERE]: entry })) {
      const scope = key.toLowerCase();
      const threshold = parseThreshold(setting);
      if (!scopes.has(scope)) faults.push(`${name} does not apply to '${key}'.${didYouMean(key, scopes)}`);
      else if (threshold) byScope.set(scope, threshold);
      else
        faults.push(
          `${JSON.stringify(setting)}, under ${name}, is neither a share (0% to 100%) nor a count.`,
        );
    }
  }
  if (faults.length === 0) return thresholds;
  throw new ProblemError(problem(faults.join(" Also, ")));
}

export function thresholdFor(check: Check, thresholds: Thresholds): Threshold {
  const byScope = thresholds.get(check.name);
  const set =
    byScope &&
    scopesOf(check)
      .map((scope) => byScope.get(scope))
      .find(Boolean);
  return set ?? { percent: check.percent };
}

export function exceeds(threshold: Threshold, violations: number, denominator: number): boolean {
  return "count" in threshold
    ? violations > threshold.count
    : (violations * 100) / denominator > threshold.percent;
}
