import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { CDM_VERSIONS, type CdmSettings } from "../../../shared/model/cdm.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { withNewlinesOf } from "../../../shared/yaml/splice.ts";
import { refuseConflictMarkers } from "../../inputs/project/conflict-markers.ts";
import { ifExists, writeWhole } from "../../platform/files.ts";

const LINK_FILE = "riah.lock.json";

/** A draft as it was last imported: the base of the next merge. `file` is where the project keeps it. */
export type LinkedDraft = { id: string; file: string; digest: string; lines: string[] };

/** What ties a project to its spec. It holds nothing that the step files did not. */
export type SpecLink = CdmSettings & {
  format: 1;
  /** Relative to the project. */
  spec: string;
  digest: string;
  drafts: LinkedDraft[];
};

// Validated without zod: `status` reads this, and must not wait for a schema library to load.
function isLinkedDraft(draft: Partial<LinkedDraft> | null): boolean {
  return (
    typeof draft?.id === "string" &&
    /^(steps|views)\/[^\\/]+\.ya?ml$/.test(String(draft.file)) &&
    Array.isArray(draft.lines)
  );
}

function parseLink(text: string): SpecLink | null {
  try {
    const link = JSON.parse(text.trim());
    const sound = link.format === 1 && typeof link.spec === "string" && CDM_VERSIONS.includes(link.cdm);
    return sound && link.drafts.every(isLinkedDraft) ? link : null;
  } catch {
    return null;
  }
}

export async function readLink(projectFolder: string): Promise<SpecLink | null> {
  const text = await ifExists(readFile(join(projectFolder, LINK_FILE), "utf8"));
  const link = text === null ? null : parseLink(text);
  if (text === null || link) return link;
  refuseConflictMarkers(LINK_FILE, text);
  throw new ProblemError({
    code: "broken_spec_link",
    file: LINK_FILE,
    message: `${LINK_FILE}, which links the project to its Rabbit-in-a-Hat spec, cannot be read.`,
    remedy: "Restore it from version control, or delete it and import the spec again.",
  });
}

export async function writeLink(projectFolder: string, link: SpecLink): Promise<void> {
  const path = join(projectFolder, LINK_FILE);
  const before = (await ifExists(readFile(path, "utf8"))) ?? "";
  await writeWhole(path, withNewlinesOf(before, `${JSON.stringify(link, null, 1)}\n`));
}
