import { Ellipsis, Pencil, Play, Redo2, RotateCcw, RotateCw, Save, Trash2, Undo2 } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import { fileKind, type Outline } from "../../../shared/model/design.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import { askRerun, runPipeline, showMode } from "../../store/actions.ts";
import { whyNoCascade, whyNoRun, whyNoStaleRerun } from "../../store/availability.ts";
import { useApp } from "../../store/store.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button, IconButton } from "../../ui/button.tsx";
import { Menu, MenuItem } from "../../ui/menu.tsx";
import { ErrorState, Loading } from "../../ui/states.tsx";
import { Tabs } from "../../ui/tabs.tsx";
import { Conflicts } from "../drafts/conflicts.tsx";
import { redo, refresh, reload, save, undo } from "../drafts/drafts.ts";
import { isUnsaved, type OpenFile, useDesign } from "../drafts/store.ts";
import { type Catalogue, useFilesRevision } from "../mapping/context.ts";
import { isStepFile } from "../mapping/mapping.ts";
import { editorTabs } from "./editor-tabs.tsx";
import { DeleteDialog, RenameDialog } from "./file-dialogs.tsx";

function useShortcuts(file: string): void {
  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const target = event.target as Element;
      if (!(event.ctrlKey || event.metaKey) || event.altKey || target.closest(".dialog")) return;
      const key = event.key.toLowerCase();
      // A text box has an undo of its own.
      const history = target.closest("input, textarea") ? {} : { z: event.shiftKey ? redo : undo, y: redo };
      const action = ({ s: save, ...history } as Record<string, (file: string) => unknown>)[key];
      if (!action) return;
      event.preventDefault();
      action(file);
    }
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, [file]);
}

function RunButton({ file, unsaved }: { file: string; unsaved: boolean }): ReactElement {
  const status = useApp((state) => state.status);
  const step = status?.steps.find((candidate) => candidate.file === file);
  const saveFirst = unsaved ? "Save first: a run uses only what is saved." : null;
  if (!status || status.publishedRunId === null) {
    const run = (): void => {
      showMode("run");
      void runPipeline();
    };
    return (
      <Button icon={Play} disabledReason={saveFirst ?? whyNoRun(status)} onClick={run}>
        Run pipeline
      </Button>
    );
  }
  const stale = step ? step.stale.length > 0 : whyNoStaleRerun(status) === null;
  return (
    <Button
      icon={RotateCw}
      variant={stale && !unsaved ? "primary" : undefined}
      disabledReason={saveFirst ?? (step ? whyNoCascade : whyNoStaleRerun)(status)}
      onClick={() => askRerun(step?.id ?? null)}
    >
      {isStepFile(file) ? "Rerun cascade…" : "Rerun stale…"}
    </Button>
  );
}

function StateBadge({ file, unsaved }: { file: string; unsaved: boolean }): ReactElement | null {
  const step = useApp((state) => state.status?.steps.find((candidate) => candidate.file === file));
  if (unsaved) return <Badge tone="accent">Unsaved</Badge>;
  if (step?.state === "running" || step?.state === "pending") return <Badge tone="info">Running</Badge>;
  if (step?.state === "failed") return <Badge tone="danger">Failed</Badge>;
  if (!step?.stale.length)
    return step?.state === "succeeded" ? <Badge tone="success">Up to date</Badge> : null;
  return (
    <span className="row" title={step.stale.join("; ")}>
      <Badge tone="warning">Stale</Badge>
    </span>
  );
}

function Actions(props: { file: string; open: OpenFile; outline: Outline }): ReactElement {
  const { file, open } = props;
  const [dialog, setDialog] = useState<"rename" | "delete" | null>(null);
  const unsaved = isUnsaved(open);
  const noun = fileKind(file);
  return (
    <div className="row">
      <IconButton
        icon={Undo2}
        label="Undo"
        disabledReason={open.past.length ? null : "Nothing to undo."}
        onClick={() => undo(file)}
      />
      <IconButton
        icon={Redo2}
        label="Redo"
        disabledReason={open.future.length ? null : "Nothing to redo."}
        onClick={() => redo(file)}
      />
      <Button
        icon={Save}
        variant={unsaved ? "primary" : undefined}
        disabledReason={unsaved ? null : "Everything is saved."}
        onClick={() => save(file)}
      >
        Save
      </Button>
      {noun !== "test" && <RunButton file={file} unsaved={unsaved} />}
      <Menu align="end" trigger={<IconButton icon={Ellipsis} label="More actions" />}>
        <MenuItem
          icon={RotateCcw}
          disabledReason={!open.disk ? "It has not been saved yet." : unsaved ? null : "Everything is saved."}
          onSelect={() => reload(file)}
        >
          Discard changes
        </MenuItem>
        {(noun === "step" || noun === "view") && (
          <MenuItem
            icon={Pencil}
            disabledReason={unsaved ? "Save it first." : null}
            onSelect={() => setDialog("rename")}
          >
            Rename {noun}…
          </MenuItem>
        )}
        <MenuItem icon={Trash2} onSelect={() => setDialog("delete")}>
          Delete {noun}…
        </MenuItem>
      </Menu>
      {dialog === "rename" && <RenameDialog {...props} onClose={() => setDialog(null)} />}
      {dialog === "delete" && <DeleteDialog {...props} onClose={() => setDialog(null)} />}
    </div>
  );
}

export function FileEditor({ file, catalogue }: { file: string; catalogue: Catalogue }): ReactElement {
  const open = useDesign((state) => state.files[file]);
  const tab = useDesign((state) => state.tab);
  const revision = useFilesRevision();
  const [problem, setProblem] = useState<Problem | null>(null);
  useShortcuts(file);
  useEffect(() => void refresh(file).then(setProblem), [file, revision]);

  if (!open) return problem ? <ErrorState problem={problem} /> : <Loading />;
  const tabs = editorTabs({ file, text: open.text, catalogue });
  return (
    <Tabs
      label="Editor"
      value={(tabs.find(({ id }) => id === tab) ?? tabs[0])?.id ?? tab}
      onChange={(tab) => useDesign.setState({ tab })}
      tabs={tabs}
      bar={(list) => (
        <>
          <div className="design-toolbar">
            <h2 className="truncate" title={file}>
              {catalogue.outline.files.find((entry) => entry.file === file)?.id ??
                file.replace(/^.*\/|\.\w+$/g, "")}
            </h2>
            {list}
            <div className="design-state row">
              <StateBadge file={file} unsaved={isUnsaved(open)} />
            </div>
            <Actions file={file} open={open} outline={catalogue.outline} />
          </div>
          <Conflicts file={file} open={open} />
        </>
      )}
    />
  );
}
