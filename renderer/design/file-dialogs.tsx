import { type ReactElement, useState } from "react";
import { ConfirmDialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/problem-view.tsx";
import { deleteFile } from "./drafts.ts";
import { isStepFile } from "./mapping.ts";
import { isUnsaved, type OpenFile } from "./store.ts";

type Props = { file: string; open: OpenFile; onClose(): void };

export function DeleteDialog({ file, open, onClose }: Props): ReactElement {
  const [seen] = useState(open.base);
  const changed = open.disk && seen && open.disk.version !== seen.version;
  const step = isStepFile(file);
  return (
    <ConfirmDialog
      danger
      title={`Delete ${file}?`}
      confirmLabel={step ? "Delete step" : "Delete view"}
      onConfirm={() => {
        onClose();
        void deleteFile(file, seen);
      }}
      onClose={onClose}
    >
      <p>
        This cannot be undone here. {isUnsaved(open) && "Its unsaved changes go with it. "}
        {step
          ? "Any rows that it has published stay in the CDM until the next run."
          : "Steps that read it will not run without it."}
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
