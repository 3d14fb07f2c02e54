// Takes a view's SQL to a tree and back, with DuckDB's own parser. Only what has been checked as a tree is ever run.
import { LIMITS } from "../../inputs/project/limits.ts";
import type { Database } from "../../platform/database.ts";
import { literal } from "../../platform/sql.ts";
import { InvalidSqlError } from "../compiler/expression/syntax.ts";
import { guardCasts, type TextSettings } from "../compiler/sql-view/guard-casts.ts";
import { aliasesIn } from "../compiler/sql-view/input-columns.ts";
import { settleOrder } from "../compiler/sql-view/settle-order.ts";
import {
  argumentsOf,
  call,
  constant,
  expressionsOf,
  functionOf,
  type Query,
} from "../compiler/sql-view/statement.ts";
import type { Engine } from "./engine.ts";

export async function parseStatement(db: Database, text: string): Promise<Query> {
  if (text.length > LIMITS.expressionLength || text.includes("\0"))
    throw new InvalidSqlError(`A view's SQL is text of at most ${LIMITS.expressionLength} characters.`);
  const { json } = await db.one<{ json: string }>(
    `SELECT json_serialize_sql(${literal(text)}, skip_null := true, skip_empty := true)::VARCHAR AS json`,
  );
  // Locations are 64-bit numbers, which JavaScript would round.
  const parsed = JSON.parse(json, (key, value) => (key.startsWith("query_location") ? undefined : value));
  if (parsed.statements?.length === 1) return parsed.statements[0].node;
  const why = parsed.error_type === "parser" ? `: ${parsed.error_message.split("\n")[0]}` : "";
  throw new InvalidSqlError(`This is not one SQL SELECT${why}.`);
}

function fillParams(statement: Query, params: Record<string, string>): void {
  for (const syntax of expressionsOf(statement, true).filter((one) => functionOf(one) === "param")) {
    const [name, more] = argumentsOf(syntax);
    const key = name?.literal?.kind === "STRING" && !more ? name.literal.text : undefined;
    if (key === undefined) throw new InvalidSqlError("Write param('name'), with the name in quotes.");
    const value = constant("STRING", Object.hasOwn(params, key) ? `${params[key]}` : "");
    Object.assign(syntax, call("nullif", value, constant("STRING", "")), {
      qualified_name: { path: ["nullif"] },
    });
  }
}

type Binding = { width: number; columns: Set<string>; settings: TextSettings };

/** The SQL of a statement that gives `width` columns, with its ties broken, its casts guarded and its params filled in. */
export async function printStatement(
  engine: Engine,
  written: Query,
  { width, columns, settings }: Binding,
): Promise<string> {
  const node = structuredClone(written);
  fillParams(node, engine.project.params);
  settleOrder(node, width, new Set([...columns, ...aliasesIn(node)]));
  guardCasts(node, settings);
  const json = JSON.stringify({ error: false, statements: [{ node }] });
  return (
    await engine.context.db.one<{ sql: string }>(`SELECT json_deserialize_sql(${literal(json)}) AS sql`)
  ).sql;
}

/** DuckDB's plan of a query, with the casts that it adds itself. */
export async function boundPlan(db: Database, sql: string): Promise<object> {
  const { json } = await db.one<{ json: string }>(
    `SELECT json_serialize_plan(${literal(sql)}, skip_null := true, skip_empty := true)::VARCHAR AS json`,
  );
  return JSON.parse(json);
}

/** The type of each column of a query, by its name in lower case. Nothing is executed. */
export function describeColumns(db: Database, sql: string): Promise<Map<string, string>> {
  return db.withConnection(async (connection) => {
    const statement = await connection.prepare(sql);
    const columns = Array.from({ length: statement.columnCount }, (_, index): [string, string] => [
      statement.columnName(index).toLowerCase(),
      // Parquet would keep the sum of integers as a double.
      statement
        .columnType(index)
        .toString()
        .replace(/^HUGEINT$/, "BIGINT")
        // DuckDB's threads race when they write an enum to Parquet, and some rows get empty text.
        .replace(/\bENUM\((?:'[^']*'|[^')])*\)/g, "VARCHAR")
        .replace(/^"?(SQL)?NULL"?$/, "VARCHAR"),
    ]);
    statement.destroySync();
    return new Map(columns);
  });
}
