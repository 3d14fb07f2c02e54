import type { trustContract } from "../../shared/contract/trust.ts";
import { SMALLEST_CELL } from "../../shared/model/trust.ts";
import { limit } from "../platform/concurrency.ts";
import * as trust from "../run/trust.ts";
import type { Context, Handlers } from "./context.ts";
import { typedPath } from "./typed-path.ts";

// Requests that wait their turn find the work already done, and a pick sees the files that the last one wrote.
const [codesInTurn, flowInTurn, diffInTurn] = [limit(1), limit(1), limit(1)];

async function inquiry({ snapshot, session }: Context): Promise<trust.Inquiry> {
  return { ...(await snapshot()), signal: session.project.signal };
}

export const trustHandlers: Handlers<typeof trustContract> = {
  getFlow: (_, context) => flowInTurn(async () => trust.readFlow(await inquiry(context))),
  pageUntaken: async ({ file, ...range }, context) => trust.readUntaken(await inquiry(context), file, range),
  traceRow: async ({ table, id }, context) => trust.readOrigin(await inquiry(context), table, id),
  getDiff: (_, context) => diffInTurn(async () => trust.readDiff(await inquiry(context))),
  getPictures: async (_, context) => trust.readPictures(await inquiry(context)),
  pageUnmapped: (query, context) =>
    codesInTurn(async () => trust.readUnmapped(await inquiry(context), query)),

  async exportUnmapped(input, context) {
    const path = typedPath(input.path, context.session.project.folder);
    return { path, codes: await trust.writeUnmapped(await inquiry(context), path) };
  },

  async pickConcept(choice, context) {
    const picked = await codesInTurn(async () => trust.saveConcept(await inquiry(context), choice));
    context.emit({ type: "files" });
    return picked;
  },

  async writeReport(input, context) {
    const { writeReport } = await import("../run/trust-report.ts");
    const path = typedPath(input.path, context.session.project.folder);
    await writeReport(await inquiry(context), path, input.masked ? SMALLEST_CELL : null);
    return { path };
  },
};
