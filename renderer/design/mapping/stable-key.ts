import type { Outline, TableGuide } from "../../../shared/model/design.ts";
import { STABLE_BY_DEFAULT } from "../../../shared/model/ids.ts";
import type { Mapping } from "./mapping.ts";

type EditedMap = {
  outline: Outline;
  table: TableGuide | undefined;
  file: string;
  position: number;
  mapping: Mapping;
};

/** A table's maps must all have a `stable_id` or all lack one, so its other maps decide if there are any. */
function wantsStableIds({ outline, table, file, position }: EditedMap): boolean {
  const others = outline.writers.filter(
    (writer) => writer.table === table?.name && !(writer.file === file && writer.position === position),
  );
  return others.length > 0
    ? others.some(({ stable }) => stable)
    : STABLE_BY_DEFAULT.includes(table?.name ?? "");
}

/** A map's first index key becomes its `stable_id` too, which then follows it for as long as the two are the same. */
export function stableKeyFollows(editor: EditedMap): boolean {
  const { store_index_map: indexKey, stable_id: stableKey } = editor.mapping.keys;
  return stableKey === indexKey && (indexKey !== undefined || wantsStableIds(editor));
}
