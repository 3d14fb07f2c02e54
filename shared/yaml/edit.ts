// The one editor of project files. It splices the user's text rather than serializing it again, so layout,
// comments and line ends stay as they are.
import { type Alias, isAlias, isNode, type Node, visit } from "yaml";
import { addComments, lostComments } from "./comments.ts";
import {
  asMap,
  isSame,
  isYamlMap,
  type Path,
  parsedForEdit as parsed,
  UneditableError,
  valueAt,
  withValue,
  type Yaml,
} from "./data.ts";
import { flowText } from "./render.ts";
import {
  addItem,
  type Holder,
  keyOf,
  linesOf,
  nodeAt,
  removeItem,
  replaceItem,
  splice,
  walk,
} from "./splice.ts";

export { UneditableError };

/** `lines`, if given, are the whole item as it is to be written in a block. */
type Change = [path: Path, value: Yaml | undefined, lines?: string[]];

const MERGE = "<<";

/** Moves each anchor that a change would alter to its first alias, so that the other uses keep their value. */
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

function applyChange(original: string, [path, value, lines]: Change, order: string[]): string {
  const text = releaseAnchors(original, path);
  const { document, data } = parsed(text);
  const stops = walk(document, path);
  const { holder, index } = stops.at(-1) ?? {};
  if (!holder || index === undefined) throw new UneditableError();
  const reached = path.slice(0, stops.length);
  const key = String(reached.at(-1));
  const next = withValue(valueAt(data, reached), path.slice(stops.length), value);
  if (next !== undefined) {
    const written = stops.length === path.length ? lines : undefined;
    return index < 0
      ? addItem(text, holder, placeFor(holder, key, order), key, next, written)
      : replaceItem(text, holder, index, next, written);
  }
  const merge = nodeAt({ holder, index: holder.items.findIndex((item) => keyOf(item) === MERGE) });
  if (isNode(merge) && [merge.toJS(document)].flat().some((other) => Object.hasOwn(other, key))) {
    return applyChange(spellOutMerge(text, path.slice(0, -1), holder), [path, value], order);
  }
  return removeItem(text, holder, index);
}

/** Items that stay keep their lines, provided that new items come after them. */
function listChanges(path: Path, before: Yaml[], after: Yaml[]): Change[] {
  if (before.length === after.length)
    return after.flatMap((item, index) => changesOf([...path, index], before[index], item));
  const removals: Change[] = [];
  let kept = 0;
  for (const item of before) {
    if (isSame(item, after[kept])) kept++;
    else removals.push([[...path, kept], undefined]);
  }
  if (kept === 0) return [[path, after]];
  return [...removals, ...after.slice(kept).map((item, index): Change => [[...path, kept + index], item])];
}

/** The smallest changes that make one value of another, so that the lines between them stay as they are. */
function changesOf(path: Path, before: Yaml | undefined, after: Yaml | undefined): Change[] {
  if (isSame(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after)) return listChanges(path, before, after);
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

/** Comments that a change would take with it move to lines of their own, above the changed item. */
function applyKeepingComments(text: string, change: Change, order: string[]): string {
  const result = applyChange(text, change, order);
  const lost = lostComments(text, result);
  return lost.length === 0 ? result : applyChange(addComments(text, change[0], lost), change, order);
}

/** Makes the changes and reads the result back, to be sure that nothing but the value at `path` differs. */
function applyChecked(text: string, [path, value]: Change, changes: Change[], order: string[]): string {
  if (changes.length === 0) return text;
  const expected = withValue(parsed(text).data, path, value);
  const result = changes.reduce((edited, change) => applyKeepingComments(edited, change, order), text);
  if (!isSame(parsed(result).data, expected) || lostComments(text, result).length > 0)
    throw new UneditableError();
  return result;
}

/**
 * The text with the value at `path` set or, given undefined, removed. No comment is ever dropped. A new key
 * goes after those that `order` puts before it.
 */
export function editYaml(text: string, path: Path, value: Yaml | undefined, order: string[] = []): string {
  return applyChecked(text, [path, value], changesOf(path, valueAt(parsed(text).data, path), value), order);
}

/** The same for an item of another text, which brings its layout and its comments along. */
export function copyYaml(
  text: string,
  path: Path,
  from: { text: string; path: Path },
  order: string[] = [],
): string {
  const { document, data } = parsed(from.text);
  const stop = walk(document, from.path).at(-1);
  const change: Change = [path, valueAt(data, from.path), stop && linesOf(from.text, stop)];
  return applyChecked(text, change, [change], order);
}

/** Whether the value at `path`, or anything in it, has an anchor that other places may use. */
export function holdsAnchor(text: string, path: Path): boolean {
  const node = walk(parsed(text).document, path).map(nodeAt)[path.length - 1];
  const anchors: (string | undefined)[] = [];
  if (isNode(node)) visit(node, { Node: (_, { anchor }) => void anchors.push(anchor) });
  return anchors.some(Boolean);
}
