import { readFile, stat } from "node:fs/promises";
import { basename, dirname, extname, join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { PROJECT_FILE, PROJECT_FOLDERS } from "../../../shared/model/project-layout.ts";
import { InputResolver } from "../../inputs/input-resolver.ts";
import { isDataFile, listSourceFolder } from "../../inputs/sources/files.ts";
import { vocabularyPlaces } from "../../inputs/vocabulary/environment.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { ifExists } from "../../platform/files.ts";
import { isWithin, realPlace } from "../../platform/paths.ts";

/** The file that marks a folder as an export. Spark, Hive and Trino pass over names that begin with an underscore. */
export const EXPORT_MANIFEST = "_export.json";

const WEB_PAGE = /\.html?$/i;

const refusal = (path: string, why: string): ProblemError =>
  new ProblemError({
    code: "bad_destination",
    message: `${path} ${why}.`,
    remedy: "Choose another path. Nothing was changed.",
  });

/** Another environment's folders may be closed to this user. */
const realPlaces = (paths: string[]): Promise<string[]> =>
  Promise.all(paths.map((path) => realPlace(path).catch(() => path)));

/** What the mappings name in any environment, whatever its extension and wherever its links lead. */
async function filesRead({ project, workspace }: Snapshot): Promise<string[]> {
  const selections = [
    ...project.steps.flatMap(({ maps }) => maps),
    ...project.views.flatMap(({ parts }) => parts),
  ];
  const found = project.environments.flatMap((environment) => {
    const resolver = new InputResolver(project, environment, workspace.digests);
    const { sources, codeMaps } = resolver.dependenciesOf(selections);
    return [
      Promise.resolve(codeMaps.map(({ file }) => join(project.folder, file))),
      Promise.resolve(environment.privacy?.exclude ? [environment.privacy.exclude.path] : []),
      resolver.vocabularyPaths(),
      ...sources.map(async (source) => (await resolver.filesOnDisk(source)).map(({ path }) => path)),
    ];
  });
  // What cannot be listed is still guarded by its folder.
  return (await Promise.all(found.map((paths) => paths.catch(() => [])))).flat();
}

/** Whether a data file is there, or a folder of them that is no earlier export. */
async function holdsData(path: string): Promise<boolean> {
  const stats = await ifExists(stat(path));
  if (!stats?.isDirectory()) return stats !== null && isDataFile(path);
  return !(await ifExists(stat(join(path, EXPORT_MANIFEST)))) && (await listSourceFolder(path)).length > 0;
}

/** Refuses an output's path where a mistake would overwrite a source, a vocabulary, a code map, a project file or the CDM. */
export async function guardOutput(snapshot: Snapshot, path: string): Promise<void> {
  const { project, workspace } = snapshot;
  const own = (name: string): string => join(workspace.folder, name);
  const home = await realPlace(workspace.folder);
  // If the path is a link, both the link and its target count.
  const places = [await realPlace(path), join(await realPlace(dirname(path)), basename(path))];
  const liesIn = (folder: string): boolean => places.some((place) => isWithin(place, folder));
  const covers = (kept: string): boolean => places.some((place) => isWithin(kept, place));

  const kept = await realPlaces([
    workspace.paths.data,
    ...[PROJECT_FILE, ...PROJECT_FOLDERS].map(own),
    ...(await filesRead(snapshot)),
  ]);
  const inputs = await realPlaces(
    [...project.environments, snapshot.environment].flatMap((environment) => [
      environment.source,
      ...vocabularyPlaces(environment),
    ]),
  );
  // New files are allowed in a source folder that contains the project, and an HTML file is never read as a source.
  const closed = WEB_PAGE.test(path) ? [] : inputs.filter((folder) => !isWithin(home, folder));
  const used = [...kept, ...closed].find(liesIn) ?? [...kept, ...inputs].find(covers);
  if (used) {
    throw refusal(
      path,
      places.includes(used) ? "is used by the project" : `overlaps ${used}, which the project uses`,
    );
  }

  // A step that cannot be read may name any file of the project as its code map.
  const codeMaps = project.problems.length > 0 ? home : await realPlace(own("code-maps"));
  if ([...inputs, codeMaps].some(liesIn) && (await holdsData(path)))
    throw refusal(path, "already holds data, and lies among the project's sources or code maps");
}

/** Refuses to replace a file, such as a README, unless its text shows that it is an earlier output of the same kind. */
export async function requireEarlierOutput(path: string, signature: RegExp): Promise<void> {
  const text = await ifExists(readFile(path, "utf8"));
  if (text && !signature.test(text))
    throw refusal(path, "exists, and is not an earlier copy of this document");
}

/** A path with another kind of file's extension is probably a mistake, and could replace that file. */
export function requireExtension(path: string, extension: RegExp, example: string): void {
  if (!extension.test(extname(path))) throw refusal(path, `does not end in ${example}`);
}
