import { type Alias, type Document, isAlias, isMap, isNode, isPair, isSeq, type Node, visit } from "yaml";
import {
  asMap,
  isSame,
  isYamlMap,
  type Parsed,
  type Path,
  parseYaml,
  valueAt,
  withValue,
  type Yaml,
} from "./data.ts";
import { flowText } from "./render.ts";
import { addItem, type Holder, keyOf, removeItem, replaceItem, splice } from "./splice.ts";

/** The change could not be written without altering something else. */
export class UneditableError extends Error {}

type Change = [path: Path, value: Yaml | undefined];
type Stop = { holder: Holder; index: number };

const MERGE = "<<";

function parsed(text: string): Parsed {
  const result = parseYaml(text);
  if (!result) throw new UneditableError();
  return result;
}

const nodeAt = ({ holder, index }: Stop): unknown => {
  const item = holder.items[index];
  return isPair(item) ? item.value : item;
};

/** Follows a path through what the file itself spells out. The last stop's index is -1 if its key is not there. */
function walk(document: Document, path: Path): Stop[] {
  const stops: Stop[] = [];
  let node: unknown = document.contents;
  for (const key of path) {
    const fits = typeof key === "number" ? isSeq(node) : isMap(node);
    const holder = node as Holder;
    if (!fits || holder.items.length === 0) break;
    const index = holder.items.findIndex((item, place) => (isSeq(holder) ? place : keyOf(item)) === key);
    stops.push({ holder, index });
    node = nodeAt({ holder, index });
  }
  return stops;
}

/** Hands each anchor that a change would alter to its first alias, so that the other uses keep their value. */
function releaseAnchors(text: string, path: Path): string {
  const { document } = parsed(text);
  const altered = walk(document, path).map(nodeAt);
  const target = altered[path.length - 1];
  const anchors = new Map<string, { node: Node; altered: boolean }>();
  let found: { alias: Alias; node: Node } | undefined;
  visit(document, {
    Node(_, node, ancestors) {
      const inTarget = ancestors.includes(target as Node);
      if (node.anchor) anchors.set(node.anchor, { node, altered: inTarget || altered.includes(node) });
      if (!isAlias(node) || inTarget) return;
      const anchor = anchors.get(node.source);
      if (anchor?.altered) found ??= { alias: node, node: anchor.node };
    },
  });
  if (!found) return text;
  const mark = `&${found.alias.source}`;
  const [from = 0, to = 0] = found.alias.range ?? [];
  const spelt = splice(text, from, to, `${mark} ${flowText(found.node.toJS(document))}`);
  const at = text.lastIndexOf(mark, found.node.range?.[0]);
  return releaseAnchors(splice(spelt, at - Number(text[at - 1] === " "), at + mark.length, ""), path);
}

export function countAliases(text: string): number {
  let count = 0;
  visit(parsed(text).document, { Alias: () => void count++ });
  return count;
}

/** Where a new key goes: after the last of those that `order` puts before it, or else at the end. */
function placeFor(holder: Holder, key: string, order: string[]): number {
  const earlier = order.slice(0, Math.max(0, order.indexOf(key)));
  const index = holder.items.findLastIndex((item) => earlier.includes(keyOf(item) ?? ""));
  return index < 0 ? holder.items.length - 1 : index;
}

/** A key that a merge brings can only go once the merge has been spelt out. */
function spellOutMerge(text: string, path: Path, holder: Holder): string {
  const own = holder.items.map(keyOf);
  const merged = Object.entries(asMap(valueAt(parsed(text).data, path))).filter(
    ([key]) => !own.includes(key),
  );
  const spelt = merged.reduce(
    (result, [key, value]) => applyChange(result, [[...path, key], value], []),
    text,
  );
  return applyChange(spelt, [[...path, MERGE], undefined], []);
}

function applyChange(original: string, [path, value]: Change, order: string[]): string {
  const text = releaseAnchors(original, path);
  const { document, data } = parsed(text);
  const stops = walk(document, path);
  const { holder, index } = stops.at(-1) ?? {};
  if (!holder || index === undefined) throw new UneditableError();
  const reached = path.slice(0, stops.length);
  const key = String(reached.at(-1));
  const next = withValue(valueAt(data, reached), path.slice(stops.length), value);
  if (next !== undefined) {
    return index < 0
      ? addItem(text, holder, placeFor(holder, key, order), key, next)
      : replaceItem(text, holder, index, next);
  }
  const merge = nodeAt({ holder, index: holder.items.findIndex((item) => keyOf(item) === MERGE) });
  if (isNode(merge) && [merge.toJS(document)].flat().some((other) => Object.hasOwn(other, key))) {
    return applyChange(spellOutMerge(text, path.slice(0, -1), holder), [path, value], order);
  }
  return removeItem(text, holder, index);
}

/** The smallest changes that make one value of another, so that the lines between them stay as they are. */
function changesOf(path: Path, before: Yaml | undefined, after: Yaml | undefined): Change[] {
  if (isSame(before, after)) return [];
  if (
    !isYamlMap(before) ||
    !isYamlMap(after) ||
    !Object.keys(after).some((key) => Object.hasOwn(before, key))
  ) {
    return [[path, after]];
  }
  return Object.keys({ ...after, ...before }).flatMap((key) =>
    changesOf([...path, key], valueAt(before, [key]), valueAt(after, [key])),
  );
}

/**
 * The text with the value at `path` set or, given undefined, removed. It is cut and joined, never written
 * anew, and then read back: nothing but that value differs.
 */
export function editYaml(text: string, path: Path, value: Yaml | undefined, order: string[] = []): string {
  const { data } = parsed(text);
  const changes = changesOf(path, valueAt(data, path), value);
  if (changes.length === 0) return text;
  const result = changes.reduce((edited, change) => applyChange(edited, change, order), text);
  if (!isSame(parsed(result).data, withValue(data, path, value))) throw new UneditableError();
  return result;
}
