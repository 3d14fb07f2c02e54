import type { FieldGuide, InputColumn } from "../../shared/model/design.ts";
import { call } from "../client/client.ts";
import { columnEdit, type Desk, keyEdit } from "./context.ts";
import { edit } from "./drafts.ts";
import { columnOf } from "./mapping.ts";
import { focusOn, useDesign } from "./store.ts";
import { frequentValues, isConceptField, suggest } from "./suggest.ts";
import { isSame, parseYaml, valueAt } from "./yaml/data.ts";

/** The code system that holds most of a column's frequent values, and more of them than any other does. */
async function systemOf(column: InputColumn): Promise<string | undefined> {
  const codes = frequentValues(column);
  const ranked = await call("rankCodeSystems", { codes });
  const [best, second] = ranked.ok ? ranked.value : [];
  return best && best.holds * 2 > codes.length && best.holds > (second?.holds ?? 0) ? best.system : undefined;
}

/** Whether the field, and the map that it is in, are as they were before a wait. */
function isUntouched({ file, mapping }: Desk, field: string): boolean {
  const data = parseYaml(useDesign.getState().files[file]?.text ?? "")?.data;
  const paths = [["from"], ["to"], ["columns", field]];
  return paths.every((path) =>
    isSame(valueAt(data, [...mapping.path, ...path]), valueAt(mapping.keys, path)),
  );
}

/** Draws an arrow: writes what it most likely means, for the operator to check in the preview. */
export async function connect(
  desk: Desk,
  column: InputColumn,
  field: FieldGuide,
  hasVocabulary: boolean,
): Promise<void> {
  focusOn({ kind: "field", name: field.name });
  if (field.primaryKey) {
    edit(desk.file, [
      keyEdit(desk, ["store_index_map"], column.sql),
      columnEdit(desk, field.name, undefined),
    ]);
    return;
  }
  const coded = hasVocabulary && isConceptField(field) && field.name !== "gender_concept_id";
  const system = coded ? await systemOf(column) : undefined;
  if (!isUntouched(desk, field.name)) return;
  const { value, join } = suggest(field, column, columnOf(desk.mapping, field.name), system);
  edit(desk.file, [
    ...(join ? [keyEdit(desk, ["with", join[0]], join[1])] : []),
    columnEdit(desk, field.name, value),
  ]);
}

export function disconnect(desk: Desk, field: FieldGuide): void {
  const storesKey = field.primaryKey && columnOf(desk.mapping, field.name) === undefined;
  edit(desk.file, [
    storesKey ? keyEdit(desk, ["store_index_map"], undefined) : columnEdit(desk, field.name, undefined),
  ]);
}
