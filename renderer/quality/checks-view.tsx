import { Download, RefreshCw, ShieldCheck } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { CheckReport } from "../../shared/model/check.ts";
import { useQuery } from "../client/use-query.ts";
import { DocumentDialog } from "../report/document-dialog.tsx";
import { useApp, usePublishedRunId } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { Page } from "../ui/layout.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { type CheckFilter, NO_FILTER } from "./check-filter.ts";
import { CheckFilters, CheckList } from "./check-list.tsx";
import { CheckSummary } from "./check-summary.tsx";
import "./checks.css";

function describeWork({ checks, rechecked }: CheckReport): string {
  const all = `${plural(checks.length, "check")} of the published tables`;
  if (rechecked.count === checks.length) return `${all}.`;
  if (rechecked.count === 0) return `${all}. Nothing that they read has changed since they last ran.`;
  return `${all}. ${formatCount(rechecked.count)} ran again; nothing that the others read has changed.`;
}

export function ChecksView(): ReactElement {
  const revision = [usePublishedRunId(), useApp((state) => state.filesRevision)];
  const report = useQuery("runChecks", {}, revision);
  const [filter, setFilter] = useState<CheckFilter>({ ...NO_FILTER, status: "attention" });
  const [saving, setSaving] = useState(false);

  if (report.problem?.code === "nothing_published") {
    return (
      <EmptyState icon={ShieldCheck} title="Nothing to check yet">
        Run the pipeline, and the CDM that it publishes is checked here.
      </EmptyState>
    );
  }
  return (
    <Loaded query={report} label="Checking the CDM…">
      {(value) => {
        const list = { checks: value.checks, filter, onFilter: setFilter };
        return (
          <Page
            title="Checks"
            description={describeWork(value)}
            actions={
              <>
                <Button
                  icon={Download}
                  hint="Save the results file that DataQualityDashboard's viewer reads"
                  onClick={() => setSaving(true)}
                >
                  Save for DQD…
                </Button>
                <Button icon={RefreshCw} busy={report.loading} onClick={report.reload}>
                  Check again
                </Button>
              </>
            }
          >
            <CheckSummary
              checks={value.checks}
              onPick={(severity, status) => setFilter({ ...NO_FILTER, severity, status })}
            />
            <CheckFilters {...list} />
            <CheckList key={JSON.stringify(filter)} {...list} revision={revision} />
            {saving && <DocumentDialog kind="writeDqdResults" onClose={() => setSaving(false)} />}
          </Page>
        );
      }}
    </Loaded>
  );
}
