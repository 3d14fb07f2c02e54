import { ProblemError } from "../../../shared/model/problem.ts";
import type { RiahConflict, RiahFile } from "../../../shared/model/riah.ts";
import { UneditableError } from "../../../shared/yaml/data.ts";
import { withNewlinesOf } from "../../../shared/yaml/splice.ts";
import { YamlNode } from "../../inputs/project/yaml-node.ts";
import type { Draft } from "./draft.ts";
import type { LinkedDraft } from "./link.ts";
import { mergeDraft } from "./merge.ts";
import { findFile, type ProjectFile } from "./project-files.ts";

/** What is to become of one file. `before` and `after` are its text, and undefined where there is no file. */
export type Outcome = Pick<RiahFile, "id" | "file" | "change"> & {
  before?: string;
  after?: string;
  conflicts: RiahConflict[];
};

export const isChange = ({ before, after }: Outcome): boolean => before !== after;

function merged({ file, text }: ProjectFile, base?: string, next?: string): ReturnType<typeof mergeDraft> {
  // A file that does not parse cannot be merged; this names its line before anything is written.
  YamlNode.parse(file, text).plain();
  try {
    return mergeDraft(file, text, base, next);
  } catch (error) {
    if (!(error instanceof UneditableError)) throw error;
    throw new ProblemError({
      code: "uneditable",
      file,
      message: `The way that ${file} is written does not allow the spec's changes without altering something else. Nothing was changed.`,
      remedy: "Write its maps as an ordinary list, one key to a line, then import again.",
    });
  }
}

/**
 * `was` is the draft as last imported, and `will` as the spec gives it now. A file that the operator deleted
 * stays deleted unless `restore` names its id.
 */
export function outcomeOf(
  was: LinkedDraft | undefined,
  will: Draft | undefined,
  files: ProjectFile[],
  restore: string[],
): Outcome[] {
  const draft = was ?? will;
  if (!draft) return [];
  const mine = findFile(files, draft);
  const { id, file } = mine ?? draft;
  if (!mine) {
    if (!will) return [];
    if (!was || restore.includes(id)) {
      const after = withNewlinesOf(files[0]?.text ?? "", will.text);
      return [{ id, file, change: was ? "restored" : "created", after, conflicts: [] }];
    }
    const conflict = { file, place: "the whole file", yours: null, spec: "the file, with changes" };
    return [{ id, file, change: "deleted", conflicts: was.digest === will.digest ? [] : [conflict] }];
  }
  const [before, base] = [mine.text, was?.lines.join("\n")];
  const { text: after, conflicts } =
    base === will?.text ? { text: before, conflicts: [] } : merged(mine, base, will?.text);
  const change = after === before ? "unchanged" : after ? "updated" : "removed";
  return [{ id, file, change, before, after, conflicts }];
}
