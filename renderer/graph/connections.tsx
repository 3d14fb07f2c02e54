import type { ReactElement } from "react";
import type { StepStatus } from "../../shared/model/run.ts";
import { useApp } from "../store/store.ts";
import { LinkButton } from "../ui/button.tsx";
import { Facts } from "../ui/layout.tsx";
import { describeReasons } from "./edge-words.ts";

/** A step's cascade and all its edges with their reasons, those that the DAG leaves out included. */
export function Connections({ step, onPick }: { step: StepStatus; onPick(id: string): void }): ReactElement {
  const edges = useApp((state) => state.status?.edges) ?? [];
  const list = (entries: { id: string; why?: string }[]): ReactElement | false =>
    entries.length > 0 && (
      <ul className="plain-list">
        {entries.map(({ id, why }) => (
          <li key={id}>
            <LinkButton onClick={() => onPick(id)}>{id}</LinkButton>{" "}
            {why && <span className="muted">({why})</span>}
          </li>
        ))}
      </ul>
    );
  const neighbours = (own: "from" | "to", other: "from" | "to") =>
    list(
      edges
        .filter((edge) => edge[own] === step.id)
        .map((edge) => ({ id: edge[other], why: describeReasons(edge.reasons) })),
    );
  const others = step.cascade.filter((id) => id !== step.id).toSorted();
  return (
    <Facts
      facts={{
        "Re-runs with": step.kind === "etl_map" && (list(others.map((id) => ({ id }))) || "No other step"),
        "Waits for": neighbours("to", "from"),
        "Comes before": neighbours("from", "to"),
      }}
    />
  );
}
