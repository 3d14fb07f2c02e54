import { z } from "zod";
import {
  type ConnectionSettings,
  type DatabaseSurvey,
  EXPORT_FORMATS,
  type ExportResult,
  type SourceDatabaseTest,
} from "../model/database.ts";
import { method } from "./method.ts";
import { FilePath, Nothing } from "./session.ts";

const Password = z.string().regex(/^.{0,1024}$/);
const ConnectionField = z.string().trim().max(1024);

/** As typed in the form. A blank value takes its key out of warren.yaml. */
const ConnectionForm = z.object({
  service: ConnectionField,
  host: ConnectionField,
  port: ConnectionField,
  database: ConnectionField,
  user: ConnectionField,
});
export type ConnectionForm = z.infer<typeof ConnectionForm>;

export const databaseContract = {
  getConnection: method(Nothing).returns<ConnectionSettings>(),
  /** It also approves the server. A password goes to the operator's password file, and never to the project. */
  saveConnection: method(z.object({ form: ConnectionForm, password: Password })).returns<null>(),
  /** `server` is the one that the operator was shown. */
  approveServer: method(z.object({ server: z.string() })).returns<null>(),
  /** Logs in to the environment's database and inspects the schema, changing nothing. */
  testConnection: method(Nothing).returns<DatabaseSurvey>(),
  /** Logs in to each of the environment's source databases. */
  testSourceDatabases: method(Nothing).returns<SourceDatabaseTest[]>(),
  /** `server` is the one that the operator was shown. The password goes to their password file. */
  saveSourcePassword: method(
    z.object({ name: z.string(), server: z.string(), password: Password }),
  ).returns<null>(),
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
