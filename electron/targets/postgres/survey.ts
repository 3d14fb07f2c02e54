import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import type { DatabaseSurvey } from "../../../shared/model/database.ts";
import type { ProblemError } from "../../../shared/model/problem.ts";
import { postgresProblem } from "../../platform/postgres/problems.ts";
import { tablesWithRows } from "./catalog.ts";
import { type Owner, readSchema, type SchemaState } from "./marker.ts";
import { foreignRowsProblem, isOurs, otherOwnerProblem, SHARED_TABLES } from "./ownership.ts";
import type { Session } from "./session.ts";
import { dueVocabulary, type WantedVocabulary } from "./vocabulary.ts";

type Server = {
  version: string;
  number: number;
  readOnly: boolean;
  mayCreateSchema: boolean;
  /** Null when there is no such schema. */
  mayUse: boolean | null;
  mayCreate: boolean | null;
};

const OLDEST_SERVER = 12;

function readServer(session: Session): Promise<Server> {
  return session.one(
    `SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_setting('server_version_num')::int AS number,
       current_setting('transaction_read_only')::boolean AS "readOnly",
       has_database_privilege(current_database(), 'CREATE') AS "mayCreateSchema",
       has_schema_privilege(n.oid, 'USAGE') AS "mayUse", has_schema_privilege(n.oid, 'CREATE') AS "mayCreate"
     FROM (SELECT) AS one LEFT JOIN pg_namespace n ON nspname = $1`,
    session.schema,
  );
}

const lacks = (session: Session, privilege: string): ProblemError =>
  postgresProblem(
    "privilege",
    `To publish to ${session.place}, the role '${session.settings.user}' needs the privilege ${privilege}.`,
    "Have it granted, or connect as the role that owns the schema.",
  );

function serverProblem(session: Session, server: Server): ProblemError | null {
  const at = `PostgreSQL at ${session.settings.server}`;
  if (server.number < OLDEST_SERVER * 10_000)
    return postgresProblem(
      "too_old",
      `${at} is version ${server.version}.`,
      `Use ${OLDEST_SERVER} or later.`,
    );
  if (server.readOnly) {
    const remedy = "Connect to the primary server, as a role that may write.";
    return postgresProblem("read_only", `${at} lets this connection only read.`, remedy);
  }
  if (server.mayUse === null)
    return server.mayCreateSchema
      ? null
      : lacks(session, "CREATE on the database, since the schema does not exist");
  return server.mayUse ? null : lacks(session, "USAGE on the schema");
}

function tableProblem(
  session: Session,
  server: Server,
  state: SchemaState,
  tables: string[],
): ProblemError | null {
  if (server.mayCreate === false && !(state.marker && tables.every((table) => state.relations.has(table))))
    return lacks(session, "CREATE on the schema");
  const view = tables.find((table) => state.relations.get(table)?.isTable === false);
  if (view) {
    const remedy = "Rename it, or name another schema in warren.yaml.";
    return postgresProblem("wrong_table", `In ${session.place}, ${view} is a view, not a table.`, remedy);
  }
  const denied = tables.filter((table) => state.relations.get(table)?.writable === false);
  return denied.length > 0 ? lacks(session, `to SELECT, INSERT and DELETE in ${denied.join(", ")}`) : null;
}

/** What a full run would find in the schema, and what would stop it from publishing. Nothing is changed. */
export async function survey(
  session: Session,
  owner: Owner,
  cdm: CdmDefinition,
  vocabulary: WantedVocabulary | null,
): Promise<DatabaseSurvey> {
  const server = await readServer(session);
  const { settings, schema, place, encrypted } = session;
  const facts: DatabaseSurvey = {
    destination: place,
    server: settings.server,
    database: settings.database,
    user: settings.user,
    schema,
    version: server.version,
    transport: settings.isSocket ? "socket" : encrypted ? "tls" : "plain",
    schemaState: server.mayUse === null ? "absent" : "unmarked",
    filledTables: [],
    problem: serverProblem(session, server)?.problem ?? null,
  };
  if (facts.problem) return facts;

  const state = await readSchema(session);
  const due = await dueVocabulary(session, state, cdm, vocabulary);
  const tables = [
    ...cdm.tables.map(({ name }) => name).filter((name) => !SHARED_TABLES.has(name)),
    // Athena's downloads have no rows for this one.
    ...[...due.keys()].filter((name) => name !== "source_to_concept_map"),
  ];
  const schemaState = !state.marker ? facts.schemaState : isOurs(state, owner) ? "ours" : "theirs";
  const denied = tableProblem(session, server, state, tables);
  if (denied) return { ...facts, schemaState, problem: denied.problem };
  const refusal =
    otherOwnerProblem(session, state, owner) ?? (await foreignRowsProblem(session, state, tables));
  const present = tables.filter((table) => state.relations.has(table));
  return {
    ...facts,
    schemaState,
    filledTables: await tablesWithRows(session, present),
    problem: refusal?.problem ?? null,
  };
}
