import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, isAbsolute, join, relative, resolve, sep } from "node:path";
import { stringify } from "yaml";
import { listFolder } from "../platform/files.ts";
import { resourcePath } from "../platform/resources.ts";
import { vocabularyError, vocabularyFiles } from "../vocabulary/files.ts";
import { fillFolder } from "./fill-folder.ts";
import { requireSyntheaExport } from "./synthea-export.ts";

type Paths = { source: string; vocabulary?: string | undefined };

const SYNTHMAS_PARAMS = `
# For cdm_source. A date left out is that of the latest event in the source.
# params:
#   holder: Example Hospital
#   source_name: Synthea synthetic patients
#   source_release_date: 2025-01-31
#   cdm_release_date: 2025-02-14
`;

/** What lies inside the project moves with it; what lies outside stays where it is. */
function pathFrom(folder: string, path: string): string {
  const inner = relative(folder, resolve(path));
  if (isAbsolute(inner) || inner.split(sep)[0] === "..") return resolve(path);
  return inner.replaceAll(sep, "/") || ".";
}

function projectFile(folder: string, { source, vocabulary }: Paths): string {
  const dev = { source: pathFrom(folder, source), vocabulary: vocabulary && pathFrom(folder, vocabulary) };
  return stringify(
    { format: 1, name: basename(folder) || "warren", cdm: "5.4", environments: { dev } },
    { lineWidth: 0 },
  );
}

async function requireVocabulary(path: string): Promise<void> {
  if ((await vocabularyFiles(resolve(path))).length > 0) return;
  throw vocabularyError(
    `There is no vocabulary at ${resolve(path)}, so nothing was created.`,
    "Choose one Athena download: the zip, or the folder that holds CONCEPT.csv.",
  );
}

async function writeSynthmas(draft: string, folder: string, paths: Paths): Promise<void> {
  for (const kind of ["steps", "views"]) {
    const template = resourcePath("templates", "synthmas", kind);
    await mkdir(join(draft, kind));
    // Not a copy, which would keep the permissions of a read-only installation.
    for (const name of await listFolder(template)) {
      await writeFile(join(draft, kind, name), await readFile(join(template, name)));
    }
  }
  await writeFile(join(draft, "warren.yaml"), projectFile(folder, paths) + SYNTHMAS_PARAMS);
}

/** The synthmas template over a Synthea export. Returns the project's absolute path, as the others do. */
export async function createSyntheaProject(request: {
  folder: string;
  source: string;
  vocabulary: string;
}): Promise<string> {
  const folder = resolve(request.folder);
  await requireSyntheaExport(resolve(request.source));
  await requireVocabulary(request.vocabulary);
  await fillFolder(folder, (draft) => writeSynthmas(draft, folder, request));
  return folder;
}

/** A project with no steps. Its source folder may come later. */
export async function createEmptyProject(request: { folder: string } & Paths): Promise<string> {
  const folder = resolve(request.folder);
  if (request.vocabulary) await requireVocabulary(request.vocabulary);
  await fillFolder(folder, async (draft) => {
    await mkdir(join(draft, "steps"));
    await writeFile(join(draft, "warren.yaml"), projectFile(folder, request));
  });
  return folder;
}
