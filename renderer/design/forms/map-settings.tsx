import { Check, Plus, Trash2 } from "lucide-react";
import { type ReactElement, useState } from "react";
import { BY_DOMAIN } from "../../../shared/model/by-domain.ts";
import { CDM_PREFIX } from "../../../shared/model/project.ts";
import { asText, asTexts } from "../../../shared/yaml/data.ts";
import { Button, LinkButton } from "../../ui/button.tsx";
import { SelectField, TextField } from "../../ui/field.tsx";
import { ExpressionField } from "../code/expression-field.tsx";
import { edit } from "../drafts/form-edit.ts";
import { focusOn, useDesign } from "../drafts/store.ts";
import {
  columnEdit,
  indexKeyEdits,
  keyEdit,
  type MapEditor,
  setKey,
  useMapEditor,
} from "../mapping/context.ts";
import { passesThrough, sourceOf } from "../mapping/mapping.ts";
import { NextTodo, TodoWords } from "../todo-page.tsx";
import { BlocksForm } from "./blocks-form.tsx";
import { LiveField, SourceField } from "./live-field.tsx";
import { RoutingFields } from "./routing-fields.tsx";

const FORMATS = [
  { key: "date_order", label: "Dates", choices: { dmy: "Day first", mdy: "Month first" } },
  { key: "decimal", label: "Decimal mark", choices: { point: "Point", comma: "Comma" } },
];

/** The keys that the forms edit. Any other is named, with a link to the YAML tab. */
const IN_FORMS = [
  ..."id description from to unmapped tables use pass_through note with where stable_id store_index_map tolerate todo columns".split(
    " ",
  ),
  ...FORMATS.map(({ key }) => key),
];

function StableKeyField(): ReactElement {
  const editor = useMapEditor();
  const { stable_id: key } = editor.mapping.keys;
  if (Array.isArray(key)) {
    return (
      <p className="field-hint">
        Rows keep their ids by {asTexts(key).join(", ")}: see{" "}
        <LinkButton onClick={() => useDesign.setState({ tab: "yaml" })}>the YAML tab</LinkButton>.
      </p>
    );
  }
  return (
    <ExpressionField
      label="Keep ids by"
      hint="A row with this key has the same id in every later run (stable_id)."
      placeholder="None: rows are numbered in source order"
      faultKey="stable_id"
      value={asText(key)}
      onChange={(text) => setKey(editor, "stable_id", text)}
    />
  );
}

export function IndexKeyField(): ReactElement {
  const editor = useMapEditor();
  return (
    <>
      <ExpressionField
        label="Key to remember"
        hint={`Other maps look up ids of ${editor.table?.name} by this key (store_index_map).`}
        placeholder="None"
        faultKey="store_index_map"
        value={asText(editor.mapping.keys.store_index_map)}
        onChange={(text) =>
          edit(editor.file, indexKeyEdits(editor, text), `${editor.position} store_index_map`)
        }
      />
      <StableKeyField />
    </>
  );
}

function finish(editor: MapEditor, index: number): void {
  const { todo } = editor.mapping.keys;
  const done = keyEdit(editor, ["todo"], undefined);
  edit(editor.file, [
    Array.isArray(todo) && todo.length > 1 ? { ...done, path: [...done.path, index] } : done,
  ]);
}

function OtherKeys(): ReactElement {
  const { keys } = useMapEditor().mapping;
  const others = Object.keys(keys).filter((key) => !IN_FORMS.includes(key));
  return (
    <p className="field-hint">
      {others.length > 0 ? `This also has ${others.join(", ")}: see` : "For duplicates and wide files, use"}{" "}
      <LinkButton onClick={() => useDesign.setState({ tab: "yaml" })}>the YAML tab</LinkButton>.
    </p>
  );
}

function NewColumn(): ReactElement {
  const editor = useMapEditor();
  const [typed, setTyped] = useState("");
  const name = typed.trim().toLowerCase();
  function add(): void {
    if (!name) return;
    if (!editor.fields.some((field) => field.name === name))
      edit(editor.file, [columnEdit(editor, name, { todo: "Give it a value." })]);
    focusOn({ kind: "field", name });
  }
  const button = (
    <Button icon={Plus} onClick={add}>
      Add
    </Button>
  );
  return (
    <TextField
      label="New column"
      value={typed}
      onChange={setTyped}
      onKeyDown={(event) => event.key === "Enter" && add()}
      after={button}
    />
  );
}

export function MapSettings(): ReactElement {
  const editor = useMapEditor();
  const { file, mapping, table, outline } = editor;
  const { keys } = mapping;
  const readsView =
    sourceOf(mapping).startsWith(CDM_PREFIX) ||
    outline.files.some(({ kind, id }) => kind === "view" && id === keys.from);
  const step = "to" in keys;
  return (
    <>
      <div className="design-about">
        <h3>Filter and settings</h3>
        {table && <p className="muted">{table.meaning}</p>}
      </div>
      {asTexts(keys.todo).map((words, index) => (
        <TodoWords key={words} words={words}>
          <Button size="small" icon={Check} onClick={() => finish(editor, index)}>
            Mark as done
          </Button>
        </TodoWords>
      ))}
      <NextTodo field={null} />
      {!step && <NewColumn />}
      {!step && (
        <label className="row">
          <input
            type="checkbox"
            checked={passesThrough(mapping)}
            onChange={({ target }) => setKey(editor, "pass_through", target.checked ? "true" : "")}
          />
          Pass the source's own columns through
        </label>
      )}
      <ExpressionField
        label="Keep rows where"
        hint="The other rows count as filtered."
        placeholder="All rows"
        faultKey="where"
        value={asText(keys.where)}
        onChange={(text) => setKey(editor, "where", text)}
      />
      {(table?.name === BY_DOMAIN ||
        table?.fields.some(({ primaryKey }) => primaryKey) ||
        keys.store_index_map) && <IndexKeyField />}
      {step && (
        <LiveField
          label="Problem rows to tolerate"
          hint="A count such as 10, or a share such as 2%. Beyond it the step fails."
          placeholder="0"
          value={asText(keys.tolerate)}
          onChange={(text) => setKey(editor, "tolerate", text)}
        />
      )}
      <LiveField
        label="Note"
        hint="For the ETL specification."
        value={asText(keys.note)}
        onChange={(text) => setKey(editor, "note", text)}
      />
      <SourceField
        label="Source"
        value={sourceOf(mapping)}
        onChange={(from) => setKey(editor, "from", from)}
      />
      {step && <RoutingFields />}
      <BlocksForm />
      {!readsView && (
        <div className="design-pair">
          {FORMATS.map(({ key, label, choices }) => (
            <SelectField
              key={key}
              label={label}
              value={asText(keys[key]).toLowerCase()}
              options={[
                { value: "", label: "Not set" },
                ...Object.entries(choices).map(([value, label]) => ({ value, label })),
              ]}
              onChange={(choice) => setKey(editor, key, choice)}
            />
          ))}
        </div>
      )}
      <OtherKeys />
      {mapping.path.length === 2 && (
        <div className="row">
          <Button
            size="small"
            icon={Trash2}
            hint="Undo brings it back"
            onClick={() => edit(file, [{ path: mapping.path, value: undefined }])}
          >
            Delete this {step ? "map" : "part"}
          </Button>
        </div>
      )}
    </>
  );
}
