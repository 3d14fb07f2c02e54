import { Inbox, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import type { Problem } from "../../shared/model/problem.ts";
import type { Query } from "../client/use-query.ts";
import { Button } from "./button.tsx";
import { ProblemView } from "./problem-view.tsx";

export function EmptyState(props: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}): ReactElement {
  const Icon = props.icon ?? Inbox;
  return (
    <div className="state-view">
      <Icon />
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
      {props.action && <div className="row">{props.action}</div>}
    </div>
  );
}

export function Loading({ label = "Loading…" }: { label?: string }): ReactElement {
  return (
    <div className="state-view" role="status">
      <LoaderCircle className="spin" />
      <p>{label}</p>
    </div>
  );
}

export function ErrorState({ problem, onRetry }: { problem: Problem; onRetry?(): void }): ReactElement {
  return (
    <div className="state-view">
      <ProblemView problem={problem} />
      {onRetry && <Button onClick={onRetry}>Try again</Button>}
    </div>
  );
}

/** A query's value once there is one, and its loading or error state until then. */
export function Loaded<T>(props: {
  query: Query<T>;
  label?: string;
  children(value: T): ReactNode;
}): ReactNode {
  const { value, problem, loading, reload } = props.query;
  if (problem && !loading) return <ErrorState problem={problem} onRetry={reload} />;
  return value === undefined ? <Loading label={props.label} /> : props.children(value);
}
