import type { ReactElement } from "react";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Scan } from "../../../shared/model/scan.ts";
import {
  guardOutput,
  requireEarlierOutput,
  requireExtension,
} from "../../features/output-files/guard-output.ts";
import { toMarkdown } from "../../features/report/markdown.ts";
import { toHtml } from "../../features/report/page.ts";
import { specification } from "../../features/report/specification.ts";
import { scanSources as scan } from "../../features/scan/scan.ts";
import { scanPage } from "../../features/scan/scan-page.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { writeWhole } from "../../platform/files.ts";
import { refreshSources } from "./source-databases.ts";

/** Checks the path before any work is done, and returns what writes a page to it in the format of its extension. */
async function pageWriter(
  snapshot: Snapshot,
  path: string,
  title: RegExp,
): Promise<(page: ReactElement) => Promise<void>> {
  requireExtension(path, /^\.(html?|md)$/i, ".html or .md");
  await guardOutput(snapshot, path);
  await requireEarlierOutput(path, title);
  return (page) => writeWhole(path, (/\.md$/i.test(path) ? toMarkdown : toHtml)(page), 0o600);
}

/** Writes the ETL specification, and returns the project's problems, which leave it incomplete. */
export async function writeSpecification(snapshot: Snapshot, path: string): Promise<Problem[]> {
  const write = await pageWriter(snapshot, path, /: ETL specification(<|$)/m);
  await write(await withEngine(snapshot, ({ parser }) => specification(snapshot, parser)));
  return snapshot.project.problems.map((problem) => ({ ...problem, warning: true }));
}

/** Profiles the sources, and writes the result to `path` if one is given. */
export async function scanSources(snapshot: Snapshot, smallestCell: number, path?: string): Promise<Scan> {
  const write = path === undefined ? null : await pageWriter(snapshot, path, /: scan of the sources(<|$)/m);
  await refreshSources(snapshot);
  const found = await withEngine(snapshot, (engine) => scan(engine, smallestCell), {
    signal: snapshot.signal,
  });
  await write?.(scanPage(snapshot.project.name, found));
  return found;
}
