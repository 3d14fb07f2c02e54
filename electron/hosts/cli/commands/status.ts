import type { Command } from "commander";
import { plural } from "../../../../shared/format.ts";
import type { Run, Status } from "../../../../shared/model/run.ts";
import { listRuns, readStatus } from "../../../services/use-cases.ts";
import {
  type ProjectOptions,
  print,
  projectCommand,
  say,
  sayProblem,
  wholeNumber,
  withSnapshot,
} from "../command.ts";
import { elapsed, mark, overridesText, paint, printable, runTitle, table } from "../format.ts";

const stateOf = (run: Run): string => (run.orphaned ? "running, but orphaned" : run.status);

function describe({ steps, latestRun, missingSteps, overrides }: Status): string {
  const rows = steps.map(({ id, state, staged, runId, heldRunId, tables, stale }) => [
    id,
    mark(state, `${state.replace("_", " ")}${staged ? " (awaiting publish)" : ""}`),
    runId === null
      ? ""
      : `run ${runId}${heldRunId !== null && heldRunId !== runId ? `; the CDM holds run ${heldRunId}` : ""}`,
    tables.some(({ rows }) => rows !== null)
      ? plural(
          tables.reduce((sum, { rows }) => sum + (rows ?? 0), 0),
          "row",
        )
      : "",
    stale.length > 0 ? paint("yellow", `stale: ${printable(stale.join("; "))}`) : "",
  ]);
  const latest = latestRun
    ? `${runTitle(latestRun)}: ${stateOf(latestRun)}, started ${latestRun.startedAt}`
    : "Nothing has run yet. Try 'warren run'.";
  const mapSteps = steps.filter(({ kind }) => kind === "etl_map");
  const ready = mapSteps.filter((step) => step.ready).map(({ id }) => id);
  const notes = [
    missingSteps.length > 0 &&
      paint(
        "yellow",
        `The CDM is partial: it holds ${mapSteps.length - missingSteps.length} of ${mapSteps.length} steps, and nothing from ${missingSteps.join(", ")}.`,
      ),
    overridesText(overrides) &&
      `The CDM was built with ${overridesText(overrides)}, which re-runs go on using.`,
    ready.length > 0 && ready.length < mapSteps.length
      ? `'warren run --only ${ready.join(" ")}' runs the steps that are ready.`
      : steps.some(({ stale }) => stale.length > 0) && "'warren rerun --stale' makes everything current.",
  ].filter(Boolean);
  return [latest, table(rows), notes.join("\n")].filter(Boolean).join("\n\n");
}

function status(options: ProjectOptions): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    const found = await readStatus(snapshot);
    print(options, found, () => describe(found));
    for (const problem of new Map(found.problems.map((each) => [each.message, each])).values())
      sayProblem(problem);
    if (found.activeRun?.orphaned) {
      say(
        `${runTitle(found.activeRun)} is orphaned: its process died. 'warren resume' finishes it, and 'warren abort' ends it.`,
      );
    }
  });
}

function history(options: ProjectOptions & { limit?: number }): Promise<void> {
  return withSnapshot(options, async ({ workspace }) => {
    const runs = await listRuns(workspace, {
      environment: options.env,
      limit: options.limit ?? (options.json ? undefined : 30),
    });
    const rows = (): string[][] =>
      runs.map((run) => [
        runTitle(run),
        mark(run.status, stateOf(run)),
        run.startedAt,
        elapsed(run),
        run.trigger === "restore"
          ? ""
          : `${run.steps.filter((step) => step.status === "succeeded").length} of ${run.steps.length} steps`,
        overridesText(run.options),
      ]);
    print(options, runs, () => (runs.length > 0 ? table(rows()) : "Nothing has run yet."));
  });
}

export function register(program: Command): void {
  projectCommand(program, "status", "show each step's effective state, and what is stale and why").action(
    status,
  );
  projectCommand(
    program,
    "history",
    "list the runs, newest first; those of every environment unless --env names one",
  )
    .option("--limit <runs>", "at most this many (default: 30, or all with --json)", wholeNumber(1))
    .action(history);
}
