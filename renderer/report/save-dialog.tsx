import { type ReactElement, type ReactNode, useState } from "react";
import type { Problem, Result } from "../../shared/model/problem.ts";
import { revealFile } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { PathField } from "../ui/field.tsx";
import { ProblemView } from "../ui/problem-view.tsx";
import { toast } from "../ui/toast.tsx";

type Props = {
  title: string;
  description: string;
  /** The suggested name, whose extension the picker offers. */
  name: string;
  action: { busy: boolean; problem: Problem | null };
  save(path: string): Promise<Result<{ path: string }>>;
  onClose(): void;
  children?: ReactNode;
};

/** Asks where a file should go, and writes it. */
export function SaveDialog({ name, action, save, children, ...dialog }: Props): ReactElement {
  const [path, setPath] = useState(name);
  const canReveal = useApp((state) => state.session?.host.canReveal);
  const extension = name.slice(name.lastIndexOf(".") + 1);
  const filters = [{ name: extension.toUpperCase(), extensions: [extension] }];
  async function confirm(): Promise<void> {
    if (action.busy || !path.trim()) return;
    const saved = await save(path);
    if (!saved.ok) return;
    toast(`Saved ${saved.value.path}`);
    dialog.onClose();
    if (canReveal) await revealFile(saved.value.path);
  }
  return (
    <FormDialog
      {...dialog}
      confirmLabel="Save"
      busy={action.busy}
      disabledReason={path.trim() ? null : "Name a file first."}
      onConfirm={confirm}
    >
      <PathField
        label="File"
        hint="A name alone goes in the project's folder. An earlier copy of that name is replaced."
        value={path}
        onChange={setPath}
        pick={{ kind: "save", title: dialog.title, filters }}
      />
      {children}
      {action.problem && <ProblemView problem={action.problem} />}
    </FormDialog>
  );
}
