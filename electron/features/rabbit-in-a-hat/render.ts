import { Document, isMap, isScalar, Pair, Scalar, YAMLMap } from "yaml";
import type { Written } from "../../../shared/model/grammar/rule.ts";
import type { MAP } from "../../../shared/model/grammar/step-file.ts";
import type { SelectionDraft } from "./selection.ts";

const YAML_STYLE = { lineWidth: 0, blockQuote: "literal" } as const;

const oneLine = (note: string): string => ` ${note.replace(/\s+/g, " ")}`;

function renderSelection(document: Document, selection: SelectionDraft): YAMLMap {
  const { from, to, where, indexKey, stableKey, todos } = selection;
  const node = document.createNode({
    from,
    to,
    todo: todos.length > 0 ? todos : undefined,
    where,
    stable_id: stableKey,
    store_index_map: indexKey,
  } satisfies Written<typeof MAP.keys>) as YAMLMap;
  const notes = [...selection.notes];
  const columns = new YAMLMap();
  for (const [name, { value, note }] of selection.columns) {
    if (value === undefined) {
      if (note) notes.push(`${name}: ${note}`);
      continue;
    }
    const column = document.createNode(value);
    if (isMap(column))
      column.flow = typeof value === "object" && !("todo" in value && /\n|.{80}/.test(value.todo));
    if (note && (isScalar(column) || isMap(column))) column.comment = oneLine(note);
    columns.items.push(new Pair(new Scalar(name), column));
  }
  const key = new Scalar("columns");
  if (notes.length > 0) key.commentBefore = notes.map(oneLine).join("\n");
  node.items.push(new Pair(key, columns));
  return node;
}

/** The text of a step file (`maps`) or a view file (`union`). */
export function renderDraft(id: string, list: "maps" | "union", selections: SelectionDraft[]): string {
  const document = new Document({ id }, { schema: "failsafe", aliasDuplicateObjects: false });
  document.set(
    list,
    document.createNode(selections.map((selection) => renderSelection(document, selection))),
  );
  return document.toString(YAML_STYLE);
}
