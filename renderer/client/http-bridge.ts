import type { Bridge } from "../../shared/contract/contract.ts";
import type { Problem } from "../../shared/model/problem.ts";

const DISCONNECTED: Problem = {
  code: "disconnected",
  message: "This page has lost its connection to Warren.",
  remedy: "If `warren serve` has stopped, start it again and open the address that it prints.",
};

/** The browser host's transport. The token stays in the address: a cookie would reach every local port. */
export function httpBridge(token: string): Bridge {
  return {
    async call(method, input) {
      try {
        const response = await fetch(`/api/${method}`, {
          method: "POST",
          headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
          body: JSON.stringify(input),
        });
        return await response.json();
      } catch {
        return { ok: false, problem: DISCONNECTED };
      }
    },
    subscribe(listener) {
      const source = new EventSource(`/events?${new URLSearchParams({ token })}`);
      source.onmessage = (message) => listener(JSON.parse(message.data));
      // Events may have been missed, so the window reloads its state. That also reports a lost connection.
      source.onopen = source.onerror = () => listener({ type: "session" });
      return () => source.close();
    },
  };
}
