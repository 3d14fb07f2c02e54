import {
  byUrgency,
  type CheckResult,
  type CheckStatus,
  needsAttention,
  placeOf,
  type Severity,
} from "../../shared/model/check.ts";

/** An empty string lets everything through. */
export type CheckFilter = {
  status: CheckStatus | "attention" | "";
  severity: Severity | "";
  table: string;
  text: string;
};

export const NO_FILTER: CheckFilter = { status: "", severity: "", table: "", text: "" };

/** The checks that match, the most pressing first. */
export function filterChecks(
  checks: CheckResult[],
  { status, severity, table, text }: CheckFilter,
): CheckResult[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const mentions = (check: CheckResult): boolean => {
    const about = [check.name, placeOf(check), check.description, ...check.steps.map(({ id }) => id)];
    return words.every((word) => about.some((each) => each.toLowerCase().includes(word)));
  };
  return checks
    .filter(
      (check) =>
        (status === "attention" ? needsAttention(check) : !status || check.status === status) &&
        (!severity || check.severity === severity) &&
        (!table || check.table === table) &&
        mentions(check),
    )
    .sort(byUrgency);
}
