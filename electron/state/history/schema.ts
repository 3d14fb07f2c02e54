import Sqlite from "better-sqlite3";
import { ProblemError } from "../../../shared/model/problem.ts";
import { errorCode } from "../../platform/files.ts";

/** Each entry takes the file from one format to the next. A released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE pipeline_run (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     environment TEXT NOT NULL,
     trigger TEXT NOT NULL,
     status TEXT NOT NULL,
     target_step_id TEXT,
     cascade_step_ids_json TEXT,
     plan_json TEXT,
     kickoff_json TEXT,
     abort_requested INTEGER NOT NULL DEFAULT 0,
     deaths INTEGER NOT NULL DEFAULT 0,
     problem_json TEXT,
     started_at TEXT NOT NULL,
     finished_at TEXT);
   CREATE UNIQUE INDEX single_flight ON pipeline_run (status) WHERE status = 'running';
   CREATE INDEX runs_of_environment ON pipeline_run (environment, id);
   CREATE TABLE step_run (
     id INTEGER PRIMARY KEY,
     pipeline_run_id INTEGER NOT NULL REFERENCES pipeline_run,
     step_id TEXT NOT NULL,
     status TEXT NOT NULL,
     failure_reason TEXT,
     problem_json TEXT,
     follow_up INTEGER NOT NULL DEFAULT 0,
     progress REAL NOT NULL DEFAULT 0,
     ledgers_json TEXT,
     output_json TEXT,
     started_at TEXT,
     finished_at TEXT,
     UNIQUE (pipeline_run_id, step_id));
   CREATE INDEX runs_of_step ON step_run (step_id, pipeline_run_id) WHERE status <> 'skipped';
   CREATE TABLE publication (
     environment TEXT PRIMARY KEY,
     pipeline_run_id INTEGER NOT NULL REFERENCES pipeline_run,
     last_restore_id INTEGER NOT NULL DEFAULT 0,
     generation_json TEXT NOT NULL,
     previous_json TEXT);
   CREATE TABLE publish_journal (
     pipeline_run_id INTEGER PRIMARY KEY REFERENCES pipeline_run,
     journal_json TEXT NOT NULL,
     undo_problem_json TEXT)`,
  // A journal's list of outputs is now called its manifest, and a run records more about itself.
  `UPDATE publish_journal SET journal_json =
     json_remove(json_set(journal_json, '$.manifest', journal_json -> '$.generation'), '$.generation');
   ALTER TABLE pipeline_run ADD COLUMN options_json TEXT;
   ALTER TABLE pipeline_run ADD COLUMN warnings_json TEXT;
   ALTER TABLE pipeline_run ADD COLUMN totals_json TEXT;
   ALTER TABLE pipeline_run ADD COLUMN restored_run_id INTEGER;
   ALTER TABLE pipeline_run ADD COLUMN redacted INTEGER NOT NULL DEFAULT 0`,
];

/** WAL, which 0.1.0 used, needs shared memory and so is unsafe on a network share. */
function useRollbackJournal(db: Sqlite.Database, path: string): void {
  try {
    db.pragma("journal_mode = TRUNCATE");
  } catch (error) {
    if (errorCode(error) !== "SQLITE_BUSY") throw error;
    throw new ProblemError({
      code: "file_in_use",
      message: `${path} must be upgraded, and is open in another program, such as Warren 0.1.0.`,
      remedy: "Close it there, then try again.",
    });
  }
}

function migrate(db: Sqlite.Database, path: string): void {
  const format = (): number => db.pragma("user_version", { simple: true }) as number;
  if (format() > MIGRATIONS.length) {
    throw new ProblemError({
      code: "history_too_new",
      message: `${path} has history format ${format()}, and this Warren reads up to format ${MIGRATIONS.length}. Nothing was changed.`,
      remedy: "Update Warren.",
    });
  }
  useRollbackJournal(db, path);
  if (format() === MIGRATIONS.length) return;
  db.transaction(() => {
    for (const migration of MIGRATIONS.slice(format())) db.exec(migration);
    db.pragma(`user_version = ${MIGRATIONS.length}`);
  }).immediate();
}

export function openHistoryFile(path: string): Sqlite.Database {
  const db = new Sqlite(path, { timeout: 20_000 });
  try {
    // Errors quote source values, so deleted text is overwritten, and never copied to the system's temporary folder.
    db.exec("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA synchronous = NORMAL");
    migrate(db, path);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
