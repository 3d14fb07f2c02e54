import type { SavedFile } from "../../shared/model/design.ts";
import type { Problem } from "../../shared/model/problem.ts";
import type { Path, Yaml } from "../../shared/yaml/data.ts";
import { countAliases, editYaml, UneditableError } from "../../shared/yaml/edit.ts";
import { call } from "../client/client.ts";
import { reporting, showProblem } from "../store/actions.ts";
import { toast } from "../ui/toast.tsx";
import { isOutdated, isUnsaved, NOTHING_OPEN, type OpenFile, showScreen, useDesign } from "./store.ts";

const UNDO_STEPS = 200;
const TYPING_PAUSE_MS = 1500;

/** The files whose drafts the host has yet to be given. */
const unkept = new Set<string>();
const saving = new Set<string>();
let keeping = false;

const openFile = (file: string): OpenFile | undefined => useDesign.getState().files[file];

const fresh = (saved: SavedFile): OpenFile => ({
  text: saved.text,
  base: saved,
  disk: saved,
  past: [],
  future: [],
});

async function keepDrafts(): Promise<void> {
  if (keeping) return;
  keeping = true;
  for (const file of unkept) {
    unkept.delete(file);
    const open = openFile(file);
    const draft = open && isUnsaved(open) ? { text: open.text, base: open.base } : null;
    const kept = await call("keepDraft", { folder: useDesign.getState().folder ?? "", file, draft });
    if (!kept.ok)
      toast(`Unsaved changes to ${file} will not outlive this window. ${kept.problem.message}`, "warning");
  }
  keeping = false;
}

function update(file: string, open: OpenFile | null): void {
  const { [file]: before, ...others } = useDesign.getState().files;
  useDesign.setState({ files: open ? { ...others, [file]: open } : others });
  if (![before, open].some((state) => state && isUnsaved(state))) return;
  unkept.add(file);
  void keepDrafts();
}

/** Takes up the unsaved work that an earlier window left in this project. */
export async function enterProject(folder: string): Promise<void> {
  if (useDesign.getState().folder === folder) return;
  const kept = await reporting("Unsaved work could not be read back", call("listKeptDrafts", {}));
  const drafts = Object.entries(kept.ok ? kept.value : {});
  const files = Object.fromEntries(
    drafts.map(([file, draft]) => [file, { ...draft, disk: draft.base, past: [], future: [] }]),
  );
  useDesign.setState({ ...NOTHING_OPEN, folder, files });
}

/** Looks at the file on disk. A change there is adopted unless that would lose unsaved work. */
export async function refresh(file: string): Promise<Problem | null> {
  const before = openFile(file)?.base;
  const read = await call("readDesignFile", { file });
  if (!read.ok) return read.problem;
  const [open, disk] = [openFile(file), read.value];
  // What was read may be older than a save that has been made meanwhile.
  if (saving.has(file) || open?.base !== before || (open && disk?.version === open.disk?.version))
    return null;
  if (open && isUnsaved(open) && open.text !== disk?.text) update(file, { ...open, disk });
  else if (disk) update(file, fresh(disk));
  else close(file);
  return null;
}

function close(file: string): void {
  update(file, null);
  const { screen } = useDesign.getState();
  if (screen?.kind === "file" && screen.file === file) showScreen(null);
}

export function createFile(file: string, text: string): void {
  update(file, { text, base: null, disk: null, past: [], future: [] });
  useDesign.setState({ tab: "mapping" });
  showScreen({ kind: "file", file });
}

/** `place` names where the operator is typing, if they are. */
export function setText(file: string, text: string, place?: string): void {
  const open = openFile(file);
  if (!open || text === open.text) return;
  const at = Date.now();
  const last = open.lastEdit?.place === place ? open.lastEdit : undefined;
  // Typing on in one place is one step to undo.
  const past =
    last && at - last.at < TYPING_PAUSE_MS ? open.past : [...open.past.slice(-UNDO_STEPS), open.text];
  const lastEdit = place ? { place, at, origin: last?.origin ?? open.text } : undefined;
  update(file, { ...open, text, past, future: [], lastEdit });
}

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

export function undo(file: string): void {
  const open = openFile(file);
  const text = open?.past.at(-1);
  if (!open || text === undefined) return;
  update(file, {
    ...open,
    text,
    past: open.past.slice(0, -1),
    future: [...open.future, open.text],
    lastEdit: undefined,
  });
}

export function redo(file: string): void {
  const open = openFile(file);
  const text = open?.future.at(-1);
  if (!open || text === undefined) return;
  update(file, {
    ...open,
    text,
    past: [...open.past, open.text],
    future: open.future.slice(0, -1),
    lastEdit: undefined,
  });
}

export async function save(file: string): Promise<void> {
  const open = openFile(file);
  if (!open || !isUnsaved(open) || saving.has(file)) return;
  saving.add(file);
  const saved = await call("saveDesignFile", { file, text: open.text, version: open.base?.version ?? null });
  saving.delete(file);
  if (saved.ok) {
    update(file, { ...(openFile(file) ?? open), base: saved.value, disk: saved.value, lastEdit: undefined });
    toast(`Saved ${file}.`);
  } else if (saved.problem.code !== "changed_on_disk") showProblem(`${file} was not saved`, saved.problem);
  await refresh(file);
  if (!saved.ok) compare(file, true);
}

export function compare(file: string, comparing: boolean): void {
  const open = openFile(file);
  if (open && isOutdated(open)) update(file, { ...open, comparing });
}

/** Goes back to the file on disk. Undo brings the unsaved text back. */
export function reload(file: string): void {
  const open = openFile(file);
  if (!open?.disk) close(file);
  else update(file, { ...fresh(open.disk), past: [...open.past, open.text] });
}

/** Saves over `seen`, the outside edit that the operator has looked at, and over no later one. */
export function saveOver(file: string, seen: SavedFile | null): Promise<void> {
  const open = openFile(file);
  if (open) update(file, { ...open, base: seen, comparing: false });
  return save(file);
}

export async function deleteFile(file: string): Promise<void> {
  const version = openFile(file)?.base?.version;
  const deleting = version && call("deleteDesignFile", { file, version });
  if (!deleting || (await reporting(`${file} was not deleted`, deleting)).ok) close(file);
}
