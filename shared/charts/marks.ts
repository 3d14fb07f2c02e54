import { type CSSProperties, createElement as h, type ReactElement, type ReactNode } from "react";

// The charts are plain `createElement` calls so that Node runs them as they are, for the report.
// They take their colours from the CSS variables of the page that holds them.

/** Words for a count. Null is one that the report masks, and is drawn as nothing. */
export type CountText = (count: number | null) => string;

export const colour = (position: number): string => `var(--chart-${(position % 6) + 1})`;

export const MUTED: CSSProperties = { fill: "var(--text-muted)" };

/** A picture that shrinks with its box. `summary` is what a screen reader says of it. */
export function canvas(summary: string, width: number, height: number, marks: ReactNode[]): ReactElement {
  const style = {
    display: "block",
    width: "100%",
    maxWidth: width * 1.15,
    fontSize: 12,
    fill: "var(--text)",
  };
  return h("svg", { role: "img", "aria-label": summary, viewBox: `0 0 ${width} ${height}`, style }, ...marks);
}

export function label(
  x: number,
  y: number,
  text: string,
  textAnchor: "start" | "middle" | "end" = "start",
  style?: CSSProperties,
): ReactElement {
  return h("text", { x, y, textAnchor, dominantBaseline: "central", style }, text);
}

type Box = { x: number; y: number; width: number; height: number };

export function bar(box: Box, fill: string, tip?: string): ReactElement {
  return h("rect", { ...box, rx: 1.5, style: { fill } }, tip && h("title", null, tip));
}

/** A length for a count, which never rounds something down to nothing. */
export const lengthOf = (count: number | null, most: number, room: number): number =>
  count ? Math.max(1, (count / most) * room) : 0;

export const mostOf = (counts: (number | null)[]): number =>
  counts.reduce<number>((most, count) => Math.max(most, count ?? 0), 1);

export const clipped = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;
