import type { Problem } from "../../../shared/model/problem.ts";
import type { History } from "./history.ts";
import { fromJson, toJson } from "./rows.ts";

/** The failures whose messages are known to quote no source value. Any other may. */
const WITHOUT_VALUES = [
  "aborted",
  "checks_failed",
  "died_too_often",
  "disk_full",
  "file_in_use",
  "input_changed",
  "out_of_memory",
  "read_only",
  "source_shrank",
];

/** The problem with only its kind and its place. */
function withoutValues(problem: Problem): Problem {
  if (WITHOUT_VALUES.includes(problem.code)) return problem;
  const { code, file, line, column, stepId, ownInputsChanged } = problem;
  const place = [file && `${file}${line ? ` line ${line}` : ""}`, column && `column ${column}`].filter(
    Boolean,
  );
  return {
    code,
    message: `${place.length > 0 ? `${place.join(", ")}: ` : ""}${code.replaceAll("_", " ")}. The details were removed two publishes later, because they may quote patient data.`,
    remedy: "",
    file,
    line,
    column,
    stepId,
    ownInputsChanged,
  };
}

/** Takes the source values out of the errors of all runs before `runId`, and out of the file's unused space. */
export function redactRunsBefore(history: History, runId: number): void {
  const runs = history
    .sql<{ id: number; problem_json: string }>(
      "SELECT id, problem_json FROM pipeline_run WHERE id < ? AND problem_json IS NOT NULL AND NOT redacted",
    )
    .all(runId);
  if (runs.length === 0) return;
  history.transaction(() => {
    for (const { id, problem_json } of runs) {
      const problem = withoutValues(fromJson(problem_json) as Problem);
      history.sql("UPDATE pipeline_run SET problem_json = ? WHERE id = ?").run(toJson(problem), id);
      history
        .sql(
          "UPDATE step_run SET problem_json = ?, failure_reason = ? WHERE pipeline_run_id = ? AND status = 'failed'",
        )
        .run(toJson(problem), problem.message, id);
    }
  });
  // SQLite leaves old copies of rows in pages that it has rearranged, and 0.1.0 left them in free pages too.
  history.sql("VACUUM").run();
  history.sql("UPDATE pipeline_run SET redacted = 1 WHERE id < ? AND problem_json IS NOT NULL").run(runId);
}
