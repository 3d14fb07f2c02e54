import type { z } from "zod";

/** One call from the window to its host. `output` exists only as a type: handlers are trusted, callers are not. */
export type Method<Input extends z.ZodType = z.ZodType, Output = unknown> = { input: Input; output?: Output };

/** Declares a method: `method(z.object({ id: z.number() })).returns<Run>()`. Outputs are plain JSON; use `null` for none. */
export function method<Input extends z.ZodType>(input: Input): { returns<Output>(): Method<Input, Output> } {
  return { returns: () => ({ input }) };
}

export type OutputOf<Declared extends Method> = Required<Declared>["output"];
