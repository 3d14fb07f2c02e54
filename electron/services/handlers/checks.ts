import type { checksContract } from "../../../shared/contract/checks.ts";
import type { CheckSamples } from "../../../shared/model/check.ts";
import { limit } from "../../platform/concurrency.ts";
import { readSamples, runChecks } from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";

// A publish changes many files in a burst. Checks run one request at a time, so that later ones reuse the results.
const inTurn = limit(1);

export const checksHandlers: Handlers<typeof checksContract> = {
  runChecks: (_, { session: { project } }) =>
    inTurn(async () => runChecks(await project.stoppableSnapshot())),
  async sampleCheck(input, { session: { project } }) {
    const [samples] = await readSamples(await project.stoppableSnapshot(), [input.id], input.limit);
    return samples as CheckSamples;
  },
};
