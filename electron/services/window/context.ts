import type { z } from "zod";
import type { AppEvent } from "../../../shared/contract/events.ts";
import type { Method, OutputOf } from "../../../shared/contract/method.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import type { HostServices } from "./host.ts";
import type { WindowSession } from "./window-session.ts";

export type Context = {
  host: HostServices;
  session: WindowSession;
  /** The open project in its chosen environment, as it is on disk now. Throws a ProblemError if none is open. */
  snapshot(): Promise<Snapshot>;
  /** After writing a project file, emit `files`: the window then need not wait for the watcher. */
  emit(event: AppEvent): void;
};

/** A handler returns its output, and throws a ProblemError for an expected failure. */
export type Handlers<Slice extends Record<string, Method>> = {
  [Name in keyof Slice]: (
    input: z.output<Slice[Name]["input"]>,
    context: Context,
  ) => Promise<OutputOf<Slice[Name]>> | OutputOf<Slice[Name]>;
};
