import { stripVTControlCharacters, styleText } from "node:util";
import { formatCount as count, formatDuration as duration } from "../../../shared/format.ts";
import type { Overrides } from "../../../shared/model/plan.ts";
import type { Run, State, StepRun } from "../../../shared/model/run.ts";

export { count, duration };

type Style = Parameters<typeof styleText>[0];

/** Colours text, when both outputs are a terminal that wants it. */
export const paint = (style: Style, text: string): string =>
  process.stderr.isTTY ? styleText(style, text) : text;

/** Users' text, without the control characters that a terminal would obey. */
export const printable = (text: string): string => text.replace(/(?![\n\t])\p{Cc}/gu, "�");

export const oneLine = (text: string): string => printable(text.replace(/\s+/g, " "));

export function elapsed({ startedAt, finishedAt }: Run | StepRun): string {
  return startedAt
    ? duration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt))
    : "";
}

const MARKS: Record<State, [Style, string]> = {
  never_run: ["dim", "○"],
  pending: ["dim", "○"],
  running: ["cyan", "●"],
  succeeded: ["green", "✓"],
  failed: ["red", "✗"],
  aborted: ["yellow", "■"],
  skipped: ["dim", "–"],
};

export const mark = (state: State, text = ""): string =>
  paint(MARKS[state][0], `${MARKS[state][1]}${text && ` ${text}`}`);

/** Rows of cells as aligned lines. */
export function table(rows: string[][]): string {
  const width = (cell = ""): number =>
    (cell.includes("\u001b") ? stripVTControlCharacters(cell) : cell).length;
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width(cell));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - width(cell)))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

export function ledgerText({ rows, maps }: StepRun): string {
  if (maps.length === 0) return "";
  const always = ["read", "written"];
  return Object.entries(rows)
    .flatMap(([name, value]) =>
      value || always.includes(name)
        ? [`${count(value ?? 0)} ${name === "missed" ? "with a key not found" : name}`]
        : [],
    )
    .join(", ");
}

export function overridesText({ source, params = {} }: Overrides): string {
  const flags = Object.entries(params).map(([name, value]) => `--param ${name}=${value}`);
  return printable([...(source ? [`--source ${source}`] : []), ...flags].join(" "));
}

function scopeOf({ trigger, target, options, restoredRunId }: Run): string {
  if (trigger === "rerun_cascade") return ` of ${target ?? "the stale steps"}`;
  if (trigger === "partial") return ` run of ${options.only?.join(" ")}`;
  return restoredRunId === null ? "" : ` of run ${restoredRunId}`;
}

export function runTitle(run: Run): string {
  return `Run ${run.id} (${run.trigger}${scopeOf(run)}, ${run.environment})`;
}
