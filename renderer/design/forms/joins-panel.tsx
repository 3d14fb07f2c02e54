import { Plus, Trash2 } from "lucide-react";
import { type ReactElement, useState } from "react";
import { JOINS } from "../../../shared/model/grammar/step-file.ts";
import { asMap, asTexts, type YamlMap } from "../../../shared/yaml/data.ts";
import { useQuery } from "../../client/use-query.ts";
import { Button } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { SelectField, TextField } from "../../ui/field.tsx";
import { ProblemView } from "../../ui/problem-view.tsx";
import { edit } from "../drafts/form-edit.ts";
import { keyEdit, useMapEditor, useViewDrafts } from "../mapping/context.ts";
import { kindOf, sourceOf, summaryOf } from "../mapping/mapping.ts";
import { inputsOf, optionsOf } from "../new-dialogs.tsx";
import { MacroLink } from "./blocks-form.tsx";
import { LookupForm } from "./directive-forms.tsx";
import { FallbacksForm } from "./fallbacks-form.tsx";
import { JoinForm } from "./join-form.tsx";

function NewJoinDialog({ onClose }: { onClose(): void }): ReactElement {
  const editor = useMapEditor();
  const { file, mapping, outline, columns } = editor;
  const self = outline.files.find((other) => other.file === file && other.kind === "view")?.id;
  const inputs = inputsOf(outline).filter((input) => input !== self);
  const [chosen, setChosen] = useState<{ from?: string; alias?: string; theirs?: string; ours?: string }>({});
  const from = chosen.from ?? inputs.find((input) => input !== sourceOf(mapping)) ?? inputs[0] ?? "";
  const header = useQuery("profileInput", { keys: { from }, drafts: useViewDrafts(file), depth: "header" });
  const names = header.loading ? [] : (header.value?.columns.map(({ name }) => name) ?? []);
  // A wrong key still previews plausible rows, so none is chosen for the user.
  const theirs = chosen.theirs ?? "";
  const ours = columns.find(({ name }) => name === (chosen.ours ?? theirs));
  const stem = from.replace(/^.*[/:]|\..*/g, "").replace(/\W+/g, "_");
  const alias = (chosen.alias ?? stem.replace(/^(?=\d)/, "t")).toLowerCase();
  const taken = Object.keys(asMap(editor.shown.keys.with)).some((other) => other.toLowerCase() === alias);
  const nameFault = taken
    ? `This map has a '${alias}' already.`
    : /^[a-z]\w*$/.test(alias)
      ? null
      : "Begin with a letter, and use letters, digits and '_'.";
  const invalidReason = nameFault ?? (theirs && ours ? null : "Choose the two columns to match.");
  const choices = (values: string[]) => [{ value: "", label: "Choose…" }, ...optionsOf(values)];

  function add(): void {
    if (invalidReason || !ours) return;
    edit(file, [keyEdit(editor, ["with", alias], { from, on: { [theirs]: ours.sql } })]);
    onClose();
  }

  return (
    <FormDialog
      title="New join"
      description="Adds the columns of a matching row in another file to each row."
      confirmLabel="Add join"
      disabledReason={invalidReason}
      onConfirm={add}
      onClose={onClose}
    >
      <SelectField
        label="File or view"
        value={from}
        options={optionsOf(inputs)}
        onChange={(from) => setChosen({ ...chosen, from, theirs: undefined })}
      />
      {header.problem && <ProblemView problem={header.problem} />}
      <div className="design-pair">
        <SelectField
          label="Its column"
          value={theirs}
          options={choices(names)}
          onChange={(theirs) => setChosen({ ...chosen, theirs })}
        />
        <SelectField
          label="Equals this row's"
          value={ours?.name ?? ""}
          options={choices(columns.map(({ name }) => name))}
          onChange={(ours) => setChosen({ ...chosen, ours })}
        />
      </div>
      <TextField
        label="Name"
        hint={
          nameFault ?? `Its columns appear on the board as ${alias}.${names.at(-1) ?? "column"} and so on.`
        }
        value={chosen.alias ?? alias}
        onChange={(alias) => setChosen({ ...chosen, alias })}
      />
    </FormDialog>
  );
}

/** Everything under `with`: other files, concepts and lookups. */
export function JoinsPanel(): ReactElement {
  const editor = useMapEditor();
  const [adding, setAdding] = useState(false);
  const joins = Object.entries(asMap(editor.mapping.keys.with));
  return (
    <>
      <div className="design-about">
        <h3>Joins</h3>
        <p className="muted">
          A joined file's columns are listed under the source's, to drag like any other.
        </p>
      </div>
      <div className="row">
        <Button size="small" icon={Plus} onClick={() => setAdding(true)}>
          Join a file or view…
        </Button>
      </div>
      {editor.blockJoins.map(({ name, value, block }) => (
        <fieldset key={name} className="design-group">
          <legend className="mono">{name}</legend>
          <p className="mono">
            {"from" in asMap(value) ? asTexts(asMap(value).from).join(", ") : summaryOf(value)}
          </p>
          <p className="field-hint">
            From the block {block?.name}, in <MacroLink file={block?.file ?? ""} />.
          </p>
        </fieldset>
      ))}
      {joins.map(([alias, join]) => {
        const kind = kindOf(join);
        const path = joins.length > 1 ? ["with", alias] : ["with"];
        const form = {
          keys: asMap(join),
          faultKey: `with.${alias.toLowerCase()}`,
          onChange: (keys: YamlMap): void =>
            edit(
              editor.file,
              [
                {
                  ...keyEdit(editor, ["with", alias], keys),
                  order: Object.keys(JOINS[kind === "lookup" || kind === "concept" ? kind : "from"].keys),
                },
              ],
              `${editor.position} with ${alias}`,
            ),
        };
        return (
          <fieldset key={alias} className="design-group">
            <legend className="mono">{alias}</legend>
            {kind === "lookup" ? (
              <LookupForm {...form} />
            ) : kind === "concept" ? (
              <FallbacksForm {...form} />
            ) : (
              <JoinForm {...form} alias={alias} columns={editor.joinColumns[alias] ?? []} />
            )}
            <div className="row">
              <Button
                size="small"
                icon={Trash2}
                hint="Undo brings it back"
                onClick={() => edit(editor.file, [keyEdit(editor, path, undefined)])}
              >
                Remove {alias}
              </Button>
            </div>
          </fieldset>
        );
      })}
      {adding && <NewJoinDialog onClose={() => setAdding(false)} />}
    </>
  );
}
