import type { ReactNode } from "react";
import type { Run } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { usePublishedRunId } from "../store/store.ts";
import { Loaded } from "../ui/states.tsx";
import { Changes, describeSides, RestoreButton } from "./changes.tsx";
import { useRevision } from "./published.tsx";

/** Only the last publish can be compared: one earlier CDM is kept. */
export function RunChanges({ run }: { run: Run }): ReactNode {
  const isLast = usePublishedRunId() === run.id;
  const query = useQuery("getDiff", isLast ? {} : null, useRevision());
  if (!isLast) return null;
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
