import { z } from "zod";
import type { Picked, Unmapped } from "../model/unmapped.ts";
import { Range } from "./lineage.ts";
import { method } from "./method.ts";
import { FilePath } from "./session.ts";

/** All are refused with `nothing_published` before the first publish. A relative path is taken from the project. */
export const unmappedContract = {
  pageUnmapped: method(Range.extend({ search: z.string().max(500) })).returns<Unmapped>(),
  exportUnmapped: method(z.object({ path: FilePath })).returns<{ path: string; codes: number }>(),
  /** Concept 0 records that the code has no concept. */
  pickConcept: method(
    z.object({ system: z.string(), code: z.string(), conceptId: z.int32().min(0) }),
  ).returns<Picked>(),
  /** Adds a standard concept to the local vocabulary, and picks it for the code. */
  makeLocalConcept: method(
    z.object({
      system: z.string(),
      code: z.string(),
      local: z.object({ name: z.string().trim().min(1).max(255), domain: z.string().trim().min(1).max(20) }),
    }),
  ).returns<Picked>(),
};
