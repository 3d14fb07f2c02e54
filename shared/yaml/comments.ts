import { CST, Lexer } from "yaml";
import { type Path, parsedForEdit } from "./data.ts";
import { endOf, lineEnd, lineStart, newlineOf, splice, startOf, walk } from "./splice.ts";

/** `text` begins with the #. */
export type Comment = { text: string; offset: number };

const MARKERS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

export function commentsIn(text: string): Comment[] {
  const comments: Comment[] = [];
  let [offset, previous] = [0, ""];
  for (const token of new Lexer().lex(text)) {
    if (token.startsWith("#") && previous !== CST.SCALAR) comments.push({ text: token.trimEnd(), offset });
    if (!MARKERS.includes(token)) offset += token.length;
    previous = token;
  }
  return comments;
}

/** The comments of one text that another lacks. A repeated comment counts each time. */
export function lostComments(before: string, after: string): string[] {
  const remaining = Map.groupBy(commentsIn(after), ({ text }) => text);
  return commentsIn(before).flatMap(({ text }) => (remaining.get(text)?.pop() ? [] : [text]));
}

/** The comments on the lines of the item at `path`, and those on lines of their own just above it. */
export function commentsAt(text: string, path: Path): { above: Comment[]; within: Comment[] } {
  const stop = walk(parsedForEdit(text).document, path)[path.length - 1];
  if (!stop || stop.index < 0) return { above: [], within: [] };
  const start = startOf(stop.holder, stop.index);
  const end = lineEnd(text, endOf(text, stop.holder.items[stop.index]));
  const all = commentsIn(text);
  const above: Comment[] = [];
  for (const comment of all.filter(({ offset }) => offset < start).reverse()) {
    const lines = text.slice(lineStart(text, comment.offset), above[0]?.offset ?? start);
    if (lines.trim() !== comment.text) break;
    above.unshift(comment);
  }
  return { above, within: all.filter(({ offset }) => offset >= start && offset < end) };
}

/** Puts comments on lines of their own above the item at `path`, or above the line that opens its braces. */
export function addComments(text: string, path: Path, comments: string[]): string {
  const stop = walk(parsedForEdit(text).document, path).findLast(
    ({ holder, index }) => !holder.flow && index >= 0,
  );
  const at = stop ? lineStart(text, startOf(stop.holder, stop.index)) : Number(text.startsWith("\uFEFF"));
  const indent = /^ */.exec(text.slice(at))?.[0];
  return splice(text, at, at, comments.map((comment) => indent + comment + newlineOf(text)).join(""));
}

export function removeComments(text: string, comments: Comment[]): string {
  return comments.reduceRight((result, { offset }) => {
    const [start, end] = [lineStart(result, offset), lineEnd(result, offset)];
    const kept = result.slice(start, offset).trimEnd();
    return kept
      ? splice(result, start, end, kept)
      : result.slice(0, start) + result.slice(end).replace(/^\r?\n/, "");
  }, text);
}
