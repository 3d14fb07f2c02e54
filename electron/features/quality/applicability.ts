import { placeOf } from "../../../shared/model/check.ts";
import { toProblem } from "../../platform/problems.ts";
import type { Check, Probe } from "./check.ts";
import type { PublishedTable } from "./published-table.ts";
import type { CdmUnderCheck } from "./subject.ts";

export type Tally = {
  violations: number;
  denominator: number;
  steps?: [step: string, violations: number][];
  remark?: string;
  /** Why a check is not applicable. */
  whyMeaningless?: string;
};

/** A check's raw outcome, before its threshold is applied. */
export type Outcome = Tally | { notApplicable: string } | { error: string };

const AMBIGUOUS =
  "can be read in two ways, such as day or month first, or in either century; write them as 2020-01-31 and 1234.5";

export function failure(error: unknown): Outcome {
  const { message, remedy } = toProblem(error);
  return { error: `${message.split("\n")[0]} ${remedy}` };
}

function unusable(table: PublishedTable | null, name: string, field: string): string | null {
  if (!table) return `It needs the ${name} table, which is missing.`;
  const column = table.columns[field];
  if (!column) return `It needs the column ${name}.${field}, which is missing.`;
  if (column.filled === 0 || column.mistyped < column.filled) return null;
  return `The values of ${name}.${field} ${column.ambiguous ? AMBIGUOUS : "are not of the field's type"}.`;
}

function remarkOn(check: Check, probe: Probe, own: PublishedTable): string | undefined {
  const column = own.columns[check.field ?? ""];
  if (!column?.mistyped) return undefined;
  if (check.name === "cdmDatatype") return column.ambiguous ? `These values ${AMBIGUOUS}.` : undefined;
  return probe.readsMistyped
    ? undefined
    : `Values that fail cdmDatatype (${column.mistyped}) could not be judged.`;
}

/**
 * The outcome, if the tables' columns and row counts decide it. Otherwise, the probe to count. Throws if a file is
 * unreadable.
 */
export async function prepare(
  subject: CdmUnderCheck,
  check: Check,
): Promise<Outcome | ({ probe: Probe } & Pick<Tally, "remark" | "whyMeaningless">)> {
  const { probe, field } = check;
  const own = await subject.table(check.table);
  if (check.name === "cdmTable") return { violations: own ? 0 : 1, denominator: 1 };
  if (!own) return { notApplicable: `The ${check.table} table is missing.` };
  const column = own.columns[field ?? ""];
  if (!probe) return { violations: column ? 0 : 1, denominator: 1 };
  if (field && !column) return { notApplicable: `The column ${placeOf(check)} is missing.` };

  const empty = (table: string): string => `The ${table} table is empty.`;
  if ((await subject.table(probe.table))?.rows === 0) return { notApplicable: empty(probe.table) };
  if (column?.filled === 0 && !probe.countsEmpty) return { notApplicable: `No row has a ${field}.` };
  if (probe.needsVocabulary && !subject.published.vocabulary) {
    return { notApplicable: "The environment has no vocabulary." };
  }
  for (const place of [...(field && !probe.readsMistyped ? [placeOf(check)] : []), ...(probe.needs ?? [])]) {
    const [table = "", needed = ""] = place.split(".");
    const error = unusable(await subject.table(table), table, needed);
    if (error) return { error };
  }
  const remark = remarkOn(check, probe, own);
  if (probe.known && column) {
    const violations = probe.known === "empty" ? own.rows - column.filled : column.mistyped;
    const [step, otherStep] = subject.stepsOf(check.table);
    // The count is known. A scan is needed only to split it among several steps.
    if (violations === 0 || !otherStep) {
      return {
        violations,
        denominator: own.rows,
        steps: step && violations ? [[step, violations]] : [],
        remark,
      };
    }
  }
  return { probe, remark, whyMeaningless: own.rows === 0 ? empty(check.table) : undefined };
}
