import { renderReport } from "../../features/report/report.ts";
import { writeWhole } from "../../platform/files.ts";
import { runChecks } from "../../features/quality/run-checks.ts";
import { guardOutput, requireExtension } from "../../features/export/guard-output.ts";
import { alteredTables, type Inquiry, publicationOf, withSourceReads } from "./published-cdm.ts";

/** Writes the report, for only its owner to read. With no `smallestCell` nothing is masked. */
export async function writeReport(
  inquiry: Inquiry,
  path: string,
  smallestCell: number | null,
): Promise<void> {
  const { runId } = publicationOf(inquiry);
  requireExtension(path, /^\.html?$/i, ".html");
  await guardOutput(inquiry, path);
  const publishedAt = inquiry.workspace.history.run(runId)?.finishedAt ?? null;
  const { checks } = await runChecks(inquiry);
  const request = { runId, publishedAt, checks, altered: await alteredTables(inquiry), smallestCell };
  const html = await withSourceReads(inquiry, (reader, readings) => renderReport(reader, readings, request));
  await writeWhole(path, html, 0o600);
}
