import { z } from "zod";
import type { RiahImport, RiahLink } from "../model/riah.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

export const riahContract = {
  /** The open project's spec, or null when it has none. */
  getRiahLink: method(Nothing).returns<RiahLink | null>(),
  /** Into the open project, or else into the one at `folder`, which is created if need be but not opened. */
  importRiah: method(
    z.object({
      spec: FilePath,
      folder: FilePath.optional(),
      source: FilePath.optional(),
      vocabulary: FilePath.optional(),
    }),
  ).returns<RiahImport>(),
};
