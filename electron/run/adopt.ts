import { refuseIfInFlight } from "../history/flight.ts";
import { databaseOf } from "./backends.ts";
import type { Snapshot } from "./snapshot.ts";

/** Lets the environment's next run replace what its schema holds. A publish that is waiting must be settled first. */
export function adoptSchema(snapshot: Snapshot): Promise<void> {
  refuseIfInFlight(snapshot.workspace.history);
  return databaseOf(snapshot).adopt();
}
