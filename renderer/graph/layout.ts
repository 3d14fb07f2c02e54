import dagre from "@dagrejs/dagre";
import type { Edge } from "../../shared/model/plan.ts";
import { POST_AUTOMATION, PRE_AUTOMATION } from "../../shared/model/project.ts";
import { type Box, bottomOf, downThrough, type Point, topOf, turnInto, turnOutOf } from "./paths.ts";
import { reduceEdges } from "./reduce.ts";

/** `middle` is where the edge's label goes. An `implied` edge is drawn only for a selected step. */
export type Route = { edge: Edge; implied: boolean; path: string; middle: Point };

export type Layout = { width: number; height: number; boxes: Map<string, Box>; routes: Route[] };

const STEP = { width: 190, height: 48 };
const AUTOMATION = { width: 284, height: 28 };
const GAP = { x: 16, y: 30 };
/** More alike steps than this wrap into a grid, with lanes between its columns for their edges. */
const LONGEST_ROW = 6;
const GRID_GAP = { x: 40, y: 12 };
const LANE = 13;
/** Past this, dagre takes seconds and then overflows the stack, for a picture that nobody could follow. */
const MOST_LAYERED = 500;

/** What dagre places: one step, or a grid of steps that have the same neighbours. */
type Block = { key: string; ids: string[]; columns: number; width: number; height: number };

function blockOf(ids: string[]): Block {
  const key = ids[0] as string;
  if (ids.length === 1) {
    return {
      key,
      ids,
      columns: 1,
      ...(key === PRE_AUTOMATION || key === POST_AUTOMATION ? AUTOMATION : STEP),
    };
  }
  const columns = Math.ceil(Math.sqrt(ids.length / 2));
  const rows = Math.ceil(ids.length / columns);
  return {
    key,
    ids,
    columns,
    width: columns * (STEP.width + GRID_GAP.x),
    height: rows * (STEP.height + GRID_GAP.y),
  };
}

function blocksOf(order: string[], edges: Edge[]): Block[] {
  const incoming = Map.groupBy(edges, (edge) => edge.to);
  const outgoing = Map.groupBy(edges, (edge) => edge.from);
  const neighbours = (id: string): string =>
    JSON.stringify([
      incoming
        .get(id)
        ?.map(({ from }) => from)
        .sort(),
      outgoing
        .get(id)
        ?.map(({ to }) => to)
        .sort(),
    ]);
  return [...Map.groupBy(order, neighbours).values()].flatMap((alike) =>
    alike.length > LONGEST_ROW ? [blockOf(alike)] : alike.map((id) => blockOf([id])),
  );
}

function boxesIn(block: Block, frame: Box): [string, Box][] {
  if (block.ids.length === 1) return [[block.key, frame]];
  return block.ids.map((id, index) => [
    id,
    {
      ...STEP,
      x: frame.x + GRID_GAP.x / 2 + (index % block.columns) * (STEP.width + GRID_GAP.x),
      y: frame.y + GRID_GAP.y / 2 + Math.floor(index / block.columns) * (STEP.height + GRID_GAP.y),
    },
  ]);
}

/** The top and bottom of each row of blocks, by the row's centre line. Edges bend only between rows. */
function rowsOf(frames: Box[]): Map<number, { top: number; bottom: number }> {
  const rows = Map.groupBy(frames, (frame) => frame.y + frame.height / 2);
  return new Map(
    [...rows].map(([centre, boxes]) => {
      const half = Math.max(...boxes.map((box) => box.height)) / 2;
      return [centre, { top: centre - half, bottom: centre + half }];
    }),
  );
}

/** All the steps in one grid, in run order. A step's edges are then drawn only when it is selected. */
function gridOf(order: string[]): Layout {
  const block = blockOf(order);
  const { width, height } = block;
  return { width, height, boxes: new Map(boxesIn(block, { x: 0, y: 0, width, height })), routes: [] };
}

/** Lays the steps out from top to bottom, given in run order, and routes the edges that no others imply. */
export function layOut(order: string[], allEdges: Edge[]): Layout {
  if (order.length > MOST_LAYERED) return gridOf(order);
  const edges = reduceEdges(order, allEdges);
  const blocks = blocksOf(order, edges);
  const blockHolding = new Map(blocks.flatMap((block) => block.ids.map((id) => [id, block])));
  // Dagre keeps its nodes in plain objects, where a step called "constructor" would not be safe.
  const nameOf = (id: string): string => `:${blockHolding.get(id)?.key}`;

  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ nodesep: GAP.x, edgesep: GAP.x, ranksep: GAP.y });
  for (const { key, width, height } of blocks) graph.setNode(nameOf(key), { width, height });
  // Dagre fills a row from the right, so this puts it in run order.
  for (const { from, to } of edges.toReversed()) {
    // Earlier edges get more weight, which places a step right beneath what it waits for.
    const weight = to === POST_AUTOMATION ? 1 : 2 * order.length - order.indexOf(from);
    graph.setEdge(nameOf(from), nameOf(to), { weight });
  }
  dagre.layout(graph);
  const { width = 0, height = 0 } = graph.graph();

  // Each automation has a row to itself, so it can line up with its nearest and most central neighbour.
  for (const name of [PRE_AUTOMATION, POST_AUTOMATION].filter((id) => blockHolding.has(id)).map(nameOf)) {
    const own = graph.node(name);
    const distance = ({ x, y }: Point): number => Math.abs(y - own.y) * width + Math.abs(x - width / 2);
    const [nearest = own] = (graph.neighbors(name) ?? [])
      .map((other) => graph.node(other))
      .sort((a, b) => distance(a) - distance(b));
    own.x = Math.max(own.width / 2, Math.min(width - own.width / 2, nearest.x));
  }

  const frameOf = (id: string): Box => {
    const { x, y, width, height } = graph.node(nameOf(id));
    return { x: x - width / 2, y: y - height / 2, width, height };
  };
  const boxes = new Map(blocks.flatMap((block) => boxesIn(block, frameOf(block.key))));
  const rows = rowsOf(blocks.map((block) => frameOf(block.key)));

  function end(id: string): { box: Box; inGrid: boolean; top: number; bottom: number } {
    const frame = frameOf(id);
    const row = rows.get(frame.y + frame.height / 2) ?? { top: frame.y, bottom: frame.y + frame.height };
    return { box: boxes.get(id) ?? frame, inGrid: blockHolding.get(id)?.ids.length !== 1, ...row };
  }

  function route(edge: Edge): Route {
    const [from, to] = [end(edge.from), end(edge.to)];
    const startX = from.inGrid ? from.box.x + from.box.width + LANE : bottomOf(from.box).x;
    const endX = to.inGrid ? to.box.x - LANE : topOf(to.box).x;
    const bends: Point[] = graph.edge(nameOf(edge.from), nameOf(edge.to)).points?.slice(1, -1) ?? [];
    const passing = bends.flatMap(({ x, y }) => {
      const row = rows.get(y);
      return row
        ? [
            { x, y: row.top },
            { x, y: row.bottom },
          ]
        : [];
    });
    const points = [{ x: startX, y: from.bottom }, ...passing, { x: endX, y: to.top }];
    const start = from.inGrid ? turnOutOf(from.box, startX) : downThrough([bottomOf(from.box)]);
    const finish = to.inGrid ? turnInto(to.box, endX) : `L${endX},${to.box.y}`;
    const [before, after] = points.slice(points.length / 2 - 1) as [Point, Point];
    return {
      edge,
      implied: false,
      path: `M${start} L${downThrough(points)} ${finish}`,
      middle: { x: (before.x + after.x) / 2, y: (before.y + after.y) / 2 },
    };
  }

  return { width, height, boxes, routes: edges.map(route) };
}

/** An edge that the layout left out, drawn on demand: it leaves by the side, to keep clear of the others. */
export function detour(edge: Edge, from: Box, to: Box): Route {
  const side = to.x + to.width / 2 > from.x + from.width / 2 ? 1 : -1;
  const start = { x: from.x + (side > 0 ? from.width : 0), y: from.y + from.height / 2 };
  const finish = { x: to.x + to.width / 2 - side * to.width * 0.25, y: to.y };
  const controlX = side * Math.max(side * finish.x, side * start.x + 90);
  return {
    edge,
    implied: true,
    path: `M${start.x},${start.y} C${controlX},${start.y} ${finish.x},${(start.y + finish.y) / 2} ${finish.x},${finish.y}`,
    middle: { x: (start.x + 3 * controlX + 4 * finish.x) / 8, y: (11 * start.y + 5 * finish.y) / 16 },
  };
}
