import type { Edge, Overrides } from "./plan.ts";
import type { Problem } from "./problem.ts";
import type { Coverage } from "./unmapped.ts";

export type State = "never_run" | "pending" | "running" | "succeeded" | "failed" | "aborted" | "skipped";

export type Trigger = "full" | "partial" | "rerun_cascade" | "restore";

/** What the operator asked of a run. It is recorded, so that a resume does the same. */
export type RunOptions = Overrides & {
  /** Runs only these steps, and those that they need. */
  only?: string[];
  /** Takes the stale steps upstream into a cascade. */
  withUpstream?: boolean;
  /** Reuses no cache, stored rows or published file. */
  fresh?: boolean;
  /** Lets any source shrink, or only these sources and only to these counts. */
  acceptShrink?: true | Record<string, number>;
};

/** The size of a published CDM: the rows in each table that has a writer, and how many have a concept. */
export type Totals = { rows: Record<string, number>; coverage: Coverage[] };

export const SKIP_OUTSIDE_CASCADE = "rerun_skip_outside_cascade";
/** The failure reason of a step that a failed or aborted run never finished, through no fault of its own. */
export const SKIP_RUN_ENDED = "run_ended_early";

/** read = written + filtered + rejected + excluded, all in source rows. The table gains written + added. */
export type Ledger = {
  read: number;
  written: number;
  filtered: number;
  rejected: number;
  /** Rows of people on the privacy policy's exclude list. Absent without such a list. */
  excluded?: number;
  /** Further rows made from one source row, by one-to-many concepts or by unpivoting. */
  added: number;
  /** Values cut to fit their field. */
  cut: number;
  /** Rows with a value raised to its `not_before`. */
  raised: number;
  /** Rows with a key that a lookup or join did not find, and that `missing: empty` or `skip` let pass. */
  missed: number;
  /** For a map straight from a delta: delivered rows that a later one replaced, and delete marks. Neither is in `read`. */
  superseded?: number;
  deleted?: number;
};

export type MapLedger = Ledger & { from: string; to: string };

export type StepRun = {
  id: string;
  status: State;
  /** A skip's code, or a failure's message. */
  failureReason: string | null;
  problem: Problem | null;
  followUp: boolean;
  /** Each count is null unless the step ran to its end. */
  rows: { [Count in keyof Ledger]: number | null };
  maps: MapLedger[];
  /** From 0 to 1. */
  progress: number;
  /** ISO instants. */
  startedAt: string | null;
  finishedAt: string | null;
};

export type Run = {
  id: number;
  environment: string;
  trigger: Trigger;
  status: State;
  /** Still `running`, but its process is gone. */
  orphaned: boolean;
  abortRequested: boolean;
  target: string | null;
  cascadeStepIds: string[] | null;
  options: RunOptions;
  /** For a restore: the run whose CDM it puts back. */
  restoredRunId: number | null;
  problem: Problem | null;
  /** What `validate` would warn of in the steps that it ran. */
  warnings: Problem[];
  /** Null unless it was published. */
  totals: Totals | null;
  startedAt: string;
  finishedAt: string | null;
  /** In run order. */
  steps: StepRun[];
};

export type StepKind = "pre_automation" | "etl_map" | "post_automation";

export type StepStatus = {
  id: string;
  kind: StepKind;
  file: string | null;
  description: string | null;
  /** The effective state. */
  state: State;
  /** Its work in the run in flight is done. It stays `running` until that run is published. */
  staged: boolean;
  stale: string[];
  /** The run that `state` comes from, and the step's record in it. */
  runId: number | null;
  stepRun: StepRun | null;
  /** The run whose rows the CDM holds for this step. */
  heldRunId: number | null;
  /** The tables that it writes, with the rows that the CDM holds from it. */
  tables: { name: string; rows: number | null }[];
  /** Neither it nor a step that it looks up has a to-do or another fault in its files. */
  ready: boolean;
  /** The members of its cascade; empty for pre- and post-automation. */
  cascade: string[];
};

export type Status = {
  environment: string;
  /** The literal latest run of this environment. */
  latestRun: Run | null;
  /** The run in flight or orphaned, in any environment. */
  activeRun: Run | null;
  /** In run order. */
  steps: StepStatus[];
  edges: Edge[];
  /** Faults in the project's files, short of a full validation. */
  problems: Problem[];
  /** The run whose publish the CDM holds, and the one that `restore` would put back. */
  publishedRunId: number | null;
  restorableRunId: number | null;
  /** A CDM is published, and holds nothing from the `missingSteps`. */
  partial: boolean;
  missingSteps: string[];
  /** The source folder and params that the CDM was built from in place of warren.yaml's. */
  overrides: Overrides;
};
