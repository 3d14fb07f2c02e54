import type { DatabaseSurvey } from "../../../shared/model/database.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { databaseOf } from "../../orchestrator/publish/backends.ts";
import { refuseIfInFlight } from "../../state/history/active-run.ts";

export const testConnection = (snapshot: Snapshot): Promise<DatabaseSurvey> => databaseOf(snapshot).survey();

/** Lets the environment's next run replace what its schema holds. `destination` is the one that the operator was shown. */
export function adoptSchema(snapshot: Snapshot, destination: string): Promise<void> {
  if (snapshot.backend.destination !== destination) {
    throw new ProblemError({
      code: "plan_changed",
      message: `The environment now leads to ${snapshot.backend.destination}, so nothing was adopted.`,
      remedy: "Test the connection again.",
    });
  }
  refuseIfInFlight(snapshot.workspace.history);
  return databaseOf(snapshot).adopt();
}
