import type { ReactElement } from "react";
import { dismissPrompt } from "../store/actions.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/layout.tsx";

const SHORTCUTS = {
  "Run, Design, Quality, History": ["Alt+1", "Alt+2", "Alt+3", "Alt+4"],
  "Run the pipeline": [navigator.userAgent.includes("Mac") ? "⌘ Enter" : "Ctrl+Enter"],
  "Find a step": ["/"],
  "Move between steps": ["←", "↑", "↓", "→"],
  "Open the step": ["Enter"],
  "Re-run its cascade": ["R"],
  "Show its menu": ["Shift+F10"],
  "Close, or clear the selection": ["Esc"],
  "Show these shortcuts": ["?"],
};

export function ShortcutsDialog(): ReactElement {
  const facts = Object.entries(SHORTCUTS).map(([action, keys]) => [
    action,
    <span key={action} className="row wrap">
      {keys.map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
    </span>,
  ]);
  return (
    <Dialog title="Keyboard shortcuts" onClose={dismissPrompt}>
      <Facts facts={Object.fromEntries(facts)} />
    </Dialog>
  );
}
