import { z } from "zod";
import type { CascadePlan } from "../model/plan.ts";
import type { Problem } from "../model/problem.ts";
import type { Run, Status } from "../model/run.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

export const StepId = z.string().min(1).max(200);
const RunId = z.int().positive();

const Options = z
  .object({
    source: FilePath,
    params: z.record(z.string(), z.string()),
    only: z.array(StepId).min(1),
    withUpstream: z.boolean(),
    fresh: z.boolean(),
    acceptShrink: z.record(z.string(), z.int()).or(z.literal(true)),
  })
  .partial()
  .optional();

/** The source folder and the params that warren.yaml gives a run. A param that it leaves out has no value. */
export type RunDefaults = { source: string; params: { name: string; value: string | null }[] };

export type Started = { runId: number };

export type RunSummary = Omit<Run, "steps">;

export type RestorePlan = {
  restored: { id: number; run: Run | null };
  replaced: { id: number; run: Run | null };
  destination: string;
  token: string;
};

export const runContract = {
  getStatus: method(Nothing).returns<Status>(),
  /** Null if it was cancelled because a run started. */
  validateProject: method(Nothing).returns<Problem[] | null>(),
  getRunDefaults: method(Nothing).returns<RunDefaults>(),
  /** A null target means the steps of `options.only`, or else the cascades of all stale steps. */
  planRerun: method(z.object({ target: StepId.nullable(), options: Options })).returns<CascadePlan>(),
  startFullRun: method(z.object({ options: Options })).returns<Started>(),
  /** Refused with `plan_changed` unless `token` is still that of the plan. */
  startRerun: method(
    z.object({ target: StepId.nullable(), token: z.string(), options: Options }),
  ).returns<Started>(),
  planRestore: method(Nothing).returns<RestorePlan>(),
  startRestore: method(z.object({ token: z.string() })).returns<Started>(),
  resumeRun: method(Nothing).returns<Started | null>(),
  abortRun: method(Nothing).returns<null>(),
  /** The environment's runs, newest first. */
  listRuns: method(
    z.object({ before: RunId.optional(), after: z.int().min(0).optional(), limit: z.int().min(1).max(200) }),
  ).returns<RunSummary[]>(),
  getRun: method(z.object({ runId: RunId })).returns<Run | null>(),
};
