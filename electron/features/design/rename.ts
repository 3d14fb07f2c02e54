import { dirname, extname } from "node:path/posix";
import { idFault, type Renamed } from "../../../shared/model/design.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Project } from "../../../shared/model/project.ts";
import { editYaml, UneditableError } from "../../../shared/yaml/edit.ts";
import { filesIn } from "../../inputs/project/load.ts";
import { MACRO_FOLDER } from "../../inputs/project/macros.ts";
import { inputsOf } from "../../inputs/project/meaning.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { renameStepInHistory } from "../../state/history/rename-step.ts";
import { outputOf } from "../../state/store/output.ts";
import { readLink, writeLink } from "../rabbit-in-a-hat/link.ts";
import { type FileChange, readDesignFile, saveAndMove } from "./files.ts";
import { selectionsIn } from "./outline.ts";
import { renameViewIn } from "./view-references.ts";

function refusal(why: string, remedy: string, code = "not_renamed"): ProblemError {
  return new ProblemError({ code, message: `Nothing was renamed. ${why}`, remedy });
}

/** Why a step or view cannot have an id, because something else goes by it. */
function takenBy(
  { project, workspace }: Snapshot,
  own: { id: string; file: string },
  id: string,
  file: string,
) {
  const isStep = file.startsWith("steps/");
  const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
  const others = (isStep ? project.steps : project.views).filter((other) => other.file !== own.file);
  const holder = others.find((other) => same(other.id, id) || same(other.file, file));
  if (holder) return `${holder.file} has the name '${id}' already.`;
  if (isStep) {
    const published =
      id !== own.id && workspace.history.publications().some(({ manifest }) => outputOf(manifest, id));
    return published && `The CDM still holds the rows of a deleted step '${id}', until the next run.`;
  }
  const inputs = filesOf(project).flatMap((other) => selectionsIn(project, other).flatMap(inputsOf));
  const reader = inputs.find((input) => input.kind === "source" && input.source.name === id);
  return reader && `${reader.at.file} reads a source named '${id}', and would read this view instead.`;
}

const filesOf = ({ steps, views }: Project): string[] => [...steps, ...views].map(({ file }) => file);

async function changesToReaders(project: Project, view: { id: string; file: string }, id: string) {
  const changes: FileChange[] = [];
  const macroFiles = await filesIn(project.folder, MACRO_FOLDER, {});
  for (const file of [...filesOf(project), ...macroFiles].filter((other) => other !== view.file)) {
    const before = await readDesignFile(project.folder, file);
    if (!before) continue;
    const text = renameViewIn(before.text, view.id, id);
    if (text === null)
      throw refusal(
        `${file} mentions '${view.id}' in a way that cannot be changed safely.`,
        "Correct or edit that file first.",
      );
    if (text !== before.text) changes.push({ file, before, text });
  }
  return changes;
}

function withId(file: string, text: string, id: string): string {
  try {
    return editYaml(text, ["id"], id);
  } catch (error) {
    if (!(error instanceof UneditableError)) throw error;
    throw refusal(`${file} is not valid YAML.`, "Correct it in the YAML tab first.");
  }
}

/** Renames a step or view and its file. What reads the view, and what the step has published, follow. */
export async function renameDesignFile(
  snapshot: Snapshot,
  request: { file: string; version: string; id: string },
): Promise<Renamed> {
  const { project, workspace } = snapshot;
  const { id } = request;
  const step = project.steps.find(({ file }) => file === request.file);
  const own = step ?? project.views.find(({ file }) => file === request.file);
  const before = await readDesignFile(project.folder, request.file);
  if (!own || before?.version !== request.version)
    throw refusal(
      `${request.file} has been changed outside this window.`,
      "Look at the change, and try again.",
      "changed_on_disk",
    );
  const file = `${dirname(own.file)}/${id}${extname(own.file)}`;
  const fault = idFault(id);
  if (fault) throw refusal(fault, "Choose another name.");
  const taken = takenBy(snapshot, own, id, file);
  if (taken) throw refusal(taken, "Choose another name.", "duplicate_id");
  const run = workspace.history.activeRun();
  if (run) throw refusal(`Run ${run.id} has not ended.`, "Wait for it, or abort it.", "run_in_flight");

  const link = await readLink(project.folder);
  const readers = step ? [] : await changesToReaders(project, own, id);
  const changes = [...readers, { file: own.file, before, text: withId(own.file, before.text, id) }];
  await saveAndMove(project.folder, changes, own.file, file);
  if (step) renameStepInHistory(workspace.history, step.id, { id, file });
  // The next import of the spec finds the step by this file.
  const drafts = link?.drafts.map((draft) =>
    draft.file === own.file || (draft.id === own.id && dirname(draft.file) === dirname(file))
      ? { ...draft, file }
      : draft,
  );
  if (link && drafts?.some((draft) => draft.file === file))
    await writeLink(project.folder, { ...link, drafts });
  return { file, edited: readers.map((reader) => reader.file) };
}
