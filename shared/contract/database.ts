import { z } from "zod";
import { type DatabaseSurvey, EXPORT_FORMATS, type ExportResult } from "../model/database.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

export const databaseContract = {
  /** Logs in to the environment's database and looks, changing nothing. */
  testConnection: method(Nothing).returns<DatabaseSurvey>(),
  /** `destination` is the one that the operator was shown. */
  adoptSchema: method(z.object({ destination: z.string() })).returns<null>(),
  exportCdm: method(
    z.object({
      format: z.enum(EXPORT_FORMATS),
      path: FilePath,
      force: z.boolean().default(false),
      nested: z.boolean().default(false),
      ignoreEdits: z.boolean().default(false),
    }),
  ).returns<ExportResult>(),
  /** Stops this window's export, which then leaves nothing behind. */
  cancelExport: method(Nothing).returns<null>(),
};
