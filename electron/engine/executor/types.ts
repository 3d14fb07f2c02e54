import { ProblemError } from "../../../shared/model/problem.ts";
import type { Database } from "../../platform/database.ts";
import { isFromDuckDb, withoutKind } from "../../platform/duckdb-errors.ts";
import { ORDER } from "../compiler/plan.ts";
import type { Asks } from "../compiler/questions.ts";
import { probeColumn } from "../compiler/value.ts";

function explain(message: string): string {
  const [first = "", ...rest] = withoutKind(message).split("\n");
  const suggestion = rest.find((line) => line.startsWith("Did you mean"));
  const cast = /VARCHAR/.test(first)
    ? " Source columns are text: cast them, as in born::date or dose::double."
    : "";
  return `${first.replace(/ (You might need|In order to select one).*/, "").replace(/([^.!?])$/, "$1.")}${suggestion ? ` ${suggestion}` : cast}`;
}

/** Asks DuckDB what type an expression has, which also finds those that make no sense. Nothing is executed. */
export async function describeType(db: Database, { probe, columnTypes }: Asks<"type">): Promise<string> {
  const columns = columnTypes.map((type) => `, NULL::${type} AS ${probeColumn(type)}`).join("");
  try {
    return await db.withConnection(async (connection) => {
      const statement = await connection.prepare(
        `SELECT ${probe} FROM (SELECT 0::BIGINT AS ${ORDER}${columns})`,
      );
      const type = statement.columnType(0).toString();
      statement.destroySync();
      return /^"?(SQL)?NULL"?$/.test(type) ? "VARCHAR" : type;
    });
  } catch (error) {
    if (!(error instanceof Error) || !isFromDuckDb(error)) throw error;
    throw new ProblemError({
      code: "invalid_expression",
      message: explain(error.message),
      remedy: "Correct the file.",
    });
  }
}
