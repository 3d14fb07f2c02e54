import { join } from "node:path";
import { plural } from "../../../shared/format.ts";
import { resolveCdm } from "../../../shared/model/cdm-definition.ts";
import type { ExportResult } from "../../../shared/model/database.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { findDrift } from "../../orchestrator/cascade/published-files.ts";
import { runPipelineFirst } from "../../orchestrator/cascade/rerun-plan.ts";
import { refuseExportAcrossPolicies } from "../../orchestrator/cascade/same-policy.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { lostSteps, staleReasons } from "../../orchestrator/cascade/staleness.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { remove } from "../../platform/files.ts";
import type { Manifest } from "../../state/store/output.ts";
import { Store } from "../../state/store/store.ts";
import { vocabularyRows } from "../../targets/vocabulary-rows.ts";
import { makeDraftFolder } from "../output-files/drafts.ts";
import { guardOutput } from "../output-files/guard-output.ts";
import { type Destination, putInPlace, requireFree } from "./destination.ts";
import { type ExportTable, writeDuckDb, writeParquet } from "./writers.ts";

export type ExportRequest = Destination & {
  /** Parquet only: a folder for each table. */
  nested: boolean;
  /** Export the rows that the run built, though the published ones have been edited since. */
  ignoreEdits: boolean;
  signal?: AbortSignal;
};

const warning = (code: string, message: string, remedy: string): Problem => ({
  code,
  message,
  remedy,
  warning: true,
});

/** Refuses unless the stored rows are what the operator sees as the CDM, and says what else they should know. */
async function checkExportable(
  snapshot: Snapshot,
  manifest: Manifest,
  ignoreEdits: boolean,
): Promise<Problem[]> {
  const [lost] = await lostSteps(snapshot, manifest.outputs);
  if (lost) throw new ProblemError(runPipelineFirst(`The stored rows of ${lost} were deleted`));
  await refuseExportAcrossPolicies(snapshot, manifest);
  const altered = [...(await findDrift(snapshot)).tables].filter(([table]) => manifest.tables[table]).sort();
  const edits = `Since run ${manifest.runId}, ${altered.map(([table, how]) => `${table} was ${how}`).join(", ")}.`;
  if (altered.length > 0 && !ignoreEdits) {
    throw new ProblemError({
      code: "cdm_edited",
      message: `${edits} An export holds the rows that the run built, so nothing was exported.`,
      remedy: "Put the change in a mapping and re-run, or export without it (--ignore-edits).",
    });
  }
  const unchecked = snapshot.backend.warnings();
  const stale = [...(await staleReasons(snapshot))]
    .map(([id, all]) => [id, all.filter((reason) => !reason.startsWith("its output "))] as const)
    .filter(([, own]) => own.length > 0);
  const reasons = stale.slice(0, 3).map(([id, [reason]]) => `${id}: ${reason}`);
  return [
    ...unchecked,
    ...(altered.length > 0 ? [warning("cdm_edited", `${edits} The export leaves that out.`, "")] : []),
    ...(stale.length > 0
      ? [
          warning(
            "stale_export",
            `The export is of run ${manifest.runId}, and ${plural(stale.length, "step has", "steps have")} gone stale since (${reasons.join("; ")}).`,
            "Re-run the stale steps, and export again, for a current one.",
          ),
        ]
      : []),
    ...(snapshot.environment.vocabulary
      ? []
      : [
          warning(
            "no_vocabulary",
            "The environment has no vocabulary, so the vocabulary tables are empty.",
            "OHDSI's tools need one. Give the environment a vocabulary in warren.yaml.",
          ),
        ]),
  ];
}

async function write(engine: Engine, manifest: Manifest, request: ExportRequest, made: string) {
  const cdm = resolveCdm(manifest);
  const store = new Store(engine.store.folder, cdm);
  const vocabulary = await engine.vocabulary();
  const tables: ExportTable[] = cdm.tables.map((table) => ({
    table,
    query: store.tableQuery(manifest.outputs, table.name),
  }));
  for (const table of cdm.vocabularyTables)
    tables.push({ table, query: await vocabularyRows(engine, table) });
  const about = { runId: manifest.runId, cdm: cdm.version, vocabularyVersion: vocabulary?.version ?? null };
  const { db } = engine.context;
  return {
    ...about,
    tables: await (request.format === "duckdb"
      ? writeDuckDb(db, made, tables)
      : writeParquet(db, made, tables, { nested: request.nested, about })),
  };
}

/** Exports the published manifest from its stored rows, which no run changes, with the environment's vocabulary. */
export async function exportCdm(snapshot: Snapshot, request: ExportRequest): Promise<ExportResult> {
  const { manifest } = snapshot;
  const { path, format, signal } = request;
  if (!manifest) throw new ProblemError(runPipelineFirst("Nothing has been published in this environment"));
  await guardOutput(snapshot, path);
  const tables = [...snapshot.cdm.tables, ...snapshot.cdm.vocabularyTables].map(({ name }) => name);
  await requireFree(request, tables);
  const warnings = await checkExportable(snapshot, manifest, request.ignoreEdits);

  const draft = await makeDraftFolder(path);
  try {
    const made = join(draft, "export");
    const written = await withEngine(snapshot, (engine) => write(engine, manifest, request, made), {
      folders: [draft],
      signal,
    });
    signal?.throwIfAborted();
    await putInPlace(made, request, tables);
    return { format, path, ...written, warnings };
  } catch (error) {
    if (!signal?.aborted) throw error;
    throw new ProblemError({ code: "declined", message: "Cancelled.", remedy: "Nothing was exported." });
  } finally {
    await remove(draft);
  }
}
