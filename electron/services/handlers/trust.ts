import type { diffContract } from "../../../shared/contract/diff.ts";
import type { lineageContract } from "../../../shared/contract/lineage.ts";
import type { reportContract } from "../../../shared/contract/report.ts";
import type { unmappedContract } from "../../../shared/contract/unmapped.ts";
import { SMALLEST_CELL } from "../../../shared/model/report.ts";
import { limit } from "../../platform/concurrency.ts";
import type { Handlers } from "../window/context.ts";
import type { OpenProject } from "../window/open-project.ts";
import * as trust from "../use-cases/published-cdm.ts";
import { typedPath } from "../use-cases/typed-path.ts";

// Requests that wait their turn find the work already done, and a pick sees the files that the last one wrote.
const [codesInTurn, flowInTurn, diffInTurn] = [limit(1), limit(1), limit(1)];

export async function inquiry(project: OpenProject): Promise<trust.Inquiry> {
  return { ...(await project.snapshot()), signal: project.signal };
}

// Each takes the project at once: by its turn, the window may have another open.
export const trustHandlers: Handlers<
  typeof lineageContract & typeof diffContract & typeof unmappedContract & typeof reportContract
> = {
  getFlow: (_, { session: { project } }) => flowInTurn(async () => trust.readFlow(await inquiry(project))),
  pageUntaken: async ({ file, ...range }, { session: { project } }) =>
    trust.readUntaken(await inquiry(project), file, range),
  traceRow: async ({ table, id }, { session: { project } }) =>
    trust.readOrigin(await inquiry(project), table, id),
  getDiff: (_, { session: { project } }) => diffInTurn(async () => trust.readDiff(await inquiry(project))),
  getPictures: async (_, { session: { project } }) => trust.readPictures(await inquiry(project)),
  pageUnmapped: (query, { session: { project } }) =>
    codesInTurn(async () => trust.readUnmapped(await inquiry(project), query)),

  async exportUnmapped(input, { session: { project } }) {
    const path = typedPath(input.path, project.folder);
    return { path, codes: await trust.writeUnmapped(await inquiry(project), path) };
  },

  async pickConcept(choice, { session: { project }, emit }) {
    const picked = await codesInTurn(async () => trust.saveConcept(await inquiry(project), choice));
    emit({ type: "files" });
    return picked;
  },

  async writeReport(input, { session: { project } }) {
    const { writeReport } = await import("../use-cases/report.ts");
    const path = typedPath(input.path, project.folder);
    await writeReport(await inquiry(project), path, input.masked ? SMALLEST_CELL : null);
    return { path };
  },
};
