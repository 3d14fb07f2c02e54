import { randomUUID } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import type { ProblemError } from "../../../shared/model/problem.ts";
import { errorCode, flushFolder } from "../../platform/files.ts";
import { postgresProblem } from "../../platform/postgres/problems.ts";
import { tablesWithRows } from "./catalog.ts";
import {
  ADOPTED_STABLE,
  lockSchema,
  type Owner,
  prepareSchema,
  readSchema,
  type SchemaState,
  type TableRecord,
  writeMarker,
} from "./marker.ts";
import type { Session } from "./session.ts";

/** ATLAS, HADES and users fill these, so their rows are left alone unless Warren has rows of its own for them. */
export const SHARED_TABLES = new Set([
  "cohort",
  "cohort_definition",
  "attribute_definition",
  ...cdmDefinition("5.4").vocabularyTables.map(({ name }) => name),
]);

const ADOPT = "Name another schema in warren.yaml or, to replace what this one holds, run 'warren adopt'.";

/** The project's random id, made on first use. */
export async function projectIdOf(dataFolder: string): Promise<string> {
  const path = join(dataFolder, "project-id");
  try {
    await writeFile(path, `${randomUUID()}\n`, { flag: "wx", mode: 0o600, flush: true });
    await flushFolder(dataFolder);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
  const id = (await readFile(path, "utf8")).trim();
  if (id) return id;
  // A crash left it empty. An empty id would be the same in every such project.
  await writeFile(path, `${randomUUID()}\n`, { flush: true });
  return projectIdOf(dataFolder);
}

export const isOurs = ({ marker }: SchemaState, owner: Owner): boolean =>
  marker?.projectId === owner.projectId && marker.environment === owner.environment;

/** The refusal of a schema that another project, or another environment of this one, has marked. */
export function otherOwnerProblem(session: Session, state: SchemaState, owner: Owner): ProblemError | null {
  const { marker } = state;
  if (!marker || isOurs(state, owner)) return null;
  const whose =
    marker.projectId === owner.projectId
      ? "this project"
      : marker.projectName === owner.projectName
        ? `another project that is also named '${marker.projectName}' (a copy without its data/ folder is another project)`
        : `another project, '${marker.projectName}'`;
  return postgresProblem(
    "not_ours",
    `The ${session.place} belongs to the environment '${marker.environment}' of ${whose}.`,
    ADOPT,
  );
}

/** The refusal of tables in which Warren has put no row but somebody has, and of shared ones that somebody has edited. */
export async function foreignRowsProblem(
  session: Session,
  state: SchemaState,
  tables: string[],
): Promise<ProblemError | null> {
  const isClaimed = (table: string): unknown =>
    typeof state.marker?.tables[table] === "string" ||
    (state.held(table)?.rows && (!SHARED_TABLES.has(table) || state.isIntact(table)));
  const unclaimed = tables.filter((table) => state.relations.has(table) && !isClaimed(table));
  const filled = await tablesWithRows(session, unclaimed);
  if (filled.length === 0) return null;
  return postgresProblem(
    "not_ours",
    `The ${session.place} holds rows that Warren did not write, in ${filled.join(", ")}.`,
    ADOPT,
  );
}

/** Marks the schema as this owner's, and lets its next publish replace the rows of `tables`. No CDM row changes yet. */
export async function adopt(session: Session, owner: Owner, tables: string[]): Promise<void> {
  await lockSchema(session);
  const state = await readSchema(session);
  const ours = isOurs(state, owner);
  const taken = tables.filter((table) => state.relations.has(table) && !(ours && state.isIntact(table)));
  await prepareSchema(session, state);
  await writeMarker(session, {
    ...owner,
    publishId: randomUUID(),
    tables: {
      ...(ours && state.marker?.tables),
      ...Object.fromEntries(
        taken.map((table): [string, TableRecord] => {
          const last = state.lastStableId(table);
          return [table, last === null ? "adopted" : `${ADOPTED_STABLE}${last}`];
        }),
      ),
    },
  });
  await session.run("COMMIT");
}
