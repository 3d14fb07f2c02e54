import "./board.css";
import {
  type CSSProperties,
  type PointerEvent,
  type ReactElement,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";
import type { FieldGuide, InputColumn } from "../../../shared/model/design.ts";
import { Badge } from "../../ui/badge.tsx";
import { plural } from "../../ui/format.ts";
import { Loading } from "../../ui/states.tsx";
import { focusOn, useDesign } from "../drafts/store.ts";
import { connect, disconnect } from "../mapping/connect.ts";
import { useHasVocabulary, useMapEditor } from "../mapping/context.ts";
import { arrowsOf, columnOf, passesThrough, sourceOf } from "../mapping/mapping.ts";
import { dependsOnValues } from "../mapping/suggest.ts";
import type { MapInput } from "../mapping/use-input.ts";
import { Arrows } from "./arrows.tsx";
import { ColumnRow, FieldRow } from "./board-rows.tsx";
import { Drag, type DragStart } from "./drag.tsx";
import { nameAt, PickList } from "./pick-list.tsx";

const matching = (items: { name: string }[], filter: string): string[] =>
  items.map(({ name }) => name).filter((name) => name.includes(filter.trim().toLowerCase()));

function Filter(props: { label: string; value: string; onChange(value: string): void }): ReactElement {
  return (
    <input
      className="input design-filter"
      type="search"
      placeholder="Filter"
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.onChange(event.target.value)}
    />
  );
}

/** Source columns on the left, the table's fields on the right, and the arrows between them. */
export function Board({ input }: { input: MapInput }): ReactElement {
  const editor = useMapEditor();
  const { mapping, shown, table, fields, columns } = editor;
  const focus = useDesign((state) => state.focus);
  const hasVocabulary = useHasVocabulary();
  const [columnList, fieldList] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const hintId = useId();
  const [filters, setFilters] = useState({ column: "", field: "" });
  const [current, setCurrent] = useState<{ column?: string; field?: string }>({});
  const [dragStart, setDragStart] = useState<DragStart | null>(null);
  /** The column whose arrow the keyboard, or a click on its dot, has picked up. */
  const [held, setHeld] = useState<string | null>(null);
  const [drawing, setDrawing] = useState(0);
  if ("name" in focus && current[focus.kind] !== focus.name)
    setCurrent({ ...current, [focus.kind]: focus.name });

  const byName = useMemo(() => new Map(columns.map((column) => [column.name, column])), [columns]);
  const arrows = useMemo(() => arrowsOf(shown, fields), [shown, fields]);
  const used = new Set(arrows.map(({ column }) => column));
  const [columnNames, fieldNames] = [matching(columns, filters.column), matching(fields, filters.field)];
  const fieldNamed = (name: string | undefined): FieldGuide | undefined =>
    fields.find((field) => field.name === name);
  const longestName = Math.max(0, ...fields.map(({ name }) => name.length));
  const needed = fields.filter(
    ({ name, unmapped }) => unmapped === "error" && columnOf(shown, name) === undefined,
  );

  async function draw(from: string, to: string | undefined): Promise<void> {
    const [column, field] = [byName.get(from), fieldNamed(to)];
    setHeld(null);
    if (!column || !field) return;
    setDrawing((count) => count + 1);
    focusOn({ kind: "field", name: field.name });
    await connect(
      editor,
      dependsOnValues(field) ? await input.profiled(column) : column,
      field,
      hasVocabulary,
    );
    setDrawing((count) => count - 1);
  }

  function pickUp(column: string): void {
    setHeld(column);
    fieldList.current?.focus();
    const name = current.field ?? fieldNames[0];
    if (name) focusOn({ kind: "field", name });
  }

  function onColumnKey(key: string, name: string | undefined): boolean {
    if (key === "ArrowRight") fieldList.current?.focus();
    else if (key === "Enter" && name !== undefined) pickUp(name);
    else return false;
    return true;
  }

  function onFieldKey(key: string, name: string | undefined): boolean {
    const field = fieldNamed(name);
    if (key === "Enter" && held === null)
      document.querySelector<HTMLElement>(".design-inspector :is(.cm-content, input)")?.focus();
    else if ((key === "Delete" || key === "Backspace") && field) disconnect(editor, field);
    else if (key === "ArrowLeft" || (held !== null && (key === "Enter" || key === "Escape"))) {
      void draw(held ?? "", key === "Enter" ? name : undefined);
      columnList.current?.focus();
    } else return false;
    return true;
  }

  function onPress(event: PointerEvent): void {
    const row = (event.target as Element).closest("[role=option]");
    const column = nameAt(row);
    if (row && column !== undefined && event.button === 0)
      setDragStart({ column, row: row.getBoundingClientRect(), x: event.clientX, y: event.clientY });
  }

  return (
    <div
      className="design-board"
      data-holding={held !== null}
      style={{ "--longest-name": longestName } as CSSProperties}
    >
      <div className="design-board-head">
        <h3 className="grow truncate" title={`${sourceOf(mapping)}: ${plural(columns.length, "column")}`}>
          {sourceOf(mapping)}
        </h3>
        <Filter
          label="Filter source columns"
          value={filters.column}
          onChange={(column) => setFilters({ ...filters, column })}
        />
      </div>
      <div className="design-board-side" onPointerDown={onPress}>
        {input.waiting && <Loading label="Reading the header…" />}
        <PickList
          ref={columnList}
          label="Source columns"
          describedBy={hintId}
          names={columnNames}
          current={current.column}
          row={(name) => <ColumnRow column={byName.get(name) as InputColumn} used={used.has(name)} />}
          onCurrent={(name) => focusOn({ kind: "column", name })}
          onClick={(name, target) =>
            target.matches(".design-port") ? pickUp(name) : focusOn({ kind: "column", name })
          }
          onKey={onColumnKey}
        />
        {input.problem && (
          <p className="design-board-problem" title={input.problem.message}>
            {input.problem.message}
          </p>
        )}
      </div>
      <Arrows
        arrows={arrows}
        focus={focus}
        columns={{ list: columnList, names: columnNames }}
        fields={{ list: fieldList, names: fieldNames }}
      />
      <div className="design-board-head">
        <h3 className="truncate" title={table?.meaning}>
          {table?.name ?? "Columns"}
        </h3>
        <span className="grow row">
          {needed.length > 0 && <Badge tone="danger">{needed.length} required to map</Badge>}
          {passesThrough(mapping) && <Badge tone="info">and the source's own</Badge>}
        </span>
        <Filter
          label="Filter fields"
          value={filters.field}
          onChange={(field) => setFilters({ ...filters, field })}
        />
      </div>
      <div className="design-board-side">
        <PickList
          ref={fieldList}
          label="Fields"
          describedBy={hintId}
          names={fieldNames}
          current={current.field}
          row={(name) => <FieldRow field={fieldNamed(name) as FieldGuide} />}
          onCurrent={(name) => focusOn({ kind: "field", name })}
          onClick={(name) => (held === null ? focusOn({ kind: "field", name }) : draw(held, name))}
          onKey={onFieldKey}
        />
      </div>
      <p id={hintId} className="design-board-hint truncate" aria-live="polite">
        {drawing > 0
          ? "Looking at the column's values…"
          : held === null
            ? "Drag a column onto a field, or press Enter on one and then on the other. Delete clears a field. * is required."
            : `Choose the field for ${held}, and click it or press Enter. Escape lets go.`}
      </p>
      {dragStart && (
        <Drag
          dragStart={dragStart}
          fields={fieldList}
          onEnd={(field) => {
            setDragStart(null);
            if (field !== undefined) void draw(dragStart.column, field);
          }}
        />
      )}
    </div>
  );
}
