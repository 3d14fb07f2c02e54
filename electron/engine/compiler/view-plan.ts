import type { Selection } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import { type Check, firstProblem } from "./checks.ts";
import { columnValue } from "./columns.ts";
import { type Compiled, type CompileInputs, compile } from "./compilation.ts";
import { NULL } from "./expression/tree.ts";
import { groupRows } from "./group.ts";
import { holdsPatient, type Placement, placeNodes } from "./placement.ts";
import { ORDER, type Plan } from "./plan.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";
import {
  COUNTED_ROW,
  type ColumnOrigin,
  type ColumnShape,
  MISSED,
  type Relation,
  sideColumn,
  WHOLE_ROW,
} from "./relation.ts";
import { keepUnique, selectRows } from "./selection.ts";
import { isTextOrList } from "./value.ts";

/** `rows` are in source order. They have `_n` only if the part fans out, and `_file` only if that varies. */
export type PartPlan = Plan & {
  shape: Omit<Relation, "label" | "columns"> & {
    columns: [name: string, shape: ColumnShape][];
    withinPatient?: boolean;
  };
};

/** Adds to `output` as much of a column's origin as a reader could not tell from the row itself. */
function storeOrigin(
  builder: QueryBuilder,
  name: string,
  { origin, type }: ColumnRef,
  output: Record<string, string>,
): ColumnOrigin | undefined {
  if (!origin) return undefined;
  const [varies, elsewhere] = [origin.which !== "0", origin.row !== builder.row];
  // A date or number has been read already, so its origin is not worth storing.
  if (!isTextOrList(type) && (varies || elsewhere)) return undefined;
  if (varies) output[sideColumn("which", name)] = `(${origin.which})::INTEGER`;
  if (elsewhere)
    Object.assign(output, { [sideColumn("file", name)]: origin.file, [sideColumn("row", name)]: origin.row });
  return {
    columns: origin.columns,
    partial: origin.partial,
    numbersOnly: origin.numbersOnly,
    varies,
    elsewhere,
  };
}

/** Compiles one part of a view. */
export function compilePart(inputs: CompileInputs, part: Selection): Compiled<PartPlan> {
  return compile(inputs, (compilation) => {
    const { compiler } = selectRows(compilation, part);
    const { builder } = compiler;
    if (part.unique) keepUnique(compiler, part.unique);
    if (part.groupBy) groupRows(compiler, part, part.groupBy);

    const { files, absent, grouped } = builder.relation;
    const { fansOut, countedRow } = builder;
    const shape: PartPlan["shape"] = {
      columns: [],
      faulty: [],
      hasMisses: builder.missed.length > 0,
      hasAddedRows: countedRow !== null,
      fansOut,
      files,
      absent,
      grouped: grouped || !!part.groupBy,
    };
    const output: Record<string, string> = {
      ...(fansOut && { _n: "_n" }),
      ...(files.length !== 1 && { _file: "_file" }),
      _row: "_row",
      ...(countedRow && { [COUNTED_ROW]: countedRow }),
      ...(shape.hasMisses && { [MISSED]: builder.missed.join(" OR ") }),
    };
    const storeProblems = (name: string, checks: Check[]): void => {
      if (checks.length === 0) return;
      shape.faulty.push(name);
      output[sideColumn("problem", name)] = firstProblem(checks);
    };
    const store = (name: string, value: ColumnRef): void => {
      // Parquet would keep the sum of integers as a double.
      const type =
        value.type === "HUGEINT" ? "BIGINT" : value.type.replace(/(_hash"?) U?HUGEINT/, "$1 DECIMAL(38,0)");
      output[identifier(name)] = type === "VARCHAR" ? compiler.asText(value).sql : `${value.sql}::${type}`;
      const origin = storeOrigin(builder, name, value, output);
      shape.columns.push([
        name,
        { type, origin, alphabetical: value.alphabetical, offsetLost: value.offsetLost },
      ]);
      storeProblems(name, value.checks);
    };
    for (const column of part.columns) {
      const { name, at } = column;
      compilation.attempt(name, () => {
        if (column.kind === "expression" && column.notBefore)
          throw faultAt(
            at,
            "invalid_format",
            "'not_before' is counted in a map's ledger, so it belongs in the map.",
          );
        // A bare null takes the type that the other parts give the column.
        if (
          column.kind === "todo" ||
          (column.kind === "expression" && inputs.trees.known(column.value) === NULL)
        )
          return;
        store(name, columnValue(compiler, column));
      });
    }
    const isOwn = (name: string): boolean =>
      name.startsWith("_") || part.columns.some((column) => column.name === name);
    for (const [name, column] of part.passThrough ? builder.columns : [])
      if (
        !isOwn(name) &&
        builder.relation.columns.has(name) &&
        (inputs.schemaOnly || part.passThrough?.asked.includes(name))
      )
        store(name, column);
    storeProblems(WHOLE_ROW, builder.rowChecks);
    const rows = builder.select("view", output, { orderBy: [ORDER] });
    const placement = placeNodes(compilation.nodes, [...inputs.relations.values()]).get(rows) as Placement;
    const patient = shape.columns
      .map(([name]) => name)
      .filter((name) => holdsPatient(placement, identifier(name)));
    return { rows, shape: { ...shape, patient, withinPatient: placement.whole === null } };
  });
}
