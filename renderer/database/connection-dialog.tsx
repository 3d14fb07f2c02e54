import { RefreshCw, Settings2 } from "lucide-react";
import { type ReactElement, useState } from "react";
import {
  adoptionWarning,
  type DatabaseSurvey,
  needsAdoption,
  SCHEMA_STATES,
  TRANSPORTS,
} from "../../shared/model/database.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { Button } from "../ui/button.tsx";
import { ConfirmDialog, Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/layout.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { Loading } from "../ui/states.tsx";
import { ApprovalRequest } from "./approval-request.tsx";
import { ConnectionFormDialog } from "./connection-form.tsx";

function AdoptDialog({ found, onClose }: { found: DatabaseSurvey; onClose(): void }): ReactElement {
  const adopting = useAction("adoptSchema");
  async function adopt(): Promise<void> {
    if ((await adopting.run({ destination: found.destination })).ok) onClose();
  }
  return (
    <ConfirmDialog
      title={`Adopt the schema '${found.schema}'?`}
      confirmLabel="Adopt"
      danger
      busy={adopting.busy}
      onConfirm={adopt}
      onClose={onClose}
    >
      <p>{adoptionWarning(found)}</p>
      {adopting.problem && <ProblemView problem={adopting.problem} />}
    </ConfirmDialog>
  );
}

function Findings({ found, onAdopt }: { found: DatabaseSurvey; onAdopt(): void }): ReactElement {
  const { problem } = found;
  return (
    <>
      {!problem ? (
        <Notice tone="success">Connected, and ready to publish.</Notice>
      ) : needsAdoption(found) ? (
        <ProblemView
          problem={{
            ...problem,
            warning: true,
            remedy: "Name another schema in warren.yaml, or adopt this one.",
          }}
          action={
            <Button size="small" onClick={onAdopt}>
              Adopt…
            </Button>
          }
        />
      ) : (
        <ProblemView problem={problem} />
      )}
      <Facts
        facts={{
          Server: `PostgreSQL ${found.version} at ${found.server}`,
          Link: TRANSPORTS[found.transport],
          Database: found.database,
          Role: found.user,
          Schema: found.schema,
          Ownership: SCHEMA_STATES[found.schemaState],
        }}
      />
    </>
  );
}

export function ConnectionDialog({ onClose }: { onClose(): void }): ReactElement {
  const { value, problem, loading, reload } = useQuery("testConnection", {});
  const settings = useQuery("getConnection", {});
  const [open, setOpen] = useState<"adoption" | "settings" | null>(null);
  const server = settings.value?.server;
  function testAgain(): void {
    setOpen(null);
    settings.reload();
    reload();
  }
  return (
    <Dialog
      title="PostgreSQL connection"
      description="Warren logs in and looks at the schema, changing nothing."
      onClose={onClose}
      footer={
        <>
          <Button icon={Settings2} busy={!settings.value} onClick={() => setOpen("settings")}>
            Settings…
          </Button>
          <Button icon={RefreshCw} busy={loading} onClick={testAgain}>
            Test again
          </Button>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </>
      }
    >
      {problem?.code === "postgres_not_approved" && server ? (
        <ApprovalRequest problem={problem} server={server} onApproved={testAgain} />
      ) : problem ? (
        <ProblemView problem={problem} />
      ) : value ? (
        <Findings found={value} onAdopt={() => setOpen("adoption")} />
      ) : (
        <Loading label="Connecting…" />
      )}
      {open === "adoption" && value && <AdoptDialog found={value} onClose={testAgain} />}
      {open === "settings" && settings.value && (
        <ConnectionFormDialog settings={settings.value} onClose={testAgain} />
      )}
    </Dialog>
  );
}
