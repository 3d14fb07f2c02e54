import { FileInput } from "lucide-react";
import { type ReactElement, useState } from "react";
import { useQuery } from "../client/use-query.ts";
import { useApp, useProject } from "../store/store.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { WelcomeAction } from "../welcome/welcome-action.tsx";
import { ImportDialog } from "./import-dialog.tsx";

/** With a project open, imports into it, or imports its spec again. On the welcome screen, makes a project. */
export function ImportRiahButton(): ReactElement {
  const [open, setOpen] = useState(false);
  const inProject = useProject() !== null;
  const revision = useApp((state) => state.filesRevision);
  const link = useQuery("getRiahLink", inProject ? {} : null, [revision, open]).value;
  return (
    <>
      {inProject ? (
        <Button
          icon={FileInput}
          hint={link ? `Merge the changes in ${link.spec}` : "Draft steps from a Rabbit-in-a-Hat spec"}
          onClick={() => setOpen(true)}
        >
          {link ? "Import spec again…" : "Import a spec…"}
          {link?.state === "changed" && <Badge tone="warning">changed</Badge>}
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
