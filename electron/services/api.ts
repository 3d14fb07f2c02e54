import { z } from "zod";
import { type Contract, contract, type MethodName } from "../../shared/contract/contract.ts";
import type { AppEvent } from "../../shared/contract/events.ts";
import type { Result } from "../../shared/model/problem.ts";
import { toProblem } from "../platform/problems.ts";
import { checksHandlers } from "./handlers/checks.ts";
import { databaseHandlers } from "./handlers/database.ts";
import { designHandlers } from "./handlers/design.ts";
import { documentsHandlers } from "./handlers/documents.ts";
import { idsHandlers } from "./handlers/ids.ts";
import { publishedCdmHandlers } from "./handlers/published-cdm.ts";
import { riahHandlers } from "./handlers/riah.ts";
import { runHandlers } from "./handlers/run.ts";
import { sessionHandlers } from "./handlers/session.ts";
import { stepHandlers } from "./handlers/step.ts";
import { vocabularyImpactHandlers } from "./handlers/vocabulary-impact.ts";
import type { Context, Handlers } from "./window/context.ts";
import type { HostServices } from "./window/host.ts";
import { WindowSession } from "./window/window-session.ts";

export type Api = {
  /** Validates the input and runs the method. It never rejects. */
  dispatch(method: string, input: unknown): Promise<Result<unknown>>;
  subscribe(listener: (event: AppEvent) => void): () => void;
  /** The run that this Api is carrying out, and that `close` would abort. */
  ownRunId(): number | null;
  close(): Promise<void>;
};

const handlers: Handlers<Contract> = {
  ...sessionHandlers,
  ...runHandlers,
  ...stepHandlers,
  ...designHandlers,
  ...riahHandlers,
  ...checksHandlers,
  ...publishedCdmHandlers,
  ...databaseHandlers,
  ...idsHandlers,
  ...documentsHandlers,
  ...vocabularyImpactHandlers,
};

function badRequest(message: string): Result<never> {
  return { ok: false, problem: { code: "bad_request", message, remedy: "Reload the window and try again." } };
}

/** The one dispatcher behind every host. It has one project open at a time, at first `project` if given. */
export function createApi(host: HostServices, project?: { folder: string; environment?: string }): Api {
  const listeners = new Set<(event: AppEvent) => void>();
  const emit = (event: AppEvent): void => {
    for (const listener of listeners) listener(event);
  };
  const session = new WindowSession(host, emit);
  const context: Context = { host, session, emit, snapshot: () => session.project.snapshot() };
  const stopMenu = host.onMenuCommand?.((command) => emit({ type: "menu", command }));
  const started = session.start(project);

  return {
    async dispatch(method, input) {
      if (!Object.hasOwn(contract, method)) return badRequest(`There is no method '${method}'.`);
      const parsed = contract[method as MethodName].input.safeParse(input);
      if (!parsed.success) return badRequest(`Bad input to ${method}: ${z.prettifyError(parsed.error)}`);
      const handler = handlers[method as MethodName] as (input: unknown, context: Context) => unknown;
      try {
        await started;
        return { ok: true, value: await handler(parsed.data, context) };
      } catch (error) {
        return { ok: false, problem: toProblem(error) };
      }
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    ownRunId: () => session.ownRunId,
    async close() {
      stopMenu?.();
      listeners.clear();
      await session.end();
    },
  };
}
