import { createReadStream } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";
import type { CdmDefinition, CdmTable } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { postgresProblem } from "../../platform/postgres/problems.ts";
import { identifier } from "../../platform/sql.ts";
import type { DatabaseLoad, TableLoad } from "../../state/history/journal.ts";
import { foreignKeysOf, readRelations, tablesWithRows } from "./catalog.ts";
import {
  alterColumns,
  createTableSql,
  customTypesOf,
  dropOutdatedTable,
  indexSql,
  replicaIdentitySql,
} from "./ddl.ts";
import { type Owner, prepareSchema, readSchema, type SchemaState, watchSql, writeMarker } from "./marker.ts";
import { foreignRowsProblem, otherOwnerProblem, SHARED_TABLES } from "./ownership.ts";
import type { Session } from "./session.ts";

export type Publish = { load: DatabaseLoad; cdm: CdmDefinition; owner: Owner; folder: string };

const TUNING = `
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
  SELECT set_config('maintenance_work_mem', '256MB', true) WHERE pg_size_bytes(current_setting('maintenance_work_mem')) < 2 ^ 28`;

const IDS_AT_ONCE = 50_000;

const changedMeanwhile = (session: Session, what: string): Error =>
  postgresProblem(
    "changed",
    `In ${session.place}, ${what} while the run was in progress.`,
    "Start the run again.",
  );

/** Locks the tables that the load replaces against other writers, and refuses if they hold rows that are not Warren's to replace. */
async function lockReplacedTables(session: Session, before: SchemaState, { load, owner }: Publish) {
  const refusal = otherOwnerProblem(session, before, owner);
  if (refusal) throw refusal;
  if ((before.marker?.publishId ?? null) !== load.follows)
    throw changedMeanwhile(session, "the CDM was replaced");
  const replaced = Object.entries(load.tables)
    .filter(([table, { result }]) => !SHARED_TABLES.has(table) || result.rows > 0 || before.held(table)?.rows)
    .map(([table]) => table)
    .filter((table) => before.relations.has(table))
    .sort();
  if (replaced.length > 0)
    await session.run(
      `LOCK TABLE ${replaced.map((table) => session.qualified(table))} IN SHARE ROW EXCLUSIVE MODE`,
    );

  const state = await readSchema(session);
  const edited = Object.keys(load.tables).find(
    (table) => !load.tables[table]?.whole && !state.isIntact(table),
  );
  if (edited) throw changedMeanwhile(session, `${edited} was edited`);
  const foreign = await foreignRowsProblem(session, state, replaced);
  if (foreign) throw foreign;
  return { state, replaced };
}

/** Deletes the rows whose ids a staged CSV lists. They go as parameters, since a temporary table needs a privilege. */
async function deleteListed(session: Session, table: CdmTable, path: string): Promise<void> {
  const batch: string[] = [];
  const send = async (): Promise<void> => {
    const { count } = await session.one<{ count: number }>(
      `WITH gone AS (DELETE FROM ${session.qualified(table.name)} WHERE ${identifier(table.primaryKey ?? "")} = ANY($1::bigint[]) RETURNING 1)
       SELECT count(*)::int AS count FROM gone`,
      `{${batch}}`,
    );
    if (count !== batch.length)
      throw changedMeanwhile(session, `${table.name} lost rows, or kept some that were to go,`);
    batch.length = 0;
  };
  for await (const line of createInterface({ input: createReadStream(path) })) {
    if (line !== table.primaryKey && batch.push(line) === IDS_AT_ONCE) await send();
  }
  if (batch.length > 0) await send();
}

/** As for autovacuum, a table's statistics are out of date once a tenth of its rows have changed. */
const needsStatistics = ({ file, rows, deleted, result }: TableLoad): boolean =>
  file !== null && (!deleted || (rows + deleted.rows) * 10 > result.rows);

async function loadTable(
  session: Session,
  table: CdmTable,
  { file, rows, pivot, deleted, whole }: TableLoad,
  state: SchemaState,
  folder: string,
): Promise<void> {
  const relation = state.relations.get(table.name);
  let isNewFile = !relation;
  const name = session.qualified(table.name);
  if (relation && whole) {
    // Not TRUNCATE, after which a reader in mid-transaction would find the table empty.
    await session.run(`DELETE FROM ${name}`);
    isNewFile = await alterColumns(session, table, relation, state.held(table.name)?.customTypes);
    // A change of type has already hidden the old rows from such a reader. TRUNCATE allows FREEZE, which shows it the new.
    if (isNewFile) await session.run(`TRUNCATE ${name}`);
  } else if (deleted) {
    await deleteListed(session, table, join(folder, deleted.file));
  } else if (pivot !== null) {
    await session.run(`DELETE FROM ${name} WHERE ${identifier(table.primaryKey ?? "")} >= ${pivot}`);
  }
  if (!file) return;
  // FREEZE shows a new table's rows even to a transaction that began before the table did.
  const taken = await session.copyIn(
    `COPY ${name} (${table.fields.map((field) => identifier(field.name))})
     FROM STDIN (FORMAT csv, HEADER true, ENCODING 'UTF8', FREEZE ${isNewFile})`,
    join(folder, file),
  );
  if (taken === rows) return;
  throw postgresProblem(
    "rows_lost",
    `In ${session.place}, ${table.name} took ${taken} of its ${rows} rows.`,
    "If a trigger on the table drops rows, remove it. Then start the run again.",
  );
}

/** Does all of a load in the session's transaction, short of committing it. */
export async function applyLoad(session: Session, before: SchemaState, publish: Publish): Promise<void> {
  const { load, cdm, owner, folder } = publish;
  const { state, replaced } = await lockReplacedTables(session, before, publish);
  await session.run(TUNING);
  await prepareSchema(session, state);
  // Users' foreign keys would block the DELETE or cascade it into their own tables, so they are dropped and put back.
  const foreignKeys = await foreignKeysOf(session, replaced);
  await session.run(...foreignKeys.map(({ drop }) => drop));

  const all = [...cdm.tables, ...cdm.vocabularyTables].map((table) => ({
    ...table,
    fields: table.fields.map((field) => ({
      ...field,
      length: load.tables[table.name]?.lengths?.[field.name] ?? field.length,
    })),
  }));
  const isNew = ({ name }: CdmTable): boolean =>
    !state.relations.has(name) && (name in load.tables || (!state.held(name) && SHARED_TABLES.has(name)));
  const created = all.filter(isNew);
  const touched = all.filter((table) => isNew(table) || replaced.includes(table.name));
  await session.run(...created.map((table) => createTableSql(session, table)));
  for (const table of touched) {
    const rows = load.tables[table.name];
    const relation = state.relations.get(table.name);
    await session.run(...replicaIdentitySql(session, table, relation));
    if (rows) await loadTable(session, table, rows, state, folder);
    await session.run(
      ...indexSql(session, table, relation),
      ...(rows ? watchSql(session, table.name, relation) : []),
      ...(rows && needsStatistics(rows) ? [`ANALYZE ${session.qualified(table.name)}`] : []),
    );
  }

  // A shared table that Warren has no rows for follows `ids` and `extensions` too, while nobody else has rows in it.
  for (const table of cdm.tables.filter(
    ({ name }) => name in load.tables && !touched.some((one) => one.name === name),
  )) {
    const [relation, recorded] = [state.relations.get(table.name), state.held(table.name)?.customTypes];
    if (!relation?.owned || isDeepStrictEqual(recorded ?? {}, customTypesOf(table))) continue;
    await session.run(`LOCK TABLE ${session.qualified(table.name)} IN SHARE MODE`);
    if ((await tablesWithRows(session, [table.name])).length === 0)
      await alterColumns(session, table, relation, recorded);
  }

  const tables = { ...state.marker?.tables };
  for (const name of Object.keys(tables).filter((name) => !all.some((table) => table.name === name))) {
    if (state.isIntact(name)) await dropOutdatedTable(session, name);
    delete tables[name];
  }
  await session.run(...foreignKeys.map(({ add }) => add));
  const relations = await readRelations(session);
  for (const [name, { result }] of Object.entries(load.tables))
    tables[name] = {
      ...result,
      checksum: relations.get(name)?.checksum ?? "",
      customTypes: customTypesOf(cdmTable(cdm, name)),
    };
  await writeMarker(session, { ...owner, publishId: load.id, tables });
}
