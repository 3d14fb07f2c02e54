import { type ReactElement, useState } from "react";
import type { NewProject, Session } from "../../shared/contract/session.ts";
import type { Result } from "../../shared/model/problem.ts";
import { call } from "../client/client.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { dismissPrompt, showMode } from "../store/actions.ts";
import { adoptSession } from "../store/sync.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { PathField, TextField } from "../ui/field.tsx";
import { ProblemView } from "../ui/problem-view.tsx";
import { ProjectFolderField, SourceFolderField, VocabularyField } from "../ui/project-fields.tsx";

const TEMPLATES = {
  demo: {
    title: "Try the demo",
    description: "Generated patients, a small vocabulary, and the steps that map them.",
    name: "warren-demo",
  },
  synthea: {
    title: "New from a Synthea export",
    description: "The export is read where it is, and never changed.",
    name: "synthea-cdm",
  },
  mimic: {
    title: "New from MIMIC-IV",
    description: "The download and the code maps are read where they are.",
    name: "mimic-cdm",
  },
  empty: {
    title: "New empty project",
    description: "Your files are read where they are, and never changed.",
    name: "my-cdm",
  },
};

const SOURCE_HINTS = {
  synthea: "The export's folder, with patients.csv in it.",
  mimic: "The download's folder, with hosp and icu in it.",
  empty: "The folder that holds your CSV files.",
};

function enter(opened: Result<Session>): boolean {
  if (opened.ok) {
    dismissPrompt();
    adoptSession(opened.value);
  }
  return opened.ok;
}

export function OpenProjectDialog(): ReactElement {
  const [folder, setFolder] = useState("");
  const open = useAction("openProject");
  return (
    <FormDialog
      title="Open a project"
      confirmLabel="Open"
      busy={open.busy}
      onConfirm={async () => enter(await open.run({ folder }))}
      onClose={dismissPrompt}
    >
      <TextField
        label="Project folder"
        hint="The full path of the folder that holds warren.yaml."
        required
        value={folder}
        onChange={setFolder}
      />
      {open.problem && <ProblemView problem={open.problem} />}
    </FormDialog>
  );
}

export function NewProjectDialog({ template }: { template: NewProject["kind"] }): ReactElement {
  const { title, description, name } = TEMPLATES[template];
  const suggested = useQuery("suggestFolder", { name }).value;
  const [typedFolder, setFolder] = useState<string>();
  const [source, setSource] = useState("");
  const [vocabulary, setVocabulary] = useState("");
  const [codeMaps, setCodeMaps] = useState("");
  const [patients, setPatients] = useState("");
  const create = useAction("createProject");
  const folder = typedFolder ?? suggested ?? "";

  async function submit(): Promise<void> {
    const requests = {
      demo: { kind: "demo", folder, patients: patients ? Number(patients) : undefined },
      synthea: { kind: "synthea", folder, source, vocabulary },
      mimic: { kind: "mimic", folder, source, vocabulary, codeMaps },
      empty: { kind: "empty", folder, source, vocabulary: vocabulary || undefined },
    } as const;
    if (enter(await create.run(requests[template])) && template === "empty") showMode("design");
  }

  return (
    <FormDialog
      title={title}
      description={description}
      confirmLabel="Create project"
      busy={create.busy}
      onConfirm={submit}
      onClose={() => {
        if (create.busy) void call("cancelCreateProject", {});
        dismissPrompt();
      }}
    >
      <ProjectFolderField
        hint="A new or empty folder. The CDM is written inside it."
        value={folder}
        onChange={setFolder}
      />
      {template === "demo" ? (
        <TextField
          label="Patients"
          hint="Optional. Leave it empty for a small demo."
          type="number"
          min={1}
          value={patients}
          onChange={setPatients}
        />
      ) : (
        <>
          <SourceFolderField hint={SOURCE_HINTS[template]} required value={source} onChange={setSource} />
          <VocabularyField required={template !== "empty"} value={vocabulary} onChange={setVocabulary} />
          {template === "mimic" && (
            <PathField
              label="Code maps"
              hint="The folder custom_mapping_csv in your copy of github.com/OHDSI/MIMIC."
              pick={{ kind: "folder", title: "Choose OHDSI's code maps" }}
              required
              value={codeMaps}
              onChange={setCodeMaps}
            />
          )}
        </>
      )}
      {create.problem && <ProblemView problem={create.problem} />}
    </FormDialog>
  );
}
