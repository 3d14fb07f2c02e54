import type { ReactElement } from "react";
import { dismissPrompt } from "../store/actions.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Card, Facts } from "../ui/layout.tsx";

const COMMAND = navigator.userAgent.includes("Mac") ? "⌘ " : "Ctrl+";

const SHORTCUTS: Record<string, Record<string, string[]>> = {
  Everywhere: {
    "Run, Design, Quality, History": ["Alt+1", "Alt+2", "Alt+3", "Alt+4"],
    "Close, or clear the selection": ["Esc"],
    "Show these shortcuts": ["?"],
  },
  "In Run mode": {
    "Run the pipeline": [`${COMMAND}Enter`],
    "Find a step": ["/"],
    "Move between steps": ["←", "↑", "↓", "→"],
    "Open the step": ["Enter"],
    "Re-run its cascade": ["R"],
    "Show its menu": ["Shift+F10"],
  },
  "In Design mode": {
    Save: [`${COMMAND}S`],
    "Undo, redo": [`${COMMAND}Z`, `${COMMAND}Y`],
    "Draw an arrow: on a column, then on a field": ["Enter"],
    "Clear a field": ["Delete"],
    "Complete an expression": ["Ctrl+Space"],
  },
};

function Keys({ keys }: { keys: string[] }): ReactElement {
  return (
    <span className="row wrap shortcut-keys">
      {keys.map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
    </span>
  );
}

export function ShortcutsDialog(): ReactElement {
  return (
    <Dialog title="Keyboard shortcuts" onClose={dismissPrompt}>
      {Object.entries(SHORTCUTS).map(([where, actions]) => (
        <Card key={where} title={where}>
          <Facts
            facts={Object.fromEntries(
              Object.entries(actions).map(([action, keys]) => [action, <Keys key={action} keys={keys} />]),
            )}
          />
        </Card>
      ))}
    </Dialog>
  );
}
