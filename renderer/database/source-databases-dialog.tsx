import { RefreshCw } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { SourceDatabaseTest } from "../../shared/model/database.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, FormDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { Loading } from "../ui/states.tsx";
import { ApprovalRequest } from "./approval-request.tsx";

function PasswordDialog({
  name,
  server,
  onClose,
}: {
  name: string;
  server: string;
  onClose(): void;
}): ReactElement {
  const [password, setPassword] = useState("");
  const saving = useAction("saveSourcePassword");
  async function save(): Promise<void> {
    if ((await saving.run({ name, server, password })).ok) onClose();
  }
  return (
    <FormDialog
      title={`Password for ${name}`}
      description={`It is sent to ${server}.`}
      confirmLabel="Save and connect"
      busy={saving.busy}
      onConfirm={save}
      onClose={onClose}
    >
      <TextField
        label="Password"
        type="password"
        hint="Saved as plain text in your PostgreSQL password file, never in the project."
        value={password}
        onChange={setPassword}
      />
      {saving.problem && <ProblemView problem={saving.problem} />}
    </FormDialog>
  );
}

function TestResult({ test, onChange }: { test: SourceDatabaseTest; onChange(): void }): ReactElement {
  const { name, kind, server, problem } = test;
  const [asksPassword, setAsksPassword] = useState(false);
  if (!problem) {
    const place = kind === "odbc" ? "the ODBC data source" : "PostgreSQL at";
    return <Notice tone="success">{`${name}: connected to ${place} ${server}.`}</Notice>;
  }
  const named = { ...problem, message: `${name}: ${problem.message}` };
  if (server && problem.code === "postgres_not_approved")
    return <ApprovalRequest problem={named} server={server} onApproved={onChange} />;
  if (!server || problem.code !== "postgres_login") return <ProblemView problem={named} />;
  function closePassword(): void {
    setAsksPassword(false);
    onChange();
  }
  return (
    <>
      <ProblemView
        problem={named}
        action={
          <Button size="small" onClick={() => setAsksPassword(true)}>
            Password…
          </Button>
        }
      />
      {asksPassword && <PasswordDialog name={name} server={server} onClose={closePassword} />}
    </>
  );
}

export function SourceDatabasesDialog({ onClose }: { onClose(): void }): ReactElement {
  const { value, problem, loading, reload } = useQuery("testSourceDatabases", {});
  return (
    <Dialog
      title="Source databases"
      description="Warren logs in to each database that warren.yaml lists for this environment, and reads nothing."
      onClose={onClose}
      footer={
        <>
          <Button icon={RefreshCw} busy={loading} onClick={reload}>
            Test again
          </Button>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </>
      }
    >
      {problem ? (
        <ProblemView problem={problem} />
      ) : value ? (
        value.map((test) => <TestResult key={test.name} test={test} onChange={reload} />)
      ) : (
        <Loading label="Connecting…" />
      )}
    </Dialog>
  );
}
