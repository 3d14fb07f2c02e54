import { z } from "zod";
import type { IdsExport, IdsImport } from "../model/ids.ts";
import { method } from "./method.ts";
import { FilePath } from "./session.ts";

/** The register of stable ids. A relative path is taken from the project. */
export const idsContract = {
  exportIds: method(z.object({ path: FilePath })).returns<IdsExport>(),
  /** `path` is a backup, a CSV of key and id that is named after its table, or a folder of such files. */
  importIds: method(z.object({ path: FilePath, replace: z.boolean().default(false) })).returns<IdsImport>(),
};
