import type { MenuCommand } from "../../shared/contract/events.ts";
import { isBackupBehind } from "../design/drafts/backup.ts";
import { selectStep } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { refreshStatus } from "../store/sync.ts";
import { runCommand } from "./commands.ts";

const MODE_KEYS: Record<string, MenuCommand> = {
  Digit1: "show-run",
  Digit2: "show-design",
  Digit3: "show-quality",
  Digit4: "show-history",
};

/** Whether a key is meant for a text box, dialog or menu, and so is no shortcut. */
export function isSpokenFor(event: KeyboardEvent): boolean {
  const holders =
    "input, textarea, select, [contenteditable], [role=dialog], [role=alertdialog], [role=menu]";
  return (
    event.defaultPrevented || (event.target instanceof Element && event.target.closest(holders) !== null)
  );
}

function commandOf(event: KeyboardEvent): MenuCommand | undefined {
  if (event.key === "?") return "show-shortcuts";
  if (event.ctrlKey || event.metaKey) {
    return event.key === "Enter" && useApp.getState().mode === "run" ? "run-pipeline" : undefined;
  }
  return event.altKey ? MODE_KEYS[event.code] : undefined;
}

export function listenToWindow(): void {
  window.addEventListener("keydown", (event) => {
    if (isSpokenFor(event)) return;
    if (event.key === "Escape" && useApp.getState().mode === "run") return selectStep(null);
    const command = commandOf(event);
    if (!command) return;
    event.preventDefault();
    runCommand(command);
  });
  // A linked file outside the watched folders may have been edited meanwhile.
  window.addEventListener("focus", () => void refreshStatus());
  window.addEventListener("beforeunload", (event) => {
    if (isBackupBehind()) event.preventDefault();
    // The desktop host asks about a run by itself.
    const { session, status } = useApp.getState();
    if (session?.host.kind === "browser" && status?.activeRun?.orphaned === false) event.preventDefault();
  });
}
