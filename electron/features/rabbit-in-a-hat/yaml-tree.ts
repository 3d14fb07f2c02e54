import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  stringify,
  visit,
  type YAMLMap,
} from "yaml";

/** A `key: value` block of a document. A block that a version lacks is `undefined`. */
export type Block = { document: Document; node: YAMLMap };

export const blockOf = (document: Document, node: unknown): Block | undefined =>
  isMap(node) ? { document, node } : undefined;

const keyOf = (pair: Pair): string => String(isScalar(pair.key) ? pair.key.value : pair.key).toLowerCase();

export const keysOf = (block: Block | undefined): string[] => block?.node.items.map(keyOf) ?? [];

export const pairIn = (block: Block | undefined, key: string): Pair | undefined =>
  block?.node.items.find((pair) => keyOf(pair) === key);

export const childBlock = (block: Block | undefined, key: string): Block | undefined =>
  block && blockOf(block.document, pairIn(block, key)?.value);

/** Aliases need no limit here: a project file has passed the loader's limits before it is merged. */
export const plain = (document: Document, node: unknown): unknown =>
  isNode(node) ? node.toJS(document, { maxAliasCount: -1 }) : undefined;

export const valueIn = (block: Block | undefined, key: string): unknown =>
  block && plain(block.document, pairIn(block, key)?.value);

/** The maps of a step or the parts of a view. A view of one part may be that part itself. */
export function selectionsOf(document: Document | undefined): Block[] {
  if (!document) return [];
  const list = document.get("maps", true) ?? document.get("union", true);
  return (isSeq(list) ? list.items : [list ?? document.contents]).flatMap(
    (node) => blockOf(document, node) ?? [],
  );
}

export function nodesUnder(...roots: unknown[]): Node[] {
  const nodes: Node[] = [];
  for (const root of roots) if (isNode(root)) visit(root, { Node: (_, node) => void nodes.push(node) });
  return nodes;
}

export const commentsOn = (nodes: Node[]): string[] =>
  nodes.flatMap((node) => [node.commentBefore, node.comment].flatMap((text) => text?.split("\n") ?? []));

export function describeValue(value: unknown): string | null {
  if (value === undefined) return null;
  const { todo } = (value ?? {}) as { todo?: unknown };
  if (typeof todo === "string") return `to do: ${todo}`;
  return typeof value === "string"
    ? value
    : stringify(value, { schema: "failsafe", collectionStyle: "flow", lineWidth: 0 }).trim();
}
