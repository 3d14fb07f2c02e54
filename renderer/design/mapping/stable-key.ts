import { STABLE_BY_DEFAULT } from "../../../shared/model/ids.ts";
import type { MapEditor } from "./context.ts";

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
export function stableKeyFollows(editor: MapEditor): boolean {
  const { store_index_map: indexKey, stable_id: stableKey } = editor.mapping.keys;
  return stableKey === indexKey && (indexKey !== undefined || wantsStableIds(editor));
}
