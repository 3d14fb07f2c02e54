import { createContext, useContext } from "react";
import { useShallow } from "zustand/react/shallow";
import type { Fault, FieldGuide, InputColumn, Outline, TableGuide } from "../../../shared/model/design.ts";
import { MAP_KEYS } from "../../../shared/model/grammar/step-file.ts";
import type { Yaml } from "../../../shared/yaml/data.ts";
import { useApp, useProject } from "../../store/store.ts";
import { type Edit, edit } from "../drafts/form-edit.ts";
import { draftsOf, useDesign } from "../drafts/store.ts";
import { columnOf, type Mapping, noteOf, ownKey, withNote } from "./mapping.ts";
import { stableKeyFollows } from "./stable-key.ts";
import type { Supplier } from "./supplied.ts";

export type Catalogue = { outline: Outline; tables: TableGuide[] };

/** The map that is being designed, and all that its editors need. */
export type MapEditor = Catalogue & {
  file: string;
  position: number;
  mapping: Mapping;
  /** The same with all that its blocks and neutral fields supply. It is for showing, never for writing. */
  shown: Mapping;
  /** By field, what fills those that the map's own columns do not name. */
  suppliers: Map<string, Supplier>;
  blockJoins: Supplier[];
  /** Undefined for a part of a view. */
  table: TableGuide | undefined;
  fields: FieldGuide[];
  columns: InputColumn[];
  /** The columns of each joined file under their own names, by the join's name. `columns` has them too. */
  joinColumns: Record<string, InputColumn[]>;
  /** What else `with` adds, as `alias.column`. */
  joined: string[];
  faults: Fault[];
};

export const MapEditorContext = createContext<MapEditor | null>(null);

export const useMapEditor = (): MapEditor => useContext(MapEditorContext) as MapEditor;

export const useDrafts = (): Record<string, string> => useDesign(useShallow(draftsOf));

/** The unsaved views and macros, other than `file`, since it may use any of them. */
export function useViewDrafts(file: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(useDrafts()).filter(([other]) => other !== file && /^(views|macros)\//.test(other)),
  );
}

export const useFilesRevision = (): number => useApp((state) => state.filesRevision);

export function useHasVocabulary(): boolean {
  const project = useProject();
  return project?.environments.find(({ name }) => name === project.environment)?.hasVocabulary ?? false;
}

export function keyEdit({ mapping }: MapEditor, path: string[], value: Yaml | undefined): Edit {
  return { path: [...mapping.path, ...path], value, order: MAP_KEYS };
}

/** Sets the map's index key. Empty text removes it. */
export function indexKeyEdits(editor: MapEditor, key: string): Edit[] {
  const names = [...(stableKeyFollows(editor) ? ["stable_id"] : []), "store_index_map"];
  return names.map((name) => keyEdit(editor, [name], key || undefined));
}

/** The column keeps its note, unless another is given. */
export function columnEdit(
  { mapping, fields }: MapEditor,
  field: string,
  value: Yaml | undefined,
  note = noteOf(columnOf(mapping, field)),
): Edit {
  const path = [...mapping.path, "columns", ownKey(mapping.keys.columns, field)];
  return { path, value: withNote(value, note), order: fields.map(({ name }) => name) };
}

/** Sets a key of the map. Empty text removes it. */
export function setKey(editor: MapEditor, key: string, value: Yaml | undefined): void {
  edit(editor.file, [keyEdit(editor, [key], value || undefined)], `${editor.position} ${key}`);
}

export function setColumn(editor: MapEditor, field: string, value: Yaml | undefined, note?: string): void {
  edit(editor.file, [columnEdit(editor, field, value, note)], `${editor.position} columns ${field}`);
}
