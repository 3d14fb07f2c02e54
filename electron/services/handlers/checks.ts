import type { checksContract } from "../../../shared/contract/checks.ts";
import type { CheckSamples } from "../../../shared/model/check.ts";
import { limit } from "../../platform/concurrency.ts";
import { readSamples, runChecks } from "../../features/quality/run-checks.ts";
import type { Handlers } from "../window/context.ts";
import { inquiry } from "./trust.ts";

// A publish changes many files in a burst. Requests that wait their turn find the work already done.
const inTurn = limit(1);

export const checksHandlers: Handlers<typeof checksContract> = {
  runChecks: (_, { session: { project } }) => inTurn(async () => runChecks(await inquiry(project))),
  async sampleCheck(input, { session: { project } }) {
    const [samples] = await readSamples(await inquiry(project), [input.id], input.limit);
    return samples as CheckSamples;
  },
};
