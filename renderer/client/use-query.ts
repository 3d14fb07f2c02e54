import { useCallback, useEffect, useState } from "react";
import type { Input, MethodName, Output } from "../../shared/contract/contract.ts";
import type { Problem, Result } from "../../shared/model/problem.ts";
import { call } from "./client.ts";

export type Query<T> = {
  /** The latest answer. It stays while the next one loads, so that pages do not flicker; `key` a component to drop it. */
  value: T | undefined;
  problem: Problem | null;
  loading: boolean;
  reload(): void;
};

/** Calls a method, and again whenever its input or `revision` (any JSON value) changes. A null input calls nothing. */
export function useQuery<Name extends MethodName>(
  method: Name,
  input: Input<Name> | null,
  revision?: unknown,
): Query<Output<Name>> {
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ request: string; result: Result<Output<Name>> }>();
  const request = input === null ? null : JSON.stringify([method, input, revision, attempt]);

  useEffect(() => {
    if (request === null) return;
    let wanted = true;
    const [name, body] = JSON.parse(request) as [Name, Input<Name>];
    void call(name, body).then((result) => wanted && setAnswer({ request, result }));
    return () => {
      wanted = false;
    };
  }, [request]);

  const result = request === null ? undefined : answer?.result;
  return {
    value: result?.ok ? result.value : undefined,
    problem: result && !result.ok ? result.problem : null,
    loading: request !== null && answer?.request !== request,
    reload: useCallback(() => setAttempt((count) => count + 1), []),
  };
}
