import { type ReactElement, useState } from "react";
import { BY_DOMAIN, DOMAIN_TABLES } from "../../shared/model/by-domain.ts";
import { type FileKind, idFault, type Outline } from "../../shared/model/design.ts";
import { CDM_PREFIX } from "../../shared/model/project.ts";
import type { YamlMap } from "../../shared/yaml/data.ts";
import { blockLines } from "../../shared/yaml/render.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { createFile } from "./drafts/drafts.ts";
import { useDesign } from "./drafts/store.ts";
import type { Catalogue } from "./mapping/context.ts";

export type NewFileRequest = { kind: FileKind; from?: string };

export const optionsOf = (values: string[]): { value: string; label: string }[] =>
  values.map((value) => ({ value, label: value }));

/** What a map may read: the source files, the views, then the CDM tables that steps write. */
export function inputsOf({ sources, files, writers }: Outline): string[] {
  return [
    ...sources.map(({ name }) => name),
    ...files.filter(({ kind }) => kind === "view").map(({ id }) => id),
    ...new Set(writers.map(({ table }) => `${CDM_PREFIX}${table}`).sort()),
  ];
}

/** Why a file of some kind cannot be called `id`. `own` is the file that is being renamed, if one is. */
export function useNameError(outline: Outline, kind: FileKind, id: string, own?: string): string | null {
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
  const [unmapped, setUnmapped] = useState("observation");
  const isRouted = kind === "step" && to === BY_DOMAIN;
  const keys: YamlMap = { from, ...(kind === "step" && { to }), ...(isRouted && { unmapped }), columns: {} };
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
      {isRouted && (
        <SelectField
          label="Rows with no concept go to"
          value={unmapped}
          options={optionsOf(Object.values(DOMAIN_TABLES))}
          onChange={setUnmapped}
        />
      )}
    </>
  );
  const stem = from.replace(/\..*/, "").replace(/\W+/g, "_");
  return { keys, fields, stem, name: kind === "view" ? `${stem}_rows` : isRouted ? stem : to };
}

export function NewFileDialog(props: {
  kind: "step" | "view";
  from?: string;
  catalogue: Catalogue;
  onClose(): void;
}): ReactElement {
  const { kind, catalogue, onClose } = props;
  const choice = useMapChoice(catalogue, kind, props.from);
  const [typed, setTyped] = useState<string>();
  const [inSql, setInSql] = useState(false);
  const id = typed ?? choice.name;
  const file = `${kind}s/${id}.yaml`;
  const invalidReason = useNameError(catalogue.outline, kind, id);

  function create(): void {
    if (invalidReason) return;
    const table = choice.stem.toLowerCase();
    const view = inSql ? { inputs: { [table]: choice.keys.from ?? "" } } : choice.keys;
    const content: YamlMap = kind === "step" ? { id, maps: [choice.keys] } : { id, ...view };
    const sql = inSql ? `sql: |\n  select * from "${table}"\n` : "";
    createFile(file, `${blockLines(content).join("\n")}\n${sql}`);
    onClose();
  }

  return (
    <FormDialog
      title={`New ${kind}`}
      description={kind === "view" ? "A view prepares rows once, for several steps to read." : undefined}
      confirmLabel={`Create ${kind}`}
      disabledReason={invalidReason}
      onConfirm={create}
      onClose={onClose}
    >
      {choice.fields}
      {kind === "view" && (
        <label className="row">
          <input type="checkbox" checked={inSql} onChange={(event) => setInSql(event.target.checked)} />
          Write it in SQL, at some cost in lineage
        </label>
      )}
      <TextField
        label="Name"
        hint={invalidReason ?? `It will be saved as ${file}.`}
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
