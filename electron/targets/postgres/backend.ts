import { resolveCdm } from "../../../shared/model/cdm-definition.ts";
import type { DatabaseSurvey } from "../../../shared/model/database.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Environment, Project } from "../../../shared/model/project.ts";
import { vocabularyDigestOf } from "../../inputs/vocabulary/environment.ts";
import { codeMapsDigest, SOURCE_TO_CONCEPT_MAP } from "../../inputs/vocabulary/source-to-concept-map.ts";
import { remember } from "../../platform/concurrency.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import { isProblem } from "../../platform/postgres/problems.ts";
import { readSettings } from "../../platform/postgres/settings.ts";
import { toProblem } from "../../platform/problems.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import type { DatabaseLoad } from "../../state/history/journal.ts";
import { type Manifest, partsOf } from "../../state/store/output.ts";
import type { Backend, Drift } from "../backend.ts";
import { commitLoad } from "./commit.ts";
import { dumpTables } from "./dump.ts";
import { postgresLoader } from "./loader.ts";
import { type Owner, readSchema, type SchemaState } from "./marker.ts";
import { adopt, isOurs, projectIdOf, SHARED_TABLES } from "./ownership.ts";
import { placeOf, withSession } from "./session.ts";
import { survey } from "./survey.ts";
import { dueVocabulary, type WantedVocabulary } from "./vocabulary.ts";

export type PostgresBackend = Backend & {
  /** Logs in and inspects the schema, changing nothing. */
  survey(): Promise<DatabaseSurvey>;
  adopt(): Promise<void>;
};

export type PostgresOptions = {
  project: Project;
  environment: Environment & { backend: "postgres" };
  dataFolder: string;
  digests: FileDigests;
  /** What the environment last published, if anything. */
  published(): Manifest | null;
};

const QUICK_LOOK_MS = 3000;
const RETRY_AFTER_MS = 30_000;

/** The app asks for the status often. It should neither wait on a dead server each time, nor repeat a refused login. */
const lastFailures = new Map<string, { at: number; problem: Problem }>();

function driftOf(state: SchemaState, table: string, content: string, rows: number): Drift | null {
  if (!state.relations.has(table)) return "deleted";
  if (rows === 0 && SHARED_TABLES.has(table)) return null;
  return state.isIntact(table) && state.held(table)?.content === content ? null : "edited";
}

export async function postgresBackend(options: PostgresOptions): Promise<PostgresBackend> {
  const { project, environment, dataFolder, digests } = options;
  const { schema, connection, loadVocabulary } = environment;
  const target = { schema, connection };
  const cdm = project.resolvedCdm;
  // Faulty settings are reported by whatever connects. The project can be opened and edited meanwhile.
  const destination = await readSettings(connection).then(
    (settings) => placeOf(settings, schema),
    () => `schema '${schema}' of a PostgreSQL database`,
  );
  const owner = async (): Promise<Owner> => ({
    projectId: await projectIdOf(dataFolder),
    projectName: project.name,
    environment: environment.name,
  });
  const dumps = new Map<QueryContext, Promise<Map<string, string>>>();
  let warnings: Problem[] = [];

  /** The vocabulary to load. One that cannot be read is reported by the run that needs it. */
  async function wantedVocabulary(): Promise<WantedVocabulary | null> {
    const digest = loadVocabulary && (await vocabularyDigestOf(environment, digests).catch(() => null));
    return digest ? { digest, codeMaps: await codeMapsDigest(project, digests) } : null;
  }

  async function look(): Promise<DatabaseSurvey> {
    const [who, wanted] = [await owner(), await wantedVocabulary()];
    const found = await withSession(target, { access: "read" }, (session) =>
      survey(session, who, cdm, wanted),
    );
    lastFailures.delete(destination);
    return found;
  }

  async function quickLook(): Promise<{ state: SchemaState; due: Map<string, Drift> } | null> {
    const wanted = await wantedVocabulary();
    let failure = lastFailures.get(destination);
    if (!failure || Date.now() - failure.at > RETRY_AFTER_MS) {
      try {
        warnings = [];
        return await withSession(target, { access: "read", withinMs: QUICK_LOOK_MS }, async (session) => {
          const state = await readSchema(session);
          return { state, due: await dueVocabulary(session, state, cdm, wanted) };
        });
      } catch (error) {
        failure = { at: Date.now(), problem: toProblem(error) };
        if (!isProblem(error, "not_approved")) lastFailures.set(destination, failure);
      }
    }
    const message = `Whether the database still holds what was published is not known. ${failure.problem.message}`;
    warnings = [{ ...failure.problem, message, warning: true }];
    return null;
  }

  async function lastStableIds(): Promise<Record<string, string>> {
    const state = await withSession(target, { access: "read" }, readSchema);
    const found = cdm.tables.map(({ name }) => [name, state.lastStableId(name)?.toString()]);
    return Object.fromEntries(found.filter(([, last]) => last));
  }

  return {
    location: `postgres:${schema}`,
    destination,
    fileOf: () => null,
    warnings: () => warnings,
    survey: look,

    async preflight() {
      if (loadVocabulary && (await wantedVocabulary()) === null) {
        throw new ProblemError({
          code: "bad_vocabulary",
          message: `The environment '${environment.name}' has load_vocabulary, but no vocabulary that can be read.`,
          remedy: "In warren.yaml, point its vocabulary at an Athena download, or leave load_vocabulary out.",
        });
      }
      const { problem, schemaState } = await look();
      // Others' rows in our own schema are refused by the publish, if it would replace them.
      const mayPass = problem?.code === "postgres_not_ours" && schemaState === "ours";
      if (problem && !mayPass) throw new ProblemError(problem);
    },

    async drift({ tables, outputs }) {
      const seen = await quickLook();
      if (!seen) return new Map();
      const { state, due } = seen;
      const ours = isOurs(state, await owner());
      const found = Object.entries(tables).map(([table, { content }]): [string, Drift | null] => [
        table,
        state.marker && !ours
          ? "taken over by another project or environment"
          : driftOf(state, table, content, partsOf(outputs, table).length),
      ]);
      // One table stands for the whole vocabulary. An edited code map already makes the steps that use it stale.
      const all = [...found, ...[...due].filter(([table]) => table !== SOURCE_TO_CONCEPT_MAP).slice(0, 1)];
      return new Map(all.filter((entry): entry is [string, Drift] => entry[1] !== null));
    },

    lastStableIds,
    async mayHoldStableIds(tables) {
      const lastIds = await lastStableIds();
      return tables.some((table) => table in lastIds);
    },

    loader: (staging) => postgresLoader({ ...target, owner, wantedVocabulary }, staging),

    async commit({ load, manifest }, folder, commitOptions) {
      const publish = {
        load: load as DatabaseLoad,
        cdm: resolveCdm(manifest),
        owner: await owner(),
        folder,
      };
      await commitLoad(target, publish, commitOptions);
      lastFailures.delete(destination);
    },

    async publishedFile(table, context) {
      const dump = () => dumpTables(target, resolveCdm(options.published() ?? cdm.settings), context);
      return (await remember(dumps, context, dump)).get(table) ?? null;
    },

    async adopt() {
      const tables = [...cdm.tables, ...(loadVocabulary ? cdm.vocabularyTables : [])].map(({ name }) => name);
      await withSession(target, { access: "write" }, async (session) =>
        adopt(session, await owner(), tables),
      );
    },
  };
}
