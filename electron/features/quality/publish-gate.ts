import { formatCount, plural } from "../../../shared/format.ts";
import { type CheckResult, isBlocking } from "../../../shared/model/check.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { runChecks } from "./run-checks.ts";

const SHOWN = 20;

/** Gives counts and no values, because the history keeps this for good. */
function describe({ name, table, field, violations, denominator, steps }: CheckResult): Problem {
  const outcome =
    violations === null
      ? "could not run"
      : `has ${plural(violations, "violation")} in ${formatCount(denominator ?? 0)}`;
  const writers = steps.length > 0 ? `, written by ${steps.map(({ id }) => id).join(", ")}` : "";
  return {
    code: "check_failed",
    message: `${name} on ${field ? `${table}.${field}` : table} ${outcome}${writers}.`,
    remedy: "",
  };
}

/** `publish_if: { checks: fatal }`: throws unless the staged CDM passes every fatal check. */
export async function requireChecksPass(staged: Snapshot): Promise<void> {
  const failed = (await runChecks(staged)).checks.filter(isBlocking);
  if (failed.length === 0) return;
  throw new ProblemError({
    code: "checks_failed",
    message: `The new CDM failed ${plural(failed.length, "fatal check")}, so it was not published. The CDM is as it was.`,
    remedy:
      "Correct the sources or the steps, or allow some violations under 'checks' in warren.yaml. To see the rows, run an environment that has no 'publish_if'.",
    causes: failed.slice(0, SHOWN).map(describe),
  });
}
