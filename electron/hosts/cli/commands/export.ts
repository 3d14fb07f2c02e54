import { resolve } from "node:path";
import { type Command, Option } from "commander";
import {
  adoptionWarning,
  type DatabaseSurvey,
  EXPORT_FORMATS,
  type ExportFormat,
  needsAdoption,
  SCHEMA_STATES,
  TRANSPORTS,
} from "../../../../shared/model/database.ts";
import { ProblemError } from "../../../../shared/model/problem.ts";
import {
  adoptSchema,
  approveServer,
  expandHome,
  exportCdm,
  testConnection,
  testSourceDatabases,
} from "../../../services/use-cases.ts";
import {
  confirm,
  EXIT,
  type ProjectOptions,
  print,
  projectCommand,
  say,
  sayProblem,
  withSnapshot,
} from "../command.ts";
import { count, printable } from "../format.ts";

type ExportOptions = ProjectOptions & {
  format: ExportFormat;
  out: string;
  force?: boolean;
  nested?: boolean;
  ignoreEdits?: boolean;
};

function exportCommand(options: ExportOptions): Promise<void> {
  const { format, force = false, nested = false, ignoreEdits = false } = options;
  if (nested && format !== "parquet")
    throw new ProblemError({
      code: "usage",
      message: "--nested applies only to --format parquet.",
      remedy: "",
    });
  return withSnapshot(options, async (snapshot) => {
    const stop = new AbortController();
    const cancel = (): void => stop.abort();
    process.once("SIGINT", cancel).once("SIGTERM", cancel);
    const request = { path: resolve(options.out), format, force, nested, ignoreEdits, signal: stop.signal };
    const result = await exportCdm(snapshot, request);
    for (const warning of result.warnings) sayProblem(warning);
    const rows = count(result.tables.reduce((sum, table) => sum + table.rows, 0));
    print(
      options,
      result,
      () =>
        `Exported the CDM of run ${result.runId} to ${printable(result.path)}: ${result.tables.length} tables, ${rows} rows.`,
    );
  });
}

function surveyText(found: DatabaseSurvey): string {
  return [
    `Server    PostgreSQL ${found.version} at ${found.server}`,
    `Link      ${TRANSPORTS[found.transport]}`,
    `Database  ${found.database}, as ${found.user}`,
    `Schema    ${found.schema}. ${SCHEMA_STATES[found.schemaState]}.`,
    ...(found.problem ? [] : ["Ready to publish."]),
  ]
    .map(printable)
    .join("\n");
}

function connection(options: ProjectOptions & { approve?: string }): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    if (options.approve) await approveServer(snapshot, options.approve);
    const sources = await testSourceDatabases(snapshot);
    const onlySources = sources.length > 0 && snapshot.environment.backend !== "postgres";
    const found = onlySources ? null : await testConnection(snapshot);
    const lines = sources.map(({ name, server, problem }) =>
      printable(`Source database ${name}: ${problem ? "no connection" : `connected to ${server}`}`),
    );
    print(options, { ...found, sources }, () => [...lines, ...(found ? [surveyText(found)] : [])].join("\n"));
    for (const problem of [...sources, found].flatMap((test) => test?.problem ?? [])) {
      sayProblem(problem);
      process.exitCode = EXIT.failed;
    }
  });
}

function adopt(options: ProjectOptions & { yes?: boolean }): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    const found = await testConnection(snapshot);
    if (found.problem && !needsAdoption(found)) throw new ProblemError(found.problem);
    say(printable(adoptionWarning(found)));
    if (!options.yes) await confirm("Adopt it?");
    await adoptSchema(snapshot, snapshot.backend.destination);
    print(options, await testConnection(snapshot), () => "Adopted. No CDM row changes until the next run.");
  });
}

export function register(program: Command): void {
  projectCommand(
    program,
    "export",
    "write the CDM and its vocabulary as a DuckDB file or a folder of Parquet",
  )
    .addOption(new Option("--format <format>", "what to write").choices(EXPORT_FORMATS).makeOptionMandatory())
    .requiredOption("--out <path>", "the DuckDB file, or the folder for the Parquet files", expandHome)
    .option("--force", "replace the file, or the earlier export, that is there")
    .option("--nested", "put each table's Parquet in its own folder, for Trino and Hive")
    .option("--ignore-edits", "export what the run built, though the CDM has been edited by hand since")
    .action(exportCommand);
  projectCommand(
    program,
    "connection",
    "test the connections to an environment's PostgreSQL and source databases, changing nothing",
  )
    .option("--approve <host:port>", "first approve the server that warren.yaml names, for this user")
    .action(connection);
  projectCommand(program, "adopt", "take over a PostgreSQL schema, so that the next run may replace its rows")
    .option("-y, --yes", "do not ask first")
    .action(adopt);
}
