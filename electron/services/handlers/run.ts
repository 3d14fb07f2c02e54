import type { RestorePlan, RunSummary, runContract, Started } from "../../../shared/contract/run.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Run } from "../../../shared/model/run.ts";
import { planRerun } from "../../orchestrator/cascade/rerun-plan.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { abortRun } from "../../orchestrator/run/abort.ts";
import {
  type RunHandle,
  requireRestorable,
  startCascade,
  startFullRun,
  startRestore,
} from "../../orchestrator/run/start.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { digestOf } from "../../platform/digest.ts";
import type { Context, Handlers } from "../window/context.ts";
import { readStatus } from "../use-cases/status.ts";
import { projectProblems } from "../use-cases/validate.ts";

export function withoutSteps({ steps: _, ...summary }: Run): RunSummary {
  return summary;
}

async function planRestore(snapshot: Snapshot): Promise<RestorePlan> {
  await requireRestorable(snapshot);
  const { workspace, publication, previous, manifest, backend, environment } = snapshot;
  const described = (id = 0): RestorePlan["restored"] => ({ id, run: workspace.history.run(id) });
  return {
    restored: described(previous?.runId),
    replaced: described(manifest?.runId),
    destination: backend.destination,
    token: digestOf([environment.name, backend.location, publication?.runId]),
  };
}

function start({ session }: Context, begin: (snapshot: Snapshot) => Promise<RunHandle>): Promise<Started> {
  const { project } = session;
  return project.start(async () => begin(await project.snapshot())) as Promise<Started>;
}

export const runHandlers: Handlers<typeof runContract> = {
  async getStatus(_, { session: { project } }) {
    // A run asks for this several times a second, so the project's files are not read again for each.
    const inFlight = project.workspace.history.activeRun()?.orphaned === false;
    return readStatus(await (inFlight ? project.recentSnapshot() : project.snapshot()));
  },

  async validateProject(_, { session: { project } }) {
    const signal = project.idleSignal;
    const snapshot = await project.recentSnapshot();
    const validating = withEngine(snapshot, (engine) => projectProblems(snapshot, engine), { signal });
    return validating.then(
      (problems) => (signal.aborted ? null : problems),
      (error: unknown) => (signal.aborted ? null : Promise.reject(error)),
    );
  },

  planRerun: async ({ target }, { snapshot }) => planRerun(await snapshot(), target),
  planRestore: async (_, { snapshot }) => planRestore(await snapshot()),

  startFullRun: (_, context) => start(context, startFullRun),
  startRerun: ({ target, token }, context) =>
    start(context, (snapshot) => startCascade(snapshot, target, token)),
  startRestore: ({ token }, context) =>
    start(context, async (snapshot) => {
      if ((await planRestore(snapshot)).token === token) return startRestore(snapshot);
      throw new ProblemError({
        code: "plan_changed",
        message: "The CDM changed after this restore was shown, so nothing was restored.",
        remedy: "Look at what would be put back now, and confirm again.",
      });
    }),

  resumeRun: (_, { session }) => session.project.resume(),
  async abortRun(_, { session }) {
    await abortRun(session.project.workspace);
    return null;
  },

  listRuns({ before, limit }, { session: { project } }) {
    return project.workspace.history
      .runs({ environment: project.environment, before, limit })
      .map(withoutSteps);
  },
  getRun({ runId }, { session: { project } }) {
    const run = project.workspace.history.run(runId);
    return run?.environment === project.environment ? run : null;
  },
};
