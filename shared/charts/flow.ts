import { createElement as h, type ReactElement } from "react";
import { describeOutcome, type Outcome } from "../model/lineage.ts";
import { bar, type CountText, canvas, clipped, colour, label, lengthOf, MUTED } from "./marks.ts";

type Branch = Omit<Outcome, "rows"> & { rows: number | null };

const [WIDTH, FROM, TO, NODE] = [820, 96, 290, 10];
const [TRUNK, LINE, GAP] = [96, 16, 8];
/** Colours for tables. They exclude those of the other outcomes. */
const WRITTEN = [0, 1, 4];

export function outcomeColour({ kind }: Pick<Outcome, "kind">, position = 0): string {
  if (kind === "written") return colour(WRITTEN[position % WRITTEN.length] ?? 0);
  return kind === "rejected" ? "var(--danger)" : colour(kind === "filtered" ? 2 : 5);
}

/** Draws a file's rows as one band that splits into their outcomes. */
export function flowChart(
  name: string,
  read: number | null,
  branches: Branch[],
  text: CountText,
): ReactElement {
  const total = Math.max(
    1,
    branches.reduce((sum, { rows }) => sum + (rows ?? 0), 0),
  );
  const widths = branches.map(({ rows }) => lengthOf(rows ?? 1e-9, total, TRUNK));
  const height = widths.reduce((sum, width) => sum + Math.max(width, LINE) + GAP, GAP);
  const trunk = widths.reduce((sum, width) => sum + width, 0);
  const full = Math.max(height, 44);
  let [from, to] = [(full - trunk) / 2, GAP + (full - height) / 2];
  const marks = [
    bar({ x: FROM - NODE, y: from, width: NODE, height: trunk }, "var(--text-muted)"),
    label(FROM - NODE - 8, full / 2 - 8, text(read), "end", { fontWeight: 600 }),
    label(FROM - NODE - 8, full / 2 + 8, "read", "end", MUTED),
  ];
  for (const [position, branch] of branches.entries()) {
    const width = widths[position] ?? 0;
    const middle = to + Math.max(width, LINE) / 2;
    const [fill, bend, words] = [outcomeColour(branch, position), (FROM + TO) / 2, describeOutcome(branch)];
    const [a, b] = [from, middle - width / 2];
    const d = `M${FROM} ${a}C${bend} ${a} ${bend} ${b} ${TO} ${b}v${width}C${bend} ${b + width} ${bend} ${a + width} ${FROM} ${a + width}z`;
    marks.push(
      h("path", { d, style: { fill, opacity: 0.35 } }, h("title", null, `${words}: ${text(branch.rows)}`)),
      bar({ x: TO, y: b, width: NODE, height: width }, fill),
      label(TO + 84, middle, text(branch.rows), "end", { fontWeight: 600 }),
      label(TO + 94, middle, clipped(words, 68)),
    );
    from += width;
    to += Math.max(width, LINE) + GAP;
  }
  const outcomes = branches.map((branch) => `${text(branch.rows)} ${describeOutcome(branch)}`);
  return canvas(`${name}: ${text(read)} read; ${outcomes.join("; ")}`, WIDTH, full, marks);
}
