import type { ReactElement } from "react";
import {
  CHECK_STATUSES,
  type CheckResult,
  type CheckStatus,
  countByStatus,
  isBlocking,
  SEVERITIES,
  type Severity,
} from "../../shared/model/check.ts";
import { formatCount, plural } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { SEVERITY_WORDS, STATUS_LOOKS, toneOf } from "./check-status.tsx";

type Props = { checks: CheckResult[]; onPick(severity: Severity, status: CheckStatus): void };

function SeverityCard({ checks, severity, onPick }: Props & { severity: Severity }): ReactElement {
  const counts = countByStatus(checks.filter((check) => check.severity === severity));
  const { label, meaning } = SEVERITY_WORDS[severity];
  return (
    <section className="card">
      <h3 title={meaning}>{label}</h3>
      <p className="muted">{meaning}</p>
      <div className="check-counts">
        {CHECK_STATUSES.map((status) => {
          const words = STATUS_LOOKS[status].label.toLowerCase();
          return (
            <button
              key={status}
              type="button"
              aria-label={`${label}: ${formatCount(counts[status])} ${words}`}
              data-tone={counts[status] > 0 ? toneOf(status, severity) : "neutral"}
              onClick={() => onPick(severity, status)}
            >
              <strong className="numeric">{formatCount(counts[status])}</strong> {words}
            </button>
          );
        })}
      </div>
    </section>
  );
}

export function CheckSummary(props: Props): ReactElement {
  const blocking = props.checks.filter(isBlocking).length;
  return (
    <>
      {blocking > 0 ? (
        <Notice tone="danger">
          <strong>{plural(blocking, "fatal check")} failed or could not run.</strong> Correct that before
          anyone analyses this CDM.
        </Notice>
      ) : (
        <Notice tone="success">
          <strong>Every fatal check that applies passed.</strong> Checks look at the CDM alone, and do not
          compare it with its source.
        </Notice>
      )}
      <div className="check-summary">
        {SEVERITIES.map((severity) => (
          <SeverityCard key={severity} severity={severity} {...props} />
        ))}
      </div>
    </>
  );
}
