import { type ReactElement, useState } from "react";
import type { UnmappedCode } from "../../shared/model/unmapped.ts";
import { useAction } from "../client/use-action.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { ProblemView } from "../ui/problem-view.tsx";
import { toast } from "../ui/toast.tsx";

/** Offered where the fields that the code fills take any domain. */
const USUAL_DOMAINS = [
  "Observation",
  "Condition",
  "Measurement",
  "Procedure",
  "Drug",
  "Device",
  "Specimen",
  "Meas Value",
  "Unit",
];

export function LocalConceptDialog({
  entry,
  onClose,
}: {
  entry: UnmappedCode;
  onClose(): void;
}): ReactElement {
  const { system, code, description } = entry;
  const domains = entry.domains.length > 0 ? entry.domains : USUAL_DOMAINS;
  const [name, setName] = useState((description ?? code).slice(0, 255));
  const [domain, setDomain] = useState(domains[0] ?? "");
  const action = useAction("makeLocalConcept");
  async function confirm(): Promise<void> {
    if (action.busy || !name.trim()) return;
    const saved = await action.run({ system, code, local: { name, domain } });
    if (!saved.ok) return;
    toast(`${code} now maps to the local concept ${name}, in ${saved.value.codeMaps.join(" and ")}`);
    onClose();
  }
  return (
    <FormDialog
      title={`New local concept for ${code}`}
      description="It joins this site's local vocabulary as a standard concept. Other sites and network studies will not know it."
      confirmLabel="Create"
      busy={action.busy}
      disabledReason={name.trim() ? null : "Name the concept first."}
      onConfirm={confirm}
      onClose={onClose}
    >
      <TextField label="Name" maxLength={255} value={name} onChange={setName} />
      <SelectField
        label="Domain"
        value={domain}
        onChange={setDomain}
        options={domains.map((value) => ({ value, label: value }))}
      />
      {action.problem && <ProblemView problem={action.problem} />}
    </FormDialog>
  );
}
