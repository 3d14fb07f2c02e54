import { useEffect, useState } from "react";
import type { Input, MethodName, Output } from "../../shared/contract/contract.ts";
import { type Query, useQuery } from "./use-query.ts";

const RETRY_MS = 2000;

/** Like useQuery, for input that changes with each key: one call at a time, and only after a pause. */
export function useDebouncedQuery<Name extends MethodName>(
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

  // While the host is unreachable, the last answer stays on screen and the call is repeated.
  const away = query.problem?.code === "disconnected";
  const [value, setValue] = useState(query.value);
  if (!away && value !== query.value) setValue(query.value);
  useEffect(() => {
    if (!away || query.loading) return;
    const timer = setTimeout(query.reload, RETRY_MS);
    return () => clearTimeout(timer);
  }, [away, query.loading, query.reload]);
  return { ...query, value: away ? value : query.value, loading: query.loading || behind };
}
