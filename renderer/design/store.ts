import { create } from "zustand";
import type { Draft, SavedFile, Todo } from "../../shared/model/design.ts";

export type OpenFile = Draft & {
  /** The file as last seen on disk. Unless it is `base`, someone else has changed it. */
  disk: SavedFile | null;
  past: string[];
  future: string[];
  /** The two versions are being shown side by side. */
  comparing?: boolean;
  /** Where the operator is typing, when they last did, and the text before they began there. */
  lastEdit?: { place: string; at: number; origin: string };
};

export type Screen = { kind: "file"; file: string } | { kind: "source"; name: string } | { kind: "todos" };
/** `arrived` is set when the operator was brought here, and so the keyboard should follow. */
export type Focus = ({ kind: "map" } | { kind: "field" | "column"; name: string }) & { arrived?: boolean };

type DesignState = {
  /** The project that all this belongs to. */
  folder: string | null;
  files: Record<string, OpenFile>;
  screen: Screen | null;
  tab: "mapping" | "yaml";
  position: number;
  focus: Focus;
};

export const NOTHING_OPEN: DesignState = {
  folder: null,
  files: {},
  screen: null,
  tab: "mapping",
  position: 0,
  focus: { kind: "map" },
};

/** It outlives Design mode, so that going to another mode or environment loses nothing. */
export const useDesign = create<DesignState>(() => NOTHING_OPEN);

export const isUnsaved = ({ text, base }: Draft): boolean => text !== base?.text;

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
