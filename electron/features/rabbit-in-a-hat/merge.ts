import { isDeepStrictEqual as same } from "node:util";
import { type Document, isNode, isScalar, isSeq, type Node, Pair, Scalar, YAMLSeq } from "yaml";
import type { RiahConflict } from "../../../shared/model/riah.ts";
import { identityOf, pairSelections, sourceIn } from "./pairing.ts";
import { parseYaml } from "./project-files.ts";
import { YAML_STYLE } from "./render.ts";
import {
  type Block,
  childBlock,
  commentsOn,
  describeValue,
  keysOf,
  nodesUnder,
  pairIn,
  plain,
  selectionsOf,
  valueIn,
} from "./yaml-tree.ts";

type Conflict = Omit<RiahConflict, "file">;

/** The operator's version, the draft that it began as, and the new draft. */
type Versions = { mine: Block; base: Block | undefined; next: Block | undefined };

const nodesOf = (pair: Pair | undefined): Node[] => nodesUnder(pair?.key, pair?.value);

const dataOf = (block: Block | undefined): unknown => block && plain(block.document, block.node);

function ownComments(mine: Node[], base: Node[]): string[] {
  const drafted = new Set(commentsOn(base));
  return commentsOn(mine).filter((line) => !drafted.has(line));
}

/** Whether removing these would take something of the operator's along: a comment, or an alias's anchor. */
const holdsOwnWork = (mine: Node[], base: Node[]): boolean =>
  mine.some((node) => node.anchor) || ownComments(mine, base).length > 0;

/** Inserts after the nearest key that comes before it in the draft, which leaves the operator's order alone. */
function insertPair({ mine, next }: Pick<Versions, "mine" | "next">, key: string, pair: Pair): void {
  const [drafted, own] = [keysOf(next), keysOf(mine)];
  const before = drafted.slice(0, Math.max(0, drafted.indexOf(key))).findLast((name) => own.includes(name));
  mine.node.items.splice(before === undefined ? own.length : own.indexOf(before) + 1, 0, pair);
}

function replaceValue(own: Pair, base: Pair | undefined, value: Node): void {
  const old = own.value;
  const comments = ownComments(nodesUnder(old), nodesUnder(base?.value));
  own.value = value;
  if (comments.length === 0) return;
  if (isNode(old) && same(comments, [old.comment]) && !value.comment && isScalar(value)) {
    value.comment = old.comment;
  } else if (isNode(own.key)) {
    own.key.commentBefore = [own.key.commentBefore ?? [], comments].flat().join("\n");
  }
}

/** Takes the spec's change of one key, unless the operator changed it too. False for a conflict. */
function mergeKey(versions: Versions, key: string): boolean {
  const { mine, base, next } = versions;
  const [is, was, will] = [mine, base, next].map((block) => valueIn(block, key));
  if (same(was, will) || same(is, will)) return true;
  if (!same(is, was)) return false;
  const [own, drafted, fresh] = [mine, base, next].map((block) => pairIn(block, key));
  if (!own) {
    if (fresh) insertPair(versions, key, fresh.clone());
  } else if (isNode(fresh?.value)) {
    if (nodesUnder(own.value).some((node) => node.anchor)) return false;
    replaceValue(own, drafted, fresh.value.clone() as Node);
  } else {
    if (holdsOwnWork(nodesOf(own), nodesOf(drafted))) return false;
    mine.node.items.splice(mine.node.items.indexOf(own), 1);
  }
  return true;
}

const todosOf = (selection: Block | undefined): unknown[] => [valueIn(selection, "todo") ?? []].flat();

function editTodos(selection: Block, added: unknown[], dropped: unknown[] = []): void {
  const present = todosOf(selection);
  const fresh = added.filter((text) => !present.includes(text));
  if (fresh.length === 0 && !dropped.some((text) => present.includes(text))) return;
  const { document, node } = selection;
  const pair = pairIn(selection, "todo") ?? new Pair<Scalar, unknown>(new Scalar("todo"));
  const list = isSeq(pair.value) ? pair.value : new YAMLSeq();
  if (list !== pair.value) {
    list.items = isScalar(pair.value) ? [pair.value] : present.map((text) => document.createNode(text));
  }
  const isDropped = (item: unknown): boolean =>
    dropped.includes(plain(document, item)) && !holdsOwnWork(nodesUnder(item), []);
  list.items = [...list.items.filter((item) => !isDropped(item)), ...fresh.map((text) => new Scalar(text))];
  pair.value = list;
  const at = node.items.indexOf(pair);
  if (at < 0) {
    const keys = keysOf(selection);
    node.items.splice(Math.max(keys.indexOf("from"), keys.indexOf("to")) + 1, 0, pair);
  } else if (list.items.length === 0 && !holdsOwnWork(nodesOf(pair), [])) node.items.splice(at, 1);
}

/** A conflict stays in the file as a to-do, so the step cannot run against a spec that nobody has read. */
function flag(selection: Block, what: string, spec: string | null): void {
  const change = spec === null ? "no longer has it." : `now has:\n${spec}`;
  editTodos(selection, [`Conflict in ${what}. Your version was kept, but the spec ${change}`]);
}

function mergeTodos({ mine, base, next }: Versions): Conflict[] {
  const [is, was, will] = [todosOf(mine), todosOf(base), todosOf(next)];
  const added = will.filter((text) => !was.includes(text));
  const dropped = was.filter((text) => !will.includes(text));
  editTodos(mine, added, dropped);
  // New words are a to-do already. Words taken back leave behind whatever the operator made of them.
  const withdrawn = added.length > 0 ? [] : dropped.filter((text) => !is.includes(text));
  return withdrawn.map((text) => {
    flag(mine, `"${text}"`, null);
    return { place: sourceIn(mine), yours: `done: ${text}`, spec: null };
  });
}

function mergeSelection(versions: Versions): Conflict[] {
  const { mine, base, next } = versions;
  const conflicts: Conflict[] = [];
  const mergeKeys = (blocks: Versions, except: string[]): void => {
    for (const key of new Set([...keysOf(blocks.next), ...keysOf(blocks.base)])) {
      if (except.includes(key) || mergeKey(blocks, key)) continue;
      const [yours = null, spec = null] = [blocks.mine, blocks.next].map((block) =>
        describeValue(valueIn(block, key)),
      );
      conflicts.push({ place: `${sourceIn(mine)}, ${key}`, yours, spec });
      flag(mine, key, spec);
    }
  };
  const [own, drafted, fresh] = [mine, base, next].map((block) => childBlock(block, "columns"));
  conflicts.push(...mergeTodos(versions));
  mergeKeys(versions, own ? ["from", "todo", "columns"] : ["from", "todo"]);
  if (own) mergeKeys({ mine: own, base: drafted, next: fresh }, []);

  // The draft's notes stand above `columns`.
  const [key, oldKey, newKey] = [mine, base, next].map(
    (block) => pairIn(block, "columns")?.key as Node | undefined,
  );
  if (key && key.commentBefore === oldKey?.commentBefore) key.commentBefore = newKey?.commentBefore;
  return conflicts;
}

function removeSelection(list: YAMLSeq | undefined, mine: Block, base: Block): Conflict[] {
  const edited =
    !same(dataOf(mine), dataOf(base)) || holdsOwnWork(nodesUnder(mine.node), nodesUnder(base.node));
  if (list && !edited) {
    list.items.splice(list.items.indexOf(mine.node), 1);
    return [];
  }
  flag(mine, "this map", null);
  return [{ place: sourceIn(mine), yours: "the map, as you edited it", spec: null }];
}

function mergeDocuments(document: Document, base: Block[], next: Block[]): Conflict[] {
  const list = [document.get("maps", true), document.get("union", true)].find((node) => isSeq(node));
  const byIdentity = (all: Block[]): Map<string, Block> => new Map(all.map((one) => [identityOf(one), one]));
  const [bases, nexts] = [byIdentity(base), byIdentity(next)];
  const drafted = new Map([...nexts, ...bases]);
  const pairs = pairSelections(selectionsOf(document), base);
  return [...drafted].flatMap(([identity, draft]): Conflict[] => {
    const [was, will, own] = [bases.get(identity), nexts.get(identity), pairs.get(identity)];
    if (same(dataOf(was), dataOf(will))) return [];
    if (own) {
      return own.flatMap((mine) =>
        will ? mergeSelection({ mine, base: was, next: will }) : removeSelection(list, mine, draft),
      );
    }
    if (!will) return [];
    if (!was && list) {
      list.items.push(will.node.clone());
      return [];
    }
    return [{ place: sourceIn(will), yours: null, spec: was ? "the map, with changes" : "a new map" }];
  });
}

/**
 * Brings the changes between two drafts into the operator's file, keeping its edits, comments and order.
 * With no `base`, the file was never drafted; with no `next`, the spec has dropped it.
 */
export function mergeDraft(
  mine: string,
  base: string | undefined,
  next: string | undefined,
): { text: string | undefined; conflicts: Conflict[] } {
  const endings = (text: string): string => (mine.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  const untouched = [base, next].includes(mine.replaceAll("\r\n", "\n"));
  if (untouched) return { text: next && endings(next), conflicts: [] };
  const document = parseYaml(mine);
  const [was = [], will = []] = [base, next].map((text) => (text ? selectionsOf(parseYaml(text)) : []));
  const before = document.toString(YAML_STYLE);
  if (next === undefined) {
    // The file has been edited, so it stays, with every map that came from the spec flagged.
    const pairs = pairSelections(selectionsOf(document), was);
    const conflicts = was.flatMap((draft) =>
      (pairs.get(identityOf(draft)) ?? []).flatMap((own) => removeSelection(undefined, own, draft)),
    );
    return { text: conflicts.length > 0 ? endings(document.toString(YAML_STYLE)) : mine, conflicts };
  }
  const conflicts = mergeDocuments(document, was, will);
  const after = document.toString(YAML_STYLE);
  return { text: after === before ? mine : endings(after), conflicts };
}
