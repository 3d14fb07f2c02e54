import { z } from "zod";
import { type CheckReport, type CheckSamples, MOST_SAMPLES } from "../model/check.ts";
import { method } from "./method.ts";
import { Nothing } from "./session.ts";

export const checksContract = {
  /** Refused with `nothing_published` while the environment has no table at all. */
  runChecks: method(Nothing).returns<CheckReport>(),
  sampleCheck: method(
    z.object({ id: z.string().max(200), limit: z.int().min(1).max(MOST_SAMPLES) }),
  ).returns<CheckSamples>(),
};
