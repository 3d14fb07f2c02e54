// A first look at the folders given to the MIMIC-IV template, to catch a wrong one. Validation checks every file and column.
import { join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { listFolder } from "../../platform/files.ts";
import { requireFolder } from "./require-folder.ts";

const MODULES = ["hosp", "icu"];

const holds = async (folder: string, ...names: string[]): Promise<boolean> =>
  (await listFolder(folder)).some((entry) => names.includes(entry.toLowerCase()));

const holdsPatients = (folder: string): Promise<boolean> => holds(folder, "patients.csv.gz", "patients.csv");

export async function requireMimicDownload(source: string): Promise<void> {
  const refusal = (fault: string, remedy = "Choose the folder that holds hosp/ and icu/."): ProblemError =>
    new ProblemError({
      code: "not_a_mimic_download",
      message: `The source ${source} ${fault}, so nothing was created.`,
      remedy,
    });
  await requireFolder(source, refusal);
  if (await holdsPatients(join(source, "hosp"))) return;
  if (await holdsPatients(join(source, "core")))
    throw refusal("is MIMIC-IV 1.0 or earlier", "Download version 2.2 or later.");
  throw refusal("has no hosp/patients.csv.gz");
}

export async function requireOhdsiMaps(folder: string): Promise<void> {
  const refusal = (fault: string): ProblemError =>
    new ProblemError({
      code: "not_mimic_code_maps",
      message: `The code maps' folder ${folder} ${fault}, so nothing was created.`,
      remedy: "Choose the folder custom_mapping_csv in a copy of https://github.com/OHDSI/MIMIC.",
    });
  await requireFolder(folder, refusal);
  for (const name of ["gcpt_drug_ndc.csv", "gcpt_outputevents.csv"])
    if (!(await holds(folder, name))) throw refusal(`has no ${name}`);
}

/** The template names its sources as PhysioNet ships them. This renames those that the user has unzipped. */
export async function sourceRenamer(source: string): Promise<(text: string) => string> {
  const listed = await Promise.all(
    MODULES.map(async (module) =>
      (await listFolder(join(source, module))).map((name) => `${module}/${name.toLowerCase()}`),
    ),
  );
  const files = new Set(listed.flat());
  return (text) =>
    text.replaceAll(/(\w+\/\w+\.csv)\.gz/g, (zipped, plain: string) =>
      files.has(plain) && !files.has(zipped) ? plain : zipped,
    );
}
