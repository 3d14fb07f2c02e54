import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import type { Run } from "../../../shared/model/run.ts";
import { requireProject } from "../../inputs/project/load.ts";
import type { History } from "../../state/history/history.ts";
import { Workspace } from "../../state/workspace.ts";

/** The folder's full path if it holds a project. If it does not, that is an error only when one is `required`. */
export async function findProject(folder: string, required: boolean): Promise<string | null> {
  if (required) await requireProject(resolve(folder));
  return existsSync(join(folder, PROJECT_FILE)) ? resolve(folder) : null;
}

export async function withWorkspace(
  folder: string,
  work: (workspace: Workspace) => Promise<void>,
): Promise<void> {
  const workspace = await Workspace.open(folder);
  try {
    await work(workspace);
  } finally {
    await workspace.close();
  }
}

export const listRuns = ({ history }: Workspace, query: Parameters<History["runs"]>[0]): Run[] =>
  history.runs(query);
