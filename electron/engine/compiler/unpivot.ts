import type { Place, Selection } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import { carried, firstProblem } from "./checks.ts";
import { chooseOrigin } from "./origin.ts";
import { ORDER, type PlanColumn } from "./plan.ts";
import type { QueryBuilder } from "./query-builder.ts";

/** Makes a row of each filled cell of the listed columns. */
export function unpivot(
  builder: QueryBuilder,
  { columns, name, value }: NonNullable<Selection["unpivot"]>,
  at: Place,
): void {
  const { relation, compilation } = builder;
  const cells = columns.map((column) => {
    const cell = builder.columns.get(column.toLowerCase());
    if (cell) return cell;
    const hint = didYouMean(column, relation.columns.keys());
    throw faultAt(at, "unknown_column", `${relation.label} has no column '${column}' to unpivot.${hint}`);
  });
  const taken = [name, value].find((made) => relation.columns.has(made) && !relation.absent);
  if (taken || name === value)
    throw faultAt(
      at,
      "invalid_format",
      `'${taken ?? name}' is already a column. Give unpivot another name for it.`,
    );

  const made: PlanColumn[] = [];
  const unnest = (label: string, items: string[]): string => {
    const column = { name: compilation.freshName(label), sql: `unnest([${items.join(", ")}])` };
    made.push(column);
    return column.name;
  };
  const text = unnest(
    value,
    cells.map(({ sql }) => `${sql}::VARCHAR`),
  );
  const checks = cells.some((cell) => cell.checks.length > 0)
    ? [
        carried(
          unnest(
            `${value} problem`,
            cells.map((cell) => firstProblem(cell.checks)),
          ),
        ),
      ]
    : [];
  const origin = chooseOrigin(
    cells.map((cell) => (cell.type === "VARCHAR" ? cell.origin : undefined)),
    (parts) => unnest(`${value} origin`, parts),
  );
  builder.columns.set(value, { name: value, sql: text, type: "VARCHAR", checks, origin });
  builder.columns.set(name, { name, sql: unnest(name, columns.map(literal)), type: "VARCHAR", checks: [] });
  const { countedRow } = builder;
  if (countedRow)
    builder.countedRow = unnest(
      "counted row",
      cells.map((_, place) => `${countedRow} * ${cells.length} + ${place}`),
    );
  const renumber = `${ORDER} * ${cells.length} + unnest(range(${cells.length}))`;
  builder.append("unpivoted", (input) => ({ kind: "compute", input, columns: made, renumber }));
  builder.keep([`${text} IS NOT NULL`, ...checks.map(({ when }) => when)].join(" OR "));
  builder.fansOut = true;
}
