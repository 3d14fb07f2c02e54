import type { Problem } from "./problem.ts";

/** Values that replace warren.yaml's for a run. `source` is an absolute path. */
export type Overrides = { source?: string; params?: Record<string, string> };

/** What a step reads and writes, which is all that the run order and cascades depend on. */
export type StepShape = {
  id: string;
  /** CDM tables. */
  writes: string[];
  sequences: string[];
  /** The tables whose index maps it stores, and those whose index maps it looks up. */
  stores: string[];
  looksUp: string[];
  /** The CDM tables that it reads. Absent if there are none. */
  reads?: string[];
};

export type EdgeReason = { kind: "index" | "read" | "table" | "sequence" | "automation"; name: string };

export type Edge = { from: string; to: string; reasons: EdgeReason[] };

/** The confirm dialog shows this value, history stores it, and resume reads it back. */
export type CascadePlan = {
  /** Null for the cascades of all stale steps, and for a partial run. */
  target: string | null;
  /** The steps that a partial run was asked for. */
  only: string[] | null;
  /** The members, in run order. */
  steps: string[];
  /** The tables to wipe, sorted. */
  tables: string[];
  /** Steps outside the cascade that run too if what they consumed changes, in run order. */
  mayFollow: string[];
  /** Steps that no longer exist, whose rows the run drops. */
  drops: string[];
  /** Stale steps outside the cascade whose ids it looks up. It may fail unless they are included. */
  staleUpstream: { id: string; reasons: string[] }[];
  /** Another version of Warren wrote the CDM, so every published step is a member. */
  upgrade: boolean;
  /** The steps that the CDM will still hold nothing from. */
  leftOut: string[];
  /** The source folder and params that it uses in place of warren.yaml's. */
  overrides: Overrides;
  /** Published rows in each of `tables`, and those of `drops` in any other table. */
  rowsAtStake: Record<string, number>;
  /** How long the members took when they last ran. */
  lastDurationMs: number | null;
  /** Where the CDM lives, in words: a folder or a database. */
  destination: string;
  /** Why it cannot run now, if it cannot. */
  refusal: Problem | null;
  /** Changes with the project, so that a confirmed plan is never swapped for another. */
  token: string;
};

/** The query plan of one map or one part of a view, for reading. */
export type ExplainedPlan = {
  title: string;
  /** One line for each operator, first to last. */
  operators: string[];
  /** Fields with one value throughout, which the query leaves out. */
  constants: Record<string, number>;
  /** A run checks each against the data, and plans again where it does not hold. */
  assumptions: string[];
  /**
   * `partitionKey` is the column that rows are partitioned by in place of the patient. `reasons` says why it runs once, or
   * else what each partition reads whole. Null in a project that has no use for it.
   */
  partitioning: { withinPatient: boolean; partitionKey?: string; reasons: string[] } | null;
  sql: string;
};

function partitioningLines({
  withinPatient,
  partitionKey,
  reasons,
}: NonNullable<ExplainedPlan["partitioning"]>): string[] {
  if (!withinPatient && !partitionKey) return [`Runs once, over all patients: ${reasons.join("; ")}.`];
  const within = partitionKey
    ? `Spans patients, but can run partition by partition once its rows are partitioned by ${partitionKey}.`
    : "Stays within a patient, so it can run partition by partition.";
  if (reasons.length === 0) return [within];
  return [`${within} Each partition may read all of:`, ...reasons.map((reason) => `  - ${reason}`)];
}

/** A plan as `warren explain` and the step's modal show it, above its SQL. */
export function planText({ operators, constants, assumptions, partitioning }: ExplainedPlan): string {
  const fixed = Object.entries(constants).map(([field, value]) => `${field} = ${value}`);
  const checked = assumptions.map((assumption) => `  - ${assumption}`);
  return [
    ...operators,
    ...(fixed.length > 0 ? [`Constants: ${fixed.join(", ")}`] : []),
    ...(partitioning ? ["", ...partitioningLines(partitioning)] : []),
    ...(checked.length > 0
      ? ["", "Assumed here. A run checks each, and plans again if it does not hold:", ...checked]
      : []),
  ].join("\n");
}
