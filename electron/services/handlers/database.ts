import type { databaseContract } from "../../../shared/contract/database.ts";
import {
  adoptSchema,
  approveServer,
  exportCdm,
  readConnection,
  saveConnection,
  saveSourcePassword,
  testConnection,
  testSourceDatabases,
  typedPath,
} from "../use-cases.ts";
import type { Context, Handlers } from "../window/context.ts";

const exporting = new WeakMap<Context["session"], AbortController>();

export const databaseHandlers: Handlers<typeof databaseContract> = {
  getConnection: async (_, { snapshot }) => readConnection(await snapshot()),

  async saveConnection({ form, password }, { snapshot, emit }) {
    await saveConnection(await snapshot(), form, password);
    emit({ type: "files" });
    return null;
  },

  async approveServer({ server }, { snapshot, emit }) {
    await approveServer(await snapshot(), server);
    emit({ type: "files" });
    return null;
  },

  testConnection: async (_, { snapshot }) => testConnection(await snapshot()),

  testSourceDatabases: async (_, { snapshot }) => testSourceDatabases(await snapshot()),

  async saveSourcePassword(request, { snapshot, emit }) {
    await saveSourcePassword(await snapshot(), request);
    emit({ type: "files" });
    return null;
  },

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
