import type { diffContract } from "../../../shared/contract/diff.ts";
import type { lineageContract } from "../../../shared/contract/lineage.ts";
import type { reportContract } from "../../../shared/contract/report.ts";
import type { unmappedContract } from "../../../shared/contract/unmapped.ts";
import { SMALLEST_CELL } from "../../../shared/model/report.ts";
import type { Picked } from "../../../shared/model/unmapped.ts";
import type { Choice } from "../../features/unmapped/pick-concept.ts";
import { limit } from "../../platform/concurrency.ts";
import * as useCases from "../use-cases.ts";
import type { Context, Handlers } from "../window/context.ts";

// These requests run one at a time, so that a repeat uses the cached answer and a pick sees the last pick's files.
const [codesInTurn, flowInTurn, diffInTurn] = [limit(1), limit(1), limit(1)];

async function saveChoice(choice: Choice, { session: { project }, emit }: Context): Promise<Picked> {
  const picked = await codesInTurn(async () =>
    useCases.saveConcept(await project.stoppableSnapshot(), choice),
  );
  emit({ type: "files" });
  return picked;
}

// Each handler captures the project before it queues, because the window may open another in the meantime.
export const publishedCdmHandlers: Handlers<
  typeof lineageContract & typeof diffContract & typeof unmappedContract & typeof reportContract
> = {
  getFlow: (_, { session: { project } }) =>
    flowInTurn(async () => useCases.readFlow(await project.stoppableSnapshot())),
  pageUntaken: async ({ file, ...range }, { session: { project } }) =>
    useCases.readUntaken(await project.stoppableSnapshot(), file, range),
  traceRow: async (stored, { session: { project } }) =>
    useCases.readOrigin(await project.stoppableSnapshot(), stored),
  getDiff: (_, { session: { project } }) =>
    diffInTurn(async () => useCases.readDiff(await project.stoppableSnapshot())),
  getPictures: async (_, { session: { project } }) =>
    useCases.readPictures(await project.stoppableSnapshot()),
  pageUnmapped: (query, { session: { project } }) =>
    codesInTurn(async () => useCases.readUnmapped(await project.stoppableSnapshot(), query)),

  async exportUnmapped(input, { session: { project } }) {
    const path = useCases.typedPath(input.path, project.folder);
    return { path, codes: await useCases.writeUnmapped(await project.stoppableSnapshot(), path) };
  },

  pickConcept: saveChoice,
  makeLocalConcept: saveChoice,

  async writeReport(input, { session: { project } }) {
    const path = useCases.typedPath(input.path, project.folder);
    await useCases.writeReport(await project.stoppableSnapshot(), path, input.masked ? SMALLEST_CELL : null);
    return { path };
  },
};
