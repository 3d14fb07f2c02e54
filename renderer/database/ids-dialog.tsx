import { type ReactElement, useState } from "react";
import type { PickRequest } from "../../shared/contract/session.ts";
import { IDS_CONFLICT, type RegisterSummary } from "../../shared/model/ids.ts";
import { useAction } from "../client/use-action.ts";
import { Button } from "../ui/button.tsx";
import { FormDialog } from "../ui/dialog.tsx";
import { PathField, SelectField } from "../ui/field.tsx";
import { plural } from "../ui/format.ts";
import { ProblemView } from "../ui/problem-view.tsx";
import { toast } from "../ui/toast.tsx";

const TASKS = {
  export: {
    label: "Back up the register",
    hint: "A new folder, or an earlier backup to bring up to date. Keep it as private as the sources.",
    pick: "new-folder",
  },
  backup: { label: "Import a backup", hint: "A folder that a backup wrote.", pick: "folder" },
  keys: {
    label: "Import a CSV of key and id",
    hint: "Named after its table, such as person.csv, with the columns key and id.",
    pick: "file",
  },
} satisfies Record<string, { label: string; hint: string; pick: PickRequest["kind"] }>;
type Task = keyof typeof TASKS;

const idCount = ({ tables }: RegisterSummary): string =>
  plural(
    tables.reduce((sum, { ids }) => sum + ids, 0),
    "id",
  );

export function IdsDialog({ onClose }: { onClose(): void }): ReactElement {
  const [task, setTask] = useState<Task>("export");
  const [path, setPath] = useState("");
  const [asked, setAsked] = useState<{ task: Task; path: string }>();
  const [exporting, importing] = [useAction("exportIds"), useAction("importIds")];
  const action = task === "export" ? exporting : importing;
  const { label, hint, pick } = TASKS[task];
  // Changing the request clears the refusal and the offer to override it.
  const problem = asked?.task === task && asked.path === path ? action.problem : null;
  const conflicts = problem?.code === IDS_CONFLICT;

  async function submit(replace = false): Promise<void> {
    setAsked({ task, path });
    const result = await (task === "export" ? exporting.run({ path }) : importing.run({ path, replace }));
    if (!result.ok) return;
    const { value } = result;
    if ("path" in value) toast(`Backed up ${idCount(value)} to ${value.path}`);
    else
      toast(
        value.changed
          ? `The register now holds ${idCount(value)}.`
          : "The register has all these ids already.",
      );
    onClose();
  }

  return (
    <FormDialog
      title="Stable ids"
      description="The register remembers the id of each stable_id key. It cannot be made again from the sources."
      confirmLabel={task === "export" ? "Back up" : "Import"}
      busy={action.busy}
      onConfirm={() => submit()}
      onClose={onClose}
    >
      <SelectField<Task>
        label="Task"
        options={Object.entries(TASKS).map(([value, one]) => ({ value: value as Task, label: one.label }))}
        value={task}
        onChange={setTask}
      />
      <PathField
        label={pick === "file" ? "File" : "Folder"}
        hint={hint}
        pick={{ kind: pick, title: label }}
        required
        value={path}
        onChange={setPath}
      />
      {problem && (
        <ProblemView
          problem={
            conflicts
              ? { ...problem, warning: true, remedy: "If you import it, published ids may change." }
              : problem
          }
          action={
            conflicts && (
              <Button size="small" onClick={() => submit(true)}>
                Import it anyway
              </Button>
            )
          }
        />
      )}
    </FormDialog>
  );
}
