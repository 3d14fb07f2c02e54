import type { Edge, EdgeReason, StepShape } from "../../../shared/model/plan.ts";
import { POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";

export type Graph = {
  /** The map steps, in the one run order. */
  order: StepShape[];
  /** Steps that wait for each other's index maps or tables, in a circle. They are last in `order`, and nothing can run. */
  cycle: string[] | null;
};

export const overlap = (some: string[], others: string[]): boolean =>
  some.some((name) => others.includes(name));

/** Whether a step looks up an index map that `other` stores, or reads a table that it writes. */
export const dependsOn = (step: StepShape, other: StepShape): boolean =>
  overlap(other.stores, step.looksUp) || overlap(other.writes, step.reads ?? []);

/** The other steps whose index maps or tables a step reads. */
function upstreamOf(step: StepShape, steps: StepShape[]): StepShape[] {
  return steps.filter((other) => other.id !== step.id && dependsOn(step, other));
}

/** The steps whose index maps or tables some `readers` depend on, directly or through other steps, in the order of `steps`. */
export function allUpstreamOf(readers: StepShape[], steps: StepShape[]): StepShape[] {
  const found = new Set(readers.flatMap((reader) => upstreamOf(reader, steps)));
  for (const step of found) for (const upstream of upstreamOf(step, steps)) found.add(upstream);
  return steps.filter((step) => found.has(step));
}

/** An upstream step whose index map or table `step` reads, but which has not stored it. `held` gives what each step has stored. */
export function unpublishedUpstream(
  step: StepShape,
  steps: StepShape[],
  held: (stepId: string) => StepShape | undefined,
): StepShape | undefined {
  return upstreamOf(step, steps).find(
    ({ id, stores, writes }) =>
      stores.some((table) => step.looksUp.includes(table) && !held(id)?.stores.includes(table)) ||
      writes.some((table) => step.reads?.includes(table) && !held(id)?.writes.includes(table)),
  );
}

function findCycle(stuck: StepShape[]): string[] {
  const trail: StepShape[] = [];
  let step = stuck[0];
  while (step && !trail.includes(step)) {
    trail.push(step);
    step = upstreamOf(step, stuck)[0];
  }
  return trail.slice(step ? trail.indexOf(step) : 0).map(({ id }) => id);
}

/** Topological over the edges of lookups and reads, the smallest ready step id first. */
export function buildGraph(shapes: StepShape[]): Graph {
  const waiting = shapes
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .map((step) => ({ step, awaits: new Set(upstreamOf(step, shapes)) }));
  const order: StepShape[] = [];
  for (;;) {
    const ready = waiting.findIndex(({ awaits }) => awaits.size === 0);
    const [next] = ready < 0 ? [] : waiting.splice(ready, 1);
    if (!next) break;
    order.push(next.step);
    for (const { awaits } of waiting) awaits.delete(next.step);
  }
  const stuck = waiting.map(({ step }) => step);
  return { order: [...order, ...stuck], cycle: stuck.length > 0 ? findCycle(stuck) : null };
}

/** Edges for lookups and reads, a chain through the writers of each table and sequence, and the two automations at the ends. */
export function edgesOf({ order }: Graph): Edge[] {
  const edges = new Map<string, Edge>();
  const link = (from: string, to: string, reason: EdgeReason): void => {
    const edge = edges.get(`${from} ${to}`) ?? { from, to, reasons: [] };
    // A sequence that is named after its table would only repeat the table's edge.
    if (
      reason.kind === "sequence" &&
      edge.reasons.some(({ kind, name }) => kind === "table" && name === reason.name)
    )
      return;
    edge.reasons.push(reason);
    edges.set(`${from} ${to}`, edge);
  };
  const lastWriter = new Map<string, string>();
  for (const step of order) {
    for (const upstream of upstreamOf(step, order)) {
      for (const name of upstream.stores) {
        if (step.looksUp.includes(name)) link(upstream.id, step.id, { kind: "index", name });
      }
      for (const name of upstream.writes) {
        if (step.reads?.includes(name)) link(upstream.id, step.id, { kind: "read", name });
      }
    }
    for (const [kind, names] of [
      ["table", step.writes],
      ["sequence", step.sequences],
    ] as const) {
      for (const name of names) {
        const earlier = lastWriter.get(`${kind}:${name}`);
        if (earlier) link(earlier, step.id, { kind, name });
        lastWriter.set(`${kind}:${name}`, step.id);
      }
    }
  }
  const sources = new Set([...edges.values()].map(({ from }) => from));
  const targets = new Set([...edges.values()].map(({ to }) => to));
  for (const { id } of order) {
    if (!targets.has(id)) link(PRE_AUTOMATION, id, { kind: "automation", name: PRE_AUTOMATION });
    if (!sources.has(id)) link(id, POST_AUTOMATION, { kind: "automation", name: POST_AUTOMATION });
  }
  if (order.length === 0) link(PRE_AUTOMATION, POST_AUTOMATION, { kind: "automation", name: PRE_AUTOMATION });
  return [...edges.values()];
}
