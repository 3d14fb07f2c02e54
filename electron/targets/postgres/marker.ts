import { digestOf } from "../../platform/digest.ts";
import { identifier, literal } from "../../platform/sql.ts";
import type { TableContent } from "../../state/history/journal.ts";
import { EDIT_TRIGGER, type Relation, readRelations } from "./catalog.ts";
import type { Session } from "./session.ts";

const MARKER = "warren_marker";
const EDITS = "warren_edit";
export const ADOPTED_STABLE = "adopted with stable ids up to ";

/** Who may publish to a schema. */
export type Owner = { projectId: string; projectName: string; environment: string };

/** A table as Warren left it, or one whose rows the operator has let it replace. */
export type TableRecord = WrittenTable | "adopted" | `${typeof ADOPTED_STABLE}${number}`;

type WrittenTable = TableContent & { checksum: string; customTypes?: Record<string, string> };

/** Warren's record in the schema. It commits with the rows, so it tells which publish the server holds. */
export type Marker = Owner & { publishId: string; tables: Record<string, TableRecord> };

export type SchemaState = {
  relations: Map<string, Relation>;
  marker: Marker | null;
  /** What Warren last put in a table, edited since or not. */
  held(table: string): WrittenTable | null;
  /** The table's highest id, or null unless its rows took their ids from a register, whichever project published them. */
  lastStableId(table: string): number | null;
  /** The table is there, and nobody has written to it since Warren did. */
  isIntact(table: string): boolean;
};

export async function readSchema(session: Session): Promise<SchemaState> {
  const relations = await readRelations(session);
  const [marker = null] = relations.has(MARKER)
    ? await session.all<Marker>(`
        SELECT project_id AS "projectId", project_name AS "projectName", environment, publish_id AS "publishId", tables
        FROM ${session.qualified(MARKER)}`)
    : [];
  const edits = relations.has(EDITS)
    ? await session.all<{ name: string }>(
        `SELECT DISTINCT table_name AS name FROM ${session.qualified(EDITS)}`,
      )
    : null;
  const held = (table: string): WrittenTable | null => {
    const record = marker?.tables[table];
    if (typeof record !== "object") return null;
    // A marker from 0.1.0 calls the checksum `seal`. Its digests of rows were weak, so none of its ranges is kept.
    const { seal = record.checksum, idRanges = [] } = record as typeof record & { seal?: string };
    return { ...record, checksum: seal, idRanges };
  };
  return {
    relations,
    marker,
    held,
    lastStableId(table) {
      const record = marker?.tables[table];
      if (typeof record === "string")
        return record === "adopted" ? null : Number(record.slice(ADOPTED_STABLE.length));
      return record?.stableIds
        ? record.idRanges.reduce((last, { lastId }) => Math.max(last, lastId ?? 0), 0)
        : null;
    },
    isIntact: (table) =>
      edits?.every(({ name }) => name !== table) === true &&
      Boolean(relations.get(table)?.trigger) &&
      relations.get(table)?.checksum === held(table)?.checksum,
  };
}

/** Waits until no other publish to the schema is open, even one whose client has died. */
export async function lockSchema(session: Session): Promise<void> {
  const key = BigInt(`0x${digestOf(["warren", session.schema]).slice(0, 15)}`);
  await session.run(`SELECT pg_advisory_xact_lock(${key})`);
}

/** Makes whichever of the schema and Warren's own objects are missing. */
export async function prepareSchema(session: Session, { relations }: SchemaState): Promise<void> {
  const note = session.qualified(EDIT_TRIGGER);
  const { hasSchema, hasFunction } = await session.one<{ hasSchema: boolean; hasFunction: boolean }>(
    `SELECT count(*) > 0 AS "hasSchema", count(p.oid) > 0 AS "hasFunction"
     FROM pg_namespace n LEFT JOIN pg_proc p ON pronamespace = n.oid AND proname = $2 WHERE nspname = $1`,
    session.schema,
    EDIT_TRIGGER,
  );
  // IF NOT EXISTS would ask for the privilege to create what is there already.
  if (!hasSchema) await session.run(`CREATE SCHEMA ${identifier(session.schema)}`);
  if (!relations.has(MARKER)) {
    await session.run(`
      CREATE TABLE ${session.qualified(MARKER)} (project_id text PRIMARY KEY, project_name text NOT NULL, environment text NOT NULL,
        publish_id text NOT NULL, published_at timestamptz NOT NULL DEFAULT now(), tables jsonb NOT NULL)`);
  }
  // Each transaction adds its own row, so that concurrent writers never block each other.
  if (!relations.has(EDITS)) {
    await session.run(`
      CREATE TABLE ${session.qualified(EDITS)} (table_name text, transaction_id bigint DEFAULT txid_current(),
        edited_by text DEFAULT session_user, edited_at timestamptz DEFAULT now(), PRIMARY KEY (table_name, transaction_id))`);
  }
  if (hasFunction) return;
  await session.run(
    `CREATE FUNCTION ${note}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
     BEGIN
       IF to_regclass(format('%I.${EDITS}', TG_TABLE_SCHEMA)) IS NOT NULL THEN
         EXECUTE format('INSERT INTO %I.${EDITS} (table_name) VALUES ($1) ON CONFLICT DO NOTHING', TG_TABLE_SCHEMA) USING TG_TABLE_NAME;
       END IF;
       RETURN NULL;
     END $$`,
    `REVOKE ALL ON FUNCTION ${note}() FROM PUBLIC`,
  );
}

/** SQL that installs the trigger which logs later edits of a table, and clears its log of earlier ones. */
export function watchSql(session: Session, table: string, relation: Relation | undefined): string[] {
  const name = session.qualified(table);
  const create = `CREATE TRIGGER ${EDIT_TRIGGER} AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON ${name}
    FOR EACH STATEMENT EXECUTE FUNCTION ${session.qualified(EDIT_TRIGGER)}()`;
  // ALWAYS covers loaders that switch triggers off for their session. Only a table's owner can ask for it.
  const enables = relation?.trigger === "D" || (relation?.trigger !== "A" && relation?.owned !== false);
  return [
    ...(relation?.trigger ? [] : [create]),
    ...(enables ? [`ALTER TABLE ${name} ENABLE ALWAYS TRIGGER ${EDIT_TRIGGER}`] : []),
    `DELETE FROM ${session.qualified(EDITS)} WHERE table_name = ${literal(table)}`,
  ];
}

export async function writeMarker(session: Session, marker: Marker): Promise<void> {
  const { projectId, projectName, environment, publishId, tables } = marker;
  await session.run(`DELETE FROM ${session.qualified(MARKER)}`);
  await session.all(
    `INSERT INTO ${session.qualified(MARKER)} (project_id, project_name, environment, publish_id, tables) VALUES ($1, $2, $3, $4, $5)`,
    projectId,
    projectName,
    environment,
    publishId,
    JSON.stringify(tables),
  );
}
