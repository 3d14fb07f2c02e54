import type { Run, StepRun } from "../../../shared/model/run.ts";
import { poll, type StartedRun } from "../../services/use-cases.ts";
import { EXIT, print, say, sayProblem } from "./command.ts";
import { elapsed, ledgerText, mark, paint, runTitle } from "./format.ts";

const REDRAW_MS = 100;
const BAR = 20;

/** Lists each step as it ends and, on a terminal, keeps one live line beneath. */
class Progress {
  readonly #listed = new Set<string>();
  readonly #live = process.stderr.isTTY;

  show(run: Run): void {
    const steps = run.steps.filter(({ status }) => status !== "skipped");
    const width = Math.max(0, ...run.steps.map(({ id }) => id.length));
    const ended = steps.filter((step) => step.finishedAt && !this.#listed.has(step.id));
    if (this.#live) process.stderr.write("\r\u001b[2K");
    for (const step of ended.sort((a, b) => `${a.finishedAt}`.localeCompare(`${b.finishedAt}`))) {
      this.#listed.add(step.id);
      const notes = [
        step.followUp ? "follow-up" : "",
        step.status === "succeeded" ? ledgerText(step) : step.status,
      ].filter(Boolean);
      say(
        `${mark(step.status)} ${step.id.padEnd(width)}  ${paint("dim", elapsed(step).padStart(7))}  ${notes.join("; ")}`.trimEnd(),
      );
    }
    if (this.#live && run.status === "running") process.stderr.write(this.#liveLine(run, steps));
  }

  #liveLine(run: Run, steps: StepRun[]): string {
    const share = steps.reduce((sum, { progress }) => sum + progress, 0) / Math.max(1, steps.length);
    const running = steps.filter(({ status }) => status === "running").map(({ id }) => id);
    const doing = run.abortRequested ? "aborting" : running.join(", ") || "publishing";
    const text = `${"█".repeat(Math.round(share * BAR)).padEnd(BAR, "░")} ${elapsed(run)}  ${doing}`;
    return paint("cyan", text.slice(0, (process.stderr.columns || 80) - 1));
  }
}

function outcome(run: Run, destination: string | undefined): string {
  const skipped =
    run.status === "succeeded" ? run.steps.filter(({ status }) => status === "skipped").length : 0;
  const rest =
    run.status === "succeeded"
      ? destination && `The CDM is in ${destination}`
      : "The published CDM is as it was.";
  const summary = `${runTitle(run)} ${run.status === "aborted" ? "was aborted after" : `${run.status} in`} ${elapsed(run)}`;
  return `${mark(run.status, summary)}${skipped > 0 ? `, with ${skipped} step(s) skipped` : ""}. ${rest ?? ""}`.trimEnd();
}

/** When the operator typed the command, which is before any of this was loaded. */
export const typedAt = (): Date => new Date(Number(process.env.WARREN_LAUNCHED_AT) || performance.timeOrigin);

/** Shows a run until it ends, turns Ctrl-C into an abort, and sets the exit status. */
export async function followRun(
  options: { json?: boolean },
  { done, read, abort }: StartedRun,
  destination?: string,
): Promise<void> {
  const progress = new Progress();
  const stopRedrawing = poll(() => progress.show(read()), REDRAW_MS);
  process.on("SIGINT", abort).on("SIGTERM", abort);
  try {
    const run = await done;
    progress.show(run);
    for (const warning of run.warnings) sayProblem(warning);
    if (run.problem) sayProblem(run.problem);
    if (options.json) say(outcome(run, destination));
    print(options, run, () => outcome(run, destination));
    process.exitCode = run.status === "succeeded" ? EXIT.done : EXIT.failed;
  } finally {
    stopRedrawing();
    process.off("SIGINT", abort).off("SIGTERM", abort);
  }
}
