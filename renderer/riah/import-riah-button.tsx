import { FileInput } from "lucide-react";
import { type ReactElement, useState } from "react";
import { useQuery } from "../client/use-query.ts";
import { useApp, useProject } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { WelcomeAction } from "../welcome/welcome-action.tsx";
import { ImportDialog } from "./import-dialog.tsx";

/** With a project open, imports into it, or imports its spec again. On the welcome screen, makes a project. */
export function ImportRiahButton(): ReactElement {
  const [open, setOpen] = useState(false);
  const inProject = useProject() !== null;
  const revision = useApp((state) => state.filesRevision);
  // A spec outside the project is not watched, but the status notices it when the window regains focus.
  const reasons = useApp((state) => state.status?.steps.flatMap((step) => step.stale).length);
  const link = useQuery("getRiahLink", inProject ? {} : null, [revision, reasons, open]).value;
  const changed = link?.state === "changed";
  return (
    <>
      {inProject ? (
        <Button
          icon={FileInput}
          variant={changed ? "primary" : undefined}
          hint={link ? `Merge the changes in ${link.spec}` : "Draft steps from a Rabbit-in-a-Hat spec"}
          onClick={() => setOpen(true)}
        >
          {changed ? "Import changed spec…" : link ? "Import spec again…" : "Import a spec…"}
        </Button>
      ) : (
        <WelcomeAction
          icon={FileInput}
          title="Import from Rabbit-in-a-Hat"
          detail="Draft steps from the mapping that your team drew."
          onClick={() => setOpen(true)}
        />
      )}
      {open && <ImportDialog inProject={inProject} link={link ?? null} onClose={() => setOpen(false)} />}
    </>
  );
}
