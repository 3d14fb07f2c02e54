export type Point = { x: number; y: number };
export type Box = Point & { width: number; height: number };

export const topOf = (box: Box): Point => ({ x: box.x + box.width / 2, y: box.y });
export const bottomOf = (box: Box): Point => ({ x: box.x + box.width / 2, y: box.y + box.height });

const CORNER = 8;

/** An SVG path down through the points: straight where they are in line, and an S-curve where not. */
export function downThrough(points: Point[]): string {
  return points
    .map((to, index) => {
      const from = points[index - 1];
      if (!from) return `${to.x},${to.y}`;
      const bend = Math.abs(to.y - from.y) * 0.8;
      return Math.abs(to.x - from.x) < 1
        ? `L${to.x},${to.y}`
        : `C${from.x},${from.y + bend} ${to.x},${to.y - bend} ${to.x},${to.y}`;
    })
    .join(" ");
}

/** Continues a path that runs down the lane at `laneX`, into the left side of a box. */
export function turnInto(box: Box, laneX: number): string {
  const y = box.y + box.height / 2;
  return `L${laneX},${y - CORNER} Q${laneX},${y} ${laneX + CORNER},${y} L${box.x},${y}`;
}

/** From the right side of a box into the lane at `laneX`, heading down. */
export function turnOutOf(box: Box, laneX: number): string {
  const y = box.y + box.height / 2;
  return `${box.x + box.width},${y} L${laneX - CORNER},${y} Q${laneX},${y} ${laneX},${y + CORNER}`;
}
