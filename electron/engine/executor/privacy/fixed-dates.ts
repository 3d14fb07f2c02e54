// A date that a mapping gives to everyone is known to whoever reads the mapping. Once shifted, it shows each person's offset.
import { columnsByField, tablesOf } from "../../../../shared/model/by-domain.ts";
import { cdmTable } from "../../../../shared/model/cdm-definition.ts";
import { treatmentOf } from "../../../../shared/model/privacy.ts";
import type { Problem } from "../../../../shared/model/problem.ts";
import type { Column, TableMap } from "../../../../shared/model/project.ts";
import { faultAt } from "../../../platform/problems.ts";
import { nodesOf } from "../../compiler/expression/tree.ts";
import type { Engine } from "../engine.ts";
import { isPlaceholderDay } from "./date-shift.ts";

/** Whether a column is a param or a written date that would be shifted, or falls back on such a date. */
function hasFixedDate({ parser }: Engine, column: Column): boolean {
  const tree = column.kind === "expression" && parser.known(column.value);
  const text =
    column.kind === "constant" ? column.value : column.kind === "expression" ? column.value.text : "";
  const written = text.match(/\d{4}-\d\d-\d\d/g) ?? [];
  if (tree && [...nodesOf(tree)].some(({ kind }) => kind === "column"))
    return /^\s*(coalesce|ifnull|least)\b/i.test(text) && !written.every(isPlaceholderDay);
  return written.length > 0 ? !written.every(isPlaceholderDay) : /\bparam\b/i.test(text);
}

export function fixedDateWarnings(engine: Engine, maps: TableMap[]): Problem[] {
  const policy = engine.environment.privacy;
  if (!policy?.shiftDates) return [];
  return maps.flatMap((map) =>
    tablesOf(map).flatMap((name) => {
      const table = cdmTable(engine.cdm, name);
      const columns = columnsByField(map.columns, table);
      return table.fields.flatMap((field) => {
        const column = columns.get(field.name);
        if (!column || treatmentOf(policy, table, field) !== "shifted" || !hasFixedDate(engine, column))
          return [];
        const message = `${column.name} gives many people the same date. Shifted, it shows their offsets, and so their true dates.`;
        const remedy =
          "Use a date of the person's own, or a placeholder that is not shifted, such as 2099-12-31.";
        return { ...faultAt(column.at, "fixed_date", message, remedy).problem, warning: true };
      });
    }),
  );
}
