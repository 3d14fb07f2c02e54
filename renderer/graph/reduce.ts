import type { Edge } from "../../shared/model/plan.ts";

/**
 * The transitive reduction: the edges that are not implied by a longer path.
 * `order` is the run order. An edge against it, which only a cycle has, is always kept.
 */
export function reduceEdges(order: string[], edges: Edge[]): Edge[] {
  const position = new Map(order.map((id, index) => [id, index]));
  const at = (id: string): number => position.get(id) ?? 0;
  const outgoing = Map.groupBy(edges, (edge) => edge.from);
  const reachable = new Map<string, bigint>();
  const implied = new Set<Edge>();
  for (const id of order.toReversed()) {
    let reached = 0n;
    const forward = (outgoing.get(id) ?? []).filter((edge) => at(edge.to) > at(id));
    // Nearest first, so whatever could lead to a target has been counted before it.
    for (const edge of forward.sort((a, b) => at(a.to) - at(b.to))) {
      const target = 1n << BigInt(at(edge.to));
      if (reached & target) implied.add(edge);
      reached |= target | (reachable.get(edge.to) ?? 0n);
    }
    reachable.set(id, reached);
  }
  return edges.filter((edge) => !implied.has(edge));
}
