import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { RiahLink } from "../../../shared/model/riah.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import { readLink, type SpecLink } from "./link.ts";

type Found = { link: SpecLink; path: string; digest: string | null };

async function findSpec(projectFolder: string, digests: FileDigests): Promise<Found | null> {
  // A broken link must not stop `status`; the next import reports it.
  const link = await readLink(projectFolder).catch((error) => {
    if (error instanceof ProblemError) return null;
    throw error;
  });
  if (!link) return null;
  const path = resolve(projectFolder, link.spec);
  const stats = await stat(path).catch(() => null);
  return { link, path, digest: stats?.isFile() ? await digests.of(path).catch(() => "unreadable") : null };
}

/**
 * The steps and views that importing the linked spec again would change, by id, each with the reason.
 * A spec that is not there marks nothing: it holds scanned values, so it does not travel with the project.
 */
export async function specDrift(projectFolder: string, digests: FileDigests): Promise<Map<string, string>> {
  const found = await findSpec(projectFolder, digests);
  if (!found?.digest || found.digest === found.link.digest) return new Map();
  const { changedSinceImport } = await import("./changes.ts");
  return changedSinceImport(projectFolder, found.link, found.digest);
}

export async function linkState(projectFolder: string, digests: FileDigests): Promise<RiahLink | null> {
  const found = await findSpec(projectFolder, digests);
  if (!found) return null;
  if (!found.digest) return { spec: found.path, state: "missing" };
  return {
    spec: found.path,
    state: (await specDrift(projectFolder, digests)).size > 0 ? "changed" : "current",
  };
}
