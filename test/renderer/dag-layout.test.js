import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut } from "../../renderer/graph/layout.ts";
import { reduceEdges } from "../../renderer/graph/reduce.ts";
import { stepToward } from "../../renderer/graph/viewport.ts";

const edge = (from, to) => ({ from, to, reasons: [{ kind: "index", name: from }] });
const names = (edges) => edges.map(({ from, to }) => `${from}>${to}`);

const graphs = fc.integer({ min: 2, max: 18 }).chain((size) => {
  const order = Array.from({ length: size }, (_, index) => `s${index}`);
  const pairs = order.flatMap((from, index) => order.slice(index + 1).map((to) => edge(from, to)));
  return fc.subarray(pairs, { maxLength: Math.min(pairs.length, 40) }).map((edges) => ({ order, edges }));
});

function leadsTo(edges, from, to) {
  const reached = new Set([from]);
  for (const id of reached) for (const one of edges) if (one.from === id) reached.add(one.to);
  return reached.has(to);
}

function expectNoOverlap({ boxes }) {
  const apart = (a, b) =>
    a.x + a.width <= b.x || b.x + b.width <= a.x || a.y + a.height <= b.y || b.y + b.height <= a.y;
  const all = [...boxes.values()];
  expect(all.filter((box, index) => all.slice(index + 1).some((other) => !apart(box, other)))).toEqual([]);
}

test("an edge that a longer path implies is not drawn", () => {
  const edges = [edge("person", "visits"), edge("person", "drugs"), edge("visits", "drugs")];
  expect(names(reduceEdges(["person", "visits", "drugs"], edges))).toEqual(["person>visits", "visits>drugs"]);
});

test("the drawn edges keep every dependency, and none of them could go", () => {
  const property = fc.property(graphs, ({ order, edges }) => {
    const drawn = reduceEdges(order, edges);
    expect(edges.filter(({ from, to }) => !leadsTo(drawn, from, to))).toEqual([]);
    expect(
      drawn.filter((one) =>
        leadsTo(
          drawn.filter((other) => other !== one),
          one.from,
          one.to,
        ),
      ),
    ).toEqual([]);
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});

test("no step covers another, and every edge runs downward", () => {
  const property = fc.property(graphs, ({ order, edges }) => {
    const layout = layOut(order, edges);
    expect(layout.boxes.size).toBe(order.length);
    expectNoOverlap(layout);
    for (const { from, to } of edges) expect(layout.boxes.get(from).y).toBeLessThan(layout.boxes.get(to).y);
    for (const { path } of layout.routes) expect(path).toMatch(/^M[\d\s.,LCQ-]+$/);
  });
  fc.assert(property, { seed: 4, numRuns: 40 });
});

test("200 steps that wait for one wrap into a grid about the shape of a window", () => {
  const events = Array.from({ length: 200 }, (_, index) => `event-${index}`);
  const layout = layOut(
    ["person", ...events, "post-automation"],
    events.flatMap((id) => [edge("person", id), edge(id, "post-automation")]),
  );
  expectNoOverlap(layout);
  expect(layout.routes).toHaveLength(400);
  expect(layout.width / layout.height).toBeGreaterThan(1);
  expect(layout.width / layout.height).toBeLessThan(2.2);
});

test("the longest chain that a project may hold still has a place for every step", () => {
  const order = Array.from({ length: 2002 }, (_, index) => `s${index}`);
  const { boxes } = layOut(
    order,
    order.slice(1).map((id, index) => edge(order[index], id)),
  );
  expect(new Set([...boxes.values()].map(({ x, y }) => `${x} ${y}`)).size).toBe(2002);
});

test("a cycle, and steps named like an object's own properties, are still drawn", () => {
  const layout = layOut(
    ["constructor", "toString"],
    [edge("constructor", "toString"), edge("toString", "constructor")],
  );
  expectNoOverlap(layout);
  expect(layout.routes).toHaveLength(2);
});

test("arrow keys move along a row, and to the nearest step of the next", () => {
  const layout = layOut(["top", "a", "b"], [edge("top", "a"), edge("top", "b")]);
  const [left, right] = ["a", "b"].sort((one, other) => layout.boxes.get(one).x - layout.boxes.get(other).x);
  expect(stepToward(layout, left, "ArrowRight")).toBe(right);
  expect(stepToward(layout, right, "ArrowUp")).toBe("top");
  expect(stepToward(layout, "top", "ArrowUp")).toBeUndefined();
});
