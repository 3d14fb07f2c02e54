import { CircleAlert, TriangleAlert } from "lucide-react";
import { memo, type ReactElement } from "react";
import type { FieldGuide, InputColumn } from "../../../shared/model/design.ts";
import { asText } from "../../../shared/yaml/data.ts";
import { Badge, type Tone } from "../../ui/badge.tsx";
import { useMapEditor } from "../mapping/context.ts";
import { type ColumnKind, columnOf, kindOf, summaryOf } from "../mapping/mapping.ts";
import { describeSupplier } from "../mapping/supplied.ts";

const KIND_BADGES: Partial<Record<ColumnKind, [string, Tone]>> = {
  lookup: ["lookup", "info"],
  concept: ["concept", "success"],
  map: ["values", "accent"],
  todo: ["to do", "warning"],
};

const UNMAPPED = {
  numbered: "numbered by Warren",
  zero: "0 until mapped",
  error: "needs a value",
  empty: "",
};

export const ColumnRow = memo(function ColumnRow({
  column,
  used,
}: {
  column: InputColumn;
  used: boolean;
}): ReactElement {
  return (
    <>
      <span className="design-name design-column-name" title={column.name}>
        {column.join && <span className="muted truncate">{column.join}.</span>}
        <span className="truncate">{column.name.slice(column.join ? column.join.length + 1 : 0)}</span>
      </span>
      <span className="design-sample truncate">{column.profile?.frequent[0]?.value}</span>
      <span className="design-port" data-used={used}>
        {used && <span className="visually-hidden">, mapped</span>}
      </span>
    </>
  );
});

export function FieldRow({ field }: { field: FieldGuide }): ReactElement {
  const { mapping, shown, suppliers, faults } = useMapEditor();
  const column = columnOf(shown, field.name);
  const supplier = suppliers.get(field.name);
  const indexKey = field.primaryKey && column === undefined ? asText(mapping.keys.store_index_map) : "";
  const fault = faults.find(({ key }) => key === (indexKey ? "store_index_map" : field.name))?.problem;
  const [label, tone] = indexKey ? (["key", "neutral"] as const) : (KIND_BADGES[kindOf(column)] ?? []);
  const value = column === undefined ? indexKey : summaryOf(column);
  const FaultIcon = fault?.warning ? TriangleAlert : CircleAlert;
  return (
    <>
      <span className="design-field-name" title={field.meaning}>
        <span className="design-name truncate">{field.name}</span>
        {field.required && !field.primaryKey && (
          <span className="design-required" role="img" aria-label=", required, ">
            *
          </span>
        )}
      </span>
      {supplier && (
        <span className="row" title={`Filled by ${describeSupplier(field.name, supplier)}`}>
          <Badge>{supplier.block ? "block" : `as ${supplier.name}`}</Badge>
        </span>
      )}
      {label && !supplier && <Badge tone={tone}>{label}</Badge>}
      {value ? (
        <span className="design-value truncate" title={value}>
          {value}
        </span>
      ) : (
        <span className="design-unmapped truncate" data-needed={field.unmapped === "error"}>
          {UNMAPPED[field.unmapped]}
        </span>
      )}
      {fault && (
        <FaultIcon
          className="design-fault-icon"
          data-warning={fault.warning}
          role="img"
          aria-label={fault.message}
        />
      )}
    </>
  );
}
