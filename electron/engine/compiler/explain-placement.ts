import type { ExplainedPlan } from "../../../shared/model/plan.ts";
import type { Selection } from "../../../shared/model/project.ts";
import { choosePartitionKey } from "./partition-key.ts";
import { partitionNode, placeNodes, withPartitionNodes } from "./placement.ts";
import type { Plan } from "./plan.ts";
import { prune } from "./plan-sql.ts";
import type { Relation } from "./relation.ts";

/** Whether a plan runs partition by partition, and what makes it slower than it could be. */
export function describePlacement(
  { sqlInput }: Selection,
  { nodes, rows }: Plan,
  inputs: Relation[],
): NonNullable<ExplainedPlan["partitioning"]> {
  const { relations, partitionKey } = choosePartitionKey(nodes, rows, inputs);
  const placements = placeNodes(nodes, relations);
  const whole = sqlInput ? "a SQL view reads it" : placements.get(rows)?.whole;
  if (whole) return { withinPatient: false, reasons: [whole] };
  const reasons = prune(withPartitionNodes(nodes, placements), partitionNode(rows)).flatMap((node) => {
    if (node.kind !== "scan") return [];
    const { table } = node;
    if (table.kind !== "input") return table.kind === "index" ? [`the ${table.label}`] : [];
    if (table.partitioned) return [];
    const isPatients = relations[table.position]?.patient;
    return [
      `${table.label}, ${isPatients ? "since its join does not include the patient" : "as reference data"}`,
    ];
  });
  return {
    withinPatient: !partitionKey,
    ...(partitionKey && { partitionKey }),
    reasons: [...new Set(reasons)],
  };
}
