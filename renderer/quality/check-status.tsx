import { CircleAlert, CircleCheck, CircleMinus, CircleX, type LucideIcon } from "lucide-react";
import type { ReactElement } from "react";
import type { CheckResult, CheckStatus, Severity } from "../../shared/model/check.ts";
import { Badge, type Tone } from "../ui/badge.tsx";

export const STATUS_LOOKS: Record<CheckStatus, { label: string; icon: LucideIcon }> = {
  failed: { label: "Failed", icon: CircleX },
  error: { label: "Could not run", icon: CircleAlert },
  passed: { label: "Passed", icon: CircleCheck },
  not_applicable: { label: "Not applicable", icon: CircleMinus },
};

export const SEVERITY_WORDS: Record<Severity, { label: string; meaning: string }> = {
  fatal: { label: "Fatal", meaning: "Must hold for this to be a CDM." },
  convention: { label: "Convention", meaning: "What OHDSI's analyses assume." },
  characterization: { label: "Characterization", meaning: "Worth knowing; may be true of the source." },
};

export function toneOf(status: CheckStatus, severity: Severity): Tone {
  if (status === "passed") return "success";
  if (status === "not_applicable") return "neutral";
  return severity === "fatal" ? "danger" : "warning";
}

export function CheckStatusBadge({ check }: { check: CheckResult }): ReactElement {
  const { label, icon } = STATUS_LOOKS[check.status];
  return (
    <Badge tone={toneOf(check.status, check.severity)} icon={icon}>
      {label}
    </Badge>
  );
}
