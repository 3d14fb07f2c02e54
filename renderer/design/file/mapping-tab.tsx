import "../forms/inspector.css";
import { ArrowRight, FileCode2, Merge, Plus, Settings2, Table2 } from "lucide-react";
import { type ReactElement, useEffect, useMemo, useRef, useState } from "react";
import { asMap, asText, parseYaml, type YamlMap } from "../../../shared/yaml/data.ts";
import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { usePublishedRunId } from "../../store/store.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { EmptyState } from "../../ui/states.tsx";
import { Board } from "../board/board.tsx";
import { edit } from "../drafts/form-edit.ts";
import { focusOn, showMapping, useDesign } from "../drafts/store.ts";
import { ColumnProfile } from "../forms/column-profile.tsx";
import { FieldInspector } from "../forms/field-inspector.tsx";
import { JoinsPanel } from "../forms/joins-panel.tsx";
import { MapSettings } from "../forms/map-settings.tsx";
import {
  type Catalogue,
  columnEdit,
  type MapEditor,
  MapEditorContext,
  useDrafts,
  useFilesRevision,
} from "../mapping/context.ts";
import { columnOf, fieldsOf, isStepFile, type Mapping, mappingsOf, sourceOf } from "../mapping/mapping.ts";
import { expand, suppliersOf, tableFields } from "../mapping/supplied.ts";
import { useInput } from "../mapping/use-input.ts";
import { NewMapDialog } from "../new-dialogs.tsx";
import { reveal, TodoCount } from "../sidebar.tsx";
import { PreviewPanel, SAMPLE_SIZES } from "./preview-panel.tsx";

type Props = { file: string; catalogue: Catalogue; mappings: Mapping[]; position: number };

function Inspector({ editor, rows }: { editor: MapEditor; rows: number | null }): ReactElement {
  const focus = useDesign((state) => state.focus);
  const field = focus.kind === "field" && editor.fields.find(({ name }) => name === focus.name);
  const column = focus.kind === "column" && editor.columns.find(({ name }) => name === focus.name);
  const nameInView = column ? column.name.replaceAll(".", "_") : "";
  const aside = useRef<HTMLElement>(null);
  useEffect(() => {
    aside.current?.scrollTo(0, 0);
    if (focus.arrived) aside.current?.focus();
  }, [focus]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <aside ref={aside} className="design-inspector" aria-label="Details" tabIndex={0}>
      {field ? (
        <FieldInspector key={field.name} field={field} />
      ) : column ? (
        <>
          <ColumnProfile column={column} rows={rows} />
          {!isStepFile(editor.file) && columnOf(editor.mapping, nameInView) === undefined && (
            <Button
              icon={Plus}
              onClick={() => edit(editor.file, [columnEdit(editor, nameInView, column.sql)])}
            >
              Add it to the view
            </Button>
          )}
        </>
      ) : focus.kind === "joins" ? (
        <JoinsPanel />
      ) : (
        <MapSettings />
      )}
    </aside>
  );
}

function MapPanels({ file, catalogue, mappings, position }: Props): ReactElement {
  const mapping = mappings[position] as Mapping;
  const revision = [useFilesRevision(), usePublishedRunId()];
  const [sampleRows, setSampleRows] = useState<number>(SAMPLE_SIZES[0]);
  const preview = useDebouncedQuery(
    "previewDraft",
    { file, position, drafts: useDrafts(), sampleRows },
    revision,
    80,
  );

  const step = isStepFile(file);
  const table = step
    ? catalogue.tables.find(({ name }) => name === asText(mapping.keys.to).toLowerCase())
    : undefined;
  const { outline, tables } = catalogue;
  const { expanded, fields, suppliers, shown } = useMemo(() => {
    const expanded = expand(mapping, outline.macros.blocks);
    const guide = table && { ...table, fields: tableFields(mapping, expanded, table, tables) };
    const parts = step ? [] : mappings.map((part) => expand(part, outline.macros.blocks).mapping);
    const fields = fieldsOf(mapping, guide, parts);
    const suppliers = suppliersOf(mapping, expanded, fields, table, tables);
    const supplied = Object.fromEntries([...suppliers].map(([name, { value }]) => [name, value]));
    const columns = { ...asMap(expanded.mapping.keys.columns), ...supplied };
    return {
      expanded,
      fields,
      suppliers,
      shown: { ...mapping, keys: { ...expanded.mapping.keys, columns } },
    };
  }, [mapping, table, step, mappings, outline, tables]);
  const input = useInput(file, shown, fields);
  const { faults = [], output } = preview.value ?? {};
  const editor: MapEditor = {
    ...catalogue,
    file,
    position,
    mapping,
    shown,
    suppliers,
    blockJoins: expanded.joins.filter(({ block }) => block),
    table,
    fields,
    columns: input.columns,
    joinColumns: input.joinColumns,
    joined: output?.joined.filter((name) => !input.columns.some((column) => column.name === name)) ?? [],
    faults,
  };

  return (
    <MapEditorContext value={editor}>
      <div className="design-map-panels">
        <Board input={input} />
        <Inspector editor={editor} rows={input.rows} />
        <PreviewPanel preview={preview} sampleRows={sampleRows} onSampleRows={setSampleRows} />
      </div>
    </MapEditorContext>
  );
}

function MapBar({ file, catalogue, mappings, position }: Props): ReactElement {
  const [adding, setAdding] = useState(false);
  const kind = isStepFile(file) ? "step" : "view";
  const noun = kind === "step" ? "map" : "part";
  const todos = catalogue.outline.todos.filter((todo) => todo.file === file);
  const joins = mappings[position]
    ? expand(mappings[position], catalogue.outline.macros.blocks).joins.length
    : 0;
  const listed = mappings.every(({ path }) => path.length === 2);
  function add(keys: YamlMap): void {
    edit(file, [{ path: [kind === "step" ? "maps" : "union", mappings.length], value: keys }]);
    showMapping(mappings.length);
  }
  return (
    <div className="design-maps">
      <div className="design-map-list">
        {mappings.map((mapping, index) => (
          <button
            key={mapping.path.join()}
            type="button"
            ref={index === position ? reveal : undefined}
            className="design-map"
            aria-pressed={index === position}
            onClick={() => showMapping(index)}
          >
            {sourceOf(mapping)}
            {kind === "step" && <ArrowRight role="img" aria-label="to" />}
            {asText(mapping.keys.to)}
            <TodoCount count={todos.filter((todo) => todo.position === index).length} />
          </button>
        ))}
      </div>
      <Button
        variant="ghost"
        size="small"
        icon={Plus}
        disabledReason={
          listed
            ? null
            : `First make a list of the ${noun}s, under '${kind === "step" ? "maps" : "union"}', in the YAML tab.`
        }
        onClick={() => setAdding(true)}
      >
        New {noun}
      </Button>
      <span className="grow" />
      {mappings.length > 0 && (
        <>
          <Button variant="ghost" size="small" icon={Merge} onClick={() => focusOn({ kind: "joins" })}>
            Joins {joins > 0 && <Badge>{joins}</Badge>}
          </Button>
          <Button variant="ghost" size="small" icon={Settings2} onClick={() => focusOn({ kind: "map" })}>
            Filter and settings
          </Button>
        </>
      )}
      {adding && (
        <NewMapDialog kind={kind} catalogue={catalogue} onAdd={add} onClose={() => setAdding(false)} />
      )}
    </div>
  );
}

export function MappingTab({
  file,
  text,
  catalogue,
}: {
  file: string;
  text: string;
  catalogue: Catalogue;
}): ReactElement {
  const mappings = useMemo(() => {
    const parsed = parseYaml(text);
    return parsed && mappingsOf(file, parsed.data);
  }, [file, text]);
  const chosen = useDesign((state) => state.position);
  if (!mappings) {
    const action = <Button onClick={() => useDesign.setState({ tab: "yaml" })}>Show the YAML</Button>;
    return (
      <EmptyState icon={FileCode2} title="This file is not valid YAML" action={action}>
        The YAML tab shows where. Its arrows come back once it can be read.
      </EmptyState>
    );
  }
  const props = { file, catalogue, mappings, position: Math.min(chosen, mappings.length - 1) };
  return (
    <>
      <MapBar {...props} />
      {mappings.length > 0 ? (
        <MapPanels key={`${props.position} of ${mappings.length}`} {...props} />
      ) : (
        <EmptyState icon={Table2} title="Nothing is mapped here yet">
          Add a map from a source to a CDM table.
        </EmptyState>
      )}
    </>
  );
}
