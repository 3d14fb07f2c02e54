import type { RunSummary, runContract, Started } from "../../../shared/contract/run.ts";
import type { Run, RunOptions } from "../../../shared/model/run.ts";
import type { Snapshot, StartedRun } from "../use-cases.ts";
import * as useCases from "../use-cases.ts";
import type { Context, Handlers } from "../window/context.ts";

export function withoutSteps({ steps: _, ...summary }: Run): RunSummary {
  return summary;
}

/** A relative source folder is taken from the project, as it is in warren.yaml. */
function withFullPath({ session }: Context, options: RunOptions = {}): RunOptions {
  return { ...options, source: options.source && useCases.typedPath(options.source, session.project.folder) };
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

  planRerun: async ({ target, options }, context) =>
    useCases.planRerun(await context.snapshot(), target, withFullPath(context, options)),
  getRunDefaults: async (_, { snapshot }) => useCases.readRunDefaults(await snapshot()),
  planRestore: async (_, { snapshot }) => useCases.planRestore(await snapshot()),

  startFullRun: ({ options }, context) =>
    start(context, (snapshot) => useCases.startFullRun(snapshot, withFullPath(context, options))),
  startRerun: ({ target, token, options }, context) =>
    start(context, (snapshot) =>
      useCases.startRerun(snapshot, target, token, withFullPath(context, options)),
    ),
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
