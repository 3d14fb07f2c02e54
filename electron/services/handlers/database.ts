import type { databaseContract } from "../../../shared/contract/database.ts";
import { adoptSchema, exportCdm, testConnection, typedPath } from "../use-cases.ts";
import type { Context, Handlers } from "../window/context.ts";

const exporting = new WeakMap<Context["session"], AbortController>();

export const databaseHandlers: Handlers<typeof databaseContract> = {
  testConnection: async (_, { snapshot }) => testConnection(await snapshot()),

  async adoptSchema({ destination }, { snapshot, emit }) {
    await adoptSchema(await snapshot(), destination);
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
      project.snapshot().then((snapshot) => exportCdm(snapshot, { ...request, path, signal })),
    );
  },

  cancelExport(_, { session }) {
    exporting.get(session)?.abort();
    return null;
  },
};
