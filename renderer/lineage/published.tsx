import type { LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import type { CountText } from "../../shared/charts/marks.ts";
import type { Outdated, SourceRows } from "../../shared/model/lineage.ts";
import type { Query } from "../client/use-query.ts";
import { askRerun } from "../store/actions.ts";
import { whyNoStaleRerun } from "../store/availability.ts";
import { useApp, usePublishedRunId } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { type Column, type Paging, Table } from "../ui/table.tsx";

export const countText: CountText = (count) => formatCount(count ?? 0);

/** Changes with each publish, and with the project's files. */
export function useRevision(): unknown {
  return [usePublishedRunId(), useApp((state) => state.filesRevision)];
}

/** An answer about the published CDM, or what to do while there is none. */
export function OfPublished<T>(props: {
  query: Query<T>;
  icon: LucideIcon;
  label: string;
  children(value: T): ReactNode;
}): ReactElement {
  if (props.query.problem?.code !== "nothing_published") return <Loaded {...props} />;
  return (
    <EmptyState icon={props.icon} title="Nothing has been published yet">
      Run the pipeline, then come back.
    </EmptyState>
  );
}

const STEPS_NAMED = 3;

export function OutdatedNotice(props: { outdated: Outdated[]; children: ReactNode }): ReactNode {
  const { outdated } = props;
  const blocked = useApp((state) => whyNoStaleRerun(state.status));
  if (outdated.length === 0) return null;
  const named = outdated.slice(0, STEPS_NAMED).map(({ stepId, reasons }) => `${stepId} (${reasons[0]})`);
  const others =
    outdated.length > STEPS_NAMED ? ` and ${plural(outdated.length - STEPS_NAMED, "other")}` : "";
  const action = (
    <Button size="small" disabledReason={blocked} onClick={() => askRerun(null)}>
      Re-run stale steps…
    </Button>
  );
  return (
    <Notice tone="warning" action={action}>
      <p>{props.children}</p>
      <p className="muted">
        Stale: {named.join(", ")}
        {others}.
      </p>
    </Notice>
  );
}

export function SourceRowsTable(props: SourceRows & { label: string; paging?: Paging }): ReactElement {
  const columns: Column<SourceRows["rows"][number]>[] = [
    { header: "Line", numeric: true, cell: ({ line }) => formatCount(line) },
    ...props.columns.map((header, position) => ({
      header,
      cell: ({ values }: SourceRows["rows"][number]) => values[position],
    })),
  ];
  return <Table {...props} columns={columns} />;
}
