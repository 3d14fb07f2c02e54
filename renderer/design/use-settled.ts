import { useEffect, useState } from "react";
import type { Input, MethodName, Output } from "../../shared/contract/contract.ts";
import { type Query, useQuery } from "../client/use-query.ts";

/** Like useQuery, for input that changes with each key: one call at a time, and only after a pause. */
export function useSettled<Name extends MethodName>(
  method: Name,
  input: Input<Name> | null,
  revision: unknown,
  pauseMs: number,
): Query<Output<Name>> {
  const wanted = JSON.stringify([input, revision]);
  const [sent, setSent] = useState(wanted);
  const query = useQuery(method, ...(JSON.parse(sent) as [Input<Name> | null, unknown]));
  const behind = wanted !== sent;
  useEffect(() => {
    if (!behind || query.loading) return;
    const timer = setTimeout(() => setSent(wanted), pauseMs);
    return () => clearTimeout(timer);
  }, [wanted, behind, query.loading, pauseMs]);
  return { ...query, loading: query.loading || behind };
}
