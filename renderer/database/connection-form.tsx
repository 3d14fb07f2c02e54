import { type ReactElement, useState } from "react";
import type { ConnectionForm } from "../../shared/contract/database.ts";
import type { ConnectionSettings } from "../../shared/model/database.ts";
import { useAction } from "../client/use-action.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";
import { ProblemView } from "../ui/problem-view.tsx";

export function ConnectionFormDialog({
  settings,
  onClose,
}: {
  settings: ConnectionSettings;
  onClose(): void;
}): ReactElement {
  const { host = "", port = "", database = "", user = "", service = "" } = settings.connection;
  const [form, setForm] = useState<ConnectionForm>({ service, host, port: String(port), database, user });
  const [password, setPassword] = useState("");
  const saving = useAction("saveConnection");
  const field = (key: keyof ConnectionForm, label: string, hint?: string): ReactElement => (
    <div className="grow">
      <TextField
        label={label}
        hint={hint}
        value={form[key]}
        onChange={(text) => setForm((all) => ({ ...all, [key]: text }))}
      />
    </div>
  );
  async function save(): Promise<void> {
    if ((await saving.run({ form, password })).ok) onClose();
  }
  return (
    <FormDialog
      title="Connection settings"
      description="These are saved in warren.yaml. What you leave blank comes from the service, or else from the PG variables."
      confirmLabel="Save and connect"
      busy={saving.busy}
      onConfirm={save}
      onClose={onClose}
    >
      <div className="row">
        {field("host", "Host")}
        {field("port", "Port")}
      </div>
      <div className="row">
        {field("database", "Database")}
        {field("user", "User")}
      </div>
      <TextField
        label="Password"
        type="password"
        hint={`Saved as plain text in ${settings.passwordFile ?? "your password file"}, never in the project. Leave it blank to keep that file as it is.`}
        value={password}
        onChange={setPassword}
      />
      {field("service", "Service", "An entry in your pg_service.conf, which can also set sslmode.")}
      {saving.problem && <ProblemView problem={saving.problem} />}
    </FormDialog>
  );
}
