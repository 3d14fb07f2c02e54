import type { riahContract } from "../../../shared/contract/riah.ts";
import { linkState } from "../../features/rabbit-in-a-hat/drift.ts";
import { importSpec, typedPath } from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";

export const riahHandlers: Handlers<typeof riahContract> = {
  async getRiahLink(_, { snapshot }) {
    const { workspace } = await snapshot();
    return linkState(workspace.folder, workspace.digests);
  },

  async importRiah({ spec, folder, source, vocabulary }, { session, emit }) {
    const result = await importSpec({
      folder: folder ? typedPath(folder) : session.project.folder,
      spec: typedPath(spec),
      source: source && typedPath(source),
      vocabulary: vocabulary && typedPath(vocabulary),
    });
    emit({ type: "files" });
    return result;
  },
};
