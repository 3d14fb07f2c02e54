import { guardOutput, requireExtension } from "../../features/output-files/guard-output.ts";
import { runChecks } from "../../features/quality/run-checks.ts";
import { renderReport } from "../../features/report/report.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { writeWhole } from "../../platform/files.ts";
import { alteredTables, publicationOf, withSourceReads } from "./published-cdm.ts";

/** Writes the report, for only its owner to read. With no `smallestCell` nothing is masked. */
export async function writeReport(
  snapshot: Snapshot,
  path: string,
  smallestCell: number | null,
): Promise<void> {
  const { runId } = publicationOf(snapshot);
  requireExtension(path, /^\.html?$/i, ".html");
  await guardOutput(snapshot, path);
  const publishedAt = snapshot.workspace.history.run(runId)?.finishedAt ?? null;
  const { checks } = await runChecks(snapshot);
  const request = { runId, publishedAt, checks, altered: await alteredTables(snapshot), smallestCell };
  const html = await withSourceReads(snapshot, (reader, readings) => renderReport(reader, readings, request));
  await writeWhole(path, html, 0o600);
}
