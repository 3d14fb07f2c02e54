import { useState } from "react";
import type { Input, MethodName, Output } from "../../shared/contract/contract.ts";
import type { Problem, Result } from "../../shared/model/problem.ts";
import { call } from "./client.ts";

export type Action<Name extends MethodName> = {
  run(input: Input<Name>): Promise<Result<Output<Name>>>;
  busy: boolean;
  /** Why the last attempt failed. */
  problem: Problem | null;
};

/** A method that a button or a form calls, with the state that it shows meanwhile. */
export function useAction<Name extends MethodName>(method: Name): Action<Name> {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | null>(null);
  async function run(input: Input<Name>): Promise<Result<Output<Name>>> {
    setBusy(true);
    setProblem(null);
    const result = await call(method, input);
    setBusy(false);
    if (!result.ok) setProblem(result.problem);
    return result;
  }
  return { run, busy, problem };
}
