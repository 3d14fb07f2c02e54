// Finds the rows in which a table differs from the one that the database holds, by comparing both as they are stored.
import type { CdmTable } from "../../../shared/model/cdm.ts";
import { identifier } from "../../platform/sql.ts";
import type { TableLoad } from "../../state/history/journal.ts";
import { contentOf, fillsOf, type Part, partsOf, type StepOutput } from "../../state/store/output.ts";
import type { Staging } from "../backend.ts";

type Versions = { held: StepOutput[]; wanted: StepOutput[] };

/** Each version's parts, less those that both have. */
function differingParts(table: string, { held, wanted }: Versions): [Part[], Part[]] {
  const [before, after] = [partsOf(held, table), partsOf(wanted, table)];
  if (contentOf(fillsOf(held, table)) !== contentOf(fillsOf(wanted, table))) return [before, after];
  const lacking = (own: Part[], other: Part[]): Part[] =>
    own.filter((part) => !other.some(({ digest }) => digest === part.digest));
  return [lacking(before, after), lacking(after, before)];
}

/**
 * Stages the ids to delete and the rows to add. A row that changed is among both. Returns null if that would not save
 * half of the work of sending `otherwise` rows, or if the earlier rows are no longer in the store.
 */
export async function stageChangedRows(
  staging: Staging,
  table: CdmTable,
  versions: Versions,
  otherwise: number,
): Promise<Pick<TableLoad, "file" | "rows" | "deleted"> | null> {
  const key = table.fields.find(({ primaryKey }) => primaryKey);
  if (!key || otherwise === 0) return null;
  const id = identifier(key.name);
  const [before, after] = differingParts(table.name, versions);
  const [old, now] = [
    staging.query(versions.held, table.name, before),
    staging.query(versions.wanted, table.name, after),
  ];
  const filled = new Set([
    ...[...before, ...after].flatMap(({ columns, constants }) => [...columns, ...Object.keys(constants)]),
    ...fillsOf([...versions.held, ...versions.wanted], table.name).map(({ column }) => column),
  ]);
  const differs = [...filled.add(key.name)]
    .map(identifier)
    .map((name) => `old.${name} IS DISTINCT FROM now.${name}`);
  const found = await staging
    .scratchTable(`
      SELECT old.${id} AS goes, now.${id} AS comes
      FROM (${old}) AS old FULL JOIN (${now}) AS now ON old.${id} = now.${id} WHERE ${differs.join(" OR ")}`)
    .catch(() => staging.signal.throwIfAborted());
  if (!found || found.rows * 2 > otherwise) return null;

  const added = await staging.render(
    table,
    `FROM (${now}) WHERE ${id} IN (SELECT comes FROM ${found.name}) ORDER BY ${id}`,
  );
  const deleted = await staging.render(
    { ...table, name: `${table.name}.deleted`, fields: [key] },
    `SELECT goes AS ${id} FROM ${found.name} WHERE goes IS NOT NULL ORDER BY goes`,
  );
  return { ...added, deleted };
}
