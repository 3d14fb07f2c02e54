import { isConceptField } from "../../../shared/model/cdm.ts";
import { type FieldGuide, holdsConcept, type InputColumn } from "../../../shared/model/design.ts";
import { asMap, isSame, parseYaml, valueAt, type Yaml } from "../../../shared/yaml/data.ts";
import { call } from "../../client/client.ts";
import { toast } from "../../ui/toast.tsx";
import { edit } from "../drafts/form-edit.ts";
import { useDesign } from "../drafts/store.ts";
import { columnEdit, indexKeyEdits, keyEdit, type MapEditor } from "./context.ts";
import { columnOf, type Mapping } from "./mapping.ts";
import { frequentValues, suggest } from "./suggest.ts";
import { describeSupplier } from "./supplied.ts";

/** The code system that holds most of a column's frequent values, and more of them than any other does. */
async function systemOf(column: InputColumn): Promise<string | undefined> {
  const codes = frequentValues(column);
  const ranked = await call("rankCodeSystems", { codes });
  const [best, second] = ranked.ok ? ranked.value : [];
  return best && best.holds * 2 > codes.length && best.holds > (second?.holds ?? 0) ? best.system : undefined;
}

/** The map as it is now, or null if the user changed the field, `from` or `to` while a call was awaited. */
function mappingNow({ file, mapping }: MapEditor, field: string): Mapping | null {
  const data = parseYaml(useDesign.getState().files[file]?.text ?? "")?.data;
  const now = { path: mapping.path, keys: asMap(valueAt(data, mapping.path)) };
  const relevantKeys = (map: Mapping): Yaml => [
    map.keys.from ?? "",
    map.keys.to ?? "",
    columnOf(map, field) ?? "",
  ];
  return isSame(relevantKeys(now), relevantKeys(mapping)) ? now : null;
}

/** Draws an arrow: writes what it most likely means, for the user to check in the preview. */
export async function connect(
  editor: MapEditor,
  column: InputColumn,
  field: FieldGuide,
  hasVocabulary: boolean,
): Promise<void> {
  if (field.primaryKey) {
    edit(editor.file, [...indexKeyEdits(editor, column.sql), columnEdit(editor, field.name, undefined)]);
    return;
  }
  const coded =
    hasVocabulary && holdsConcept(field) && !isConceptField(column) && field.name !== "gender_concept_id";
  const system = coded ? await systemOf(column) : undefined;
  const mapping = mappingNow(editor, field.name);
  if (!mapping) return;
  // A block may have found the code already, and a second join for it would multiply its rows.
  const keys = { ...mapping.keys, with: { ...asMap(editor.shown.keys.with), ...asMap(mapping.keys.with) } };
  const { columns, joins = {} } = suggest({
    mapping: { ...mapping, keys },
    fields: editor.fields,
    column,
    field,
    system,
  });
  edit(editor.file, [
    ...Object.entries(joins).map(([alias, join]) => keyEdit(editor, ["with", alias], join)),
    ...Object.entries(columns).map(([name, value]) => columnEdit(editor, name, value)),
  ]);
}

export function disconnect(editor: MapEditor, field: FieldGuide): void {
  const column = columnOf(editor.mapping, field.name);
  const supplier = editor.suppliers.get(field.name);
  if (supplier) {
    toast(
      `${field.name} is filled by ${describeSupplier(field.name, supplier)}. To empty it, give it null.`,
      "info",
    );
    return;
  }
  const storesKey = field.primaryKey && column === undefined;
  if (column !== undefined) toast(`Cleared ${field.name}. Undo brings it back.`, "info");
  edit(editor.file, storesKey ? indexKeyEdits(editor, "") : [columnEdit(editor, field.name, undefined)]);
}
