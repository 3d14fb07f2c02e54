import type { RunSummary, runContract, Started } from "../../../shared/contract/run.ts";
import type { Run } from "../../../shared/model/run.ts";
import type { Snapshot, StartedRun } from "../use-cases.ts";
import * as useCases from "../use-cases.ts";
import type { Context, Handlers } from "../window/context.ts";

export function withoutSteps({ steps: _, ...summary }: Run): RunSummary {
  return summary;
}

function start({ session }: Context, begin: (snapshot: Snapshot) => Promise<StartedRun>): Promise<Started> {
  const { project } = session;
  return project.start(async () => begin(await project.snapshot())) as Promise<Started>;
}

export const runHandlers: Handlers<typeof runContract> = {
  async getStatus(_, { session: { project } }) {
    // A run asks for this several times a second, so the project's files are not read again for each.
    const inFlight = project.workspace.history.activeRun()?.orphaned === false;
    return useCases.readStatus(await (inFlight ? project.recentSnapshot() : project.snapshot()));
  },

  async validateProject(_, { session: { project } }) {
    const signal = project.idleSignal;
    return useCases.validateProject({ ...(await project.recentSnapshot()), signal }).then(
      (problems) => (signal.aborted ? null : problems),
      (error: unknown) => (signal.aborted ? null : Promise.reject(error)),
    );
  },

  planRerun: async ({ target }, { snapshot }) => useCases.planRerun(await snapshot(), target),
  planRestore: async (_, { snapshot }) => useCases.planRestore(await snapshot()),

  startFullRun: (_, context) => start(context, useCases.startFullRun),
  startRerun: ({ target, token }, context) =>
    start(context, (snapshot) => useCases.startRerun(snapshot, target, token)),
  startRestore: ({ token }, context) => start(context, (snapshot) => useCases.startRestore(snapshot, token)),

  resumeRun: (_, { session }) => session.project.resume(),
  async abortRun(_, { session }) {
    await useCases.abortRun(session.project.workspace);
    return null;
  },

  async listRuns(page, { session: { project } }) {
    const runs = await useCases.listRuns(project.workspace, { ...page, environment: project.environment });
    return runs.map(withoutSteps);
  },
  getRun({ runId }, { session: { project } }) {
    const run = project.workspace.history.run(runId);
    return run?.environment === project.environment ? run : null;
  },
};
