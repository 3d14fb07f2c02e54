import { ProblemError } from "../../../shared/model/problem.ts";
import type { Environment } from "../../../shared/model/project.ts";
import { loadProject } from "../../inputs/project/load.ts";
import type { Workspace } from "../../state/workspace.ts";
import type { Backend } from "../../targets/backend.ts";
import { csvBackend } from "../../targets/csv/backend.ts";
import { parquetBackend } from "../../targets/parquet/backend.ts";
import type { PostgresBackend } from "../../targets/postgres/backend.ts";

export async function backendFor(workspace: Workspace, environment: Environment): Promise<Backend> {
  const { paths, digests, history } = workspace;
  if (environment.backend === "csv") return csvBackend(paths.data, environment.name, digests);
  if (environment.backend === "parquet") return parquetBackend(paths.data, environment.name, digests);
  const { postgresBackend } = await import("../../targets/postgres/backend.ts");
  return postgresBackend({
    environment,
    dataFolder: paths.data,
    digests,
    project: await loadProject(workspace.folder),
    published: () => history.publication(environment.name)?.manifest ?? null,
  });
}

export function postgresEnvironment(environment: Environment): Environment & { backend: "postgres" } {
  if (environment.backend === "postgres") return environment;
  throw new ProblemError({
    code: "not_a_database",
    message: `The environment '${environment.name}' keeps its CDM in files, not in a database.`,
    remedy: "Choose an environment that has 'backend: postgres'.",
  });
}

/** The environment's backend, for what only a database can do. */
export function databaseOf({
  backend,
  environment,
}: {
  backend: Backend;
  environment: Environment;
}): PostgresBackend {
  postgresEnvironment(environment);
  return backend as PostgresBackend;
}
