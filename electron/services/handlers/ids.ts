import type { idsContract } from "../../../shared/contract/ids.ts";
import { exportIds, importIds, typedPath } from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";

export const idsHandlers: Handlers<typeof idsContract> = {
  exportIds: async ({ path }, { session, snapshot }) =>
    exportIds(await snapshot(), typedPath(path, session.project.folder)),

  async importIds({ path, replace }, { session, snapshot, emit }) {
    const result = await importIds(await snapshot(), typedPath(path, session.project.folder), { replace });
    emit({ type: "files" });
    return result;
  },
};
