import { stat } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import type { Problem } from "../../../shared/model/problem.ts";
import { ifExists } from "../../platform/files.ts";
import { faultAt } from "../../platform/problems.ts";
import type { YamlNode } from "./yaml-node.ts";

/** A step or view file. `root` is undefined when the file cannot be used. */
export type OpenedFile = { file: string; id: string; root: YamlNode | undefined; problems: Problem[] };

/**
 * Where files share an id, refuses it in all but the one that had it first. That is the file that has it
 * saved, or else the one that is named after it, or else the one that was changed longest ago.
 */
export async function refuseTakenIds(
  folder: string,
  files: OpenedFile[],
  savedIdOf: (file: string) => Promise<string | undefined>,
): Promise<void> {
  for (const [id, sharing] of Map.groupBy(files, (entry) => entry.id.toLowerCase())) {
    if (sharing.length === 1) continue;
    const claims = await Promise.all(
      sharing.map(async (entry) => ({
        entry,
        saved: Number((await savedIdOf(entry.file))?.toLowerCase() === id),
        named: Number(basename(entry.file, extname(entry.file)).toLowerCase() === id),
        changed: (await ifExists(stat(join(folder, entry.file))))?.mtimeMs ?? Number.MAX_VALUE,
      })),
    );
    const [owner, ...takers] = claims.sort(
      (a, b) => b.saved - a.saved || b.named - a.named || a.changed - b.changed,
    );
    for (const { entry } of takers) {
      const at = entry.root?.entries().get("id")?.at ?? { file: entry.file, line: 1 };
      const message = `${owner?.entry.file} already has the id '${entry.id}'.`;
      entry.problems.push(faultAt(at, "duplicate_id", message, "Give this file another id.").problem);
      Object.assign(entry, { id: entry.file, root: undefined });
    }
  }
}
