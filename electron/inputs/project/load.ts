import { readFile, stat } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { MapStep, Project, View } from "../../../shared/model/project.ts";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import { limit } from "../../platform/concurrency.ts";
import { ifExists, listFolder } from "../../platform/files.ts";
import { listFilesBelow } from "../../platform/folder-entries.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { relativePath } from "../../platform/paths.ts";
import { collecting, faultAt } from "../../platform/problems.ts";
import { noteCdmReads } from "./cdm-reads.ts";
import { LIMITS } from "./limits.ts";
import { attachExpressions, MACRO_FOLDER, type Macros, readMacros } from "./macros.ts";
import { notePassedColumns } from "./pass-through.ts";
import { readProjectFile } from "./project-file.ts";
import { ruleProblems } from "./rules.ts";
import type { ProjectNames } from "./selection.ts";
import { readId, readStep, readView } from "./step-file.ts";
import { type OpenedFile, refuseTakenIds } from "./unique-ids.ts";
import { YamlNode } from "./yaml-node.ts";

/** Unsaved text to use in place of files, by path relative to the project. */
export type Drafts = Record<string, string>;

/** The same, where null stands for a file that is about to be removed. */
type Overrides = Record<string, string | null>;

const reading = limit(32);

export async function readYaml(folder: string, file: string, drafts: Overrides): Promise<YamlNode> {
  const at = { file, line: 1 };
  const path = join(folder, file);
  let text = drafts[file] ?? undefined;
  if ((text?.length ?? (await stat(path)).size) > LIMITS.projectFileBytes) {
    throw faultAt(
      at,
      "limit",
      "The file is over 1 MiB, the limit.",
      "Split it, or move long value lists into a code map.",
    );
  }
  if (text === undefined) {
    const bytes = await reading(() => readFile(path));
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      throw faultAt(at, "encoding", "The file's encoding is not UTF-8.", "Save it as UTF-8.");
    }
  }
  return YamlNode.parse(file, text);
}

export async function filesIn(folder: string, kind: string, drafts: Overrides): Promise<string[]> {
  const onDisk = (await listFolder(join(folder, kind))).map((name) => `${kind}/${name}`);
  // Editors keep lock and backup files beside the real ones, under names that begin with a dot.
  const files = [...new Set([...onDisk, ...Object.keys(drafts)])].filter(
    (file) => new RegExp(`^${kind}/[^./][^/]*\\.ya?ml$`, "i").test(file) && drafts[file] !== null,
  );
  if (files.length > LIMITS.projectFiles) {
    throw new ProblemError({
      code: "limit",
      message: `${kind}/ holds ${files.length} files, and the limit is ${LIMITS.projectFiles}.`,
      remedy: "Put several maps in one file, or split the project.",
    });
  }
  return files.sort();
}

/** The first YAML file of each subfolder that `filesIn` passes over, unless its name shows that this is meant. */
export async function filesInSubfolders(folder: string): Promise<string[]> {
  const found = await Promise.all(
    ["steps", "views", MACRO_FOLDER, "tests"].map((kind) => listFilesBelow(join(folder, kind))),
  );
  const files = found
    .flat()
    .map((path) => relativePath(folder, path))
    .filter((file) => /^\w+\/[^._][^/]*\/.*\.ya?ml$/i.test(file));
  return [...Map.groupBy(files, (file) => file.split("/", 2).join()).values()].map(([first]) => `${first}`);
}

async function loadMacros(folder: string, drafts: Overrides, problems: Problem[]): Promise<Macros> {
  const macros: Macros = { expressions: new Map(), blocks: new Map() };
  for (const file of await filesIn(folder, MACRO_FOLDER, drafts))
    await collecting(problems, async () => readMacros(await readYaml(folder, file, drafts), macros));
  return macros;
}

async function openAll(folder: string, kind: "steps" | "views", drafts: Overrides): Promise<OpenedFile[]> {
  const opened = await Promise.all(
    (await filesIn(folder, kind, drafts)).map(async (file) => {
      const problems: Problem[] = [];
      const root = await collecting(problems, () => readYaml(folder, file, drafts));
      const id = root && (await collecting(problems, () => readId(root)));
      return { file, id: id ?? basename(file, extname(file)), root: id ? root : undefined, problems };
    }),
  );
  await refuseTakenIds(folder, opened, (file) =>
    readYaml(folder, file, {})
      .then(readId)
      .catch(() => undefined),
  );
  return opened;
}

export async function requireProject(folder: string): Promise<void> {
  if (await ifExists(stat(join(folder, PROJECT_FILE)))) return;
  throw new ProblemError({
    code: "no_project",
    message: `${folder} is not a Warren project: it has no ${PROJECT_FILE}.`,
    remedy: "Name the project's folder, or make one with 'warren init' or 'warren demo'.",
  });
}

/** Reads a project's files. A fault in warren.yaml throws; one in a step or view leaves the rest usable. */
export async function loadProject(folder: string, drafts: Overrides = {}): Promise<Project> {
  await requireProject(folder);
  const settings = readProjectFile(folder, await readYaml(folder, PROJECT_FILE, drafts));
  const cdm = settings.resolvedCdm;
  const macroProblems: Problem[] = [];
  const [macros, stepFiles, viewFiles] = await Promise.all([
    loadMacros(folder, drafts, macroProblems),
    openAll(folder, "steps", drafts),
    openAll(folder, "views", drafts),
  ]);
  const tableNames = cdm.tables.map((table) => table.name);
  const names: ProjectNames = {
    macros,
    viewIds: new Set(viewFiles.map(({ id }) => id)),
    tableName({ name, at }) {
      if (tableNames.includes(name)) return name;
      const message = `CDM ${cdm.version} has no table '${name}' that a step can write.${didYouMean(name, tableNames)}`;
      throw faultAt(at, "unknown_table", message);
    },
  };

  const views: View[] = [];
  for (const { file, id, root, problems } of viewFiles) {
    views.push(
      (root && (await collecting(problems, () => readView(root, names)))) ?? { id, file, parts: [] },
    );
  }
  const steps: MapStep[] = [];
  for (const { file, id, root, problems } of stepFiles) {
    const step = root && (await collecting(problems, () => readStep(root, cdm, names)));
    steps.push(step ?? { id, file, maps: [], broken: true });
  }
  attachExpressions([steps, views], macros);
  notePassedColumns(steps, views);
  noteCdmReads(steps, views);
  const problems = [...macroProblems, ...[...viewFiles, ...stepFiles].flatMap((opened) => opened.problems)];
  return { folder, ...settings, steps, views, problems: [...problems, ...ruleProblems(cdm, steps, views)] };
}
