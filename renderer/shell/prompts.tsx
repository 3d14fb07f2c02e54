import type { ReactElement } from "react";
import { ReadyStepsAction } from "../runs/next-step.tsx";
import { Refusal } from "../runs/open-todos.tsx";
import { RerunDialog } from "../runs/rerun-dialog.tsx";
import { RestoreDialog } from "../runs/restore-dialog.tsx";
import { RunOptionsDialog } from "../runs/run-options-dialog.tsx";
import { ShrinkDialog } from "../runs/shrink-dialog.tsx";
import { dismissPrompt } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { NewProjectDialog, OpenProjectDialog } from "../welcome/project-dialogs.tsx";
import { ShortcutsDialog } from "./shortcuts-dialog.tsx";

export function Prompts(): ReactElement | null {
  const prompt = useApp((state) => state.prompt);
  switch (prompt?.kind) {
    case undefined:
      return null;
    case "rerun":
      return <RerunDialog key={JSON.stringify(prompt)} target={prompt.target} asked={prompt.options} />;
    case "run-options":
      return <RunOptionsDialog />;
    case "shrink":
      return <ShrinkDialog run={prompt.run} />;
    case "restore":
      return <RestoreDialog />;
    case "open-project":
      return <OpenProjectDialog />;
    case "new-project":
      return <NewProjectDialog key={prompt.template} template={prompt.template} />;
    case "shortcuts":
      return <ShortcutsDialog />;
    case "problem":
      return (
        <Dialog
          role="alertdialog"
          size="medium"
          title={prompt.title}
          footer={
            <>
              <Button onClick={dismissPrompt}>Close</Button>
              <ReadyStepsAction problem={prompt.problem} />
            </>
          }
          onClose={dismissPrompt}
        >
          <Refusal problem={prompt.problem} />
        </Dialog>
      );
  }
}
