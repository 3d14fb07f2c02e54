import { stat } from "node:fs/promises";
import type { CdmDefinition, CdmSettings } from "../../../shared/model/cdm.ts";
import { cdmTable, resolveCdm } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import type { Database } from "../../platform/database.ts";
import { digestOf } from "../../platform/digest.ts";
import { ifExists } from "../../platform/files.ts";
import { literal, parquet } from "../../platform/sql.ts";
import {
  type Manifest,
  type Part,
  partsOf,
  policyFilesOf,
  type StepOutput,
} from "../../state/store/output.ts";
import { Store } from "../../state/store/store.ts";

/** Raise this when a cached result changes its shape or meaning, so that old entries are not used. */
const CACHE_FORMAT = 2;

/** One publish's stored rows, in the CDM version that they were written in. */
export type ManifestReader = {
  engine: Engine;
  db: Database;
  cdm: CdmDefinition;
  store: Store;
  outputs: StepOutput[];
  /** Cache key for these stored rows. */
  key: string;
};

export async function openManifest(
  engine: Engine,
  manifest: CdmSettings & Pick<Manifest, "outputs">,
): Promise<ManifestReader> {
  const { outputs } = manifest;
  const cdm = resolveCdm(manifest);
  const store = new Store(engine.store.folder, cdm);
  for (const { shape, runId, parts, fills, indexes, rejects } of outputs) {
    const files = [...parts, ...fills, ...indexes, ...rejects].filter(({ rows }) => rows > 0);
    const found = await Promise.all(files.map(({ file }) => ifExists(stat(store.path(file)))));
    if (found.every(Boolean)) continue;
    throw new ProblemError({
      code: "stored_rows_gone",
      message: `The rows that ${shape.id} wrote in run ${runId} are no longer in data/store.`,
      remedy: "Run the pipeline to make them again.",
    });
  }
  return {
    engine,
    db: engine.context.db,
    cdm,
    store,
    outputs,
    key: digestOf([CACHE_FORMAT, cdm.settings, outputs]),
  };
}

/** Caches a result that depends only on the manifest and `question`. */
export async function cached<T>(
  reader: ManifestReader,
  question: unknown,
  work: () => Promise<T>,
): Promise<T> {
  return (await reader.engine.context.cache.entry([reader.key, question], work)).facts;
}

export const tableRows = ({ store, outputs }: ManifestReader, table: string): string =>
  store.rowsOf(table, partsOf(outputs, table));

/** The parts that steps wrote. Unlike post-automation's, their rows each record a source row. */
export const mappedParts = (outputs: StepOutput[]): Part[] =>
  outputs.flatMap(({ parts, stepFile }) => (stepFile === null ? [] : parts.filter(({ rows }) => rows > 0)));

/** Joins SELECTs with UNION ALL. `none` gives the columns of the empty result when there are no SELECTs. */
export const allOf = (selects: string[], none: string): string =>
  `(${selects.join("\nUNION ALL ") || `SELECT ${none} WHERE false`})`;

/** A relation of the (_file, _row) that a privacy policy excluded from some map. */
export const excludedRows = ({ store, outputs }: ManifestReader): string =>
  allOf(
    policyFilesOf(outputs, "excluded rows").map(({ file }) => `FROM ${parquet(store.path(file))}`),
    "'' AS _file, 0::BIGINT AS _row",
  );

/** A relation of (_file, _row, person_id, target, part): a row for each CDM row of the parts. */
export function originsOf({ store, cdm }: ManifestReader, parts: Part[]): string {
  const selects = parts.map((part) => {
    const hasPerson = cdmTable(cdm, part.table).fields.some(({ name }) => name === "person_id");
    return `SELECT _file, _row, ${hasPerson ? "person_id" : "NULL::INTEGER"} AS person_id,
      ${literal(part.table)} AS target, ${literal(part.file)} AS part FROM ${store.rowsOf(part.table, [part])}`;
  });
  return allOf(selects, "'' AS _file, 0::BIGINT AS _row, 0 AS person_id, '' AS target, '' AS part");
}
