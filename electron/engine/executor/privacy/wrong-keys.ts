// Finds an exclude list whose first column is not what the index map of person stores. Its people would be published.
import { ProblemError } from "../../../../shared/model/problem.ts";
import type { ExcludeList } from "../../../inputs/privacy/exclude-list.ts";
import { identifier, literal } from "../../../platform/sql.ts";
import type { Engine } from "../engine.ts";

/** A shorter key, such as 12, may equal a value of another column by chance. */
const TELLING_LENGTH = 6;

const refusal = ({ name }: ExcludeList, finding: string): ProblemError =>
  new ProblemError({
    code: "exclude_wrong_keys",
    message: `${finding}, so people who opted out would be published.`,
    remedy:
      "Put the keys that person's 'store_index_map' stores in the file's first column. If they are there, set 'exact_keys: true' under 'privacy'.",
    file: name,
  });

/**
 * Refuses a list with a later column that names more people than the first excluded, or that follows a column of row
 * numbers. `published` is a relation of (key). A column that mostly repeats itself, such as a reason's code, names nobody.
 */
export async function refuseLaterKeyColumn(
  { context }: Engine,
  list: ExcludeList,
  published: string,
  excluded: number,
): Promise<void> {
  const [found] = await context.db.all<{ place: number }>(`
    WITH first_column AS (
      SELECT count(DISTINCT key) AS size, coalesce(list(key ORDER BY line) IN (
        range(count(*))::VARCHAR[], range(1, count(*) + 1)::VARCHAR[]), false) AS numbers_rows FROM ${list.keys})
    SELECT place FROM (
      SELECT place, count(DISTINCT value) FILTER (NOT heads) AS size,
        count(DISTINCT value) FILTER (lower(value) IN (SELECT lower(key) FROM ${published})) AS people
      FROM ${list.laterCells} GROUP BY place) AS later, first_column
    WHERE later.size * 2 >= first_column.size AND people > if(numbers_rows, 0, ${excluded}) ORDER BY place LIMIT 1`);
  if (found)
    throw refusal(
      list,
      `Column ${found.place} of ${list.name} holds people's keys, but only the first is read`,
    );
}

/** Refuses a list that holds another of the patients' identifiers, such as the record number where the key is an internal id. */
export async function refuseOtherIdentifier(
  { context, project, resolver, sources }: Engine,
  list: ExcludeList,
  published: string,
): Promise<void> {
  const maps = project.steps.flatMap(({ maps }) => maps).filter(({ table }) => table === "person");
  for (const source of resolver.dependenciesOf(maps.map((map) => ({ ...map, joins: [] }))).sources) {
    const header = await sources.header(source);
    if (header.length === 0) continue;
    const { sql } = await sources.load(source, header);
    const cells = header.map(
      (name) => `SELECT ${literal(name)} AS name, ${identifier(name)} AS value FROM patients`,
    );
    // The key's own column is passed over: it may list a person whom the map filters out.
    const [found] = await context.db.all<{ name: string }>(`
      WITH patients AS (FROM ${sql})
      SELECT name FROM (
        SELECT *, value IN (SELECT key FROM ${list.keys}) AS listed, value IN (SELECT key FROM ${published}) AS is_key
        FROM (${cells.join(" UNION ALL ")}) WHERE value IS NOT NULL)
      GROUP BY name
      HAVING count(DISTINCT value) >= 0.9 * count(*) AND count(*) FILTER (is_key) * 2 < (SELECT count(*) FROM ${published})
        AND (count(*) FILTER (listed) > 1 OR bool_or(listed AND length(value) >= ${TELLING_LENGTH}))
      ORDER BY name LIMIT 1`);
    if (found)
      throw refusal(
        list,
        `${list.name} lists values of '${found.name}' in ${source.name}, which is not person's key`,
      );
  }
}
