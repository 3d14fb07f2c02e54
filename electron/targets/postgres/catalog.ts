import { digestOf } from "../../platform/digest.ts";
import type { Session } from "./session.ts";

export const EDIT_TRIGGER = "warren_note_edit";

export type Relation = {
  isTable: boolean;
  /** The role may alter it. */
  owned: boolean;
  /** The role may read it and replace its rows. */
  writable: boolean;
  columns: Record<string, { type: string; required: boolean }>;
  hasKey: boolean;
  /** Logical replication goes by its primary key, as it does unless told otherwise. */
  replicatesByKey: boolean;
  /** The first column of each of its indexes. */
  indexed: string[];
  /** The state of Warren's trigger, as in pg_trigger.tgenabled. */
  trigger: string | null;
  /** Changes if the table is made anew, its columns change, or its trigger is switched off even for a moment. */
  checksum: string;
};

/** The schema's tables and views, by name. It reads only the catalog, so no lock on a table holds it up. */
export async function readRelations(session: Session): Promise<Map<string, Relation>> {
  const rows = await session.all<Relation & { name: string }>(
    `SELECT c.relname AS name, c.relkind IN ('r', 'p') AS "isTable", pg_has_role(c.relowner, 'USAGE') AS owned,
       has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(c.oid, 'INSERT')
         AND has_table_privilege(c.oid, 'DELETE') AS writable,
       coalesce(a.columns, '{}') AS columns, coalesce(i.has_key, false) AS "hasKey", coalesce(i.indexed, '[]') AS indexed,
       c.relreplident = 'd' AS "replicatesByKey", t.tgenabled AS trigger, concat_ws('/', t.oid, t.xmin, a.layout) AS checksum
     FROM pg_class c
     JOIN pg_namespace n ON n.oid = c.relnamespace
     LEFT JOIN pg_trigger t ON t.tgrelid = c.oid AND t.tgname = $2
     CROSS JOIN LATERAL (
       SELECT json_object_agg(attname, json_build_object('type', format_type(atttypid, atttypmod), 'required', attnotnull)) AS columns,
         string_agg(concat_ws(' ', attnum, attname, atttypid), ',' ORDER BY attnum) AS layout
       FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) a
     CROSS JOIN LATERAL (
       SELECT bool_or(indisprimary) AS has_key, json_agg(attname) AS indexed
       FROM pg_index LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
       WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL) i
     WHERE n.nspname = $1 AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`,
    session.schema,
    EDIT_TRIGGER,
  );
  return new Map(
    rows.map(({ name, ...relation }) => [name, { ...relation, checksum: digestOf(relation.checksum) }]),
  );
}

export async function tablesWithRows(session: Session, tables: string[]): Promise<string[]> {
  if (tables.length === 0) return [];
  const probes = tables.map((table) => `EXISTS (SELECT FROM ${session.qualified(table)})`);
  const { filled } = await session.one<{ filled: boolean[] }>(`SELECT ARRAY[${probes}] AS filled`);
  return tables.filter((_, position) => filled[position]);
}

export async function viewsUsing(session: Session, table: string, column: string): Promise<string[]> {
  const views = await session.all<{ name: string }>(
    `SELECT DISTINCT 'the view ' || ev_class::regclass AS name FROM pg_depend
     JOIN pg_rewrite r ON r.oid = objid AND classid = 'pg_rewrite'::regclass
     JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
     WHERE refobjid = $1::regclass AND attname = $2 ORDER BY name`,
    session.qualified(table),
    column,
  );
  return views.map(({ name }) => name);
}

/** SQL that takes away, and puts back, the foreign keys that users have laid on or towards some tables. */
export function foreignKeysOf(session: Session, tables: string[]): Promise<{ drop: string; add: string }[]> {
  return session.all(
    `SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
       format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS add
     FROM pg_constraint
     WHERE contype = 'f' AND conparentid = 0 AND ARRAY[conrelid, confrelid] && $1::text[]::regclass[]::oid[] ORDER BY oid`,
    tables.map((table) => session.qualified(table)),
  );
}

/** The other sessions that hold locks on the schema's tables, in words. Readers are named only if nobody else is. */
export async function lockHolders(session: Session): Promise<string[]> {
  const holders = await session.all<{ who: string; reads: boolean }>(
    `SELECT format('process %s (%s) on %s', l.pid, concat_ws(', ', usename, nullif(application_name, '')), min(relname)) AS who,
       bool_and(mode = 'AccessShareLock') AS reads
     FROM pg_locks l JOIN pg_class c ON c.oid = l.relation JOIN pg_namespace n ON n.oid = c.relnamespace
     JOIN pg_stat_activity a ON a.pid = l.pid AND a.datid = l.database
     WHERE nspname = $1 AND relkind IN ('r', 'p') AND granted AND l.pid <> pg_backend_pid() AND datname = current_database()
     GROUP BY l.pid, usename, application_name ORDER BY l.pid`,
    session.schema,
  );
  const writers = holders.filter(({ reads }) => !reads);
  return (writers.length > 0 ? writers : holders).map(({ who }) => who);
}
