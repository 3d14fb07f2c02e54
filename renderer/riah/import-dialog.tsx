import { type ReactElement, useState } from "react";
import type { RiahImport, RiahLink, RiahPreview } from "../../shared/model/riah.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { designStep, openProject } from "../store/actions.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, FormDialog } from "../ui/dialog.tsx";
import { PathField } from "../ui/field.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { ProjectFolderField, SourceFolderField, VocabularyField } from "../ui/project-fields.tsx";
import { ImportPreview } from "./import-preview.tsx";
import { ImportSummary } from "./import-summary.tsx";

type Props = { inProject: boolean; link: RiahLink | null; onClose(): void };

function ImportForm({
  inProject,
  link,
  onClose,
  onDone,
}: Props & { onDone(result: RiahImport): void }): ReactElement {
  const suggested = useQuery("suggestFolder", inProject ? null : { name: "my-cdm" }).value;
  const [typed, setTyped] = useState<{
    spec?: string;
    folder?: string;
    source?: string;
    vocabulary?: string;
  }>({});
  const { spec = link?.spec ?? "", folder = suggested ?? "", source = "", vocabulary = "" } = typed;
  const type = (name: keyof typeof typed) => (text: string) => setTyped((all) => ({ ...all, [name]: text }));
  const [previewed, setPreviewed] = useState<RiahPreview>();
  const [previewing, importing] = [useAction("previewRiah"), useAction("importRiah")];
  const problem = previewing.problem ?? importing.problem;
  const place = { folder, source: source || undefined, vocabulary: vocabulary || undefined };
  const request = { spec, ...(inProject ? {} : place) };

  async function submit(): Promise<void> {
    const preview = await previewing.run(request);
    if (!preview.ok) return;
    if (preview.value) return setPreviewed(preview.value);
    const result = await importing.run(request);
    if (result.ok) onDone(result.value);
  }

  if (previewed)
    return <ImportPreview request={request} first={previewed} onDone={onDone} onClose={onClose} />;
  return (
    <FormDialog
      title="Import from Rabbit-in-a-Hat"
      description={
        link
          ? "You will see the changes before they are merged into your steps. Your edits stay."
          : "Arrows that are certain become mappings, and the rest become to-dos in the author's words."
      }
      confirmLabel="Import"
      busy={previewing.busy || importing.busy}
      onConfirm={submit}
      onClose={onClose}
    >
      {link?.state === "missing" && <Notice tone="warning">The spec is no longer at this path.</Notice>}
      <PathField
        label="Spec"
        hint="The .json.gz or .json file. Its scanned values are never copied."
        pick={{
          kind: "file",
          title: "Choose a Rabbit-in-a-Hat spec",
          filters: [{ name: "Rabbit-in-a-Hat", extensions: ["gz", "json"] }],
        }}
        required
        value={spec}
        onChange={type("spec")}
      />
      {!inProject && (
        <>
          <ProjectFolderField
            hint="A new or empty folder, or a project to import into."
            value={folder}
            onChange={type("folder")}
          />
          <SourceFolderField
            hint="Optional. Where the CSV files are; otherwise source/ in the project."
            value={source}
            onChange={type("source")}
          />
          <VocabularyField value={vocabulary} onChange={type("vocabulary")} />
        </>
      )}
      {problem && <ProblemView problem={problem} />}
    </FormDialog>
  );
}

export function ImportDialog(props: Props): ReactElement {
  const { inProject, onClose } = props;
  const [result, setResult] = useState<RiahImport>();
  if (!result) return <ImportForm {...props} onDone={setResult} />;

  const steps = result.files.filter(
    ({ file, change }) => file.startsWith("steps/") && change !== "removed" && change !== "deleted",
  );
  const first =
    steps.find(({ file }) => result.conflicts.some((one) => one.file === file)) ??
    // Every other table looks up the people's ids, so nothing can run before them.
    steps.find(({ id, todos }) => id === "person" && todos > 0) ??
    steps.find(({ todos }) => todos > 0);
  async function design(folder: string): Promise<void> {
    onClose();
    if (inProject || (await openProject(folder))) designStep(first?.id ?? null);
  }
  return (
    <Dialog
      title="The spec is imported"
      description={result.todos > 0 ? "A step with an open to-do does not run." : "Nothing is left to do."}
      size="medium"
      onClose={onClose}
      footer={
        <Button variant="primary" onClick={() => (inProject && !first ? onClose() : design(result.folder))}>
          {first ? "Work through the to-dos" : inProject ? "Done" : "Open the project"}
        </Button>
      }
    >
      <ImportSummary result={result} />
    </Dialog>
  );
}
