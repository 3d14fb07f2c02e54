import { ProblemError } from "../../shared/model/problem.ts";
import type { Environment } from "../../shared/model/project.ts";
import type { Backend } from "../cdm/backend.ts";
import { csvBackend } from "../cdm/csv-backend.ts";
import type { Workspace } from "./workspace.ts";

export async function backendFor(workspace: Workspace, environment: Environment): Promise<Backend> {
  if (environment.backend === "csv")
    return csvBackend(workspace.paths.data, environment.name, workspace.digests);
  throw new ProblemError({
    code: "unknown_backend",
    message: `The backend '${environment.backend}' is not available.`,
    remedy: "Use an environment with the csv backend.",
  });
}
