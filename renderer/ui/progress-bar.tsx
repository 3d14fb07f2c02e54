import type { ReactElement } from "react";
import type { Tone } from "./badge.tsx";

export function ProgressBar(props: { label: string; fraction: number; tone?: Tone }): ReactElement {
  const percent = Math.round(props.fraction * 100);
  return (
    <div
      className="progress"
      role="progressbar"
      aria-label={props.label}
      aria-valuenow={percent}
      data-tone={props.tone ?? "accent"}
    >
      <div style={{ width: `${percent}%` }} />
    </div>
  );
}
