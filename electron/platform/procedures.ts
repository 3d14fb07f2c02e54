/** Work on files that is no query. Its arguments and result are plain data, so it can run on another machine. */
export type Procedure<Args, Result> = {
  name: string;
  run(args: Args, signal?: AbortSignal): Promise<Result>;
};

/** Some calls of one procedure, which read about `bytes` in all. */
export type Calls<Args, Result> = { procedure: Procedure<Args, Result>; each: Args[]; bytes: number };

/** Has executors make the calls, and gives their results in order. Null leaves them to this process. */
export type Cluster = <Args, Result>(calls: Calls<Args, Result>) => Promise<Result[] | null>;

/** Where procedures run, and what stops them. */
export type CallOptions = { cluster?: Cluster; signal?: AbortSignal };

/** Makes the calls on the cluster if there is one, or else here, one after another. */
export async function callEach<Args, Result>(
  calls: Calls<Args, Result>,
  { cluster, signal }: CallOptions,
): Promise<Result[]> {
  const spread = await cluster?.(calls);
  if (spread) return spread;
  const results: Result[] = [];
  for (const args of calls.each) results.push(await calls.procedure.run(args, signal));
  return results;
}
