import type { ReadSettings, Selection } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import type { Engine } from "../executor/engine.ts";
import { columnValue } from "./columns.ts";
import { NULL, ORDER } from "./expression/tree.ts";
import { type Check, firstProblem } from "./query-builder.ts";
import { problemColumn, ROW } from "./relation.ts";
import { findWinners, groupRows, type SelectionOptions, selectRows } from "./selection.ts";

export type PartShape = {
  columns: [name: string, type: string][];
  faulty: string[];
  /** The query has `_n` only if it fans out, and `_file` only if that varies. */
  fansOut: boolean;
  onlyFile: string | null;
  files: string[];
  absent: boolean;
  settings: ReadSettings;
};

/** Compiles one part of a view. */
export async function compilePart(
  engine: Engine,
  part: Selection,
  options: SelectionOptions,
): Promise<{ sql: string; shape: PartShape; strays: string[] }> {
  const values = await selectRows(engine, part, options);
  const { frame } = values;
  if (part.unique) frame.keep((await findWinners(values, part.unique)).wins, []);
  if (part.groupBy) await groupRows(engine, values, part, part.groupBy);

  const { onlyFile, files, absent, settings } = frame.relation;
  const shape: PartShape = {
    columns: [],
    faulty: [],
    fansOut: frame.fansOut,
    onlyFile,
    files,
    absent,
    settings,
  };
  const selected = [...(frame.fansOut ? ["_n"] : []), ...(onlyFile === null ? ["_file"] : []), "_row"];
  const carry = (name: string, checks: Check[]): void => {
    if (checks.length === 0) return;
    shape.faulty.push(name);
    selected.push(`${firstProblem(checks)} AS ${problemColumn(name)}`);
  };
  for (const column of part.columns) {
    await options.attempt(async () => {
      if (column.kind === "expression" && column.notBefore) {
        throw faultAt(
          column.at,
          "invalid_format",
          "'not_before' is counted in a map's ledger, so it belongs in the map.",
        );
      }
      // A bare null takes the type that the other parts give the column.
      if (
        column.kind === "todo" ||
        (column.kind === "expression" && engine.parser.known(column.value) === NULL)
      )
        return;
      const slot = await columnValue(values, column);
      // Parquet would keep the sum of integers as a double.
      const type = slot.type === "HUGEINT" ? "BIGINT" : slot.type;
      shape.columns.push([column.name, type]);
      selected.push(
        `${type === "VARCHAR" ? values.asText(slot).sql : `${slot.sql}::${type}`} AS ${identifier(column.name)}`,
      );
      carry(column.name, slot.checks);
    });
  }
  carry(ROW, frame.rowChecks);
  return { sql: frame.select(selected, `ORDER BY ${ORDER}`), shape, strays: frame.strays };
}
