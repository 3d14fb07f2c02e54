import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { databaseOf } from "../../orchestrator/publish/backends.ts";
import { refuseIfInFlight } from "../../state/history/active-run.ts";

/** Lets the environment's next run replace what its schema holds. A publish that is waiting must be settled first. */
export function adoptSchema(snapshot: Snapshot): Promise<void> {
  refuseIfInFlight(snapshot.workspace.history);
  return databaseOf(snapshot).adopt();
}
