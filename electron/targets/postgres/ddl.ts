import { CDM_VERSIONS, type CdmField, type CdmTable } from "../../../shared/model/cdm.ts";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import { identifier } from "../../platform/sql.ts";
import type { Relation } from "./catalog.ts";
import { INDEXES } from "./indexes.ts";
import { postgresProblem } from "./problems.ts";
import type { Session } from "./session.ts";

/** For each kind of field: the official type, then the others that hold its values unchanged. */
const TYPES = {
  integer: ["integer", "bigint"],
  float: ["numeric", "double precision"],
  date: ["date"],
  datetime: ["timestamp without time zone"],
  text: ["text", "character varying"],
};

/** A view, or something else of the users', depends on it. */
const IN_USE = /^2BP01$/;

const typeOf = ({ type, length }: CdmField): string => (length ? `varchar(${length})` : `${TYPES[type][0]}`);

const columnSql = (field: CdmField): string =>
  `${identifier(field.name)} ${typeOf(field)}${field.required ? " NOT NULL" : ""}`;

export function createTableSql(session: Session, { name, fields }: CdmTable): string {
  return `CREATE TABLE ${session.qualified(name)} (${fields.map(columnSql).join(", ")})`;
}

/** Where a publication covers it, a table with no key refuses every DELETE until it has a replica identity. */
export function replicaIdentitySql(
  session: Session,
  { name, primaryKey }: CdmTable,
  relation?: Relation,
): string[] {
  const lacksOne = relation ? relation.owned && relation.replicatesByKey && !relation.hasKey : !primaryKey;
  return lacksOne ? [`ALTER TABLE ${session.qualified(name)} REPLICA IDENTITY FULL`] : [];
}

/** SQL for whichever of a table's key and usual indexes it lacks. A table of another role's is left as it is. */
export function indexSql(session: Session, { name, primaryKey }: CdmTable, relation?: Relation): string[] {
  if (relation?.owned === false) return [];
  const table = session.qualified(name);
  const key = `ALTER TABLE ${table} ADD CONSTRAINT ${identifier(`xpk_${name}`)} PRIMARY KEY (${identifier(primaryKey ?? "")})`;
  return [
    ...(primaryKey && !relation?.hasKey ? [key] : []),
    ...Object.entries(INDEXES[name] ?? {})
      .filter(([column]) => !relation?.indexed.includes(column))
      .map(
        ([column, index]) =>
          `CREATE INDEX IF NOT EXISTS ${identifier(index)} ON ${table} (${identifier(column)})`,
      ),
  ];
}

function alterationsOf(session: Session, field: CdmField, relation: Relation): string[] {
  const column = relation.columns[field.name];
  if (!column) return [`ADD COLUMN ${columnSql(field)}`];
  const room = /^character varying\((\d+)\)$/.exec(column.type)?.[1];
  // Changing any other type rewrites the table, which a reader in mid-transaction would then find empty.
  if (!TYPES[field.type].includes(room ? "character varying" : column.type)) {
    throw postgresProblem(
      "wrong_table",
      `In ${session.place}, ${field.table}.${field.name} is ${column.type}, and the CDM has ${typeOf(field)}.`,
      "Change the column's type or drop the table, then try again.",
    );
  }
  const alter = `ALTER COLUMN ${identifier(field.name)}`;
  return [
    ...(room && Number(room) < (field.length ?? Infinity) ? [`${alter} TYPE ${typeOf(field)}`] : []),
    ...(column.required && !field.required ? [`${alter} DROP NOT NULL`] : []),
    ...(!column.required && field.required && relation.owned ? [`${alter} SET NOT NULL`] : []),
  ];
}

/** Gives an emptied table the columns of this CDM version, in place, so that its views and grants stay. */
export async function alterColumns(session: Session, table: CdmTable, relation: Relation): Promise<void> {
  const alter = `ALTER TABLE ${session.qualified(table.name)}`;
  const outdated = CDM_VERSIONS.flatMap(
    (version) => cdmDefinition(version).tables.find(({ name }) => name === table.name)?.fields ?? [],
  ).filter(({ name }) => relation.columns[name] && !table.fields.some((field) => field.name === name));
  for (const { name, primaryKey } of outdated) {
    if (await session.attempt(`${alter} DROP COLUMN ${identifier(name)}`, IN_USE)) continue;
    if (primaryKey)
      await session.run(`${alter} DROP CONSTRAINT IF EXISTS ${identifier(`xpk_${table.name}`)}`);
    await session.run(`${alter} ALTER COLUMN ${identifier(name)} DROP NOT NULL`);
  }
  const changes = table.fields.flatMap((field) => alterationsOf(session, field, relation));
  if (changes.length > 0) await session.run(`${alter} ${changes.join(", ")}`);
}

/** Takes away a table that this CDM version lacks, or only its rows if a view depends on it. */
export async function dropOutdatedTable(session: Session, table: string): Promise<void> {
  if (!(await session.attempt(`DROP TABLE ${session.qualified(table)}`, IN_USE)))
    await session.run(`DELETE FROM ${session.qualified(table)}`);
}
