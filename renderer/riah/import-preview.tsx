import { type ReactElement, useState } from "react";
import type { RiahRequest } from "../../shared/contract/riah.ts";
import type { RiahImport, RiahPreview } from "../../shared/model/riah.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { ProblemView } from "../ui/problem-view.tsx";
import { ImportSummary } from "./import-summary.tsx";

type Props = { request: RiahRequest; first: RiahPreview; onDone(result: RiahImport): void; onClose(): void };

function Diff({ file, lines }: RiahPreview["diffs"][number]): ReactElement {
  return (
    <section aria-label={`Changes to ${file}`}>
      <h3>{file}</h3>
      <pre className="riah-diff">
        {lines.map((line, index) => (
          <span key={index} data-sign={line[0]}>
            {line}
          </span>
        ))}
      </pre>
    </section>
  );
}

/** Shows what an import would change, offers deleted steps back, and merges once the operator agrees. */
export function ImportPreview({ request, first, onDone, onClose }: Props): ReactElement {
  const [restore, setRestore] = useState<string[]>();
  const latest = useQuery("previewRiah", restore ? { ...request, restore } : null);
  const importing = useAction("importRiah");
  const preview = latest.value ?? first;
  const problem = importing.problem ?? latest.problem;
  const deleted = preview.files.filter(({ change }) => change === "deleted" || change === "restored");

  async function merge(): Promise<void> {
    const result = await importing.run({ ...request, restore, token: preview.token });
    if (result.ok) return onDone(result.value);
    // The files may have changed since they were shown, so the preview is made again.
    setRestore(restore ?? []);
    latest.reload();
  }

  return (
    <FormDialog
      title="What the import will change"
      description={
        preview.diffs.length > 0 ? "Nothing has been written yet." : "No step or view will change."
      }
      size="medium"
      confirmLabel="Merge"
      busy={importing.busy}
      disabledReason={latest.loading ? "The changes are being worked out." : null}
      onConfirm={merge}
      onClose={onClose}
    >
      {problem && <ProblemView problem={problem} />}
      {deleted.length > 0 && (
        <fieldset className="riah-deleted">
          <legend>You deleted these, and the spec still has them</legend>
          {deleted.map(({ id, file }) => (
            <label key={id} className="row">
              <input
                type="checkbox"
                checked={restore?.includes(id) ?? false}
                onChange={({ target }) =>
                  setRestore([
                    ...(restore ?? []).filter((other) => other !== id),
                    ...(target.checked ? [id] : []),
                  ])
                }
              />
              Bring back {file}
            </label>
          ))}
        </fieldset>
      )}
      <ImportSummary
        result={{ ...preview, files: preview.files.filter(({ change }) => change !== "unchanged") }}
      />
      {preview.diffs.map((diff) => (
        <Diff key={diff.file} {...diff} />
      ))}
    </FormDialog>
  );
}
