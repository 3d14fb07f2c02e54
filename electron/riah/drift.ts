import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { ProblemError } from "../../shared/model/problem.ts";
import type { FileDigests } from "../platform/file-digests.ts";
import { readLink } from "./link.ts";

/**
 * The steps and views that importing the linked spec again would change, by id, each with the reason.
 * A spec that is not there marks nothing: it holds scanned values, so it does not travel with the project.
 */
export async function specDrift(projectFolder: string, digests: FileDigests): Promise<Map<string, string>> {
  // A broken link must not stop `status`; the next import reports it.
  const link = await readLink(projectFolder).catch((error) => {
    if (error instanceof ProblemError) return null;
    throw error;
  });
  if (!link) return new Map();
  const path = resolve(projectFolder, link.spec);
  const stats = await stat(path).catch(() => null);
  const digest = stats?.isFile() ? await digests.of(path).catch(() => "unreadable") : null;
  if (digest === null || digest === link.digest) return new Map();
  const { changedSinceImport } = await import("./changes.ts");
  return changedSinceImport(projectFolder, link, digest);
}
