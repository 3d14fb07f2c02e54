import type { EdgeReason } from "../../shared/model/plan.ts";
import { PRE_AUTOMATION } from "../../shared/model/project.ts";

export function describeReason({ kind, name }: EdgeReason): string {
  if (kind === "index") return `index map of ${name}`;
  if (kind === "table") return `shared table ${name}`;
  if (kind === "sequence") return `shared sequence ${name}`;
  return name === PRE_AUTOMATION ? "pre-automation runs first" : "post-automation runs last";
}

export function describeReasons(reasons: EdgeReason[]): string {
  return reasons.map(describeReason).join(", ");
}

/** How an edge is drawn. Sharing outranks a lookup, since it is what makes a cascade. */
export function lineOf(reasons: EdgeReason[]): "shared" | "index" | "automation" {
  if (reasons.some(({ kind }) => kind === "table" || kind === "sequence")) return "shared";
  return reasons.some(({ kind }) => kind === "index") ? "index" : "automation";
}
