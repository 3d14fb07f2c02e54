import type { MapLedger, Run, State, StepRun, Trigger } from "../../../shared/model/run.ts";

export type RunRow = {
  id: number;
  environment: string;
  trigger: Trigger;
  status: State;
  target_step_id: string | null;
  cascade_step_ids_json: string | null;
  abort_requested: number;
  deaths: number;
  options_json: string | null;
  restored_run_id: number | null;
  problem_json: string | null;
  warnings_json: string | null;
  totals_json: string | null;
  started_at: string;
  finished_at: string | null;
};

export type StepRow = {
  pipeline_run_id: number;
  step_id: string;
  status: State;
  failure_reason: string | null;
  problem_json: string | null;
  follow_up: number;
  progress: number;
  ledgers_json: string | null;
  started_at: string | null;
  finished_at: string | null;
};

export const fromJson = <T>(text: string | null | undefined): T | null => (text ? JSON.parse(text) : null);
export const toJson = (value: unknown): string | null =>
  value === null || value === undefined ? null : JSON.stringify(value);
export const now = (): string => new Date().toISOString();

export function toStepRun(row: StepRow): StepRun {
  const maps = fromJson<MapLedger[]>(row.ledgers_json);
  const total = (count: keyof StepRun["rows"]): number | null =>
    maps?.reduce((sum, map) => sum + (map[count] ?? 0), 0) ?? null;
  return {
    id: row.step_id,
    status: row.status,
    failureReason: row.failure_reason,
    problem: fromJson(row.problem_json),
    followUp: row.follow_up === 1,
    rows: {
      read: total("read"),
      written: total("written"),
      filtered: total("filtered"),
      rejected: total("rejected"),
      ...(maps?.some((map) => "excluded" in map) && { excluded: total("excluded") }),
      added: total("added"),
      cut: total("cut"),
      raised: total("raised"),
      missed: total("missed"),
      ...(maps?.some((map) => "superseded" in map) && {
        superseded: total("superseded"),
        deleted: total("deleted"),
      }),
    },
    maps: maps ?? [],
    progress: row.progress,
    startedAt: row.started_at,
    finishedAt: row.finished_at,
  };
}

export function toRun(row: RunRow, steps: StepRow[], orphaned: boolean): Run {
  return {
    id: row.id,
    environment: row.environment,
    trigger: row.trigger,
    status: row.status,
    orphaned,
    abortRequested: row.abort_requested === 1,
    target: row.target_step_id,
    cascadeStepIds: fromJson(row.cascade_step_ids_json),
    options: fromJson(row.options_json) ?? {},
    restoredRunId: row.restored_run_id,
    problem: fromJson(row.problem_json),
    warnings: fromJson(row.warnings_json) ?? [],
    totals: fromJson(row.totals_json),
    startedAt: row.started_at,
    finishedAt: row.finished_at,
    steps: steps.map(toStepRun),
  };
}
