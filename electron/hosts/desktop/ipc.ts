import type { IpcMainInvokeEvent, WebContents } from "electron";
import type { Result } from "../../../shared/model/problem.ts";
import type { Api } from "../../services/api.ts";
import { CALL_CHANNEL, EVENT_CHANNEL } from "./channels.ts";
import { isOwnUrl } from "./scheme.ts";

const REFUSED: Result<never> = {
  ok: false,
  problem: {
    code: "refused",
    message: "Warren answers only its own window.",
    remedy: "Reload the window and try again.",
  },
};

function isOwnPage({ senderFrame }: IpcMainInvokeEvent): boolean {
  return senderFrame?.parent === null && isOwnUrl(senderFrame.url);
}

/** Joins one window to its Api, which validates every input. */
export function connect(contents: WebContents, api: Api): void {
  contents.ipc.handle(CALL_CHANNEL, (event, method: unknown, input: unknown) =>
    isOwnPage(event) && typeof method === "string" ? api.dispatch(method, input) : REFUSED,
  );
  api.subscribe((event) => {
    if (!contents.isDestroyed()) contents.send(EVENT_CHANNEL, event);
  });
}
