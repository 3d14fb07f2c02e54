// Copies unsaved work to the host, so that it outlives this window.
import type { Draft, KeptDraft } from "../../../shared/model/design.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import { call } from "../../client/client.ts";
import { useDesign } from "./store.ts";

const RETRY_MS = 2000;

/** A null draft means that the file has no unsaved work any more. */
type Backup = { folder: string; file: string; draft: Draft | null };

/** What the host has yet to be given, by project and file. */
const waiting = new Map<string, Backup>();
/** The ids of the kept drafts that this window's next backup replaces, by project and file. */
const replaceable = new Map<string, string[]>();
/** Every kept draft that this window wrote or took over. */
const ownIds = new Set<string>();
let sending = Promise.resolve();
let retry: ReturnType<typeof setTimeout> | undefined;

const keyOf = (folder: string | null, file: string): string => JSON.stringify([folder, file]);

function own(key: string, id: string): void {
  ownIds.add(id);
  replaceable.set(key, [...(replaceable.get(key) ?? []), id]);
}

async function send(key: string, backup: Backup): Promise<Problem | null> {
  const { folder, file, draft } = backup;
  const replaces = replaceable.get(key) ?? [];
  const id = crypto.randomUUID();
  // The id counts as written even if the answer is lost.
  if (draft) own(key, id);
  const kept = await call("keepDraft", { folder, draft: draft && { ...draft, id, file }, replaces });
  if (!kept.ok) return kept.problem;
  replaceable.set(key, replaceable.get(key)?.slice(replaces.length) ?? []);
  if (waiting.get(key) === backup) waiting.delete(key);
  return null;
}

/** Sends what is waiting. What fails is tried again, for as long as the window is open. */
export function sendBackups(): Promise<void> {
  sending = sending.then(async () => {
    clearTimeout(retry);
    let backupProblem: Problem | null = null;
    for (const [key, backup] of [...waiting]) {
      const problem = await send(key, backup);
      if (backup.draft) backupProblem ??= problem;
    }
    if (backupProblem?.message !== useDesign.getState().backupProblem?.message)
      useDesign.setState({ backupProblem });
    if (waiting.size > 0) retry = setTimeout(sendBackups, RETRY_MS);
  });
  return sending;
}

export function backUp(file: string, draft: Draft | null): void {
  const folder = useDesign.getState().folder ?? "";
  waiting.set(keyOf(folder, file), { folder, file, draft });
  void sendBackups();
}

/** Whether closing the window now would lose unsaved work. */
export const isBackupBehind = (): boolean => [...waiting.values()].some(({ draft }) => draft);

/** The drafts of a project that the host could not be given. */
export const unsentDrafts = (folder: string): (Draft & { file: string })[] =>
  [...waiting.values()].flatMap(({ file, draft, ...backup }) =>
    draft && backup.folder === folder ? { ...draft, file } : [],
  );

const FRAGMENT = "#unsent=";

/** What the host has yet to be given, as the end of an address. A browser sends that part to no server. */
export function unsentAsFragment(): string {
  const unsent = [...waiting].map(([key, backup]) => [backup, replaceable.get(key) ?? []]);
  return FRAGMENT + encodeURIComponent(JSON.stringify(unsent));
}

/** Stores the work that another tab put in this one's address. */
export function receiveUnsent(): void {
  if (!location.hash.startsWith(FRAGMENT)) return;
  const text = location.hash.slice(FRAGMENT.length);
  history.replaceState(null, "", location.pathname + location.search);
  const unsent: [Backup, string[]][] = JSON.parse(decodeURIComponent(text));
  for (const [backup, replaced] of unsent) {
    const key = keyOf(backup.folder, backup.file);
    waiting.set(key, backup);
    for (const id of replaced) own(key, id);
  }
  void sendBackups();
}

/** Makes a kept draft this window's own, so that the file's next backup replaces it. */
export function takeOver({ id, file }: KeptDraft): void {
  own(keyOf(useDesign.getState().folder, file), id);
  useDesign.setState(({ otherDrafts }) => ({ otherDrafts: otherDrafts.filter((other) => other.id !== id) }));
}

export function showOtherDrafts(kept: KeptDraft[]): void {
  useDesign.setState({ otherDrafts: kept.filter(({ id }) => !ownIds.has(id)) });
}

export async function findOtherDrafts(): Promise<void> {
  const { folder } = useDesign.getState();
  const kept = await call("listKeptDrafts", {});
  if (kept.ok && useDesign.getState().folder === folder) showOtherDrafts(kept.value);
}
