import type { MenuCommand } from "../../shared/contract/events.ts";
import {
  abortRun,
  ask,
  askRerun,
  askRestore,
  chooseProject,
  closeProject,
  runPipeline,
  showMode,
} from "../store/actions.ts";
import { type Blocker, whyNoAbort, whyNoRestore, whyNoRun, whyNoStaleRerun } from "../store/availability.ts";
import { useApp } from "../store/store.ts";
import { toast } from "../ui/toast.tsx";

const COMMANDS: Record<MenuCommand, { run(): unknown; whyNot?: Blocker }> = {
  "open-project": { run: chooseProject },
  "new-synthea-project": { run: () => ask({ kind: "new-project", template: "synthea" }) },
  "new-empty-project": { run: () => ask({ kind: "new-project", template: "empty" }) },
  "new-demo-project": { run: () => ask({ kind: "new-project", template: "demo" }) },
  "close-project": { run: closeProject },
  "run-pipeline": { run: runPipeline, whyNot: whyNoRun },
  "rerun-stale": { run: () => askRerun(null), whyNot: whyNoStaleRerun },
  abort: { run: abortRun, whyNot: whyNoAbort },
  restore: { run: askRestore, whyNot: whyNoRestore },
  "show-run": { run: () => showMode("run") },
  "show-design": { run: () => showMode("design") },
  "show-quality": { run: () => showMode("quality") },
  "show-history": { run: () => showMode("history") },
  "show-shortcuts": { run: () => ask({ kind: "shortcuts" }) },
};

/** Carries out a command from a native menu or a shortcut, or says why it cannot be. */
export function runCommand(command: MenuCommand): void {
  const { run, whyNot } = COMMANDS[command];
  const { session, status } = useApp.getState();
  const reason = whyNot && (session?.project ? whyNot(status) : "No project is open.");
  if (reason) toast(reason, "warning");
  else run();
}
