import type { Place } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import type { ColumnRef, QueryBuilder } from "./query-builder.ts";

/** The column that `name` or `alias.name` stands for. */
export function resolveColumn(builder: QueryBuilder, path: string[], at: Place): ColumnRef {
  const [first = "", second] = path;
  const scope = second === undefined ? builder.columns : builder.aliases.get(first);
  const name = second ?? first;
  const column = path.length <= 2 ? scope?.get(name) : undefined;
  if (column && !builder.grouped) return column;

  const fault = (message: string, remedy?: string): Error => {
    const error = faultAt(at, "unknown_column", message, remedy);
    error.problem.column = path.join(".");
    return error;
  };
  if (column) throw fault(`'${path.join(".")}' must be in 'group_by', or inside an aggregate such as max().`);
  if (!scope || path.length > 2) {
    throw fault(
      `Nothing under 'with' before this is called '${first}'.${didYouMean(first, builder.aliases.keys())}`,
    );
  }
  const relation = second === undefined ? builder.relation : builder.joined.get(first);
  const names = [...(relation?.columns ?? scope).keys()];
  throw fault(
    `${relation?.label ?? first} has no column '${name}'.${didYouMean(name, names) || ` It has ${names.slice(0, 40).join(", ")}.`}`,
    `Correct the name. For constant text, write { value: TEXT }; for a column that only some files have, list it under 'optional_columns'.`,
  );
}
