import type { ReactNode } from "react";
import type { Run } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { useRevision } from "../lineage/published.tsx";
import { usePublishedRunId } from "../store/store.ts";
import { Loaded } from "../ui/states.tsx";
import { Changes, describeSides, RestoreButton } from "./changes.tsx";

/** Only the last publish can be compared: one earlier CDM is kept. */
export function RunChanges({ run }: { run: Run }): ReactNode {
  // The last publish is of the run that built the CDM, or of a later restore. The answer says which.
  const builder = usePublishedRunId();
  const mayBeLast = run.id === builder || (run.trigger === "restore" && run.status === "succeeded");
  const query = useQuery("getDiff", mayBeLast ? {} : null, useRevision());
  if (!mayBeLast || (query.value && query.value.runId !== run.id)) return null;
  return (
    <section className="stack" aria-label="What changed">
      <Loaded query={query} label="Comparing…">
        {(diff) => (
          <>
            <div className="row">
              <div className="grow">
                <h3>What changed</h3>
                <p className="muted">{describeSides(diff)}</p>
              </div>
              {diff.previousRunId !== null && <RestoreButton />}
            </div>
            {diff.previousRunId !== null && <Changes {...diff} />}
          </>
        )}
      </Loaded>
    </section>
  );
}
