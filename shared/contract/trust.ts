import { z } from "zod";
import type { Diff, Flow, Picked, Pictures, RowOrigin, SourceRows, Unmapped } from "../model/trust.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

const Range = z.object({ offset: z.int().min(0), limit: z.int().min(1).max(200) });

/** All are refused with `nothing_published` before the first publish. A relative path is taken from the project. */
export const trustContract = {
  getFlow: method(Nothing).returns<Flow>(),
  /** The rows of a source file that were neither written nor rejected. */
  pageUntaken: method(Range.extend({ file: FilePath })).returns<SourceRows>(),
  traceRow: method(z.object({ table: z.string().max(100), id: z.int() })).returns<RowOrigin[]>(),
  pageUnmapped: method(Range.extend({ search: z.string().max(500) })).returns<Unmapped>(),
  exportUnmapped: method(z.object({ path: FilePath })).returns<{ path: string; codes: number }>(),
  /** Concept 0 settles that the code has none. */
  pickConcept: method(
    z.object({ system: z.string(), code: z.string(), conceptId: z.int32().min(0) }),
  ).returns<Picked>(),
  getDiff: method(Nothing).returns<Diff>(),
  getPictures: method(Nothing).returns<Pictures>(),
  writeReport: method(z.object({ path: FilePath, masked: z.boolean() })).returns<{ path: string }>(),
};
