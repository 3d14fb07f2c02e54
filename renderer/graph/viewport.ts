import type { Viewport } from "reactflow";
import type { Layout } from "./layout.ts";
import type { Box } from "./paths.ts";

type Size = { width: number; height: number };

const MARGIN = 18;
const LARGEST_FIT = 1.15;
export const ZOOM_RANGE = { least: 0.05, most: 2 };

/** The whole graph, centred; or, if that would take less than `leastZoom`, its top, around the first step. */
export function fitted(layout: Layout, pane: Size, leastZoom: number): Viewport {
  const whole = Math.min(
    (pane.width - 2 * MARGIN) / layout.width,
    (pane.height - 2 * MARGIN) / layout.height,
  );
  const across = Math.max(leastZoom, Math.min(1, (pane.width - 2 * MARGIN) / layout.width));
  const zoom = whole < leastZoom ? across : Math.min(LARGEST_FIT, whole);
  const [first] = layout.boxes.values();
  const tooWide = layout.width * zoom > pane.width;
  const middle = tooWide && first ? first.x + first.width / 2 : layout.width / 2;
  return {
    zoom,
    x: pane.width / 2 - middle * zoom,
    y: Math.max(MARGIN, (pane.height - layout.height * zoom) / 2),
  };
}

/** Zoomed about the middle of the pane. */
export function zoomed(now: Viewport, pane: Size, factor: number): Viewport {
  const zoom = Math.max(ZOOM_RANGE.least, Math.min(ZOOM_RANGE.most, now.zoom * factor));
  const about = (middle: number, offset: number): number => middle - ((middle - offset) * zoom) / now.zoom;
  return { zoom, x: about(pane.width / 2, now.x), y: about(pane.height / 2, now.y) };
}

/** A viewport that shows the box legibly, or null if the present one does. */
export function showing(box: Box, now: Viewport, pane: Size): Viewport | null {
  const [left, top] = [box.x * now.zoom + now.x, box.y * now.zoom + now.y];
  const inside =
    left >= 0 &&
    top >= 0 &&
    left + box.width * now.zoom <= pane.width &&
    top + box.height * now.zoom <= pane.height;
  if (inside) return null;
  const zoom = Math.max(now.zoom, 0.8);
  return {
    zoom,
    x: pane.width / 2 - (box.x + box.width / 2) * zoom,
    y: pane.height / 2 - (box.y + box.height / 2) * zoom,
  };
}

/** The upper corner where a panel is least likely to cover a step. */
export function emptierSide({ boxes, width, height }: Layout): "left" | "right" {
  const upper = [...boxes.values()].filter((box) => box.y < height / 2);
  const left = Math.min(...upper.map((box) => box.x));
  const right = Math.min(...upper.map((box) => width - box.x - box.width));
  return left > right ? "left" : "right";
}

const HEADINGS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The step that an arrow key leads to: along its row for left and right, and into the nearest row for up and down. */
export function stepToward(layout: Layout, id: string, key: string): string | undefined {
  const from = layout.boxes.get(id);
  const [dx, dy] = HEADINGS[key] ?? [0, 0];
  if (!from) return undefined;
  const candidates = [...layout.boxes].map(([other, box]) => {
    const x = box.x + box.width / 2 - from.x - from.width / 2;
    const y = box.y + box.height / 2 - from.y - from.height / 2;
    return { other, ahead: x * dx + y * dy, distance: Math.abs(x) + Math.abs(y) * 100 };
  });
  return candidates.filter(({ ahead }) => ahead > 1).sort((a, b) => a.distance - b.distance)[0]?.other;
}
