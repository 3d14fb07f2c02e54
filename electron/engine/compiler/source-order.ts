// Finds the plans whose rows come out in source order by themselves, so that they need no sort.
import { hasWindow, placeNodes } from "./placement.ts";
import { ORDER, type PlanNode } from "./plan.ts";
import type { Relation } from "./relation.ts";

/** Whether, on one thread, a node passes its input's rows on in the order that they came. */
function keepsOrder(node: PlanNode): boolean {
  if (node.kind === "compute") return !node.columns.some(hasWindow);
  if (node.kind === "join") return node.type === "anti" || Boolean(node.unique);
  return node.kind === "filter" || node.kind === "scan";
}

/**
 * The nodes with the sort of `output` taken out, or null if a node before it would undo the order. DuckDB promises no
 * order after a join, so the rows have `_k` to check it by.
 */
export function withoutSort(nodes: PlanNode[], output: string): PlanNode[] | null {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const last = byName.get(output);
  if (last?.kind !== "select") return null;
  for (let node = byName.get(last.input); node; node = "input" in node ? byName.get(node.input) : undefined)
    if (!keepsOrder(node)) return null;
  return nodes.map((node) =>
    node === last ? { ...last, columns: [...last.columns, { name: ORDER, sql: ORDER }], orderBy: [] } : node,
  );
}

/** Whether each row of `output` depends on just one row of the first input, so that any run of those can be mapped alone. */
export function isRowByRow(nodes: PlanNode[], output: string, relations: Relation[]): boolean {
  // That is staying within a patient, if each row is a patient of its own and all other inputs are reference data.
  const apart = relations.map((relation, position) => ({
    ...relation,
    patient: position === 0 ? [] : undefined,
  }));
  return placeNodes(nodes, apart).get(output)?.whole === null;
}
