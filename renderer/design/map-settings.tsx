import { Check, Plus, Trash2 } from "lucide-react";
import { type ReactElement, useState } from "react";
import { asText, asTexts } from "../../shared/yaml/data.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { columnEdit, type Desk, keyEdit, setKey, useDesk } from "./context.ts";
import { ExpressionField } from "./expression-field.tsx";
import { edit } from "./form-edit.ts";
import { LiveField, SourceField } from "./live-field.tsx";
import { sourceOf } from "./mapping.ts";
import { optionsOf } from "./new-dialogs.tsx";
import { focusOn, useDesign } from "./store.ts";
import { NextTodo, TodoWords } from "./todo-page.tsx";

const SPELLINGS = [
  { key: "date_order", label: "Dates", choices: { dmy: "Day first", mdy: "Month first" } },
  { key: "decimal", label: "Decimal mark", choices: { point: "Point", comma: "Comma" } },
];

/** The keys that need no pointer to the YAML tab. */
const IN_FORMS = [
  ..."id description from to with where store_index_map tolerate todo columns".split(" "),
  ...SPELLINGS.map(({ key }) => key),
];

export function IndexKeyField(): ReactElement {
  const desk = useDesk();
  return (
    <ExpressionField
      label="Key to remember"
      hint={`Other maps look up ids of ${desk.table?.name} by this key (store_index_map).`}
      placeholder="None"
      faultKey="store_index_map"
      value={asText(desk.mapping.keys.store_index_map)}
      onChange={(text) => setKey(desk, "store_index_map", text)}
    />
  );
}

function finish(desk: Desk, index: number): void {
  const { todo } = desk.mapping.keys;
  const done = keyEdit(desk, ["todo"], undefined);
  edit(desk.file, [Array.isArray(todo) && todo.length > 1 ? { ...done, path: [...done.path, index] } : done]);
}

function OtherKeys(): ReactElement {
  const { keys } = useDesk().mapping;
  const others = Object.keys(keys).filter((key) => !IN_FORMS.includes(key));
  return (
    <p className="field-hint">
      {others.length > 0 ? `This also has ${others.join(", ")}: see` : "For duplicates and wide files, use"}{" "}
      <LinkButton onClick={() => useDesign.setState({ tab: "yaml" })}>the YAML tab</LinkButton>.
    </p>
  );
}

function NewColumn(): ReactElement {
  const desk = useDesk();
  const [typed, setTyped] = useState("");
  const name = typed.trim().toLowerCase();
  function add(): void {
    if (!name) return;
    if (!desk.fields.some((field) => field.name === name))
      edit(desk.file, [columnEdit(desk, name, { todo: "Give it a value." })]);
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
  const desk = useDesk();
  const { file, mapping, table, tables, outline } = desk;
  const { keys } = mapping;
  const readsView = outline.files.some(({ kind, id }) => kind === "view" && id === keys.from);
  const step = "to" in keys;
  return (
    <>
      <div className="design-about">
        <h3>Filter and settings</h3>
        {table && <p className="muted">{table.meaning}</p>}
      </div>
      {asTexts(keys.todo).map((words, index) => (
        <TodoWords key={words} words={words}>
          <Button size="small" icon={Check} onClick={() => finish(desk, index)}>
            Mark as done
          </Button>
        </TodoWords>
      ))}
      <NextTodo field={null} />
      {!step && <NewColumn />}
      <ExpressionField
        label="Keep rows where"
        hint="The other rows count as filtered."
        placeholder="All rows"
        faultKey="where"
        value={asText(keys.where)}
        onChange={(text) => setKey(desk, "where", text)}
      />
      {(table?.fields.some(({ primaryKey }) => primaryKey) || keys.store_index_map) && <IndexKeyField />}
      {step && (
        <LiveField
          label="Problem rows to tolerate"
          hint="A count such as 10, or a share such as 2%. Beyond it the step fails."
          placeholder="0"
          value={asText(keys.tolerate)}
          onChange={(text) => setKey(desk, "tolerate", text)}
        />
      )}
      <SourceField label="Source" value={sourceOf(mapping)} onChange={(from) => setKey(desk, "from", from)} />
      {step && (
        <SelectField
          label="CDM table"
          value={table?.name ?? asText(keys.to)}
          options={optionsOf([...(table ? [] : [asText(keys.to)]), ...tables.map(({ name }) => name)])}
          onChange={(name) => setKey(desk, "to", name)}
        />
      )}
      {!readsView && (
        <div className="design-pair">
          {SPELLINGS.map(({ key, label, choices }) => (
            <SelectField
              key={key}
              label={label}
              value={asText(keys[key]).toLowerCase()}
              options={[
                { value: "", label: "Not set here" },
                ...Object.entries(choices).map(([value, label]) => ({ value, label })),
              ]}
              onChange={(choice) => setKey(desk, key, choice)}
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
