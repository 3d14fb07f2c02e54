import type { Place } from "../../../shared/model/project.ts";
import { remember } from "../../platform/concurrency.ts";
import type { Database } from "../../platform/database.ts";
import { faultAt } from "../../platform/problems.ts";
import { identifier } from "../../platform/sql.ts";
import { ORDER } from "../compiler/expression/tree.ts";

/** Stands in for any column of a type. */
export const probeColumn = (type: string): string => identifier(`a ${type}`);

function explain(message: string): string {
  const [first = "", ...rest] = message.replace(/^\w[\w ]* Error: /, "").split("\n");
  const suggestion = rest.find((line) => line.startsWith("Did you mean"));
  const cast = /VARCHAR/.test(first)
    ? " Source columns are text: cast them, as in born::date or dose::double."
    : "";
  return `${first.replace(/ (You might need|In order to select one).*/, "").replace(/([^.!?])$/, "$1.")}${suggestion ? ` ${suggestion}` : cast}`;
}

/** Asks DuckDB what type an expression has, which also finds those that make no sense. Nothing is executed. */
export class Types {
  readonly #db: Database;
  readonly #known = new Map<string, Promise<string>>();

  constructor(db: Database) {
    this.#db = db;
  }

  async of(probe: string, columnTypes: string[], at: Place): Promise<string> {
    try {
      return await remember(this.#known, probe, () => this.#describe(probe, columnTypes));
    } catch (error) {
      if (!(error instanceof Error) || !/^[\w ]+ Error: /.test(error.message)) throw error;
      throw faultAt(at, "invalid_expression", explain(error.message));
    }
  }

  /** The type that holds values of all these types. */
  async common(types: string[], at: Place): Promise<string> {
    const distinct = [...new Set(types)];
    return distinct.length === 1
      ? (distinct[0] as string)
      : this.of(`coalesce(${distinct.map(probeColumn)})`, distinct, at);
  }

  async #describe(probe: string, columnTypes: string[]): Promise<string> {
    const columns = [...new Set(columnTypes)]
      .map((type) => `, NULL::${type} AS ${probeColumn(type)}`)
      .join("");
    const type = await this.#db.withConnection(async (connection) => {
      const statement = await connection.prepare(
        `SELECT ${probe} FROM (SELECT 0::BIGINT AS ${ORDER}${columns})`,
      );
      const described = statement.columnType(0).toString();
      statement.destroySync();
      return described;
    });
    return /^"?(SQL)?NULL"?$/.test(type) ? "VARCHAR" : type;
  }
}
