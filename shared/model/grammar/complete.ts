import { isMap, isPair, parseDocument, visit } from "yaml";
import { keyOf } from "../../yaml/splice.ts";
import type { Keys, Rule } from "./rule.ts";

export type Suggestion = { label: string; apply: string; info?: string };

/** Stands at the cursor while the text is parsed. It is a private-use character, so no file has it. */
const CURSOR = "\uE000";

/** The keys or words that the grammar allows at the cursor. `before` and `after` leave out the word being typed. */
export function suggestionsAt(grammar: Rule, before: string, after: string): Suggestion[] {
  const wantsKey = /(^ *(- +)*|[{,] *)$/.test(before.slice(before.lastIndexOf("\n") + 1));
  const colon = wantsKey && !after.startsWith(":") ? ": " : "";
  // The parser recovers from the faults of a half-typed file.
  const document = parseDocument(before + CURSOR + colon + after, { schema: "failsafe", uniqueKeys: false });
  let suggestions: Suggestion[] = [];
  visit(document, {
    Scalar(role, node, ancestors) {
      if (node.value !== CURSOR) return;
      let rule: Rule | undefined = grammar;
      for (const [depth, pair] of ancestors.entries()) {
        const map = ancestors[depth - 1];
        if (!isPair(pair) || !isMap(map)) continue;
        const present = map.items.map((item) => keyOf(item) ?? "");
        const keys: Keys = rule?.keysBeside?.(present) ?? {};
        if (role === "key" && pair.key === node) {
          suggestions = Object.entries(keys)
            .filter(([name]) => !present.includes(name))
            .map(([label, { help }]) => ({ label, apply: label + colon, info: help }));
          return;
        }
        rule = rule?.each ?? keys[keyOf(pair) ?? ""]?.rule;
      }
      suggestions = rule?.choices?.map((label) => ({ label, apply: label })) ?? [];
    },
  });
  return suggestions;
}
