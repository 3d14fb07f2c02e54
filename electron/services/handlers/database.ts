import type { databaseContract } from "../../../shared/contract/database.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { databaseOf } from "../../orchestrator/publish/backends.ts";
import { adoptSchema } from "../use-cases/database.ts";
import type { Context, Handlers } from "../window/context.ts";
import { typedPath } from "../use-cases/typed-path.ts";

const exporting = new WeakMap<Context["session"], AbortController>();

export const databaseHandlers: Handlers<typeof databaseContract> = {
  testConnection: async (_, { snapshot }) => databaseOf(await snapshot()).survey(),

  async adoptSchema({ destination }, { snapshot, emit }) {
    const current = await snapshot();
    if (current.backend.destination !== destination) {
      throw new ProblemError({
        code: "plan_changed",
        message: `The environment now leads to ${current.backend.destination}, so nothing was adopted.`,
        remedy: "Test the connection again.",
      });
    }
    await adoptSchema(current);
    emit({ type: "files" });
    return null;
  },

  exportCdm(request, { session }) {
    const { project } = session;
    const path = typedPath(request.path);
    const stop = new AbortController();
    exporting.set(session, stop);
    const signal = AbortSignal.any([stop.signal, project.signal]);
    // A host that quit in mid-export would leave its draft, full of patient data, beside the destination.
    return project.beforeClosing(
      import("../../features/export/export.ts").then(async ({ exportCdm }) =>
        exportCdm(await project.snapshot(), { ...request, path, signal }),
      ),
    );
  },

  cancelExport(_, { session }) {
    exporting.get(session)?.abort();
    return null;
  },
};
