import { type ReactElement, useState } from "react";
import { idFault, type Outline } from "../../shared/model/design.ts";
import type { YamlMap } from "../../shared/yaml/data.ts";
import { blockLines } from "../../shared/yaml/render.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { createFile } from "./drafts/drafts.ts";
import { useDesign } from "./drafts/store.ts";
import type { Catalogue } from "./mapping/context.ts";

export type NewFileRequest = { kind: "step" | "view"; from?: string };

export const optionsOf = (values: string[]): { value: string; label: string }[] =>
  values.map((value) => ({ value, label: value }));

/** What a map may read: the source files, then the views. */
export function inputsOf({ sources, files }: Outline): string[] {
  return [
    ...sources.map(({ name }) => name),
    ...files.filter(({ kind }) => kind === "view").map(({ id }) => id),
  ];
}

/** Why a step or view cannot be called `id`. `own` is the file that is being renamed, if one is. */
export function useNameObjection(
  outline: Outline,
  kind: "step" | "view",
  id: string,
  own?: string,
): string | null {
  const open = Object.keys(useDesign((state) => state.files)).filter((file) => file !== own);
  const listed = outline.files.filter(({ file }) => file !== own);
  const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
  if (listed.some((other) => other.kind === kind && same(other.id, id)))
    return `There is a ${kind} '${id}' already.`;
  const file = [...open, ...listed.map(({ file }) => file)].find((file) => same(file, `${kind}s/${id}.yaml`));
  return file ? `There is a file ${file} already.` : (idFault(id) ?? null);
}

function useMapChoice({ outline, tables }: Catalogue, kind: "step" | "view", first?: string) {
  const inputs = inputsOf(outline);
  const [from, setFrom] = useState(first ?? inputs[0] ?? "");
  const [to, setTo] = useState("person");
  const keys: YamlMap = { from, ...(kind === "step" && { to }), columns: {} };
  const fields = (
    <>
      {inputs.length > 0 ? (
        <SelectField label="Source" value={from} options={optionsOf(inputs)} onChange={setFrom} />
      ) : (
        <TextField
          label="Source"
          hint={`A file to come in ${outline.sourceFolder}.`}
          required
          value={from}
          onChange={setFrom}
        />
      )}
      {kind === "step" && (
        <SelectField
          label="CDM table"
          hint={tables.find(({ name }) => name === to)?.meaning}
          value={to}
          options={optionsOf(tables.map(({ name }) => name))}
          onChange={setTo}
        />
      )}
    </>
  );
  return {
    keys,
    fields,
    name: kind === "step" ? to : `${from.replace(/\..*/, "").replace(/\W+/g, "_")}_rows`,
  };
}

export function NewFileDialog(
  props: NewFileRequest & { catalogue: Catalogue; onClose(): void },
): ReactElement {
  const { kind, catalogue, onClose } = props;
  const choice = useMapChoice(catalogue, kind, props.from);
  const [typed, setTyped] = useState<string>();
  const id = typed ?? choice.name;
  const file = `${kind}s/${id}.yaml`;
  const objection = useNameObjection(catalogue.outline, kind, id);

  function create(): void {
    if (objection) return;
    const content: YamlMap = kind === "step" ? { id, maps: [choice.keys] } : { id, ...choice.keys };
    createFile(file, `${blockLines(content).join("\n")}\n`);
    onClose();
  }

  return (
    <FormDialog
      title={`New ${kind}`}
      description={kind === "view" ? "A view prepares rows once, for several steps to read." : undefined}
      confirmLabel={`Create ${kind}`}
      disabledReason={objection}
      onConfirm={create}
      onClose={onClose}
    >
      {choice.fields}
      <TextField
        label="Name"
        hint={objection ?? `It will be saved as ${file}.`}
        value={id}
        onChange={setTyped}
      />
    </FormDialog>
  );
}

export function NewMapDialog(props: {
  kind: "step" | "view";
  catalogue: Catalogue;
  onAdd(keys: YamlMap): void;
  onClose(): void;
}): ReactElement {
  const choice = useMapChoice(props.catalogue, props.kind);
  const noun = props.kind === "step" ? "map" : "part";
  function add(): void {
    props.onAdd(choice.keys);
    props.onClose();
  }
  return (
    <FormDialog title={`New ${noun}`} confirmLabel={`Add ${noun}`} onConfirm={add} onClose={props.onClose}>
      {choice.fields}
    </FormDialog>
  );
}
