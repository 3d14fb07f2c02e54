// Sorting a map's rows costs more than mapping them. One thread keeps them in source order without it, so each
// thread takes a range of the source's rows.
import type { TableMap } from "../../../shared/model/project.ts";
import { rowsInAFile } from "../../platform/piece-size.ts";
import { lookupIndexesOf, rowCount, type StepOutput } from "../../state/store/output.ts";
import { GROUP_ROWS } from "../../state/store/store.ts";
import type { MapPlan } from "../compiler/map-plan.ts";
import { planSql, type TableSql } from "../compiler/plan-sql.ts";
import { isRowByRow, withoutSort } from "../compiler/source-order.ts";
import { type InputRows, rowsBetween } from "./input-rows.ts";
import type { BoundPlan } from "./planner.ts";

/** The queries of consecutive ranges of a map's rows, one for each thread. Null if one sorted query does better. */
export function rangeQueries(
  map: TableMap,
  { plan, inputs, tableSql }: BoundPlan<MapPlan>,
  earlier: StepOutput[],
  threads: number,
): string[] | null {
  const [input, ...joined] = [...inputs.values()] as [InputRows, ...InputRows[]];
  const indexes = map.joins.flatMap((join) =>
    join.kind === "lookup" ? lookupIndexesOf(earlier, join.table) : [],
  );
  const size = Math.ceil(input.records / threads);
  // Each range hashes the joined rows again, and DuckDB would hash the range instead if that were the smaller side.
  if (size < joined.reduce((sum, { records }) => sum + records, rowCount(indexes))) return null;
  const nodes = withoutSort(plan.nodes, plan.rows);
  if (!nodes) return null;
  if (threads === 1) return [planSql(nodes, plan.rows, tableSql)];
  const relations = [input, ...joined].map(({ relation }) => relation);
  // A small range is not worth planning again. A filter may keep only one part of a view, and so leave all the work to one range.
  const isUneven = map.where && map.input.kind === "view";
  if (size < rowsInAFile() || isUneven || !isRowByRow(plan.nodes, plan.rows, relations)) return null;

  // A table's group that is not full has all the later ones regrouped when the rows are stored.
  const step = size < GROUP_ROWS * 8 ? size : Math.round(size / GROUP_ROWS) * GROUP_ROWS;
  return Array.from({ length: threads }, (_, range) => {
    // A view may have more rows than records, so the last range has no end.
    const [from, to] = [range * step, range < threads - 1 ? (range + 1) * step : Number.MAX_SAFE_INTEGER];
    const inRange: TableSql = (table, columns) =>
      table.kind === "input" && table.position === 0
        ? `(${rowsBetween(input, columns, from, to)})`
        : tableSql(table, columns);
    return planSql(nodes, plan.rows, inRange);
  });
}
