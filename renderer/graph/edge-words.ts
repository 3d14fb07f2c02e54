import type { EdgeReason } from "../../shared/model/plan.ts";
import { PRE_AUTOMATION } from "../../shared/model/project.ts";

const AND = new Intl.ListFormat("en");

function describeKind(kind: EdgeReason["kind"], names: string[]): string {
  if (kind === "automation")
    return names.includes(PRE_AUTOMATION) ? "pre-automation runs first" : "post-automation runs last";
  if (kind === "read") return `reads ${AND.format(names)}`;
  const s = names.length > 1 ? "s" : "";
  return `${kind === "index" ? `index map${s} of` : `shared ${kind}${s}`} ${AND.format(names)}`;
}

export function describeReasons(reasons: EdgeReason[]): string {
  return [...Map.groupBy(reasons, ({ kind }) => kind)]
    .map(([kind, alike]) =>
      describeKind(
        kind,
        alike.map(({ name }) => name),
      ),
    )
    .join("; ");
}

/** How an edge is drawn. A shared table is shown in preference to a lookup, since it is what makes a cascade. */
export function lineOf(reasons: EdgeReason[]): "shared" | "index" | "automation" {
  if (reasons.some(({ kind }) => kind === "table" || kind === "sequence")) return "shared";
  return reasons.some(({ kind }) => kind === "index" || kind === "read") ? "index" : "automation";
}
