import { STABLE_BY_DEFAULT } from "../../../shared/model/ids.ts";
import type { Edit } from "../drafts/form-edit.ts";
import { keyEdit, type MapEditor } from "./context.ts";

/** A table's maps must all have a `stable_id` or all lack one, so its other maps decide if there are any. */
function wantsStableIds({ outline, table, file, position }: MapEditor): boolean {
  const others = outline.writers.filter(
    (writer) => writer.table === table?.name && !(writer.file === file && writer.position === position),
  );
  return others.length > 0
    ? others.some(({ stable }) => stable)
    : STABLE_BY_DEFAULT.includes(table?.name ?? "");
}

/** A map's first index key becomes its `stable_id` too, which then follows it for as long as the two are the same. */
function stableKeyFollows(editor: MapEditor): boolean {
  const { store_index_map: indexKey, stable_id: stableKey } = editor.mapping.keys;
  return stableKey === indexKey && (indexKey !== undefined || wantsStableIds(editor));
}

/** Sets the map's index key. Empty text removes it. */
export function indexKeyEdits(editor: MapEditor, key: string): Edit[] {
  const names = [...(stableKeyFollows(editor) ? ["stable_id"] : []), "store_index_map"];
  return names.map((name) => keyEdit(editor, [name], key || undefined));
}
