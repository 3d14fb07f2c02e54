// A plan whose windows or groups span patients can still run in partitions, if one other column is a key of them all.
import { identifier } from "../../platform/sql.ts";
import { placeNodes } from "./placement.ts";
import type { PlanNode } from "./plan.ts";
import type { Relation } from "./relation.ts";

/** The plan's inputs as it is to be placed. With `partitionKey`, that column of the first input stands in for its patient. */
export type PartitionedInputs = { relations: Relation[]; partitionKey?: string };

/** The names that any window, group or choice of one row has among its keys, and those that they were copied from. */
function keyNames(nodes: PlanNode[]): Set<string> {
  const names = new Set<string>();
  for (const node of nodes.toReversed()) {
    const columns = "columns" in node ? node.columns : [];
    const keys = node.kind === "first" || node.kind === "aggregate" ? node.keys : [];
    for (const key of [...keys, ...columns.flatMap(({ window }) => window?.partitionBy ?? [])])
      names.add(key);
    for (const { name, sql } of columns) if (names.has(name)) names.add(sql);
  }
  return names;
}

/** Shares the rows out by patient if the node `rows` then stays within a partition, or else by a key that does it. */
export function choosePartitionKey(
  nodes: PlanNode[],
  rows: string | undefined,
  relations: Relation[],
): PartitionedInputs {
  const [first, ...joined] = relations;
  const fits = (inputs: Relation[]): boolean => placeNodes(nodes, inputs).get(rows ?? "")?.whole === null;
  // The rows of one source row must stay together, and each partition would read all of another patient table.
  if (!first?.patient || first.fansOut || joined.some(({ patient }) => patient) || fits(relations))
    return { relations };
  const keys = keyNames(nodes);
  for (const column of first.columns.keys()) {
    const shared = [{ ...first, patient: [column] }, ...joined];
    if (keys.has(identifier(column)) && fits(shared)) return { relations: shared, partitionKey: column };
  }
  return { relations };
}
