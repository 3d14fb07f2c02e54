// SQL tests text for equality as it is written, so a view's SQL may match only dates that are all written alike.
import type { Place } from "../../../shared/model/project.ts";
import { matches } from "../../inputs/sources/numbers.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { faultAt } from "../../platform/problems.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import type { InputColumn } from "../compiler/sql-view/column-sources.ts";
import { type Equality, knownColumns } from "../compiler/sql-view/key-columns.ts";
import { cachedQueries } from "./query-cache.ts";
import { DAY_OR_MONTH_FIRST, YEAR_FIRST } from "./sql-view-text.ts";

/** The query of a column's input, and whether its rows come from several files. */
export type TextColumn = { rows: string; severalFiles: boolean };

/** `forms` has an example of each way in which the values are written, such as 9999-99-99. */
type Written = { dates: boolean | null; forms: { form: string; example: string }[] };

/** A date must show a whole year, since 01-02-03 may be an id. */
const writtenQuery = (column: string, rows: string): string => `
  SELECT sum(dates) > sum(uses) / 2 AS dates, coalesce(min({ form: form, example: example }, 2), []) AS forms
  FROM (
    SELECT translate(value, '012345678', '999999999') AS form, min(value) AS example, count(*) AS uses,
      count(*) FILTER (${matches("value", `${DAY_OR_MONTH_FIRST}|${YEAR_FIRST}`)} AND regexp_matches(value, '\\d{4}')) AS dates
    FROM (SELECT DISTINCT ${identifier(column)} AS value FROM (${rows})) WHERE regexp_matches(value, '\\d') GROUP BY form)`;

const isYearFirst = (text: string): boolean => new RegExp(`^${YEAR_FIRST}`).test(text);

/** `textOf` gives null for a column that has been cast. */
export async function refuseUnlikeDates(
  context: QueryContext,
  at: Place,
  equalities: Equality[],
  textOf: (column: InputColumn) => TextColumn | null,
): Promise<void> {
  for (const { sides, constants } of equalities) {
    const columns = knownColumns(sides.flat()).flatMap((key) => {
      const text = textOf(key);
      return text ? { ...text, ...key, name: `${key.input}.${key.column}` } : [];
    });
    const dates = constants.filter(isYearFirst);
    // Within one column of one file, the same text is the same date.
    const mixes = columns.some(({ name, severalFiles }) => severalFiles || name !== columns[0]?.name);
    const meetsColumn = sides.length === 1 || sides.filter(({ length }) => length > 0).length > 1;
    if (!(mixes && meetsColumn) && dates.length === 0) continue;

    const written = await allEnded(
      columns.map(async ({ column, rows }) => {
        const query = writtenQuery(column, rows);
        return (await cachedQueries(context, [query], false, () => context.db.one<Written>(query))).facts;
      }),
    );
    if (!written.some(({ dates }) => dates)) continue;
    const forms = [
      ...written.flatMap(({ forms }) => forms),
      ...dates.map((example) => ({ form: example.replace(/\d/g, "9"), example })),
    ];
    const [first] = forms as [Written["forms"][0]];
    const unlike = forms.find(({ form }) => form !== first.form);
    // Two files that both write 03/02/2020 may mean different days.
    if (!unlike && isYearFirst(first.example)) continue;
    const examples = [first, unlike ?? []].flat().map(({ example }) => `'${example}'`);
    throw faultAt(
      at,
      "ambiguous_spelling",
      `SQL would match the dates in ${[...new Set(columns.map(({ name }) => name))].join(" and ")} as text, though one date may be written in two ways, as with ${examples.join(" and ")}.`,
      "Cast the columns under 'inputs', as in columns: { day: day::date }. To match the text, write day::varchar.",
    );
  }
}
