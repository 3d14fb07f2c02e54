import type { Bridge, Input, MethodName, Output } from "../../shared/contract/contract.ts";
import type { Result } from "../../shared/model/problem.ts";
import { httpBridge } from "./http-bridge.ts";

declare global {
  interface Window {
    warren?: Bridge;
  }
}

const bridge = window.warren ?? httpBridge(new URLSearchParams(location.search).get("token") ?? "");

/** Calls a contract method. It never rejects: a failure is a Problem. */
export function call<Name extends MethodName>(
  method: Name,
  input: Input<Name>,
): Promise<Result<Output<Name>>> {
  return bridge.call(method, input) as Promise<Result<Output<Name>>>;
}

export const subscribe: Bridge["subscribe"] = (listener) => bridge.subscribe(listener);
