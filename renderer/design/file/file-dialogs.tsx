import { type ReactElement, useState } from "react";
import { fileKind, type Outline } from "../../../shared/model/design.ts";
import { useAction } from "../../client/use-action.ts";
import { ConfirmDialog, FormDialog } from "../../ui/dialog.tsx";
import { TextField } from "../../ui/field.tsx";
import { plural } from "../../ui/format.ts";
import { Notice, ProblemView } from "../../ui/problem-view.tsx";
import { toast } from "../../ui/toast.tsx";
import { close, deleteFile } from "../drafts/drafts.ts";
import { isUnsaved, type OpenFile, showScreen } from "../drafts/store.ts";
import { useDrafts } from "../mapping/context.ts";
import { isStepFile } from "../mapping/mapping.ts";
import { useNameError } from "../new-dialogs.tsx";

type Props = { file: string; open: OpenFile; onClose(): void };

const AFTER_DELETING = {
  step: "Any rows that it has published stay in the CDM until the next run.",
  view: "Steps that read it will not run without it.",
  macro: "Steps that use its expressions or blocks will not run without it.",
  test: "",
};

export function DeleteDialog({ file, open, onClose }: Props): ReactElement {
  const [seen] = useState(open.base);
  const changed = open.disk && seen && open.disk.version !== seen.version;
  const kind = fileKind(file);
  return (
    <ConfirmDialog
      danger
      title={`Delete ${file}?`}
      confirmLabel={`Delete ${kind}`}
      onConfirm={() => {
        onClose();
        void deleteFile(file, seen);
      }}
      onClose={onClose}
    >
      <p>
        This cannot be undone here. {isUnsaved(open) && "Its unsaved changes go with it. "}
        {AFTER_DELETING[kind]}
      </p>
      {changed && (
        <Notice tone="warning">
          The file has been changed outside this window, so it will not be deleted. Cancel, and look at the
          change first.
        </Notice>
      )}
    </ConfirmDialog>
  );
}

export function RenameDialog({ file, open, outline, onClose }: Props & { outline: Outline }): ReactElement {
  const kind = isStepFile(file) ? "step" : "view";
  const present = outline.files.find((entry) => entry.file === file)?.id ?? "";
  const [id, setId] = useState(present);
  const action = useAction("renameDesignFile");
  const nameFault = useNameError(outline, kind, id, file);
  const [unsavedReader] = Object.entries(useDrafts()).find(([, text]) => text.includes(present)) ?? [];
  const invalidReason =
    nameFault ??
    (kind === "view" && unsavedReader ? `Save ${unsavedReader} first, since it mentions this view.` : null);

  async function rename(): Promise<void> {
    if (invalidReason || action.busy) return;
    const renamed = await action.run({ file, version: open.disk?.version ?? "", id });
    if (!renamed.ok) return;
    const { edited, file: now } = renamed.value;
    onClose();
    if (now !== file) close(file);
    showScreen({ kind: "file", file: now });
    toast(
      `Renamed to ${now}${edited.length > 0 ? `, and updated ${plural(edited.length, "other file")}` : ""}.`,
    );
  }

  return (
    <FormDialog
      title={`Rename ${present}`}
      description={
        kind === "step"
          ? "It keeps its published rows and its past runs. Steps that share a table run in order of name, so they may become stale."
          : "Every step, view and block that reads it is changed too."
      }
      confirmLabel={`Rename ${kind}`}
      busy={action.busy}
      disabledReason={invalidReason}
      onConfirm={rename}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint={invalidReason ?? `The file becomes ${kind}s/${id}${file.slice(file.lastIndexOf("."))}.`}
        value={id}
        onFocus={(event) => event.target.select()}
        onChange={setId}
      />
      {action.problem && <ProblemView problem={action.problem} />}
    </FormDialog>
  );
}
