import { join } from "node:path";
import { createApi } from "../../services/api.ts";
import { findProject } from "../../services/use-cases.ts";
import { type BrowserHost, startBrowserHost } from "./server.ts";
import { browserServices } from "./services.ts";

export type ServeRequest = { folder: string; mustBeProject: boolean; environment?: string; port: number };

/** The whole browser host. Closing it aborts a run that it started. */
export async function serveApp({
  mustBeProject,
  environment,
  port,
  ...request
}: ServeRequest): Promise<BrowserHost> {
  const folder = await findProject(request.folder, mustBeProject);
  const project = folder ? { folder, environment } : undefined;
  // Listen before opening the project. Opening resumes an orphaned run, which a failure to listen would then abort.
  return startBrowserHost({
    port,
    rendererFolder: join(import.meta.dirname, "../renderer"),
    openApi: () => createApi(browserServices(), project),
  });
}
