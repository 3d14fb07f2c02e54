import {
  BookOpenText,
  Braces,
  CircleAlert,
  FileSpreadsheet,
  FileText,
  FlaskConical,
  Layers,
  ListTodo,
  type LucideIcon,
  Plus,
  ScanSearch,
  Workflow,
} from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import type { Outline, OutlineFile } from "../../shared/model/design.ts";
import { DocumentDialog, type DocumentKind } from "../report/document-dialog.tsx";
import { ImportRiahButton } from "../riah/import-riah-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { IconButton } from "../ui/button.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { ConceptSearch } from "./concepts/concept-search.tsx";
import { type Screen, showScreen, useDesign } from "./drafts/store.ts";
import { useDrafts } from "./mapping/context.ts";
import type { NewFileRequest } from "./new-dialogs.tsx";

type EntryProps = { icon: LucideIcon; label: string; children?: ReactNode } & (
  | { screen: Screen }
  | { onClick(): void }
);

const KINDS = {
  step: { title: "Steps", icon: Workflow },
  view: { title: "Views", icon: Layers },
  macro: { title: "Macros", icon: Braces },
  test: { title: "Tests", icon: FlaskConical },
};

/** Used as a ref, this scrolls the selected item of a list into view. */
export function reveal(element: Element | null): void {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function TodoCount({ count }: { count: number }): ReactNode {
  return (
    count > 0 && (
      <Badge tone="warning">
        {formatCount(count)}
        <span className="visually-hidden"> to do</span>
      </Badge>
    )
  );
}

function Entry({ icon: Icon, label, children, ...goal }: EntryProps): ReactElement {
  const current = useDesign(
    (state) => "screen" in goal && JSON.stringify(state.screen) === JSON.stringify(goal.screen),
  );
  return (
    <button
      type="button"
      ref={current ? reveal : undefined}
      className="design-entry"
      aria-current={current || undefined}
      onClick={"screen" in goal ? () => current || showScreen(goal.screen) : goal.onClick}
    >
      <Icon />
      <span className="grow truncate" title={label}>
        {label}
      </span>
      {children}
    </button>
  );
}

function Section(props: { title: string; action?: ReactNode; children: ReactNode }): ReactElement {
  return (
    <section aria-label={props.title}>
      <div className="design-section-head">
        <h2>{props.title}</h2>
        {props.action}
      </div>
      {props.children}
    </section>
  );
}

export function Sidebar({
  outline,
  onNew,
}: {
  outline: Outline;
  onNew(request: NewFileRequest): void;
}): ReactElement {
  const drafts = useDrafts();
  const otherDrafts = useDesign((state) => state.otherDrafts);
  const [searching, setSearching] = useState(false);
  const [saving, setSaving] = useState<DocumentKind | null>(null);
  const todos = Map.groupBy(outline.todos, ({ file }) => file);

  const entryOf = ({ file, id, kind, faults }: OutlineFile): ReactElement => (
    <Entry key={file} icon={KINDS[kind].icon} label={id} screen={{ kind: "file", file }}>
      {faults > 0 && (
        <CircleAlert className="design-fault-icon" role="img" aria-label={plural(faults, "problem")} />
      )}
      <TodoCount count={todos.get(file)?.length ?? 0} />
      {!(file in drafts) && otherDrafts.some((draft) => draft.file === file) && (
        <span
          className="design-unsaved"
          data-elsewhere
          role="img"
          aria-label="unsaved in another window"
          title="Unsaved in another window"
        />
      )}
      {file in drafts && <span className="design-unsaved" role="img" aria-label="unsaved" title="Unsaved" />}
    </Entry>
  );

  return (
    <nav className="design-sidebar" aria-label="Project">
      <div className="design-sidebar-lists">
        {(["step", "view", "macro", "test"] as const).map((kind) => (
          <Section
            key={kind}
            title={KINDS[kind].title}
            action={
              <IconButton icon={Plus} size="small" label={`New ${kind}`} onClick={() => onNew({ kind })} />
            }
          >
            {outline.files.filter((file) => file.kind === kind).map(entryOf)}
          </Section>
        ))}
        <Section
          title="Sources"
          action={
            <IconButton
              icon={ScanSearch}
              size="small"
              label="Scan the sources"
              onClick={() => setSaving("writeScan")}
            />
          }
        >
          {outline.sources.map(({ name }) => (
            <Entry key={name} icon={FileSpreadsheet} label={name} screen={{ kind: "source", name }} />
          ))}
          {outline.sources.length === 0 && (
            <p className="design-note">There are no data files in {outline.sourceFolder}.</p>
          )}
        </Section>
      </div>
      <div className="design-sidebar-foot">
        <Entry icon={ListTodo} label="To-do list" screen={{ kind: "todos" }}>
          <TodoCount count={outline.todos.length} />
        </Entry>
        <Entry icon={BookOpenText} label="Search concepts" onClick={() => setSearching(true)} />
        <Entry icon={FileText} label="ETL specification…" onClick={() => setSaving("writeSpecification")} />
        <ImportRiahButton />
      </div>
      {searching && <ConceptSearch onClose={() => setSearching(false)} />}
      {saving && <DocumentDialog kind={saving} onClose={() => setSaving(null)} />}
    </nav>
  );
}
