import { z } from "zod";
import type { Pictures } from "../model/report.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

/** Both are refused with `nothing_published` before the first publish. A relative path is taken from the project. */
export const reportContract = {
  getPictures: method(Nothing).returns<Pictures>(),
  writeReport: method(z.object({ path: FilePath, masked: z.boolean() })).returns<{ path: string }>(),
};
