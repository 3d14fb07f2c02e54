import {
  byUrgency,
  CHECK_STATUSES,
  type CheckResult,
  type CheckSamples,
  countByStatus,
  describeSource,
  describeThreshold,
  describeViolations,
  isBlocking,
  needsAttention,
  placeOf,
  SEVERITIES,
  tellingColumns,
} from "../../../shared/model/check.ts";
import { count, paint, printable, table } from "./format.ts";

type Listed = CheckResult & { samples: CheckSamples | null };

const indented = (text: string): string => text.replace(/^/gm, "    ");

function sampleText(samples: CheckSamples, field: string | null): string {
  const columns = tellingColumns(samples, field);
  const cell = (value: string | null | undefined): string => printable(value ?? "").replace(/\s/g, " ");
  return table([
    ["row", ...columns.map(({ name }) => name), "source"],
    ...samples.rows.map(({ row, values, source }) => [
      String(row),
      ...columns.map(({ index }) => cell(values[index])),
      cell(describeSource(source)),
    ]),
  ]);
}

function entry(check: Listed, others: number): string {
  const color = isBlocking(check) ? "red" : needsAttention(check) ? "yellow" : "dim";
  const title = `${paint(color, `${check.status} (${check.severity})`)} ${check.name} ${placeOf(check)}`;
  const steps = check.steps.map(({ id, violations }) =>
    violations === null ? id : `${id} (${count(violations)})`,
  );
  const found = describeViolations(check);
  const lines = [
    found && `${check.description} Found: ${found}; threshold ${describeThreshold(check.threshold)}.`,
    check.reason,
    needsAttention(check) && steps.length > 0 && `Written by ${steps.join(", ")}.`,
    check.samples && sampleText(check.samples, check.field),
  ].filter((line) => typeof line === "string" && line !== "");
  return `${title}${others > 0 ? `, and ${count(others)} more` : ""}\n${indented(printable(lines.join("\n")))}`;
}

/** The listed checks, the most pressing first, and then a count of them all. */
export function checkText(checks: CheckResult[], listed: Listed[]): string {
  // One damaged file can stop a hundred checks, so its error is printed once.
  const groups = Map.groupBy(listed.toSorted(byUrgency), (check) =>
    check.status === "error" ? check.reason : check,
  );
  const entries = [...groups.values()].map((group) => entry(group[0] as Listed, group.length - 1));
  const summary = table([
    ["", ...CHECK_STATUSES.map((status) => status.replace("_", " "))],
    ...SEVERITIES.map((severity) => {
      const counts = countByStatus(checks.filter((check) => check.severity === severity));
      return [severity, ...CHECK_STATUSES.map((status) => count(counts[status]))];
    }),
  ]);
  const verdict = checks.some(isBlocking)
    ? paint("red", "A fatal check failed or could not run.")
    : paint("green", "Every fatal check that applies passed.");
  return [entries.join("\n"), summary, verdict].filter(Boolean).join("\n\n");
}
