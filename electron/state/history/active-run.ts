import type { CascadePlan } from "../../../shared/model/plan.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import {
  type Run,
  type RunOptions,
  SKIP_OUTSIDE_CASCADE,
  SKIP_RUN_ENDED,
  type Trigger,
} from "../../../shared/model/run.ts";
import type { StepOutput } from "../store/output.ts";
import type { History } from "./history.ts";
import type { Journal } from "./journal.ts";
import { fromJson, now, toJson } from "./rows.ts";
import { RunLock } from "./run-lock.ts";

/** The inputs and published outputs that a run began with. Resume compares the project with this record. */
export type StartState = {
  /** The steps whose published outputs the cleanup left in the run's staged view. */
  kept: string[];
  /** Digests of the project's definitions, by what messages call them. */
  definitions: Record<string, string>;
  /** The data files that the run may read, by path relative to the project. */
  files: Record<string, { signature: string | null; digest?: string }>;
  /** The salt for a register of stable ids, should this run start one. */
  salt?: string;
};

export type NewRun = {
  environment: string;
  trigger: Trigger;
  plan: CascadePlan | null;
  options: RunOptions;
  restoredRunId: number | null;
  warnings: Problem[];
  stepIds: string[];
  startState: StartState;
  /** The publication that the run was planned against. */
  publishedBy: number | null;
  /** When the operator asked. A run that was in flight at any moment since then refuses this one. */
  requestedAt: Date;
};

/** Each write to the history waits for the disk, so progress is saved at most this often. */
const PROGRESS_MS = 200;

export function inFlight(run: Run): ProblemError {
  const name = `Run ${run.id} (${run.trigger}, environment ${run.environment})`;
  return new ProblemError(
    run.orphaned
      ? {
          code: "run_orphaned",
          message: `${name} is orphaned: its process ended before it did. Nothing was wiped or started.`,
          remedy: "Resume it ('warren resume') or abort it ('warren abort').",
        }
      : {
          code: "run_in_flight",
          message: `${name} ${run.status === "running" ? "is still" : "was"} in flight, so nothing was wiped or started.`,
          remedy: "Wait for it to finish, or abort it, then try again.",
        },
  );
}

export function refuseIfInFlight(history: History): void {
  const active = history.activeRun();
  if (active) throw inFlight(active);
}

export function requestAbort(history: History, runId: number): void {
  history.sql("UPDATE pipeline_run SET abort_requested = 1 WHERE id = ? AND status = 'running'").run(runId);
}

/** The one run in flight, as its owner sees it: every write to the history is made here. */
export class ActiveRun {
  readonly id: number;
  readonly #history: History;
  readonly #lock: RunLock;
  readonly #unsavedProgress = new Map<string, number>();
  #progressTimer: NodeJS.Timeout | undefined;
  #ended = false;

  private constructor(history: History, id: number) {
    this.id = id;
    this.#history = history;
    this.#lock = new RunLock(history.lockFolder, id);
  }

  static #inTransaction(
    history: History,
    work: (own: (id: number) => ActiveRun) => ActiveRun | null,
  ): ActiveRun | null {
    let activeRun: ActiveRun | undefined;
    try {
      return history.transaction(() => work((id) => (activeRun = new ActiveRun(history, id))));
    } catch (error) {
      activeRun?.release();
      throw error;
    }
  }

  /** Records a new run, in the transaction that allows only one run at a time. */
  static begin(history: History, newRun: NewRun): ActiveRun {
    const { environment, trigger, plan, startState } = newRun;
    return ActiveRun.#inTransaction(history, (own) => {
      const [latest] = history.runs({ limit: 1 });
      const endedAt = latest?.finishedAt ?? "";
      // Finishing a dead process's publish, on opening the project, is no reason to refuse one's own run.
      const overlapped =
        latest?.id !== history.endedHere && endedAt > newRun.requestedAt.toISOString() && endedAt <= now();
      const moved = (history.publication(environment)?.runId ?? null) !== newRun.publishedBy;
      if (latest && (latest.status === "running" || overlapped || moved)) throw inFlight(latest);

      const id = Number(
        history
          .sql(`INSERT INTO pipeline_run (environment, trigger, status, target_step_id, cascade_step_ids_json, plan_json, kickoff_json,
                  options_json, restored_run_id, warnings_json, started_at)
                VALUES (?, ?, 'running', ?, ?, ?, ?, ?, ?, ?, ?)`)
          .run(
            environment,
            trigger,
            plan?.target ?? null,
            toJson(plan?.steps),
            toJson(plan),
            toJson(startState),
            toJson(newRun.options),
            newRun.restoredRunId,
            toJson(newRun.warnings),
            now(),
          ).lastInsertRowid,
      );
      const insert = history.sql(
        "INSERT INTO step_run (pipeline_run_id, step_id, status, failure_reason) VALUES (?, ?, ?, ?)",
      );
      for (const stepId of newRun.stepIds) {
        const outside = plan !== null && !plan.steps.includes(stepId);
        insert.run(id, stepId, outside ? "skipped" : "pending", outside ? SKIP_OUTSIDE_CASCADE : null);
      }
      return own(id);
    }) as ActiveRun;
  }

  /** Takes over the orphaned run, if there is one. A run with a living owner is refused. */
  static adopt(history: History): ActiveRun | null {
    return ActiveRun.#inTransaction(history, (own) => {
      const run = history.activeRun();
      if (!run) return null;
      if (!run.orphaned) throw inFlight(run);
      history.sql("UPDATE pipeline_run SET deaths = deaths + 1 WHERE id = ?").run(run.id);
      return own(run.id);
    });
  }

  get run(): Run {
    return this.#history.run(this.id) as Run;
  }

  get ended(): boolean {
    return this.#ended;
  }

  get deaths(): number {
    return this.#column("deaths") as number;
  }

  get abortRequested(): boolean {
    return this.#column("abort_requested") === 1;
  }

  get startState(): StartState {
    return JSON.parse(this.#column("kickoff_json") as string);
  }

  set startState(startState: StartState) {
    this.#history
      .sql("UPDATE pipeline_run SET kickoff_json = ? WHERE id = ?")
      .run(toJson(startState), this.id);
  }

  get plan(): CascadePlan | null {
    return fromJson(this.#column("plan_json") as string | null);
  }

  /** The outputs of the steps that this run has finished. */
  get outputs(): StepOutput[] {
    return this.#history
      .sql<string>("SELECT output_json FROM step_run WHERE pipeline_run_id = ? AND output_json IS NOT NULL")
      .pluck()
      .all(this.id)
      .map((json) => JSON.parse(json));
  }

  /** The journal, once the run has committed; and the reason, if its publish is being undone. */
  get journal(): { journal: Journal; undoing: Problem | null } | null {
    const row = this.#history
      .sql<{ journal_json: string; undo_problem_json: string | null }>(
        "SELECT * FROM publish_journal WHERE pipeline_run_id = ?",
      )
      .get(this.id);
    return row ? { journal: JSON.parse(row.journal_json), undoing: fromJson(row.undo_problem_json) } : null;
  }

  addWarning(warning: Problem): void {
    const others = this.run.warnings.filter(({ code }) => code !== warning.code);
    this.#history
      .sql("UPDATE pipeline_run SET warnings_json = ? WHERE id = ?")
      .run(toJson([...others, warning]), this.id);
  }

  startStep(stepId: string, followUp: boolean): void {
    this.#updateStep(
      stepId,
      "status = 'running', failure_reason = NULL, progress = 0, follow_up = ?, started_at = ?",
      Number(followUp),
      now(),
    );
  }

  reportProgress(stepId: string, share: number): void {
    this.#unsavedProgress.set(stepId, share);
    this.#progressTimer ??= setTimeout(() => this.#saveProgress(), PROGRESS_MS).unref();
  }

  /** One statement, so that a kill leaves the step either done with its output or not done at all. */
  finishStep(stepId: string, output: StepOutput | null): void {
    const values = [toJson(output?.ledgers ?? []), toJson(output), now()];
    this.#updateStep(
      stepId,
      "status = 'succeeded', progress = 1, ledgers_json = ?, output_json = ?, finished_at = ?",
      ...values,
    );
  }

  /** Commits the run, unless an abort came first. */
  commit(journal: Journal): boolean {
    const insert = this.#history.sql(`
      INSERT INTO publish_journal (pipeline_run_id, journal_json) SELECT id, ? FROM pipeline_run WHERE id = ? AND NOT abort_requested`);
    return this.#history.transaction(() => insert.run(toJson(journal), this.id).changes > 0, {
      durable: true,
    });
  }

  beginUndo(problem: Problem): void {
    const update = this.#history.sql(
      "UPDATE publish_journal SET undo_problem_json = ? WHERE pipeline_run_id = ?",
    );
    this.#history.transaction(() => update.run(toJson(problem), this.id), { durable: true });
  }

  /** Ends the run as published: the journal's manifest becomes the environment's. */
  markPublished({ environment, manifest }: Journal): void {
    const restoreId = this.#column("trigger") === "restore" ? this.id : 0;
    this.#end("succeeded", null, () => {
      this.#history
        .sql(`INSERT INTO publication (environment, pipeline_run_id, last_restore_id, generation_json) VALUES (?, ?, ?, ?)
              ON CONFLICT DO UPDATE SET previous_json = generation_json, generation_json = excluded.generation_json,
                pipeline_run_id = excluded.pipeline_run_id, last_restore_id = max(last_restore_id, excluded.last_restore_id)`)
        .run(environment, this.id, restoreId, toJson(manifest));
      this.#history
        .sql("UPDATE pipeline_run SET totals_json = ? WHERE id = ?")
        .run(toJson(manifest.totals), this.id);
    });
  }

  /** Ends the run unpublished. Only the step that the problem names counts as failed. */
  fail(problem: Problem): void {
    this.#end("failed", problem, () => {
      if (!problem.stepId) return;
      const values = [problem.message, toJson(problem), now()];
      this.#updateStep(
        problem.stepId,
        "status = 'failed', failure_reason = ?, problem_json = ?, finished_at = ?",
        ...values,
      );
    });
  }

  abort(): void {
    this.#end("aborted", null, () => {
      this.#history
        .sql(
          "UPDATE step_run SET status = 'aborted', failure_reason = 'abort_requested', finished_at = ? WHERE pipeline_run_id = ? AND status = 'running'",
        )
        .run(now(), this.id);
    });
  }

  release(): void {
    clearTimeout(this.#progressTimer);
    this.#lock.release(this.#ended);
  }

  #saveProgress(): void {
    this.#progressTimer = undefined;
    try {
      const update = this.#history.sql(
        "UPDATE step_run SET progress = ? WHERE pipeline_run_id = ? AND step_id = ? AND status = 'running'",
      );
      this.#history.transaction(() => {
        for (const [stepId, share] of this.#unsavedProgress) update.run(share, this.id, stepId);
      });
      this.#unsavedProgress.clear();
    } catch {
      // Progress is only for display. If the history cannot be written, the step's end reports that.
    }
  }

  #end(status: Run["status"], problem: Problem | null, record: () => void): void {
    const history = this.#history;
    const end = (): void => {
      record();
      history
        .sql(`UPDATE step_run SET status = 'skipped', failure_reason = ?, started_at = NULL, progress = 0
              WHERE pipeline_run_id = ? AND status IN ('pending', 'running')`)
        .run(SKIP_RUN_ENDED, this.id);
      history.sql("UPDATE step_run SET output_json = NULL WHERE pipeline_run_id = ?").run(this.id);
      history.sql("DELETE FROM publish_journal WHERE pipeline_run_id = ?").run(this.id);
      history
        .sql(
          "UPDATE pipeline_run SET status = ?, problem_json = ?, kickoff_json = NULL, finished_at = ? WHERE id = ?",
        )
        .run(status, toJson(problem), now(), this.id);
    };
    history.transaction(end, { durable: true });
    this.#ended = true;
    history.endedHere = this.id;
  }

  #column(name: string): unknown {
    return this.#history.sql(`SELECT ${name} FROM pipeline_run WHERE id = ?`).pluck().get(this.id);
  }

  #updateStep(stepId: string, assignments: string, ...values: unknown[]): void {
    this.#history
      .sql(`UPDATE step_run SET ${assignments} WHERE pipeline_run_id = ? AND step_id = ?`)
      .run(...values, this.id, stepId);
  }
}
