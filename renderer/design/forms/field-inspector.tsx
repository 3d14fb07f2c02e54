import { Eraser, Search } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import {
  domainsOf,
  type FieldGuide,
  holdsConcept,
  isSourceConceptField,
} from "../../../shared/model/design.ts";
import { asMap, asText, isSame, type Yaml } from "../../../shared/yaml/data.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Field, SelectField, TextField } from "../../ui/field.tsx";
import { ExpressionField, FaultText } from "../code/expression-field.tsx";
import { useConceptNames } from "../concepts/concept-names.ts";
import { ConceptSearch } from "../concepts/concept-search.tsx";
import { edit } from "../drafts/form-edit.ts";
import { disconnect } from "../mapping/connect.ts";
import { columnEdit, setColumn, useMapEditor } from "../mapping/context.ts";
import {
  type ColumnKind,
  columnOf,
  expressionOf,
  kindOf,
  noteOf,
  summaryOf,
  withNote,
} from "../mapping/mapping.ts";
import { lookedUpTable, withExpression } from "../mapping/suggest.ts";
import { describeSupplier } from "../mapping/supplied.ts";
import { NextTodo, TodoWords } from "../todo-page.tsx";
import { MacroLink } from "./blocks-form.tsx";
import { LookupForm, withOptional } from "./directive-forms.tsx";
import { FallbacksForm } from "./fallbacks-form.tsx";
import { LiveField } from "./live-field.tsx";
import { IndexKeyField } from "./map-settings.tsx";
import { ValueMapForm } from "./value-map-form.tsx";

type FormProps = { field: FieldGuide; column: Yaml | undefined; onChange(column: Yaml | undefined): void };

const KINDS: { value: ColumnKind; label: string; noun: string }[] = [
  { value: "expression", label: "Column or expression", noun: "expression" },
  { value: "value", label: "Constant", noun: "constant" },
  { value: "map", label: "Value map", noun: "value map" },
  { value: "lookup", label: "Lookup of an id", noun: "lookup" },
  { value: "concept", label: "Concept of a code", noun: "concept settings" },
  { value: "todo", label: "To do", noun: "to-do" },
];

const EHR = "32817";

function starting(kind: ColumnKind, expression: string, field: FieldGuide): Yaml | undefined {
  return {
    expression: expression || undefined,
    value: { value: "" },
    map: { map: expression, values: {} },
    lookup: { lookup: lookedUpTable(field) ?? "person", key: expression },
    concept: { concept: expression, vocabulary: "" },
    todo: { todo: "" },
  }[kind];
}

function ExpressionForm({ field, column, onChange }: FormProps): ReactElement {
  const [searching, setSearching] = useState(false);
  const expression = expressionOf(column);
  const isSupplied = useMapEditor().suppliers.has(field.name);
  const concept = holdsConcept(field);
  const conceptName = useConceptNames(concept ? [expression] : [])(concept ? expression : null);
  const notBefore = asText(asMap(column).not_before);
  // The box stays while its text is cleared to be typed again.
  const [hadNotBefore] = useState(Boolean(notBefore));
  function setNotBefore(text: string): void {
    const keys = withOptional({ ...asMap(column), expr: expression }, "not_before", text);
    onChange(Object.keys(keys).length > 1 ? keys : expression || undefined);
  }
  const dated = field.type === "date" || field.type === "datetime";
  return (
    <>
      <ExpressionField
        label="Expression"
        placeholder={isSupplied ? "None of its own" : "Not mapped"}
        hint={conceptName ?? "A source column, or SQL over columns. Ctrl+Space lists them."}
        faultKey={field.name}
        value={expression}
        onChange={(text) => onChange(text.trim() || notBefore ? withExpression(column, text) : undefined)}
      />
      {concept && (
        <div className="row wrap">
          <Button size="small" icon={Search} onClick={() => setSearching(true)}>
            {conceptName ? "Change the concept…" : "Find a concept…"}
          </Button>
          {/^type$|_type_concept_id$/.test(field.name) && !expression && (
            <Button size="small" onClick={() => onChange(EHR)}>
              Use {EHR}, EHR
            </Button>
          )}
        </div>
      )}
      {(hadNotBefore || notBefore || (expression && dated && /^end$|_end_/.test(field.name))) && (
        <ExpressionField
          label="Not before"
          hint="Optional. An earlier value is raised to this, and counted."
          value={notBefore}
          onChange={setNotBefore}
        />
      )}
      {searching && (
        <ConceptSearch
          domains={domainsOf(field)}
          anyStanding={isSourceConceptField(field)}
          onPick={({ id }) => onChange(withExpression(column, String(id)))}
          onClose={() => setSearching(false)}
        />
      )}
    </>
  );
}

function ColumnForm({ kind, ...props }: FormProps & { kind: ColumnKind }): ReactElement {
  const { field, column, onChange } = props;
  const fault = useMapEditor().faults.find(({ key }) => key === field.name)?.problem;
  const directive = { keys: asMap(column), faultKey: field.name, onChange };
  switch (kind) {
    case "expression":
      return <ExpressionForm {...props} />;
    case "lookup":
      return <LookupForm {...directive} />;
    case "concept":
      return <FallbacksForm {...directive} />;
    case "map":
      return <ValueMapForm {...directive} field={field} />;
    case "value":
      return (
        <TextField
          label="Constant"
          hint={fault && <FaultText problem={fault} />}
          value={asText(directive.keys.value)}
          onChange={(value) => onChange({ ...directive.keys, value })}
        />
      );
    case "todo":
      return (
        <Field label="What is still to do" hint="A step with a to-do does not run.">
          {(wiring) => (
            <textarea
              className="input"
              rows={3}
              value={asText(directive.keys.todo)}
              onChange={(event) => onChange({ ...directive.keys, todo: event.target.value })}
              {...wiring}
            />
          )}
        </Field>
      );
  }
}

/** Whether a column has nothing but an expression, and so can take another form without loss. */
function changesFreely(column: Yaml | undefined, kind: ColumnKind, field: FieldGuide): boolean {
  const expression = expressionOf(column);
  return (
    isSame(column, starting(kindOf(column), expression, field)) &&
    expressionOf(starting(kind, expression, field)) === expression
  );
}

/** Says what fills a field that the map's own columns do not name. */
function Supplied({ field }: { field: FieldGuide }): ReactNode {
  const supplier = useMapEditor().suppliers.get(field.name);
  return (
    supplier && (
      <div className="design-todo" data-tone="info">
        <p>
          Filled by {describeSupplier(field.name, supplier)}:{" "}
          <span className="mono">{summaryOf(supplier.value)}</span>
        </p>
        <p>
          A value below replaces that.{" "}
          {supplier.block && (
            <>
              To change it for every map, edit <MacroLink file={supplier.block.file} />.
            </>
          )}
        </p>
      </div>
    )
  );
}

export function FieldInspector({ field }: { field: FieldGuide }): ReactElement {
  const editor = useMapEditor();
  const stored = columnOf(editor.mapping, field.name);
  const column = withNote(stored, "");
  /** The note outlasts a moment in which the field is empty, as when its expression is retyped. */
  const [note, setNote] = useState("");
  if (stored !== undefined && note !== noteOf(stored)) setNote(noteOf(stored));
  const open = kindOf(column) === "todo";
  /** The to-do stays in sight while it is answered, and comes back if the answer is erased. */
  const [todo, setTodo] = useState("");
  if (open && todo !== asText(asMap(column).todo)) setTodo(asText(asMap(column).todo));
  /** The form that the user asked for. It is reset when an arrow, or Undo, changes the column. */
  const [chosen, setChosen] = useState<{ kind: ColumnKind; over: Yaml | undefined }>();
  const kind = chosen && isSame(chosen.over, column) ? chosen.kind : open ? "expression" : kindOf(column);
  const written = kind === kindOf(column);
  const shown = written ? column : starting(kind, expressionOf(column), field);
  const domains = domainsOf(field).join(" or ");
  const numbered = field.primaryKey && column === undefined;

  function changeKind(next: ColumnKind): void {
    const free = changesFreely(column, next, field);
    const over = free ? starting(next, expressionOf(column), field) : column;
    setChosen({ kind: next, over });
    if (free) edit(editor.file, [columnEdit(editor, field.name, over, note)]);
  }

  function write(value: Yaml | undefined): void {
    const erased = todo && kind !== "todo" && isSame(value, starting(kind, "", field));
    const over = erased ? { todo } : value;
    setChosen({ kind, over });
    setColumn(editor, field.name, over, note);
  }

  return (
    <>
      <div className="design-about">
        <h3 className="mono">{field.name}</h3>
        {field.table && (
          <div className="row wrap">
            <Badge>{field.length ? `text, up to ${field.length}` : field.type}</Badge>
            {field.required && <Badge tone="accent">required</Badge>}
            {domains && <Badge tone="info">{domains} domain</Badge>}
          </div>
        )}
        <p className="muted">{field.meaning}</p>
      </div>
      <Supplied field={field} />
      {todo && kind !== "todo" && <TodoWords words={todo} done={!open} />}
      {numbered ? (
        <IndexKeyField />
      ) : (
        <>
          <SelectField
            label="Filled by"
            value={kind}
            options={KINDS.filter(({ value }) => editor.table || value !== "lookup")}
            onChange={changeKind}
          />
          {!written && !open && (
            <div className="design-todo" data-tone="info" role="status">
              <p>
                Nothing has changed yet. Filling this in replaces the field's{" "}
                {KINDS.find(({ value }) => value === kindOf(column))?.noun}.
              </p>
              <Button size="small" onClick={() => write(shown)}>
                Replace it now
              </Button>
            </div>
          )}
          <ColumnForm kind={kind} field={field} column={shown} onChange={write} />
          {column !== undefined && (
            <LiveField
              label="Note"
              hint="For the ETL specification."
              value={note}
              onChange={(text) => setColumn(editor, field.name, column, text)}
            />
          )}
        </>
      )}
      <div className="row wrap">
        {column !== undefined && (
          <Button size="small" icon={Eraser} onClick={() => disconnect(editor, field)}>
            Leave unmapped
          </Button>
        )}
        <NextTodo field={field.name} />
      </div>
    </>
  );
}
