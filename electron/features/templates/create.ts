import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { Document, parseDocument, stringify } from "yaml";
import { formatCount } from "../../../shared/format.ts";
import type { CdmVersion } from "../../../shared/model/cdm.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import { vocabularyError, vocabularyFiles } from "../../inputs/vocabulary/files.ts";
import { listFolder } from "../../platform/files.ts";
import { isWithin, relativePath } from "../../platform/paths.ts";
import { resourcePath } from "../../platform/resources.ts";
import { syncServiceOf } from "../../platform/synced-folders.ts";
import { generateDemo } from "./demo-data.ts";
import { fillFolder } from "./fill-folder.ts";
import { requireMimicDownload, requireOhdsiMaps, sourceRenamer } from "./mimic-download.ts";
import { requireSyntheaExport } from "./synthea-export.ts";

type Paths = { source: string; vocabulary?: string | undefined };

const DEMO_DEFAULTS = { patients: 500, seed: 1 };
const MAX_DEMO_PATIENTS = 10_000_000;

/** What lies inside the project moves with it; what lies outside stays where it is. */
function pathFrom(folder: string, path: string): string {
  const full = resolve(path);
  return isWithin(full, folder) ? relativePath(folder, full) || "." : full;
}

/** Gives `settings` the project's own name and paths, and writes them as the draft's warren.yaml. */
async function writeProjectFile(
  draft: string,
  folder: string,
  { source, vocabulary }: Paths,
  settings: Document,
): Promise<void> {
  const name = basename(folder) || "warren";
  settings.set("name", name);
  settings.setIn(["environments", "dev", "source"], pathFrom(folder, source));
  if (vocabulary) settings.setIn(["environments", "dev", "vocabulary"], pathFrom(folder, vocabulary));
  let text = settings.toString({ lineWidth: 0 });
  const service = await syncServiceOf(folder);
  if (service) {
    text += `\n# ${service} copies this folder off the machine, so the CDM and the history are kept elsewhere.\n`;
    text += stringify({ data: `~/warren-data/${name}-${randomUUID().slice(0, 8)}` }, { lineWidth: 0 });
  }
  await writeFile(join(draft, PROJECT_FILE), text);
}

async function requireVocabulary(path: string): Promise<void> {
  if ((await vocabularyFiles(resolve(path))).length > 0) return;
  throw vocabularyError(
    `There is no vocabulary at ${resolve(path)}, so nothing was created.`,
    "Choose one Athena download: the zip, or the folder that holds CONCEPT.csv.",
  );
}

function requireWhole(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new ProblemError({
    code: "bad_usage",
    message: `The demo's ${name} must be a whole number from ${least} to ${formatCount(most)}.`,
    remedy: "Give another number, or leave it out.",
  });
}

/**
 * Writes a template's folders into a draft, and returns its warren.yaml to be filled in. A plain copy would keep the
 * permissions of a read-only installation.
 */
async function writeTemplate(
  draft: string,
  template: string,
  edit = (text: string): string => text,
): Promise<Document> {
  for (const kind of await listFolder(resourcePath("templates", template))) {
    if (kind === PROJECT_FILE) continue;
    const from = resourcePath("templates", template, kind);
    await mkdir(join(draft, kind));
    for (const name of await listFolder(from))
      await writeFile(join(draft, kind, name), edit(await readFile(join(from, name), "utf8")));
  }
  return parseDocument(edit(await readFile(resourcePath("templates", template, PROJECT_FILE), "utf8")));
}

/** The mimic-iv template over a MIMIC-IV download. OHDSI's code maps are read where they are. */
export async function createMimicProject(request: {
  folder: string;
  source: string;
  vocabulary: string;
  codeMaps: string;
  signal?: AbortSignal;
}): Promise<string> {
  const folder = resolve(request.folder);
  await requireMimicDownload(resolve(request.source));
  await requireOhdsiMaps(resolve(request.codeMaps));
  await requireVocabulary(request.vocabulary);
  const rename = await sourceRenamer(resolve(request.source));
  const write = async (draft: string): Promise<void> => {
    const settings = await writeTemplate(draft, "mimic-iv", rename);
    settings.setIn(["local_vocabulary", "folder"], pathFrom(folder, request.codeMaps));
    await writeProjectFile(draft, folder, request, settings);
  };
  await fillFolder(folder, write, request.signal);
  return folder;
}

/** The synthmas template over a Synthea export. Returns the project's absolute path, as the others do. */
export async function createSyntheaProject(request: {
  folder: string;
  source: string;
  vocabulary: string;
  signal?: AbortSignal;
}): Promise<string> {
  const folder = resolve(request.folder);
  await requireSyntheaExport(resolve(request.source));
  await requireVocabulary(request.vocabulary);
  const write = async (draft: string): Promise<void> =>
    writeProjectFile(draft, folder, request, await writeTemplate(draft, "synthmas"));
  await fillFolder(folder, write, request.signal);
  return folder;
}

/** The synthmas template over made-up patients and a made-up vocabulary, both inside the project. */
export async function createDemoProject(request: {
  folder: string;
  patients?: number | undefined;
  seed?: number | undefined;
  signal?: AbortSignal;
}): Promise<string> {
  const folder = resolve(request.folder);
  const { patients = DEMO_DEFAULTS.patients, seed = DEMO_DEFAULTS.seed } = request;
  requireWhole("number of patients", patients, 1, MAX_DEMO_PATIENTS);
  requireWhole("seed", seed, 0, Number.MAX_SAFE_INTEGER);
  const paths = { source: join(folder, "source"), vocabulary: join(folder, "vocabulary") };
  const params = {
    holder: "Warren",
    source_name: "Warren demo",
    source_abbreviation: "Demo",
    source_description: `Made-up patients (${patients}, seed ${seed}) and codes. Not for research.`,
  };
  const write = async (draft: string): Promise<void> => {
    const settings = await writeTemplate(draft, "synthmas");
    // The template ends in a commented-out example of `params`.
    settings.comment = null;
    settings.set("params", params);
    await writeProjectFile(draft, folder, paths, settings);
    await generateDemo(draft, { patients, seed }, request.signal);
  };
  await fillFolder(folder, write, request.signal, ["source", "vocabulary"]);
  return folder;
}

/** A project with no steps. Its source folder may come later. */
export async function createEmptyProject(
  request: { folder: string; cdm?: CdmVersion; signal?: AbortSignal } & Paths,
): Promise<string> {
  const folder = resolve(request.folder);
  if (request.vocabulary) await requireVocabulary(request.vocabulary);
  await fillFolder(
    folder,
    async (draft) => {
      await mkdir(join(draft, "steps"));
      const settings = new Document({ format: 1, name: "", cdm: request.cdm ?? "5.4" });
      await writeProjectFile(draft, folder, request, settings);
    },
    request.signal,
  );
  return folder;
}
