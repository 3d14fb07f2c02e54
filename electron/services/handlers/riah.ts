import type { RiahRequest, riahContract } from "../../../shared/contract/riah.ts";
import { linkState } from "../../features/rabbit-in-a-hat/drift.ts";
import { importSpec, previewImport, typedPath } from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";

const withPaths = (request: RiahRequest, session: { project: { folder: string } }) => ({
  ...request,
  folder: request.folder ? typedPath(request.folder) : session.project.folder,
  spec: typedPath(request.spec),
  source: request.source && typedPath(request.source),
  vocabulary: request.vocabulary && typedPath(request.vocabulary),
});

export const riahHandlers: Handlers<typeof riahContract> = {
  async getRiahLink(_, { snapshot }) {
    const { workspace } = await snapshot();
    return linkState(workspace.folder, workspace.digests);
  },

  previewRiah: (request, { session }) => previewImport(withPaths(request, session)),

  async importRiah(request, { session, emit }) {
    const result = await importSpec(withPaths(request, session));
    emit({ type: "files" });
    return result;
  },
};
