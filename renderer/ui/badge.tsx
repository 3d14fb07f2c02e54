import type { LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger" | "info";

export function Badge(props: { tone?: Tone; icon?: LucideIcon; children: ReactNode }): ReactElement {
  return (
    <span className="badge" data-tone={props.tone ?? "neutral"}>
      {props.icon && <props.icon />}
      {props.children}
    </span>
  );
}
