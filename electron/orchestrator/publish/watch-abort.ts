import { ProblemError } from "../../../shared/model/problem.ts";
import { poll } from "../../platform/polling.ts";
import type { ActiveRun } from "../../state/history/active-run.ts";

const ABORT_POLL_MS = 50;

export const ABORTED = new ProblemError({
  code: "aborted",
  message: "The run was aborted.",
  remedy: "The CDM is as it was.",
});

/** Passes an abort request, from whichever process, on to `stop`. Returns a function that ends the watch. */
export function watchAbort(activeRun: ActiveRun, stop: AbortController): () => void {
  const look = (): void => {
    try {
      if (activeRun.abortRequested) stop.abort(ABORTED);
    } catch (error) {
      stop.abort(error);
    }
  };
  look();
  return poll(look, ABORT_POLL_MS);
}
