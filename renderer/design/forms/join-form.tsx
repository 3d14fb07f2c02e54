import { Plus, X } from "lucide-react";
import type { ReactElement } from "react";
import type { InputColumn } from "../../../shared/model/design.ts";
import { asMap, asText, asTexts, type YamlMap } from "../../../shared/yaml/data.ts";
import { Button, IconButton } from "../../ui/button.tsx";
import { SelectField } from "../../ui/field.tsx";
import { ExpressionField, FaultText } from "../code/expression-field.tsx";
import { MapEditorContext, useMapEditor } from "../mapping/context.ts";
import { optionsOf } from "../new-dialogs.tsx";
import { type DirectiveProps, withOptional } from "./directive-forms.tsx";
import { SourceField } from "./live-field.tsx";

const NO_MATCH = [
  { value: "", label: "Leave the joined columns empty" },
  { value: "skip", label: "Leave the row out" },
  { value: "reject", label: "It is a problem row" },
];

const SEVERAL_MATCHES = [
  { value: "", label: "It is a problem row" },
  { value: "first", label: "Take the first" },
  { value: "last", label: "Take the last" },
];

type Props = DirectiveProps & { alias: string; columns: InputColumn[] };

/** The pairs of `on`: a column of the other file, and the expression over this row that it must equal. */
function JoinKeys({ alias, columns, keys, onChange }: Props): ReactElement {
  const own = useMapEditor().columns;
  const pairs = Object.entries(asMap(keys.on)).map(([column, value]) => [column, asText(value)] as const);
  const setPairs = (changed: typeof pairs): void => onChange({ ...keys, on: Object.fromEntries(changed) });
  const unused = columns
    .map(({ name }) => name)
    .filter((name) => !pairs.some(([column]) => column.toLowerCase() === name));
  const namesake = (name: string): string => own.find((column) => column.name === name)?.sql ?? "";
  const next = unused.find(namesake) ?? unused[0];
  return (
    <>
      {pairs.map(([column, value], index) => (
        <div key={index} className="design-join-key">
          <SelectField
            label={index === 0 ? `Column of ${alias}` : `And column of ${alias}`}
            value={column}
            options={optionsOf([column, ...unused])}
            onChange={(name) => setPairs(pairs.with(index, [name, value]))}
          />
          <IconButton
            icon={X}
            size="small"
            label={`Do not match on ${column}`}
            disabledReason={pairs.length > 1 ? null : "A join needs a column to match on."}
            onClick={() => setPairs(pairs.toSpliced(index, 1))}
          />
          <ExpressionField
            label="Equals"
            value={value}
            onChange={(text) => setPairs(pairs.with(index, [column, text]))}
          />
        </div>
      ))}
      {next !== undefined && (
        <div className="row">
          <Button size="small" icon={Plus} onClick={() => setPairs([...pairs, [next, namesake(next)]])}>
            Match on another column
          </Button>
        </div>
      )}
    </>
  );
}

/** A join to another file or a view. Each optional key is one field, written with `set`. */
export function JoinForm(props: Props): ReactElement {
  const { keys, columns, faultKey, onChange } = props;
  const editor = useMapEditor();
  const fault = editor.faults.find(({ key }) => key === faultKey)?.problem;
  const set = (key: string) => (value: YamlMap[string]) => onChange(withOptional(keys, key, value));
  const keep = asText(keys.keep).toLowerCase() || (keys.order_by ? "first" : "");
  return (
    <>
      {fault && <FaultText problem={fault} />}
      <SourceField label="File or view" value={asTexts(keys.from).join(", ")} onChange={set("from")} />
      <JoinKeys {...props} />
      <ExpressionField
        label="And only where"
        hint={`Optional. A condition over both rows, such as day >= ${props.alias}.start.`}
        value={asText(keys.where)}
        onChange={set("where")}
      />
      <SelectField
        label="When no row matches"
        value={asText(keys.missing).toLowerCase().replace("empty", "")}
        options={NO_MATCH}
        onChange={set("missing")}
      />
      <SelectField
        label="When several match"
        hint={keys.order_by ? "To make it a problem row, first clear the order." : undefined}
        value={keep}
        options={SEVERAL_MATCHES.filter(({ value }) => value || !keys.order_by)}
        onChange={set("keep")}
      />
      {keep && (
        // The order is an expression over the other file alone, so only its columns are suggested.
        <MapEditorContext value={{ ...editor, columns, joined: [] }}>
          <ExpressionField
            label="In order of"
            placeholder="The file's own order"
            value={asText(keys.order_by)}
            onChange={set("order_by")}
          />
        </MapEditorContext>
      )}
    </>
  );
}
