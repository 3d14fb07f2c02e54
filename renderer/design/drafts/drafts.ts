// The open files and every change to their text. One rule holds here: nothing that the user, or another
// editor, wrote is lost without a question.
import type { Draft, KeptDraft, SavedFile } from "../../../shared/model/design.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import { call } from "../../client/client.ts";
import { reporting, showProblem } from "../../store/actions.ts";
import { toast } from "../../ui/toast.tsx";
import { backUp, findOtherDrafts, sendBackups, showOtherDrafts, takeOver, unsentDrafts } from "./backup.ts";
import { isOutdated, isUnsaved, NOTHING_OPEN, type OpenFile, showScreen, useDesign } from "./store.ts";

const UNDO_STEPS = 200;
const TYPING_PAUSE_MS = 1500;

const saving = new Set<string>();

export const openFile = (file: string): OpenFile | undefined => useDesign.getState().files[file];

const draftOf = ({ text, base }: Draft): Draft => ({ text, base });

const opened = (draft: Draft): OpenFile => ({ ...draftOf(draft), disk: draft.base, past: [], future: [] });

/** The file with another draft in it, and the present one as a step to undo. */
const movedTo = (open: OpenFile, draft: Draft): OpenFile => ({
  ...open,
  ...draftOf(draft),
  past: [...open.past.slice(-UNDO_STEPS), draftOf(open)],
  lastEdit: undefined,
  comparing: false,
});

/** The file with `to` as the base of every draft, past ones included, that began from `from`. */
function rebased(open: OpenFile, from: SavedFile | null, to: SavedFile | null): OpenFile {
  const rebase = <T extends Draft>(draft: T): T =>
    draft.base?.version === from?.version ? { ...draft, base: to } : draft;
  return { ...rebase(open), past: open.past.map(rebase), future: open.future.map(rebase) };
}

function update(file: string, changed: OpenFile | null): void {
  const { [file]: before, ...others } = useDesign.getState().files;
  const open = changed && !isUnsaved(changed) ? { ...changed, base: changed.disk } : changed;
  useDesign.setState({ files: open ? { ...others, [file]: open } : others });
  const [was, is] = [before, open].map((state) => (state && isUnsaved(state) ? draftOf(state) : null));
  if (was?.text !== is?.text || was?.base !== is?.base) backUp(file, is ?? null);
}

export function close(file: string): void {
  update(file, null);
  const { screen } = useDesign.getState();
  if (screen?.kind === "file" && screen.file === file) showScreen(null);
}

/** Opens the newest kept draft of each file. Any older ones are offered beside it. */
export async function enterProject(folder: string): Promise<void> {
  if (useDesign.getState().folder === folder) return;
  await sendBackups();
  const listed = await reporting("Unsaved work could not be read back", call("listKeptDrafts", {}));
  const kept = listed.ok ? listed.value : [];
  const unsent = unsentDrafts(folder);
  const newest = new Map(kept.map((draft) => [draft.file, draft]));
  for (const { file } of unsent) newest.delete(file);
  const files = Object.fromEntries(
    [...newest.values(), ...unsent].map((draft) => [draft.file, opened(draft)]),
  );
  useDesign.setState(({ backupProblem }) => ({ ...NOTHING_OPEN, backupProblem, folder, files }));
  for (const draft of newest.values()) takeOver(draft);
  showOtherDrafts(kept);
}

/** Looks at the file on disk. A change there is shown, as a step to undo, unless there is unsaved work. */
export async function refresh(file: string): Promise<Problem | null> {
  const [{ folder }, before] = [useDesign.getState(), openFile(file)?.disk];
  const read = await call("readDesignFile", { file });
  if (!read.ok) return read.problem;
  const [open, disk] = [openFile(file), read.value];
  // What was read may be older than a save that has been made meanwhile.
  if (saving.has(file) || open?.disk !== before || useDesign.getState().folder !== folder) return null;
  if (open && disk?.version === open.disk?.version) return null;
  if (open && (isUnsaved(open) || (!disk && open.setAside))) update(file, { ...open, disk });
  else if (!disk) close(file);
  else {
    const draft = { text: disk.text, base: disk };
    update(file, open ? { ...movedTo(open, draft), disk } : opened(draft));
  }
  return null;
}

export function createFile(file: string, text: string): void {
  update(file, opened({ text, base: null }));
  useDesign.setState({ tab: "mapping" });
  showScreen({ kind: "file", file });
}

/** `place` names where the user is typing, if they are. */
export function setText(file: string, text: string, place?: string): void {
  const open = openFile(file);
  if (!open || text === open.text) return;
  const at = Date.now();
  const last = open.lastEdit?.place === place ? open.lastEdit : undefined;
  // Continuous typing in one place is a single undo step.
  const typingOn = last && at - last.at < TYPING_PAUSE_MS;
  const next = typingOn ? { ...open, text } : movedTo(open, { ...open, text });
  const lastEdit = place ? { place, at, origin: last?.origin ?? open.text } : undefined;
  update(file, { ...next, future: [], lastEdit });
}

export function undo(file: string): void {
  const open = openFile(file);
  const draft = open?.past.at(-1);
  if (!open || !draft) return;
  const future = [...open.future, draftOf(open)];
  update(file, { ...movedTo(open, draft), past: open.past.slice(0, -1), future });
}

export function redo(file: string): void {
  const open = openFile(file);
  const draft = open?.future.at(-1);
  if (open && draft) update(file, { ...movedTo(open, draft), future: open.future.slice(0, -1) });
}

export async function save(file: string): Promise<void> {
  const open = openFile(file);
  if (!open || !isUnsaved(open) || saving.has(file)) return;
  const { folder } = useDesign.getState();
  saving.add(file);
  const saved = await call("saveDesignFile", { file, text: open.text, version: open.base?.version ?? null });
  saving.delete(file);
  if (useDesign.getState().folder !== folder) return;
  if (saved.ok) {
    const now = rebased(openFile(file) ?? open, open.base, saved.value);
    update(file, { ...now, disk: saved.value, lastEdit: undefined });
    toast(`Saved ${file}.`);
  } else if (saved.problem.code !== "changed_on_disk") showProblem(`${file} was not saved`, saved.problem);
  await refresh(file);
  if (!saved.ok && saved.problem.code === "changed_on_disk") compare(file, true);
}

export function compare(file: string, comparing: boolean): void {
  const open = openFile(file);
  if (open && isOutdated(open)) update(file, { ...open, comparing });
}

/** Goes back to the file on disk. Undo brings the unsaved text back. */
export function reload(file: string): void {
  const open = openFile(file);
  if (!open?.disk) close(file);
  else update(file, { ...movedTo(open, { text: open.disk.text, base: open.disk }), setAside: true });
}

/** Saves over `seen`, the outside edit that the user has looked at, and over no later one. */
export function saveOver(file: string, seen: SavedFile | null): Promise<void> {
  const open = openFile(file);
  if (open) update(file, { ...rebased(open, open.base, seen), comparing: false });
  return save(file);
}

/** Continues with another window's draft. Undo brings this window's text back. */
export function adoptDraft(other: KeptDraft): void {
  const open = openFile(other.file);
  if (!open) return;
  takeOver(other);
  update(other.file, { ...movedTo(open, other), setAside: true });
}

export async function discardDraft({ id, file }: KeptDraft): Promise<void> {
  const request = { folder: useDesign.getState().folder ?? "", draft: null, replaces: [id] };
  await reporting(`The other changes to ${file} were not discarded`, call("keepDraft", request));
  await findOtherDrafts();
}

/** Deletes the file if it is still `seen`, the version that the user was asked about. */
export async function deleteFile(file: string, seen: SavedFile | null): Promise<void> {
  const onDisk = seen && openFile(file)?.disk;
  const deleting = onDisk && call("deleteDesignFile", { file, version: seen.version });
  if (!deleting || (await reporting(`${file} was not deleted`, deleting)).ok) close(file);
}
