// Finds a plan's lookups, and the keys that each may ask its index map for.
import { identifier } from "../../platform/sql.ts";
import { hasWindow } from "./placement.ts";
import { inputsOfNode, type PlanNode, type Table } from "./plan.ts";
import { namesIn, prune } from "./plan-sql.ts";

/** `key` is SQL over the node `input`. */
export type Lookup = { index: Table & { kind: "index" }; input: string; key: string };

/** The lookups that `output` needs, but for any whose index map another node reads too. */
export function lookupsOf(nodes: PlanNode[], output: string): Lookup[] {
  const needed = prune(nodes, output);
  return needed.flatMap((scan) => {
    if (scan.kind !== "scan" || scan.table.kind !== "index") return [];
    const [join, ...others] = needed.filter((node) => inputsOfNode(node).includes(scan.name));
    if (join?.kind !== "join" || join.right !== scan.name || others.length > 0) return [];
    const column = scan.columns.find(({ sql }) => sql === identifier("key"));
    const key = join.keys.find(({ right }) => right === column?.name);
    return key ? [{ index: scan.table, input: join.input, key: key.left }] : [];
  });
}

/**
 * The nodes, and one more whose `key` has at least every key that a lookup asks for. Extra keys do no harm, so rows that
 * `unique` or an earlier lookup would drop are kept where that changes no other row. This spares doing those twice.
 */
export function withKeysOf(nodes: PlanNode[], { input, key }: Lookup): { nodes: PlanNode[]; output: string } {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const lookedUp = nodes.flatMap((node) =>
    node.kind === "scan" && node.table.kind === "index" ? node.columns.map(({ name }) => name) : [],
  );
  const all = [...nodes];
  const add = (node: PlanNode): string => {
    const name = identifier(`_keys ${all.length}`);
    all.push({ ...node, name });
    return name;
  };
  const widened = (name: string): string => {
    const node = byName.get(name) as PlanNode;
    const isRowByRow =
      node.kind === "filter" ||
      node.kind === "join" ||
      (node.kind === "compute" && !node.columns.some(hasWindow));
    if (!isRowByRow) return name;
    const isLeftOut =
      node.kind === "filter"
        ? namesIn(node.condition).some((column) => lookedUp.includes(column))
        : node.kind === "join" && node.type === "anti";
    return isLeftOut ? widened(node.input) : add({ ...node, input: widened(node.input) });
  };
  const columns = [{ name: "key", sql: `(${key})::VARCHAR` }];
  return { nodes: all, output: add({ kind: "select", name: "", input: widened(input), columns }) };
}
