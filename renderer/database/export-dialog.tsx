import { FolderSearch } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { PickRequest } from "../../shared/contract/session.ts";
import type { ExportResult } from "../../shared/model/database.ts";
import { call } from "../client/client.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { revealFile } from "../store/actions.ts";
import { useApp, usePublishedRunId } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, FormDialog } from "../ui/dialog.tsx";
import { PathField, SelectField } from "../ui/field.tsx";
import { formatCount } from "../ui/format.ts";
import { Facts } from "../ui/layout.tsx";
import { ProblemView } from "../ui/problem-view.tsx";

const KINDS = {
  duckdb: { label: "DuckDB file", hint: "For CDMConnector and DatabaseConnector, in R." },
  parquet: { label: "Parquet, a file for each table", hint: "For Spark, Arrow and warehouses." },
  nested: { label: "Parquet, a folder for each table", hint: "For Trino and Hive." },
};
type Kind = keyof typeof KINDS;

const PICK_FILE: PickRequest = {
  kind: "save",
  title: "Export to",
  filters: [{ name: "DuckDB", extensions: ["duckdb"] }],
};
const PICK_FOLDER: PickRequest = { kind: "new-folder", title: "Export to a new or empty folder" };

type Consent = { force?: true; ignoreEdits?: true };

/** The refusals that the operator may overrule, each by its own button. */
const OVERRULINGS: Record<string, { label: string; remedy: string; consent: Consent }> = {
  export_exists: {
    label: "Replace it",
    remedy: "Choose another path, or replace it.",
    consent: { force: true },
  },
  cdm_edited: {
    label: "Export without the edits",
    remedy: "To keep the change, put it in a mapping and re-run.",
    consent: { ignoreEdits: true },
  },
};

function ExportForm({
  onClose,
  onDone,
}: {
  onClose(): void;
  onDone(result: ExportResult): void;
}): ReactElement {
  const runId = usePublishedRunId();
  const suggested = useQuery("suggestFolder", { name: "omop-cdm" }).value;
  const [kind, setKind] = useState<Kind>("duckdb");
  const [typed, setTyped] = useState<{ duckdb?: string; parquet?: string }>({});
  const [asked, setAsked] = useState<{ kind: Kind; path: string; consent: Consent }>();
  const exporting = useAction("exportCdm");
  const format = kind === "duckdb" ? kind : "parquet";
  const path = typed[format] ?? (suggested ? `${suggested}${format === "duckdb" ? ".duckdb" : ""}` : "");
  // Changing the request clears the refusal and the consent to override it.
  const current = asked?.kind === kind && asked.path === path ? asked : undefined;
  const problem = current && exporting.problem;
  const overruling = problem && OVERRULINGS[problem.code];

  async function submit(consent: Consent = {}): Promise<void> {
    setAsked({ kind, path, consent });
    const result = await exporting.run({ format, path, nested: kind === "nested", ...consent });
    if (result.ok) onDone(result.value);
  }

  return (
    <FormDialog
      title="Export the CDM"
      description={`The tables of run ${runId}, with the vocabulary. The export holds patient data, so only you can read it.`}
      confirmLabel="Export"
      busy={exporting.busy}
      onConfirm={() => submit()}
      onClose={() => {
        if (exporting.busy) void call("cancelExport", {});
        onClose();
      }}
    >
      <SelectField<Kind>
        label="Format"
        hint={KINDS[kind].hint}
        options={Object.entries(KINDS).map(([value, { label }]) => ({ value: value as Kind, label }))}
        value={kind}
        onChange={setKind}
      />
      <PathField
        label={format === "duckdb" ? "File" : "Folder"}
        pick={format === "duckdb" ? PICK_FILE : PICK_FOLDER}
        required
        value={path}
        onChange={(text) => setTyped((all) => ({ ...all, [format]: text }))}
      />
      {problem && (
        <ProblemView
          problem={overruling ? { ...problem, warning: true, remedy: overruling.remedy } : problem}
          action={
            overruling && (
              <Button size="small" onClick={() => submit({ ...current.consent, ...overruling.consent })}>
                {overruling.label}
              </Button>
            )
          }
        />
      )}
    </FormDialog>
  );
}

function Exported({ result, onClose }: { result: ExportResult; onClose(): void }): ReactElement {
  const canReveal = useApp((state) => state.session?.host.canReveal);
  return (
    <Dialog
      title="The CDM is exported"
      onClose={onClose}
      footer={
        <>
          {canReveal && (
            <Button icon={FolderSearch} onClick={() => revealFile(result.path)}>
              Show in folder
            </Button>
          )}
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </>
      }
    >
      <Facts
        facts={{
          Path: result.path,
          From: `Run ${result.runId}, CDM ${result.cdm}`,
          Vocabulary: result.vocabularyVersion,
          Tables: result.tables.length,
          Rows: formatCount(result.tables.reduce((sum, { rows }) => sum + rows, 0)),
        }}
      />
      {result.warnings.map((warning) => (
        <ProblemView key={warning.code} problem={warning} />
      ))}
    </Dialog>
  );
}

export function ExportDialog({ onClose }: { onClose(): void }): ReactElement {
  const [result, setResult] = useState<ExportResult>();
  return result ? (
    <Exported result={result} onClose={onClose} />
  ) : (
    <ExportForm onClose={onClose} onDone={setResult} />
  );
}
