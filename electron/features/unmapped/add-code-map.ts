import { isAlias, isMap, isNode, isSeq, visit, type YAMLMap } from "yaml";
import { parsedForEdit } from "../../../shared/yaml/data.ts";
import { addItem, keyOf, removeItem } from "../../../shared/yaml/splice.ts";

/** A directive by the key that it stands under, and that key's line. `position` picks one alternative of a `first_of`. */
export type DirectiveKey = { name: string; line: number; position?: number };

/** Adds `code_map` to some directives of a YAML file. A directive that is an alias gets it at its anchor. */
export function addCodeMap(text: string, keys: DirectiveKey[], file: string): string {
  const { document } = parsedForEdit(text);
  const directives = new Set<YAMLMap>();
  const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  visit(document, {
    Pair(_, pair) {
      const named = keys.filter(({ name }) => name === keyOf(pair)?.toLowerCase());
      const lineOf = (): number =>
        text.slice(0, isNode(pair.key) ? pair.key.range?.[0] : 0).split("\n").length;
      for (const { position } of named.filter(({ line }) => line === lineOf())) {
        let node = resolved(pair.value);
        if (position !== undefined && isMap(node)) {
          const alternatives = resolved(node.get("first_of", true));
          node = isSeq(alternatives) ? resolved(alternatives.items[position]) : alternatives;
        }
        if (isMap(node) && node.items.some((item) => ["concept", "<<"].includes(keyOf(item) ?? "")))
          directives.add(node);
      }
    },
  });
  // The last directive is edited first, so that the positions of the others stay true.
  return [...directives]
    .sort((a, b) => (b.range?.[0] ?? 0) - (a.range?.[0] ?? 0))
    .reduce(
      (edited, directive) => addItem(edited, directive, directive.items.length - 1, "code_map", file),
      text,
    );
}

/** Takes `code_map: file` out of every directive of a YAML file that has it. */
export function removeCodeMap(text: string, file: string): string {
  let edited: string | undefined;
  visit(parsedForEdit(text).document, {
    Map(_, node) {
      if (node.get("code_map") !== file || !(node.has("concept") || node.has("<<"))) return;
      edited = removeItem(
        text,
        node,
        node.items.findIndex((item) => keyOf(item) === "code_map"),
      );
      return visit.BREAK;
    },
  });
  return edited === undefined ? text : removeCodeMap(edited, file);
}
