import type { ReactElement } from "react";
import type { RowOrigin as Origin } from "../../shared/model/lineage.ts";
import { useQuery } from "../client/use-query.ts";
import { formatCount } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { Loaded } from "../ui/states.tsx";
import { SourceRowsTable, useRevision } from "./published.tsx";

function Source({ stepId, runId, file, row, grouped, source }: Origin): ReactElement {
  const writer = `${stepId}, in run ${runId}`;
  if (file === null || row === null) return <p>Derived by {writer}, and not from any one source row.</p>;
  const line = source?.rows[0]?.line;
  return (
    <div className="stack">
      <p>
        Written by {writer}, from {grouped && "a group of rows that starts at "}
        <strong>
          {file}, {line ? `line ${formatCount(line)}` : `data row ${formatCount(row)}`}
        </strong>
        .
      </p>
      {source ? (
        <SourceRowsTable {...source} label="Source row" />
      ) : (
        <Notice tone="warning">
          {file} has changed since, so that row may now be another. Re-run to see its line.
        </Notice>
      )}
    </div>
  );
}

/** `rowId` is the primary key or, in a table with none, the first field (`person_id` in death). */
export function RowOrigin({ table, rowId }: { table: string; rowId: number }): ReactElement {
  const query = useQuery("traceRow", { table, id: rowId }, useRevision());
  return (
    <section className="stack" aria-label="Where this row came from">
      <Loaded query={query}>
        {(origins) =>
          origins.length === 0 ? (
            <p>The CDM no longer holds this row.</p>
          ) : (
            origins.map((origin) => (
              <Source key={`${origin.stepId} ${origin.file} ${origin.row}`} {...origin} />
            ))
          )
        }
      </Loaded>
    </section>
  );
}
