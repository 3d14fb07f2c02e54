import type { Place } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import type { QueryBuilder, Slot } from "./query-builder.ts";

/** The slot that `name` or `alias.name` stands for. */
export function resolveColumn(frame: QueryBuilder, path: string[], at: Place): Slot {
  const [first = "", second] = path;
  const scope = second === undefined ? frame.columns : frame.aliases.get(first);
  const name = second ?? first;
  const slot = path.length <= 2 ? scope?.get(name) : undefined;
  if (slot && !frame.grouped) return slot;
  const fault = (message: string, remedy?: string): Error => {
    const error = faultAt(at, "unknown_column", message, remedy);
    error.problem.column = path.join(".");
    return error;
  };
  if (slot) throw fault(`'${path.join(".")}' must be in 'group_by', or inside an aggregate such as max().`);
  if (!scope || path.length > 2) {
    throw fault(
      `Nothing under 'with' before this is called '${first}'.${didYouMean(first, frame.aliases.keys())}`,
    );
  }
  const relation =
    second === undefined
      ? frame.relation
      : [...scope.values()].find(({ origin }) => origin)?.origin?.relation;
  const names = [...(relation?.columns ?? scope).keys()];
  throw fault(
    `${relation?.label ?? first} has no column '${name}'.${didYouMean(name, names) || ` It has ${names.slice(0, 40).join(", ")}.`}`,
    `Correct the name. For constant text, write { value: ${name} }; for a column that only some files have, list it under 'optional_columns'.`,
  );
}
