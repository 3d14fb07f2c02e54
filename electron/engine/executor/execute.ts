import { ProblemError } from "../../../shared/model/problem.ts";
import type { Selection } from "../../../shared/model/project.ts";
import { faultAt, toProblem } from "../../platform/problems.ts";
import { failedOnValue } from "../compiler/conversion.ts";
import type { SelectionOptions } from "../compiler/selection.ts";
import type { Engine } from "./engine.ts";

type Sight = Pick<SelectionOptions, "relationOf" | "indexOf" | "onConcept">;

/** Compiles and runs a selection: unguarded first, and again with guards only if a value fails. */
export async function execute<T>(
  engine: Engine,
  selection: Selection,
  sight: Sight,
  work: (options: SelectionOptions) => Promise<T>,
): Promise<T> {
  const attempt = async (guarded: boolean): Promise<T> => {
    const scratch: string[] = [];
    try {
      return await work({ ...sight, guarded, dry: false, scratch, attempt: (compile) => compile() });
    } finally {
      if (scratch.length > 0)
        await engine.context.db.run(scratch.map((table) => `DROP TABLE IF EXISTS ${table}`).join(";"));
    }
  };
  try {
    return await attempt(false).catch((error: unknown) => {
      if (failedOnValue(error)) return attempt(true);
      throw error;
    });
  } catch (error) {
    const fromSql =
      error instanceof Error &&
      /^(Binder|Catalog|Conversion|Invalid Input|Out of Range|Not implemented) Error/.test(error.message);
    if (error instanceof ProblemError || !fromSql || toProblem(error).code !== "unexpected") throw error;
    throw faultAt(selection.at, "query_failed", `DuckDB could not run this: ${error.message.split("\n")[0]}`);
  }
}
