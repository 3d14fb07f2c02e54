import { idTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { Join, LookupJoin } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import { checksOf } from "./checks.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { handleMisses, keyList, textKey } from "./keys.ts";

/** Joins a table's index map. `used` are the names that the mapping asks of it. */
export function joinLookup(compiler: ExpressionCompiler, join: Join & LookupJoin, used: string[]): void {
  const { builder } = compiler;
  const { compilation } = builder;
  const { table, alias } = join;
  const idType = { kind: "integer", type: idTypeOf(compilation.inputs.cdm) } as const;
  const carried = compilation.inputs.carried[table] ?? [];
  const fields = [...new Set([...used, ...join.on.map(({ column }) => column)])].filter(
    (name) => name !== "id",
  );
  const lacking = fields.find((name) => !carried.includes(name));
  if (lacking) {
    throw faultAt(
      join.at,
      "unknown_column",
      `The index map of ${table} gives ${["id", ...carried].join(", ")}, but no '${lacking}'.`,
      `Correct the name, or list it under 'index_carries' where ${table} is written.`,
    );
  }

  const key = textKey(compiler, join.key, `${table} key`);
  const matching = [
    { column: "key", ours: key },
    ...join.on.map(({ column, value }) => ({ column, ours: compiler.expression(value, column, idType) })),
  ];
  const names = new Map(
    ["key", "id", ...fields].map((name) => [name, compilation.freshName(`${table} ${name}`)]),
  );
  const nameOf = (field: string): string => names.get(field) as string;
  const right = compilation.add(`${table} index`, {
    kind: "scan",
    table: { kind: "index", table, fields, label: `index of ${table}` },
    columns: [...names].map(([field, name]) => ({ name, sql: identifier(field) })),
  });
  const keys = matching.map(({ column, ours }) => ({ left: ours.sql, right: nameOf(column) }));
  builder.lookUp(table, right, keys);
  handleMisses(builder, {
    join,
    label: table,
    reason: `is not a known key of ${table}`,
    keys: [key],
    found: nameOf("id"),
    known: builder.select(`${table} keys`, { key: keyList([nameOf("key")]) }, { from: right }),
    checksForm: !join.exactKeys,
  });

  const checks = checksOf(matching.map(({ ours }) => ours));
  const shape = { name: key.name, type: idType.type, checks, origin: key.origin, lookedUp: key };
  builder.aliases.set(
    alias,
    new Map(["id", ...fields].map((name) => [name, { ...shape, sql: nameOf(name) }])),
  );
}
