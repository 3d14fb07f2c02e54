import type { ConceptJoin, Join } from "../../../shared/model/project.ts";
import { identifier } from "../../platform/sql.ts";
import { checksOf } from "./checks.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { textKey } from "./keys.ts";
import { ORDER } from "./plan.ts";
import type { ColumnRef } from "./query-builder.ts";

/** What a `concept` gives under `with`, with DuckDB's types. */
export const CONCEPT_COLUMNS = {
  concept_id: "INTEGER",
  source_concept_id: "INTEGER",
  domain: "VARCHAR",
  value_concept_id: "INTEGER",
  unit_concept_id: "INTEGER",
  nth: "INTEGER",
};

/** The codes that a join looked up. `rows` is the node that has them, with their concepts. */
export type JoinedCodes = {
  join: Join & ConceptJoin;
  rows: string;
  code: ColumnRef;
  system?: ColumnRef;
  description?: ColumnRef;
};

/** Joins each row's code to its concepts, making a row for each. */
export function joinConcept(compiler: ExpressionCompiler, join: Join & ConceptJoin): JoinedCodes {
  const { builder } = compiler;
  const { compilation } = builder;
  const { alias } = join;
  const code = textKey(compiler, join.code, "code");
  const system = join.system && compiler.text(join.system, "system");
  const description =
    join.description && compilation.inputs.describesCodes
      ? compiler.text(join.description, "description")
      : undefined;

  const pairs = { system: system?.sql ?? "NULL::VARCHAR", code: code.sql };
  const from = builder.earliestWith(`${pairs.system} ${pairs.code}`);
  const rows = builder.select("codes", pairs, { from, where: `${code.sql} IS NOT NULL`, distinct: true });
  const { targets } = compilation.ask("concepts", { rows, join }, { targets: 1 }, join.at);

  const fields = ["system", "code", ...Object.keys(CONCEPT_COLUMNS)];
  const names = new Map(fields.map((field) => [field, compilation.freshName(field)]));
  const nameOf = (field: string): string => names.get(field) as string;
  const right = compilation.add("concept", {
    kind: "scan",
    table: {
      kind: "concepts",
      alias,
      label: `concepts of ${join.codeMap?.file ?? join.vocabularies.join(" or ")}`,
    },
    columns: [...names].map(([field, name]) => ({ name, sql: identifier(field) })),
  });
  const keys = [
    { left: code.sql, right: nameOf("code") },
    ...(system ? [{ left: system.sql, right: nameOf("system"), nullsMatch: true }] : []),
  ];
  if (targets > 1 && builder.inputRow === ORDER) builder.inputRow = builder.compute("input row", ORDER);
  builder.append("with concept", (input) => ({ kind: "join", type: "left", input, right, keys }));
  if (targets > 1) {
    const renumber = `${ORDER} * ${targets} + coalesce(${nameOf("nth")}, 1) - 1`;
    builder.append("renumbered", (input) => ({ kind: "compute", input, columns: [], renumber }));
    builder.fansOut = true;
  }

  const checks = checksOf(system ? [code, system] : [code]);
  const columns = Object.entries(CONCEPT_COLUMNS).map(([field, type]): [string, ColumnRef] => [
    field,
    { name: code.name, sql: nameOf(field), type, checks, alphabetical: true },
  ]);
  builder.aliases.set(alias, new Map(columns));
  return { join, rows: builder.last, code, system, description };
}
