import type { LucideIcon } from "lucide-react";
import type { ReactElement } from "react";

/** One of the welcome screen's ways to begin. */
export function WelcomeAction(props: {
  icon: LucideIcon;
  title: string;
  detail: string;
  onClick(): void;
}): ReactElement {
  return (
    <button type="button" className="welcome-action" onClick={props.onClick}>
      <span className="welcome-icon">
        <props.icon />
      </span>
      <span className="grow">
        <strong>{props.title}</strong> <span className="muted">{props.detail}</span>
      </span>
    </button>
  );
}
