import type Sqlite from "better-sqlite3";
import type { Run, StepRun } from "../../../shared/model/run.ts";
import { remember } from "../../platform/concurrency.ts";
import type { Manifest } from "../store/output.ts";
import { fromJson, type RunRow, type StepRow, toRun, toStepRun } from "./rows.ts";
import { isOwned } from "./run-lock.ts";
import { openHistoryFile } from "./schema.ts";

/** What an environment's CDM holds, and what it held before. */
export type Publication = {
  /** The run that put `manifest` in place: the one that built it, or a restore. */
  runId: number;
  lastRestoreId: number;
  manifest: Manifest;
  previous: Manifest | null;
};

type PublicationRow = {
  pipeline_run_id: number;
  last_restore_id: number;
  generation_json: string;
  previous_json: string | null;
};

const toPublication = (row: PublicationRow): Publication => ({
  runId: row.pipeline_run_id,
  lastRestoreId: row.last_restore_id,
  manifest: JSON.parse(row.generation_json),
  previous: fromJson(row.previous_json),
});

/** Reads data/history.sqlite. Only the owner of the active run writes to it, apart from abort requests. */
export class History {
  readonly lockFolder: string;
  /** The last run that was ended through this connection. */
  endedHere: number | null = null;
  readonly #db: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  private constructor(db: Sqlite.Database, lockFolder: string) {
    this.#db = db;
    this.lockFolder = lockFolder;
  }

  static open(path: string, lockFolder: string): History {
    return new History(openHistoryFile(path), lockFolder);
  }

  sql<Row = unknown>(text: string): Sqlite.Statement<unknown[], Row> {
    return remember(this.#statements, text, () => this.#db.prepare(text)) as Sqlite.Statement<unknown[], Row>;
  }

  /** Runs an exclusive write transaction. A `durable` one survives a power cut as well as a kill. */
  transaction<T>(work: () => T, { durable = false } = {}): T {
    if (durable) this.#db.pragma("synchronous = FULL");
    try {
      return this.#db.transaction(work).immediate();
    } finally {
      if (durable) this.#db.pragma("synchronous = NORMAL");
    }
  }

  /** Changes whenever any process writes. */
  version(): string {
    return `${this.#db.pragma("data_version", { simple: true })}.${this.sql("SELECT total_changes()").pluck().get()}`;
  }

  run(id: number): Run | null {
    return this.#runs("WHERE id = ?", id)[0] ?? null;
  }

  /** The run in flight or orphaned, in any environment. */
  activeRun(): Run | null {
    return this.#runs("WHERE status = 'running'").find(({ status }) => status === "running") ?? null;
  }

  /** Newest first. */
  runs({
    environment,
    before,
    after,
    limit,
  }: {
    environment?: string;
    before?: number;
    /** With `environment`: the runs just after this one, rather than the newest. */
    after?: number;
    limit?: number;
  } = {}): Run[] {
    if (after !== undefined)
      return this.#runs(
        "WHERE environment = ? AND id > ? ORDER BY id LIMIT ?",
        environment,
        after,
        limit ?? -1,
      ).reverse();
    const rest = [before ?? Number.MAX_SAFE_INTEGER, limit ?? -1];
    return environment === undefined
      ? this.#runs("WHERE id < ? ORDER BY id DESC LIMIT ?", ...rest)
      : this.#runs("WHERE environment = ? AND id < ? ORDER BY id DESC LIMIT ?", environment, ...rest);
  }

  /** The runs in which a step was not skipped, newest first. */
  stepRuns(environment: string, stepId: string, limit: number): (StepRun & { runId: number })[] {
    return this.sql<StepRow>(`
      SELECT step_run.* FROM step_run CROSS JOIN pipeline_run ON pipeline_run.id = pipeline_run_id
      WHERE step_id = ? AND step_run.status <> 'skipped' AND environment = ?
      ORDER BY pipeline_run_id DESC LIMIT ?`)
      .all(stepId, environment, limit)
      .map((row) => ({ ...toStepRun(row), runId: row.pipeline_run_id }));
  }

  stepRun(runId: number, stepId: string): StepRun | null {
    const row = this.sql<StepRow>("SELECT * FROM step_run WHERE pipeline_run_id = ? AND step_id = ?").get(
      runId,
      stepId,
    );
    return row ? toStepRun(row) : null;
  }

  publication(environment: string): Publication | null {
    const row = this.sql<PublicationRow>("SELECT * FROM publication WHERE environment = ?").get(environment);
    return row ? toPublication(row) : null;
  }

  publications(): Publication[] {
    return this.sql<PublicationRow>("SELECT * FROM publication").all().map(toPublication);
  }

  /** Whether the environment's files may differ from what `runId` published because a later run is replacing them. */
  isBeingReplaced(environment: string, runId: number | null): boolean {
    const later = this.sql(`
      SELECT 1 FROM publication WHERE environment = @environment AND pipeline_run_id IS NOT @runId
      UNION ALL SELECT 1 FROM publish_journal JOIN pipeline_run ON id = pipeline_run_id WHERE environment = @environment`);
    return later.get({ environment, runId }) !== undefined;
  }

  hasUnfinishedPublish(): boolean {
    return this.sql("SELECT 1 FROM publish_journal").get() !== undefined;
  }

  close(): void {
    this.#db.close();
  }

  #runs(clause: string, ...values: unknown[]): Run[] {
    const steps = this.sql<StepRow>("SELECT * FROM step_run WHERE pipeline_run_id = ? ORDER BY id");
    return this.sql<RunRow>(`SELECT * FROM pipeline_run ${clause}`)
      .all(...values)
      .map((seen) => {
        const unowned = seen.status === "running" && !isOwned(this.lockFolder, seen.id);
        // Its owner may have finished it since it was read.
        const row =
          (unowned && this.sql<RunRow>("SELECT * FROM pipeline_run WHERE id = ?").get(seen.id)) || seen;
        return toRun(row, steps.all(row.id), unowned && row.status === "running");
      });
  }
}
