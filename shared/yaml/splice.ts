import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import type { Path, Yaml } from "./data.ts";
import { blockLines, flowText } from "./render.ts";

export type Holder = YAMLMap | YAMLSeq;

export type Stop = { holder: Holder; index: number };

/** The line end that a file uses. */
export const newlineOf = (text: string): string => /\r?\n/.exec(text)?.[0] ?? "\n";

/** A text that has plain line ends, with those of the file that it goes into. */
export const withNewlinesOf = (file: string, text: string): string => text.replaceAll("\n", newlineOf(file));

export const splice = (text: string, from: number, to: number, put: string): string =>
  text.slice(0, from) + put + text.slice(to);

export const keyOf = (item: unknown): string | undefined =>
  isPair(item) && isScalar(item.key) ? (item.key.source ?? String(item.key.value)) : undefined;

export const nodeAt = ({ holder, index }: Stop): unknown => {
  const item = holder.items[index];
  return isPair(item) ? item.value : item;
};

/** Follows a path through what the file itself spells out. The last stop's index is -1 if its key is not there. */
export function walk(document: Document, path: Path): Stop[] {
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

const rangeOf = (node: unknown): [number, number, number] => (node as Node).range ?? [0, 0, 0];
const isBlank = (node: unknown): boolean => !isNode(node) || rangeOf(node)[0] === rangeOf(node)[1];
const afterColon = (text: string, pair: Pair): number => text.indexOf(":", rangeOf(pair.key)[1]) + 1;
export const lineStart = (text: string, at: number): number =>
  text.lastIndexOf("\n", at) + 1 || Number(text.startsWith("\uFEFF"));
export const lineEnd = (text: string, at: number): number =>
  at + (/^[^\r\n]*/.exec(text.slice(at))?.[0].length ?? 0);

/** Where an item's last value ends, before any comment. */
export function endOf(text: string, item: unknown): number {
  if (isPair(item)) return isBlank(item.value) ? afterColon(text, item) : endOf(text, item.value);
  if (isCollection(item) && !item.flow) return endOf(text, item.items.at(-1));
  return text.slice(0, rangeOf(item)[1]).trimEnd().length;
}

/** Where an item begins: at its key, or at its dash. */
export function startOf(holder: Holder, index: number): number {
  const item = holder.items[index];
  if (isPair(item)) return rangeOf(item.key)[0];
  const tokens =
    holder.srcToken?.type === "block-seq" ? holder.srcToken.items.flatMap(({ start }) => start) : [];
  return tokens.filter(({ type }) => type === "seq-item-ind")[index]?.offset ?? rangeOf(item)[0];
}

/** The lines of an item of a block, without the block's indentation. */
export function linesOf(text: string, { holder, index }: Stop): string[] {
  const start = startOf(holder, index);
  const lines = text.slice(start, lineEnd(text, endOf(text, holder.items[index]))).split(/\r?\n/);
  return lines.map((line, nth) => (nth === 0 ? line : line.slice(start - lineStart(text, start))));
}

/** Lines to follow another, as deep as a block's items and with the file's line ends. */
function following(text: string, holder: Holder, lines: string[]): string {
  const start = startOf(holder, 0);
  const indent = " ".repeat(start - lineStart(text, start));
  const newline = newlineOf(text);
  return lines.map((line) => newline + (line && indent + line)).join("");
}

export function replaceItem(
  text: string,
  holder: Holder,
  index: number,
  value: Yaml,
  lines?: string[],
): string {
  const item = holder.items[index];
  const end = endOf(text, item);
  if (!isPair(item)) return splice(text, rangeOf(item)[0], end, flowText(value));
  const start = afterColon(text, item);
  if (holder.flow) return splice(text, start, end, ` ${flowText(value)}`);

  const key = keyOf(item) ?? "";
  const [first = "", ...rest] = lines ?? blockLines({ [/^\w+$/.test(key) ? key : "key"]: value });
  const written = first.slice(first.indexOf(":") + 1).trimStart();
  const head = text.slice(start, lineEnd(text, start));
  const onOneLine = end <= start + head.length;
  const beside = onOneLine ? head.slice(end - start) : (/^\s+#.*/.exec(head)?.[0] ?? "");
  // Two comments cannot share a line. The editor moves the old one above it.
  const comment = lines && first.includes(" #") ? "" : beside;
  const gap = (onOneLine && end > start && /^\s+/.exec(head)?.[0]) || " ";
  return splice(
    text,
    start,
    lineEnd(text, end),
    (written && gap + written) + comment + following(text, holder, rest),
  );
}

/** Adds a key, or to a list an item, after the item at `index`. */
export function addItem(
  text: string,
  holder: Holder,
  index: number,
  key: string,
  value: Yaml,
  written?: string[],
): string {
  const end = endOf(text, holder.items[index]);
  if (holder.flow)
    return splice(text, end, end, `, ${isSeq(holder) ? "" : `${flowText(key)}: `}${flowText(value)}`);
  const lines = written ?? blockLines(isSeq(holder) ? [value] : { [key]: value });
  const at = lineEnd(text, end);
  return splice(text, at, at, following(text, holder, lines));
}

function removeFromFlow(text: string, start: number, end: number): string {
  const comma = /^\s*,[ \t]*/.exec(text.slice(end))?.[0];
  if (comma) return splice(text, start, end + comma.length, "");
  return text.slice(0, start).replace(/,[ \t]*$/, "") + text.slice(end);
}

/** Comments on lines of their own above the item stay. */
export function removeItem(text: string, holder: Holder, index: number): string {
  const [start, last] = [startOf(holder, index), endOf(text, holder.items[index])];
  if (holder.flow) return removeFromFlow(text, start, last);
  const end = lineEnd(text, last);
  const [line, empty] = [lineStart(text, start), isSeq(holder) ? "[]" : "{}"];
  if (holder.items.length === 1) {
    const head = text.slice(0, start).trimEnd();
    const followsKey = /^[^#]*:$/.test(head.slice(head.lastIndexOf("\n") + 1));
    return followsKey
      ? splice(text, head.length, end, ` ${empty}`)
      : splice(text, start, end, isSeq(holder) ? `  ${empty}` : empty);
  }
  // The next key moves up beside a dash, or to the top of the file.
  if (text.slice(line, start).trim() || line <= 1) return text.slice(0, start) + text.slice(end).trimStart();
  return text.slice(0, line).replace(/\r?\n$/, "") + text.slice(end);
}
