import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { stringify } from "yaml";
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
import { CLASHING_MAP, requireMimicDownload, requireOhdsiMaps, sourceRenamer } from "./mimic-download.ts";
import { MIMIC_SOURCES, SYNTHMAS_SOURCES } from "./patient-columns.ts";
import { requireSyntheaExport } from "./synthea-export.ts";

type Paths = { source: string; vocabulary?: string | undefined };

const DEMO_DEFAULTS = { patients: 500, seed: 1 };
const MAX_DEMO_PATIENTS = 10_000_000;

const SYNTHMAS_PARAMS = `
# For cdm_source. A date left out is that of the latest event in the source.
# params:
#   holder: Example Hospital
#   source_name: Synthea synthetic patients
#   source_release_date: 2025-01-31
#   cdm_release_date: 2025-02-14
`;

// Each patient's dates are shifted by an offset of their own, so no one's last event marks the end of the extract.
const MIMIC_ENVIRONMENT = { decimal: "point", extract_date: "2299-12-31" };

const MIMIC_PARAMS = `params: # for cdm_source
  source_release_date: 2023-01-06 # that of MIMIC-IV 2.2; change it for another release
  # cdm_release_date: 2025-02-14
  # holder: Example University
`;

/** What lies inside the project moves with it; what lies outside stays where it is. */
function pathFrom(folder: string, path: string): string {
  const full = resolve(path);
  return isWithin(full, folder) ? relativePath(folder, full) || "." : full;
}

async function projectFile(
  folder: string,
  { source, vocabulary }: Paths,
  cdm: CdmVersion = "5.4",
  settings: object = {},
): Promise<string> {
  const dev = {
    source: pathFrom(folder, source),
    vocabulary: vocabulary && pathFrom(folder, vocabulary),
    ...settings,
  };
  const name = basename(folder) || "warren";
  const text = stringify({ format: 1, name, cdm, environments: { dev } }, { lineWidth: 0 });
  const service = await syncServiceOf(folder);
  if (!service) return text;
  const data = stringify({ data: `~/warren-data/${name}-${randomUUID().slice(0, 8)}` }, { lineWidth: 0 });
  return `${text}# ${service} copies this folder off the machine, so the CDM and the history are kept elsewhere.\n${data}`;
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

/** Writes a template's folders into a draft. A plain copy would keep the permissions of a read-only installation. */
async function writeTemplate(
  draft: string,
  template: string,
  edit = (text: string): string => text,
): Promise<void> {
  for (const kind of await listFolder(resourcePath("templates", template))) {
    const from = resourcePath("templates", template, kind);
    await mkdir(join(draft, kind));
    for (const name of await listFolder(from))
      await writeFile(join(draft, kind, name), edit(await readFile(join(from, name), "utf8")));
  }
}

async function writeSynthmas(draft: string, folder: string, paths: Paths, params: string): Promise<void> {
  await writeTemplate(draft, "synthmas");
  await writeFile(join(draft, PROJECT_FILE), (await projectFile(folder, paths)) + SYNTHMAS_SOURCES + params);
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
  const local_vocabulary = { folder: pathFrom(folder, request.codeMaps), add_to_ids: CLASHING_MAP };
  const write = async (draft: string): Promise<void> => {
    await writeTemplate(draft, "mimic-iv", rename);
    const head = await projectFile(folder, request, "5.4", MIMIC_ENVIRONMENT);
    const maps = stringify({ local_vocabulary }, { lineWidth: 0 });
    await writeFile(join(draft, PROJECT_FILE), head + maps + rename(MIMIC_SOURCES + MIMIC_PARAMS));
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
  await fillFolder(folder, (draft) => writeSynthmas(draft, folder, request, SYNTHMAS_PARAMS), request.signal);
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
    await writeSynthmas(draft, folder, paths, stringify({ params }, { lineWidth: 0 }));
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
      await writeFile(join(draft, PROJECT_FILE), await projectFile(folder, request, request.cdm));
    },
    request.signal,
  );
  return folder;
}
