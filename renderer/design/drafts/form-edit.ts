import type { Path, Yaml } from "../../../shared/yaml/data.ts";
import { countAliases, editYaml, UneditableError } from "../../../shared/yaml/edit.ts";
import { showProblem } from "../../store/actions.ts";
import { toast } from "../../ui/toast.tsx";
import { openFile, setText } from "./drafts.ts";

export type Edit = { path: Path; value: Yaml | undefined; order?: string[] };

/** Makes all of some edits, as one step to undo, or none. */
export function edit(file: string, edits: Edit[], place?: string): void {
  const open = openFile(file);
  if (!open) return;
  // A value that is cleared and typed again gets its comment and its place back.
  const start = open.lastEdit && open.lastEdit.place === place ? open.lastEdit.origin : open.text;
  try {
    const shared = countAliases(open.text);
    const text = edits.reduce(
      (result, { path, value, order }) => editYaml(result, path, value, order),
      start,
    );
    if (countAliases(text) < shared)
      toast("That value was shared through a YAML anchor. Only this use has changed.", "info");
    setText(file, text, place);
  } catch (error) {
    if (!(error instanceof UneditableError)) throw error;
    showProblem("Nothing was changed", {
      code: "uneditable",
      message: `The way that ${file} is written does not allow this change without altering something else.`,
      remedy: "Make it in the YAML tab.",
    });
  }
}
