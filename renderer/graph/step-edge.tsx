import { memo, type ReactElement, useState } from "react";
import { EdgeLabelRenderer, type EdgeProps } from "reactflow";
import { useApp } from "../store/store.ts";
import { describeReasons, lineOf } from "./edge-words.ts";
import type { Route } from "./layout.ts";

function StepEdgeView({ data, source, target }: EdgeProps<Route>): ReactElement | null {
  const [hovered, setHovered] = useState(false);
  const emphasis = useApp(
    ({ selectedStepId: id }) => id && (id === source || id === target ? "selected" : "faded"),
  );
  if (!data) return null;
  const { path, middle, edge } = data;
  return (
    <g
      className="step-edge"
      data-line={data.implied ? "implied" : lineOf(edge.reasons)}
      data-emphasis={hovered ? "selected" : emphasis}
      onPointerEnter={() => setHovered(true)}
      onPointerLeave={() => setHovered(false)}
    >
      <path className="edge-line" d={path} />
      <path className="edge-reach" d={path} />
      {hovered && (
        <EdgeLabelRenderer>
          <div className="tooltip edge-label" role="tooltip" style={{ left: middle.x, top: middle.y }}>
            <p>
              {source} → {target}
            </p>
            <strong>{describeReasons(edge.reasons)}</strong>
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}

export const StepEdge = memo(StepEdgeView);
