import { writeWhole } from "../platform/files.ts";
import { renderReport } from "../report/report.ts";
import { runChecks } from "./check.ts";
import { alteredTables, checkDestination, type Inquiry, publicationOf, withReadings } from "./trust.ts";

/** Writes the report. With no `smallestCell` nothing is masked, and only its owner may read the file. */
export async function writeReport(
  inquiry: Inquiry,
  path: string,
  smallestCell: number | null,
): Promise<void> {
  const { runId } = publicationOf(inquiry);
  await checkDestination(inquiry, path, /^\.html?$/i, "report.html");
  const publishedAt = inquiry.workspace.history.run(runId)?.finishedAt ?? null;
  const { checks } = await runChecks(inquiry);
  const request = { runId, publishedAt, checks, altered: await alteredTables(inquiry), smallestCell };
  const html = await withReadings(inquiry, (edition, readings) => renderReport(edition, readings, request));
  await writeWhole(path, html, smallestCell === null ? 0o600 : undefined);
}
