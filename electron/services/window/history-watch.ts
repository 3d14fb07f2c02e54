import { runProgress } from "../../../shared/contract/progress.ts";
import type { Run } from "../../../shared/model/run.ts";
import type { History } from "../../state/history/history.ts";
import type { HostServices } from "./host.ts";

const POLL_MS = 100;
const LONG_RUN_MS = 10_000;

function notifyIfLong(host: HostServices, run: Run | null): void {
  if (!run?.finishedAt || Date.parse(run.finishedAt) - Date.parse(run.startedAt) < LONG_RUN_MS) return;
  // A failure's message may quote patient data, and the system keeps notifications and shows them on a locked screen.
  const body = run.status === "succeeded" ? "The CDM has been published." : "The published CDM is as it was.";
  host.notify?.({ title: `Run ${run.id} ${run.status === "aborted" ? "was aborted" : run.status}`, body });
}

/** Until `signal` aborts, follows the runs of every process: for the window, the taskbar and notifications. */
export function watchHistory(
  history: History,
  host: HostServices,
  signal: AbortSignal,
  onChange: () => void,
): void {
  let known: string | undefined;
  let active: Run | null = null;

  function look(): void {
    const version = history.version();
    // A killed run writes nothing, so an active one is looked at even when history is unchanged.
    if (version === known && !active) return;
    const before = active;
    active = history.activeRun();
    if (version === known && active?.orphaned === before?.orphaned) return;
    known = version;
    if (active || before)
      host.setProgress?.(active && !active.orphaned ? runProgress(active).fraction : null);
    if (before && before.id !== active?.id) notifyIfLong(host, history.run(before.id));
    onChange();
  }

  let failing = false;
  const timer = setInterval(() => {
    try {
      look();
      failing = false;
    } catch {
      // The window then asks for the status, which meets the same fault and reports it.
      if (!failing) onChange();
      failing = true;
    }
  }, POLL_MS).unref();
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    if (active) host.setProgress?.(null);
  });
}
