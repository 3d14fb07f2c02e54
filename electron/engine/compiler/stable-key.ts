import type { Expression } from "../../../shared/model/project.ts";
import { literal } from "../../platform/sql.ts";
import type { KeyPattern } from "../../state/ids/register.ts";
import { checksOf } from "./checks.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { textKey } from "./keys.ts";
import type { ColumnRef } from "./query-builder.ts";

/** Encodes the parts of a key as one text, without ambiguity. Registers hold digests of it, so it must never change. */
export function stableKeyText(parts: string[]): string {
  // Replacing copies every value, so it is kept for the few that need it.
  const escaped = parts.map(
    (part) => `CASE WHEN ${part} IS NULL THEN '\\N' WHEN contains(${part}, '\\') OR contains(${part}, '|')
      THEN replace(replace(${part}, '\\', '\\\\'), '|', '\\|') ELSE ${part} END`,
  );
  return `concat(${escaped.join(", '|', ")})`;
}

/**
 * A map's `stable_id` as text, and the `pattern` of its parts: the text of each constant, and null for the rest.
 * `unpivotName` is the column that tells apart the cells of an unpivoted row.
 */
export function stableKey(
  compiler: ExpressionCompiler,
  key: Expression[],
  unpivotName: string | undefined,
): Pick<ColumnRef, "sql" | "checks"> & { pattern: KeyPattern } {
  const { builder } = compiler;
  const { trees } = builder.compilation.inputs;
  const parts = key.map((part) => textKey(compiler, part, "stable_id"));
  const parsed = key.map((part) => trees.treeOf(part));
  // A constant, such as 'lab', only sets one writer's keys apart from another's.
  const varying = parts.filter((_, position) => parsed[position]?.kind !== "literal");
  const isEmpty = `(${varying.map(({ sql }) => `${sql} IS NULL`).join(" AND ")})`;
  const empty =
    varying.length > 0 ? [builder.check(isEmpty, varying, "is empty, and stable_id needs a key")] : [];
  const cell = unpivotName && builder.columns.get(unpivotName);
  const constants = parsed.map((tree) =>
    tree.kind === "literal" && tree.type === "text" ? (tree.text ?? null) : null,
  );
  return {
    pattern: cell ? [...constants, null] : constants,
    sql: stableKeyText(
      [...parts, ...(cell ? [cell] : [])].map(({ sql }, place) =>
        constants[place] ? literal(constants[place]) : sql,
      ),
    ),
    checks: [...checksOf(parts), ...empty],
  };
}
