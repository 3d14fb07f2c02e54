import { z } from "zod";
import type { Flow, RowOrigin, SourceRows } from "../model/lineage.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

export const Range = z.object({ offset: z.int().min(0), limit: z.int().min(1).max(200) });

/** All are refused with `nothing_published` before the first publish. */
export const lineageContract = {
  getFlow: method(Nothing).returns<Flow>(),
  /** The rows of a source file that were neither written nor rejected. */
  pageUntaken: method(Range.extend({ file: FilePath })).returns<SourceRows>(),
  /** Null for a row that neither the published CDM nor the one before it holds. */
  traceRow: method(z.object({ part: FilePath, index: z.int().min(0) })).returns<RowOrigin | null>(),
};
