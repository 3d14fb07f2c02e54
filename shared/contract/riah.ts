import { z } from "zod";
import type { RiahImport, RiahLink, RiahPreview } from "../model/riah.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

const Import = z.object({
  spec: FilePath,
  folder: FilePath.optional(),
  source: FilePath.optional(),
  vocabulary: FilePath.optional(),
  restore: z.array(z.string()).optional(),
  token: z.string().optional(),
});

export type RiahRequest = z.infer<typeof Import>;

export const riahContract = {
  /** The open project's spec, or null when it has none. */
  getRiahLink: method(Nothing).returns<RiahLink | null>(),
  /** What importRiah would change. Null where it would make a new project. */
  previewRiah: method(Import).returns<RiahPreview | null>(),
  /** Into the open project, or else into the one at `folder`, which is created if need be but not opened. */
  importRiah: method(Import).returns<RiahImport>(),
};
