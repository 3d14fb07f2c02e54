import { CDM_VERSIONS, type CdmField, type CdmTable } from "../../../shared/model/cdm.ts";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import { postgresProblem } from "../../platform/postgres/problems.ts";
import { identifier } from "../../platform/sql.ts";
import { type Relation, readRelations, viewsUsing } from "./catalog.ts";
import { INDEXES } from "./indexes.ts";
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

/** A view or a rule uses the column, so its type cannot change. */
const TYPE_IN_USE = /^0A000$/;

const typeOf = ({ type, length, bigint }: CdmField): string =>
  length ? `varchar(${length})` : bigint ? "bigint" : `${TYPES[type][0]}`;

/** Whether a column of some type holds a field's values unchanged, whatever the length of its text. */
const holds = (type: string, field: CdmField): boolean =>
  (field.bigint ? ["bigint"] : TYPES[field.type]).includes(type.replace(/(?<=varying)\(\d+\)$/, ""));

/**
 * The columns that differ from the standard CDM, with their types. The marker records them, so that a later
 * publish can tell these from columns that users added or changed.
 */
export function customTypesOf({ fields }: CdmTable): Record<string, string> {
  const custom = fields.filter(({ bigint, extension }) => bigint || extension);
  return Object.fromEntries(custom.map((field) => [field.name, typeOf(field)]));
}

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
export function indexSql(
  session: Session,
  { name, primaryKey, fields }: CdmTable,
  relation?: Relation,
): string[] {
  if (relation?.owned === false) return [];
  const addedPerson = fields.some((field) => field.extension && field.name === "person_id");
  const table = session.qualified(name);
  const key = `ALTER TABLE ${table} ADD CONSTRAINT ${identifier(`xpk_${name}`)} PRIMARY KEY (${identifier(primaryKey ?? "")})`;
  return [
    ...(primaryKey && !relation?.hasKey ? [key] : []),
    ...Object.entries({ ...INDEXES[name], ...(addedPerson && { person_id: `idx_${name}_person` }) })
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
  if (!holds(column.type, field)) {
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

/** Changes a column's type where the project's `ids` or `extensions` changed it. Returns whether it did. */
async function changeType(
  session: Session,
  field: CdmField,
  type: string,
  recorded?: string,
): Promise<boolean> {
  const wanted = typeOf(field);
  const wasOurs = recorded !== undefined && recorded !== wanted;
  const due = holds(type, field)
    ? wasOurs && type === "bigint" && wanted === "integer"
    : wasOurs || (field.bigint && type === "integer");
  if (!due) return false;
  const column = identifier(field.name);
  const sql = `ALTER TABLE ${session.qualified(field.table)} ALTER COLUMN ${column} TYPE ${wanted} USING NULL`;
  if (await session.attempt(sql, TYPE_IN_USE)) return true;
  if (holds(type, field)) return false;
  const views = await viewsUsing(session, field.table, field.name);
  throw postgresProblem(
    "wrong_table",
    `In ${session.place}, ${field.table}.${field.name} must change from ${type} to ${wanted}, and PostgreSQL does not allow that while it is used by ${views.join(", ") || "a rule, a policy or a trigger"}. The database is as it was.`,
    "Drop what uses it, run again, and then create that again.",
  );
}

/**
 * Gives an emptied table the columns of this CDM, in place, so that its views and grants stay. `recorded` is what
 * customTypesOf gave at the last publish. Returns whether a change of type made PostgreSQL rewrite the table.
 */
export async function alterColumns(
  session: Session,
  table: CdmTable,
  relation: Relation,
  recorded: Record<string, string> = {},
): Promise<boolean> {
  const alter = `ALTER TABLE ${session.qualified(table.name)}`;
  const outdated = [
    ...CDM_VERSIONS.flatMap(
      (version) => cdmDefinition(version).tables.find(({ name }) => name === table.name)?.fields ?? [],
    ),
    ...Object.keys(recorded).map((name) => ({ name, primaryKey: name === `${table.name}_id` })),
  ].filter(({ name }) => relation.columns[name] && !table.fields.some((field) => field.name === name));
  for (const { name, primaryKey } of outdated) {
    if (await session.attempt(`${alter} DROP COLUMN IF EXISTS ${identifier(name)}`, IN_USE)) continue;
    if (primaryKey)
      await session.run(`${alter} DROP CONSTRAINT IF EXISTS ${identifier(`xpk_${table.name}`)}`);
    await session.run(`${alter} ALTER COLUMN ${identifier(name)} DROP NOT NULL`);
  }
  let retyped = false;
  for (const field of table.fields) {
    const column = relation.columns[field.name];
    if (column && (await changeType(session, field, column.type, recorded[field.name]))) retyped = true;
  }
  const now = (retyped && (await readRelations(session)).get(table.name)) || relation;
  const changes = table.fields.flatMap((field) => alterationsOf(session, field, now));
  if (changes.length > 0) await session.run(`${alter} ${changes.join(", ")}`);
  return retyped;
}

/** Takes away a table that this CDM version lacks, or only its rows if a view depends on it. */
export async function dropOutdatedTable(session: Session, table: string): Promise<void> {
  if (!(await session.attempt(`DROP TABLE ${session.qualified(table)}`, IN_USE)))
    await session.run(`DELETE FROM ${session.qualified(table)}`);
}
