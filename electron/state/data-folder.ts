import { chmod, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { ProblemError } from "../../shared/model/problem.ts";
import { PROJECT_FILE } from "../../shared/model/project-layout.ts";
import { readDataFolder } from "../inputs/project/data-setting.ts";
import { errorCode, ifExists, listFolder, makePrivateFolder, writeWhole } from "../platform/files.ts";
import { ignoreFolder } from "../platform/git-ignore.ts";
import { realPlace } from "../platform/paths.ts";
import { readOnly } from "../platform/problems.ts";

export const HISTORY_FILE = "history.sqlite";
/** In a data folder outside its project, this file holds the project's path. */
const OWNER_FILE = "project-folder";

/** An error handler that reports a refused write in `folder` as a read-only project. */
export const rethrowAsReadOnly =
  (folder: string) =>
  (error: unknown): never => {
    const refused = /^(EACCES|EPERM|EROFS|SQLITE_CANTOPEN|SQLITE_READONLY)/.test(errorCode(error) ?? "");
    throw refused ? new ProblemError(readOnly(folder)) : error;
  };

const refusal = (message: string, remedy: string): ProblemError =>
  new ProblemError({ code: "bad_data_folder", message, remedy, file: PROJECT_FILE });

const hasHistory = async (folder: string): Promise<boolean> =>
  (await ifExists(stat(join(folder, HISTORY_FILE)))) !== null;

/** Makes sure that the folder which `data` names in warren.yaml belongs to this project and to no other. */
async function claim(data: string, project: string): Promise<void> {
  const inner = join(project, "data");
  const names = await listFolder(data);
  if (!names.includes(HISTORY_FILE) && (await hasHistory(inner))) {
    throw refusal(
      `warren.yaml says that this project's data is in ${data}, but it is still in ${inner}.`,
      "Close Warren, and move that folder to its new place.",
    );
  }
  const isWarrens = names.some((name) => name === HISTORY_FILE || name.startsWith(OWNER_FILE));
  if (!isWarrens && names.some((name) => !name.startsWith("."))) {
    throw refusal(
      `${data}, which 'data' names in warren.yaml, already holds other files.`,
      "Name a new or empty folder.",
    );
  }
  const owner = await ifExists(readFile(join(data, OWNER_FILE), "utf8"));
  const here = await realPlace(project);
  if (owner === here) return;
  // A project that was moved takes its data folder along. A copy would overwrite the original's CDM.
  if (owner && (await realPlace(owner)) !== here && (await readDataFolder(owner)) === data) {
    throw refusal(
      `${data} holds the data of the project in ${owner}.`,
      "Give this project a 'data' folder of its own in warren.yaml.",
    );
  }
  await makePrivateFolder(data);
  await writeWhole(join(data, OWNER_FILE), here);
}

/** Makes the project's data folder if need be, closed to other users and ignored by git. */
export async function prepareDataFolder(data: string, project: string): Promise<void> {
  if (data !== join(project, "data")) await claim(data, project);
  await makePrivateFolder(data);
  await Promise.allSettled([chmod(data, 0o700), ignoreFolder(data, "wx")]);
}
