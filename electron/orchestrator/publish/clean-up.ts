import type { Project } from "../../../shared/model/project.ts";
import type { Run } from "../../../shared/model/run.ts";
import { InputResolver } from "../../inputs/input-resolver.ts";
import { loadProject } from "../../inputs/project/load.ts";
import { listSourceFolder } from "../../inputs/sources/files.ts";
import { fileSignature, sizeOf } from "../../platform/file-digests.ts";
import { pruneCaches, removeUnusedRunFiles } from "../../state/cleanup.ts";
import { purgeRemovedRows, type SourceVersion } from "../../state/purge.ts";
import type { Workspace } from "../../state/workspace.ts";
import { declaredIn, publishedOverrides } from "../overrides.ts";

/** What a run that was carried out in this process can tell the cleanup. */
export type RunTrace = { project: Project; usedEntries: Set<string> };

/** The files in each environment's source folder, and any other that a mapping names. */
async function listSources({ history, digests }: Workspace, project: Project): Promise<SourceVersion[]> {
  const maps = project.steps.flatMap((step) => step.maps);
  const found = project.environments.flatMap((environment) => {
    const manifest = history.publication(environment.name)?.manifest ?? null;
    const { source = environment.source } = publishedOverrides(manifest, declaredIn(project, environment));
    const resolver = new InputResolver(project, { ...environment, source }, digests);
    return [
      listSourceFolder(source),
      ...resolver.dependenciesOf(maps).sources.map((one) => resolver.filesOnDisk(one)),
    ];
  });
  // Another environment's folder may be closed to this user.
  const files = (await Promise.all(found.map((listing) => listing.catch(() => [])))).flat();
  const paths = [...new Set(files.map(({ path }) => path))].sort();
  return Promise.all(
    paths.map(async (path) => ({ path, signature: await fileSignature(path).catch(() => null) })),
  );
}

async function cleanCaches(workspace: Workspace, run: Run, trace: RunTrace | undefined): Promise<void> {
  const project = trace?.project ?? (await loadProject(workspace.folder).catch(() => null));
  const sources = project ? await listSources(workspace, project) : [];
  if (run.status === "succeeded") await purgeRemovedRows(workspace, sources, trace?.usedEntries ?? new Set());
  const bytes = sources.reduce((sum, { signature }) => sum + sizeOf(signature), 0);
  await pruneCaches(workspace, bytes, Date.parse(run.startedAt) - 60_000);
}

/** Removes what is no longer needed once a run has ended. Whatever fails here is tried again after the next run. */
export async function cleanUpAfter(workspace: Workspace, run: Run, trace?: RunTrace): Promise<void> {
  await Promise.allSettled([removeUnusedRunFiles(workspace, run.id), cleanCaches(workspace, run, trace)]);
  await workspace.digests.save();
}
