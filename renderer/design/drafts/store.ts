import { create } from "zustand";
import type { Draft, KeptDraft, SavedFile, Todo } from "../../../shared/model/design.ts";
import type { Problem } from "../../../shared/model/problem.ts";

export type OpenFile = Draft & {
  /** The file as last seen on disk. Unless it is `base`, someone else has changed it. */
  disk: SavedFile | null;
  /** Each undo step keeps its own base, so that undoing past an outside edit cannot overwrite it unasked. */
  past: Draft[];
  future: Draft[];
  /** Undo may hold unsaved work that was put aside, so the file stays open even if it is deleted on disk. */
  setAside?: boolean;
  /** The two versions are being shown side by side. */
  comparing?: boolean;
  /** Where the user is typing, when they last did, and the text before they began there. */
  lastEdit?: { place: string; at: number; origin: string };
};

export type Screen = { kind: "file"; file: string } | { kind: "source"; name: string } | { kind: "todos" };
/** `arrived` is set when the user was brought here, and so the keyboard should follow. */
export type Focus = ({ kind: "map" | "joins" } | { kind: "field" | "column"; name: string }) & {
  arrived?: boolean;
};

export type EditorTab = "mapping" | "yaml" | "tests";

type DesignState = {
  /** The project that all this belongs to. */
  folder: string | null;
  files: Record<string, OpenFile>;
  /** Unsaved work that other windows have, or left behind. */
  otherDrafts: KeptDraft[];
  /** Why some unsaved work exists only in this window. */
  backupProblem: Problem | null;
  screen: Screen | null;
  tab: EditorTab;
  position: number;
  focus: Focus;
};

export const NOTHING_OPEN: DesignState = {
  folder: null,
  files: {},
  otherDrafts: [],
  backupProblem: null,
  screen: null,
  tab: "mapping",
  position: 0,
  focus: { kind: "map" },
};

/** It outlives Design mode, so that going to another mode or environment loses nothing. */
export const useDesign = create<DesignState>(() => NOTHING_OPEN);

export const isUnsaved = ({ text, disk }: OpenFile): boolean => text !== disk?.text;

export const isOutdated = ({ base, disk }: OpenFile): boolean => base?.version !== disk?.version;

/** The unsaved text of each file. */
export function draftsOf({ files }: DesignState): Record<string, string> {
  return Object.fromEntries(
    Object.entries(files).flatMap(([file, open]) => (isUnsaved(open) ? [[file, open.text]] : [])),
  );
}

export function showScreen(screen: Screen | null): void {
  useDesign.setState({ screen, position: 0, focus: { kind: "map" } });
}

export function showMapping(position: number): void {
  useDesign.setState({ position, focus: { kind: "map" } });
}

export function focusOn(focus: Focus): void {
  useDesign.setState({ focus });
}

export function showTodo({ file, position, field }: Todo): void {
  const focus: Focus = field === null ? { kind: "map" } : { kind: "field", name: field };
  useDesign.setState({
    screen: { kind: "file", file },
    tab: "mapping",
    position,
    focus: { ...focus, arrived: true },
  });
}
