// Refuses keys that a spreadsheet has changed, where a view's SQL would join or group by them.
import type { Place } from "../../../shared/model/project.ts";
import { isRounded, withoutPadding } from "../../inputs/sources/key-text.ts";
import { faultAt } from "../../platform/problems.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import type { InputColumn } from "../compiler/sql-view/column-sources.ts";
import type { KeyColumns } from "../compiler/sql-view/key-columns.ts";
import { cachedQueries } from "./query-cache.ts";

const nameOf = ({ input, column }: InputColumn): string => `${input}.${column}`;

/** Keys that would match but for padding, if they are most of those that one side lacks. */
const nearMisses = (one: string, other: string): string => `
  WITH ours AS MATERIALIZED ((${one}) EXCEPT (${other})), theirs AS MATERIALIZED ((${other}) EXCEPT (${one}))
  SELECT min(ours.value) AS ours, arg_min(theirs.value, ours.value) AS theirs
  FROM ours JOIN theirs ON ${withoutPadding("[ours.value]")} = ${withoutPadding("[theirs.value]")}
  HAVING count(*) * 2 > least((SELECT count(*) FROM ours), (SELECT count(*) FROM theirs))`;

/** `textRows` gives a query of the column's input, unless the column has been cast. */
export async function refuseChangedKeys(
  context: QueryContext,
  at: Place,
  keys: KeyColumns[],
  textRows: (column: InputColumn) => string | undefined,
): Promise<void> {
  const first = async <Row>(query: string): Promise<Row | undefined> =>
    (await cachedQueries(context, [query], false, () => context.db.all<Row>(query))).facts[0];
  for (const columns of keys) {
    const sides = columns.flatMap((key) => {
      const rows = textRows(key);
      const values = `SELECT ${identifier(key.column)} AS value FROM (${rows}) WHERE ${identifier(key.column)} IS NOT NULL`;
      return rows ? { name: nameOf(key), values } : [];
    });
    for (const { name, values } of sides) {
      const rounded = await first<{ value: string }>(
        `FROM (${values}) WHERE contains(value, '+') AND ${isRounded("value")} ORDER BY value LIMIT 1`,
      );
      if (!rounded) continue;
      throw faultAt(
        at,
        "key_form",
        `The SQL joins or groups by ${name}, and '${rounded.value}' there is an id that a spreadsheet has rounded to scientific notation.`,
        "Export the column as text, or leave such rows out with 'where' under 'inputs'. If it is no id, cast it there.",
      );
    }
    const [one, other] = sides;
    if (!one || !other || one.name === other.name) continue;
    const near = await first<{ ours: string; theirs: string }>(nearMisses(one.values, other.values));
    if (!near) continue;
    throw faultAt(
      at,
      "key_form",
      `${one.name} and ${other.name} have keys that would match but for '.0' or leading zeros, such as '${near.ours}' and '${near.theirs}'.`,
      "Export both sides as text, or write them alike. If such keys really differ, cast one side to varchar.",
    );
  }
}
