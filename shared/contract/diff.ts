import type { Diff } from "../model/diff.ts";
import { method } from "./method.ts";
import { Nothing } from "./session.ts";

export const diffContract = {
  /** Refused with `nothing_published` before the first publish. */
  getDiff: method(Nothing).returns<Diff>(),
};
