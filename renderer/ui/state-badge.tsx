import {
  Ban,
  Circle,
  CircleCheck,
  CircleX,
  Clock,
  LoaderCircle,
  type LucideIcon,
  SkipForward,
} from "lucide-react";
import type { ReactElement } from "react";
import type { State } from "../../shared/model/run.ts";
import type { Tone } from "./badge.tsx";

export type Look = { word: string; tone: Tone; icon: LucideIcon; spins?: boolean };

/** Colour never stands alone: each state has its icon and its word. */
export const STATE_LOOKS: Record<State, Look> = {
  never_run: { word: "Never run", tone: "neutral", icon: Circle },
  pending: { word: "Waiting", tone: "info", icon: Clock },
  running: { word: "Running", tone: "info", icon: LoaderCircle, spins: true },
  succeeded: { word: "Succeeded", tone: "success", icon: CircleCheck },
  failed: { word: "Failed", tone: "danger", icon: CircleX },
  aborted: { word: "Aborted", tone: "warning", icon: Ban },
  skipped: { word: "Skipped", tone: "neutral", icon: SkipForward },
};

export function LookIcon({ look }: { look: Look }): ReactElement {
  return <look.icon className={look.spins ? "spin" : undefined} style={{ color: "var(--tone)" }} />;
}

export function StateBadge({ look }: { look: Look }): ReactElement {
  return (
    <span className="badge" data-tone={look.tone}>
      <LookIcon look={look} />
      {look.word}
    </span>
  );
}
