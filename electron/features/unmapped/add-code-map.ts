import { isAlias, isMap, isNode, isScalar, LineCounter, parseDocument, visit, type YAMLMap } from "yaml";

/** A directive by the key that it stands under, and that key's line. */
export type DirectiveKey = { name: string; line: number };

type Insertion = { offset: number; text: string };

function insertionFor(text: string, directive: YAMLMap, entry: string, lines: LineCounter): Insertion {
  const [first, last] = [directive.items[0]?.key, directive.items.at(-1)?.value];
  const end = (isNode(last) && last.range?.[1]) || 0;
  if (directive.flow) return { offset: end, text: `, ${entry}` };
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const indent = " ".repeat(lines.linePos((isNode(first) && first.range?.[0]) || 0).col - 1);
  // A block value ends after its line end, and any other before its comment.
  const next = text.indexOf("\n", end - 1) + 1;
  if (next === 0) return { offset: text.length, text: `${lineEnd}${indent}${entry}` };
  return { offset: next, text: `${indent}${entry}${lineEnd}` };
}

/** Adds `code_map` to some directives of a YAML file, or to their anchors. Every other byte stays. */
export function addCodeMap(text: string, keys: DirectiveKey[], file: string): string {
  const lines = new LineCounter();
  const document = parseDocument(text, { schema: "failsafe", lineCounter: lines, uniqueKeys: false });
  const directives = new Set<YAMLMap>();
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key)) return;
      const at = { name: String(key.value).toLowerCase(), line: lines.linePos(key.range?.[0] ?? 0).line };
      if (!keys.some(({ name, line }) => name === at.name && line === at.line)) return;
      const node = isAlias(value) ? value.resolve(document) : value;
      if (isMap(node) && (node.has("concept") || node.has("<<"))) directives.add(node);
    },
  });
  return [...directives]
    .map((directive) => insertionFor(text, directive, `code_map: ${file}`, lines))
    .sort((a, b) => b.offset - a.offset)
    .reduce(
      (edited, { offset, text: added }) => edited.slice(0, offset) + added + edited.slice(offset),
      text,
    );
}
