import { basename, resolve } from "node:path";
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { resolveCdm } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { draftProject } from "./draft.ts";
import type { SpecLink } from "./link.ts";
import { findFile, readProjectFiles } from "./project-files.ts";
import { readSpec } from "./spec.ts";

/** The app asks for the status again and again while a changed spec waits to be imported. */
let latest: { key: string; digests: Map<string, string> } | undefined;

/** Each draft's digest by id, or null when the spec cannot be read. */
async function draftDigests(
  path: string,
  digest: string,
  cdm: CdmDefinition,
): Promise<Map<string, string> | null> {
  const key = JSON.stringify([digest, cdm.settings]);
  if (latest?.key === key) return latest.digests;
  try {
    const { drafts } = draftProject(await readSpec(path), cdm);
    latest = { key, digests: new Map(drafts.map((draft) => [draft.id, draft.digest])) };
    return latest.digests;
  } catch (error) {
    if (error instanceof ProblemError || "syscall" in (error as Error)) return null;
    throw error;
  }
}

export async function changedSinceImport(
  projectFolder: string,
  link: SpecLink,
  specDigest: string,
): Promise<Map<string, string>> {
  const now = await draftDigests(resolve(projectFolder, link.spec), specDigest, resolveCdm(link));
  const spec = `its Rabbit-in-a-Hat spec ${basename(link.spec)}`;
  const reason = now ? `${spec} changed; import it again` : `${spec} changed and cannot be read`;
  const files = await readProjectFiles(projectFolder);
  const changed = link.drafts
    .filter((draft) => now?.get(draft.id) !== draft.digest)
    .map((draft) => findFile(files, draft)?.id || draft.id);
  const known = new Set(link.drafts.map(({ id }) => id));
  const added = [...(now?.keys() ?? [])].filter((id) => !known.has(id));
  return new Map([...changed, ...added].map((id) => [id, reason]));
}
