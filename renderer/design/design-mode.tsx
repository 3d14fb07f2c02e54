import "./design.css";
import { PencilRuler, Plus } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import type { Problem } from "../../shared/model/problem.ts";
import { useDebouncedQuery } from "../client/use-debounced-query.ts";
import { useQuery } from "../client/use-query.ts";
import { findStep } from "../store/selectors.ts";
import { useApp, useProject } from "../store/store.ts";
import { Boundary } from "../ui/boundary.tsx";
import { Button } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { EmptyState, ErrorState, Loading } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { findOtherDrafts } from "./drafts/backup.ts";
import { enterProject } from "./drafts/drafts.ts";
import { HandOverButton } from "./drafts/hand-over.tsx";
import { draftsOf, showScreen, useDesign } from "./drafts/store.ts";
import { FileEditor } from "./file/file-editor.tsx";
import { type Catalogue, useDrafts, useFilesRevision } from "./mapping/context.ts";
import { NewFileDialog, type NewFileRequest } from "./new-dialogs.tsx";
import { NewTextFileDialog } from "./new-text-file-dialog.tsx";
import { Sidebar } from "./sidebar.tsx";
import { SourcePage } from "./source-page.tsx";
import { TodoPage } from "./todo-page.tsx";

function MainPane({
  catalogue,
  onNew,
}: {
  catalogue: Catalogue;
  onNew(request: NewFileRequest): void;
}): ReactElement {
  const screen = useDesign((state) => state.screen);
  if (screen?.kind === "file")
    return <FileEditor key={screen.file} file={screen.file} catalogue={catalogue} />;
  if (screen?.kind === "todos") return <TodoPage outline={catalogue.outline} />;
  const source =
    screen?.kind === "source" && catalogue.outline.sources.find(({ name }) => name === screen.name);
  if (source) {
    return (
      <SourcePage key={source.name} {...source} onMap={() => onNew({ kind: "step", from: source.name })} />
    );
  }
  const empty = catalogue.outline.files.length === 0;
  return (
    <EmptyState
      icon={PencilRuler}
      title={empty ? "Design the first step" : "Choose a step to design"}
      action={
        <Button variant={empty ? "primary" : undefined} icon={Plus} onClick={() => onNew({ kind: "step" })}>
          Create a step
        </Button>
      }
    >
      A step maps source files to CDM tables. Choose a source on the left to see what it holds.
      {empty && " Begin with the patients: every other table looks their ids up."}
    </EmptyState>
  );
}

function Warnings({ problem }: { problem: Problem | null }): ReactElement {
  const backupProblem = useDesign((state) => state.backupProblem);
  const shownAbove = useApp((state) => (state.hostProblem ?? state.statusProblem)?.message);
  return (
    <div className="banners">
      {backupProblem && (
        <Notice
          tone="warning"
          action={["disconnected", "refused"].includes(backupProblem.code) && <HandOverButton />}
        >
          <strong>Your latest changes are only in this window.</strong>{" "}
          {backupProblem.message !== shownAbove && backupProblem.message} Until they can be stored, keep it
          open, or copy them from the YAML tab.
        </Notice>
      )}
      {problem && ![shownAbove, backupProblem?.message].includes(problem.message) && (
        <ProblemView problem={problem} />
      )}
    </div>
  );
}

function DesignWindow(): ReactElement {
  const [request, setRequest] = useState<NewFileRequest | null>(null);
  const revision = useFilesRevision();
  const outline = useDebouncedQuery("getOutline", { drafts: useDrafts() }, revision, 350);
  const tables = useQuery("getCdmGuide", {}, revision);
  // The editor holds the user's work, so it stays when the project can no longer be read.
  const [catalogue, setCatalogue] = useState<Catalogue>();
  if (
    outline.value &&
    tables.value &&
    (outline.value !== catalogue?.outline || tables.value !== catalogue.tables)
  )
    setCatalogue({ outline: outline.value, tables: tables.value });
  const problem = outline.problem ?? tables.problem;
  const askedFor = useApp((state) => findStep(state, state.designStepId)?.file);

  useEffect(() => {
    void findOtherDrafts();
    window.addEventListener("focus", findOtherDrafts);
    return () => window.removeEventListener("focus", findOtherDrafts);
  }, [revision]);

  useEffect(() => {
    if (!askedFor) return;
    showScreen({ kind: "file", file: askedFor });
    useApp.setState({ designStepId: null });
  }, [askedFor]);

  if (!catalogue) {
    const retry = (): void => (outline.problem ? outline : tables).reload();
    return problem ? <ErrorState problem={problem} onRetry={retry} /> : <Loading />;
  }
  return (
    <div className="design">
      <Sidebar outline={catalogue.outline} onNew={setRequest} />
      <div className="design-main">
        <Warnings problem={problem} />
        <Boundary>
          <MainPane catalogue={catalogue} onNew={setRequest} />
        </Boundary>
      </div>
      {request?.kind === "step" || request?.kind === "view" ? (
        <NewFileDialog
          kind={request.kind}
          from={request.from}
          catalogue={catalogue}
          onClose={() => setRequest(null)}
        />
      ) : (
        request && (
          <NewTextFileDialog
            kind={request.kind}
            outline={catalogue.outline}
            onClose={() => setRequest(null)}
          />
        )
      )}
    </div>
  );
}

function remindOfDrafts(): void {
  const count = Object.keys(draftsOf(useDesign.getState())).length;
  if (count === 0 || useApp.getState().mode === "design") return;
  toast(
    `Design is keeping unsaved changes to ${plural(count, "file")}. Runs use only what is saved.`,
    "warning",
  );
}

export function DesignMode(): ReactElement {
  const folder = useProject()?.folder;
  const entered = useDesign((state) => state.folder === folder);
  useEffect(() => {
    if (folder) void enterProject(folder);
    return remindOfDrafts;
  }, [folder]);
  return entered ? <DesignWindow /> : <Loading />;
}
