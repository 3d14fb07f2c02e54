import type { Command } from "commander";
import type { CascadePlan } from "../../../../shared/model/plan.ts";
import { ProblemError } from "../../../../shared/model/problem.ts";
import { planRerun, refuseIfRunning, startRerun, takeSnapshot } from "../../../services/use-cases.ts";
import {
  agrees,
  confirm,
  type ProjectOptions,
  print,
  projectCommand,
  say,
  sayProblem,
  withSnapshot,
} from "../command.ts";
import { followRun, typedAt } from "../follow-run.ts";
import { count, duration, overridesText, printable } from "../format.ts";
import { type RunFlags, runOptionsOf, withOverrideFlags, withRunFlags } from "../run-options.ts";

type Options = ProjectOptions & RunFlags & { stale?: boolean; yes?: boolean };

function describe(plan: CascadePlan): string {
  const rows = Object.values(plan.rowsAtStake).reduce((sum, each) => sum + each, 0);
  const lastTime = plan.lastDurationMs === null ? "" : ` Last time it took ${duration(plan.lastDurationMs)}.`;
  return [
    plan.target === null ? "Re-run the cascades of all stale steps?" : `Re-run cascade for '${plan.target}'?`,
    plan.upgrade && "Another version of Warren wrote this CDM, so every step runs again.",
    `Will re-run ${plan.steps.length} step(s): ${plan.steps
      .toSorted()
      .map((id) => `• ${id}`)
      .join(" ")}`.trimEnd(),
    `Will wipe ${plan.tables.length} CDM table(s): ${plan.tables.join(", ")}`.trimEnd(),
    plan.mayFollow.length > 0 && `May follow, if what they consume changes: ${plan.mayFollow.join(", ")}`,
    plan.drops.length > 0 && `Will drop the rows of steps that no longer exist: ${plan.drops.join(", ")}`,
    ...plan.staleUpstream.map(
      ({ id, reasons }) => `Stale upstream, and not included: ${id} (${printable(reasons.join("; "))})`,
    ),
    plan.staleUpstream.length > 0 && "The run may fail on ids that they lack. --with-upstream includes them.",
    overridesText(plan.overrides) && `Will use ${overridesText(plan.overrides)}.`,
    `${count(rows)} row(s) are at stake, in ${plan.destination}.${lastTime}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function targetOf(step: string | undefined, { stale }: Options): string | null {
  if ((step === undefined) === Boolean(stale)) return step ?? null;
  throw new ProblemError({
    code: "usage",
    message: "Name one step, or give --stale.",
    remedy: "'warren status' lists the steps.",
  });
}

function plan(step: string | undefined, options: Options): Promise<void> {
  const target = targetOf(step, options);
  return withSnapshot(options, async (snapshot) => {
    const planned = await planRerun(snapshot, target, runOptionsOf(options));
    if (planned.refusal?.code === "invalid_project") throw new ProblemError(planned.refusal);
    print(options, planned, () => describe(planned));
    if (planned.refusal) sayProblem({ ...planned.refusal, warning: true });
  });
}

function rerun(step: string | undefined, options: Options): Promise<void> {
  const target = targetOf(step, options);
  return withSnapshot(options, async (snapshot) => {
    const { workspace } = snapshot;
    await refuseIfRunning(workspace);
    const asked = runOptionsOf(options);
    let planned = await planRerun(snapshot, target, asked);
    const upstream = planned.staleUpstream.map(({ id }) => id).join(", ");
    if (upstream && !options.yes && (await agrees(`Stale upstream: ${upstream}. Include them?`))) {
      asked.withUpstream = true;
      planned = await planRerun(snapshot, target, asked);
    }
    if (planned.refusal?.code === "nothing_stale") {
      say("Nothing is stale, so there is nothing to re-run.");
      return print(options, null, () => "");
    }
    if (planned.refusal) throw new ProblemError(planned.refusal);
    say(describe(planned));
    if (!options.yes) await confirm("Re-run?");
    const handle = options.yes
      ? await startRerun(snapshot, target, planned.token, { ...asked, requestedAt: typedAt() })
      : await startRerun(await takeSnapshot(workspace, options.env), target, planned.token, asked);
    await followRun(options, handle, planned.destination);
  });
}

const WITH_UPSTREAM = "include the stale steps whose ids it looks up";

export function register(program: Command): void {
  withOverrideFlags(
    projectCommand(
      program,
      "plan [step]",
      "show what a step's cascade would re-run and wipe, and what may follow",
    ),
  )
    .option("--with-upstream", WITH_UPSTREAM)
    .option("--stale", "the cascades of all stale steps")
    .action(plan);
  withRunFlags(
    projectCommand(
      program,
      "rerun [step]",
      "re-run a step and those that share a table with it; others follow only if they must",
    ),
  )
    .option("--with-upstream", WITH_UPSTREAM)
    .option("--stale", "one run over the cascades of all stale steps")
    .option("-y, --yes", "do not ask first")
    .action(rerun);
}
