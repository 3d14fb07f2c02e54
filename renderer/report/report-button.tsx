import { FileText } from "lucide-react";
import { type ReactElement, useState } from "react";
import { SMALLEST_CELL } from "../../shared/model/report.ts";
import { useAction } from "../client/use-action.ts";
import { whyNoCdm } from "../store/availability.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/problem-view.tsx";
import { SaveDialog } from "./save-dialog.tsx";

function ReportDialog({ onClose }: { onClose(): void }): ReactElement {
  const [masked, setMasked] = useState(true);
  const action = useAction("writeReport");
  return (
    <SaveDialog
      title="Save a report"
      description="One HTML file with the mappings, ledger, checks, charts and versions."
      name="report.html"
      action={action}
      save={(path) => action.run({ path, masked })}
      onClose={onClose}
    >
      <label className="row">
        <input type="checkbox" checked={masked} onChange={(event) => setMasked(event.target.checked)} />
        Mask counts below {SMALLEST_CELL} and rare values, for sending on
      </label>
      {!masked && (
        <Notice tone="warning">
          An unmasked report may identify patients. Keep it with the source data.
        </Notice>
      )}
    </SaveDialog>
  );
}

export function ReportButton(): ReactElement {
  const [open, setOpen] = useState(false);
  const blocked = useApp((state) => whyNoCdm(state.status));
  return (
    <>
      <Button icon={FileText} size="small" disabledReason={blocked} onClick={() => setOpen(true)}>
        Report…
      </Button>
      {open && <ReportDialog onClose={() => setOpen(false)} />}
    </>
  );
}
