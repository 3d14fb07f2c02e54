// A project may come from a colleague, and opening it connects to its database. So a server that only
// warren.yaml names gets no password and no rows until the operator has seen its name and approved it.
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ProblemError } from "../../../shared/model/problem.ts";
import { ifExists, makePrivateFolder } from "../files.ts";
import { settingsFolder } from "../settings-folder.ts";
import { postgresProblem } from "./problems.ts";

/** One server a line. It is kept outside the project, so that a copy of a project brings no approval with it. */
const APPROVED_SERVERS = "approved-servers.txt";

export async function isApproved(server: string): Promise<boolean> {
  const text = await ifExists(readFile(join(settingsFolder(), APPROVED_SERVERS), "utf8"));
  return text?.split(/\r?\n/).includes(server) ?? false;
}

export async function approve(server: string): Promise<void> {
  if (await isApproved(server)) return;
  await appendFile(join(await makePrivateFolder(settingsFolder()), APPROVED_SERVERS), `${server}\n`, {
    mode: 0o600,
  });
}

export const notApproved = (server: string): ProblemError =>
  postgresProblem(
    "not_approved",
    `warren.yaml names the PostgreSQL server ${server}, which you have not approved. It was sent no password and no data.`,
    "If it is the right server, approve it under Connection or Source databases in the app, or with 'warren connection --approve HOST:PORT'.",
  );
